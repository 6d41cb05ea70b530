#include "run/summary.h"

#include <inttypes.h>
#include <jansson.h>

static const char *transport_name(const engine *e)
{
    if (!e->halo.context) {
        return "none";
    }
    return halo_context_transport(e->halo.context) == HALO_TRANSPORT_DIRECT ? "direct" : "mpi";
}

void summary_print_choices(FILE *out, const run_summary *run)
{
    const run_plan *plan = run->plan;
    fprintf(out, "Device:         %s\n", run->e->device->description);
    if (run->hardware->why_cpu) {
        fprintf(out, "%16sno GPU: %s\n", "", run->hardware->why_cpu);
    }
    fprintf(out, "Domains:        %d (%d x %d x %d)", plan->domains, plan->cells[0], plan->cells[1],
            plan->cells[2]);
    if (plan->domains < run->ranks) {
        fprintf(out, ", as the box has no room for one on each of %d ranks", run->ranks);
    }
    if (run->e->halo.context) {
        fprintf(out, "\nHalo transport: %s (%s)", transport_name(run->e),
                halo_context_reason(run->e->halo.context));
    }
    fprintf(out, "\nPair lists:     %.3f nm every %d steps, pruned to %.3f nm every %d\n",
            plan->outer_radius, plan->search_interval, plan->inner_radius, plan->prune_interval);
    if (run->options->hints[0]) {
        fprintf(out, "Hints:          accepted, with no effect:%s\n", run->options->hints);
    }
}

void summary_print_warnings(FILE *out, const run_summary *run, const loop_result *result,
                            double hottest)
{
    if (result->lincs_warnings > 0) {
        fprintf(out,
                "LINCS WARNING: %" PRId64 " times, a bond turned by more than %g degrees in one "
                "step. The time step may be too long.\n",
                result->lincs_warnings, run->sys->settings.lincs_warn_angle);
    }
    /* Beyond what the estimate's caution and a small system's fluctuations cover. */
    if (hottest > run->plan->temperature * (1.5 + 5 / sqrt(run->sys->top.atom_count))) {
        fprintf(
            out,
            "WARNING: the system reached %.0f K, but its pair lists were planned for %.0f K, so "
            "verlet-buffer-tolerance may not have held.\n",
            hottest, run->plan->temperature);
    }
}

void summary_print_speed(FILE *out, const run_summary *run, const loop_result *result)
{
    const timing *timed = &result->timed;
    const double cores = run->plan->domains * (run->hardware->on_gpu ? 1 : run->hardware->threads);
    const double ns_per_day = timing_ns_per_day(timed, run->sys->settings.dt);
    const double step_seconds = timed->seconds / (double)timed->steps;
    fprintf(out, "\n%12s %12s %12s %10s\n", "", "Core t (s)", "Wall t (s)", "(%)");
    fprintf(out, "%12s %12.3f %12.3f %10.1f\n", "Time:", cores * timed->seconds, timed->seconds,
            100 * cores);
    fprintf(out, "%12s %12s %12s %12s %16s\n", "", "(ns/day)", "(hour/ns)", "(ms/step)",
            "(Matom*steps/s)");
    fprintf(out, "%12s %12.3f %12.3f %12.3f %16.3f\n", "Performance:", ns_per_day, 24 / ns_per_day,
            1e3 * step_seconds, run->sys->top.atom_count / step_seconds / 1e6);
}

static json_t *describe(const run_summary *run, const loop_result *result)
{
    const run_plan *plan = run->plan;
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"version", json_string(SUNDOG_VERSION)},
        {"backend", json_string(run->hardware->on_gpu ? "gpu" : "cpu")},
        {"device", json_string(run->e->device->description)},
        {"atoms", json_integer(run->sys->top.atom_count)},
        {"ranks", json_integer(run->ranks)},
        {"domains", json_integer(plan->domains)},
        {"domain_grid", json_pack("[iii]", plan->cells[0], plan->cells[1], plan->cells[2])},
        {"transport", json_string(transport_name(run->e))},
        {"nstlist", json_integer(plan->search_interval)},
        {"rlist", json_real(plan->outer_radius)},
        {"prune_interval", json_integer(plan->prune_interval)},
        {"prune_radius", json_real(plan->inner_radius)},
        {"steps", json_integer(result->steps)},
        {"searches", json_integer(result->searches)},
        {"buffer_growths", json_integer(run->e->growths)},
        {"lincs_warnings", json_integer(result->lincs_warnings)},
        {"timed_steps", json_integer(result->timed.steps)},
        {"timed_seconds", json_real(result->timed.seconds)},
        {"ns_per_day", json_real(timing_ns_per_day(&result->timed, run->sys->settings.dt))},
    };
    json_t *object = json_object();
    for (int i = 0; i < LENGTH(fields); i++) {
        json_object_set_new(object, fields[i].key, fields[i].value);
    }
    return object;
}

bool summary_write_json(const run_summary *run, const loop_result *result, error *err)
{
    output_file file;
    if (!output_open(&file, run->options->json, err)) {
        return false;
    }
    json_t *object = describe(run, result);
    json_dumpf(object, file.stream, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    fputc('\n', file.stream);
    json_decref(object);
    return output_close(&file, err);
}

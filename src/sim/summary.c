#include "sim/summary.h"

#include "formats/atomic_write.h"

#include <inttypes.h>
#include <jansson.h>

static const char *transport_name(const engine *e)
{
    return e->halo.context ? halo_context_transport(e->halo.context) : "none";
}

static const char *route_name(const engine *e)
{
    return !e->halo.context ? "none" : e->s.layout.by_pulses ? "pulses" : "neighbours";
}

static const char *split_name(const run_settings *s)
{
    return !settings_use_pme(s) ? "none" : settings_use_prolate(s) ? "prolate" : "gaussian";
}

static void print_steps(FILE *out, const run_summary *run)
{
    const resumption *from = &run->p->from;
    const schedule *steps = run->steps;
    fprintf(out, "Steps:          from %" PRId64, steps->first);
    if (steps->last != ENDLESS) {
        fprintf(out, " to %" PRId64, steps->last);
    }
    if (from->path) {
        fprintf(out, ", resumed from %s, %s", from->path,
                from->appends ? "appending" : "in new files");
    } else if (run->p->options.checkpoint_in) {
        fprintf(out, ", afresh, as there is no %s", run->p->options.checkpoint_in);
    }
    fputc('\n', out);
    if (from->path && run->p->options.reproducible && steps->first_search == steps->first &&
        steps->first % steps->search_interval != 0) {
        fprintf(out, "%16snot to the bit: the run before had other options or another input\n", "");
    }
}

static void print_device(FILE *out, const run_summary *run)
{
    const hardware_choice *hardware = &run->p->hardware;
    fprintf(out, "Device:         %s, ", run->e->device->description);
    placement_print(out, &hardware->place);
    if (!hardware->on_gpu) {
        fprintf(out, "\n%16sno GPU: %s\n", "", hardware->why_cpu);
    } else if (hardware->place.idle_gpus > 0 && run->p->options.gpu_count != 1) {
        fprintf(out, "\n%16s%d more here will be idle, as a rank takes one GPU; see -ntmpi\n", "",
                hardware->place.idle_gpus);
    } else {
        fprintf(out, "\n%16sthe whole step runs on the GPU%s\n", "",
                hardware->joins_batch ? ", in launches shared with alike runs" : "");
    }
}

static void print_mesh(FILE *out, const preparation *p)
{
    const run_settings *s = &p->sys.settings;
    const int *grid = s->grid;
    const int *asked = p->input_grid;
    if (grid[0] == asked[0] && grid[1] == asked[1] && grid[2] == asked[2] &&
        !settings_use_prolate(s)) {
        return;
    }
    fprintf(out, "PME grid:       %d x %d x %d, ", grid[0], grid[1], grid[2]);
    if (settings_use_prolate(s)) {
        fprintf(out, "with order %d and a prolate split, which is as accurate", s->pme_order);
    } else {
        fputs("which is finer and faster", out);
    }
    fprintf(out, "; -notunepme keeps %d x %d x %d\n", asked[0], asked[1], asked[2]);
}

void summary_print_choices(FILE *out, const run_summary *run)
{
    const run_plan *plan = &run->p->plan;
    print_device(out, run);
    const int nodes = run->p->hardware.nodes;
    fprintf(out, "Ranks:          %d on %d node%s\n", run->p->ranks, nodes, nodes > 1 ? "s" : "");
    if (run->p->options.why_ranks) {
        fprintf(out, "%16s%s\n", "", run->p->options.why_ranks);
    }
    fprintf(out, "Domains:        %d (%d x %d x %d)", plan->domains, plan->cells[0], plan->cells[1],
            plan->cells[2]);
    if (plan->domains < run->p->ranks) {
        fprintf(out, ", as %d would each need atoms of too many others", run->p->ranks);
    } else {
        fputs(run->p->options.cells[0] > 0 ? ", as -dd asks"
              : plan->domains > 1          ? ", the grid with the least halo"
                                           : ", one for each rank",
              out);
    }
    if (plan->domains > 1 && plan->fft_ranks > 0) {
        fprintf(out, "; the FFT is on %d", plan->fft_ranks);
    } else if (plan->domains > 1 && run->e->s.model.ewald) {
        fputs("; each solves the mesh", out);
    }
    if (run->e->halo.context) {
        fprintf(out, "; load balancing is %s", plan->balance == BALANCE_NO ? "off" : "on");
        fprintf(out, "\nHalo transport: %s (%s), by %s", transport_name(run->e),
                halo_context_reason(run->e->halo.context), route_name(run->e));
    }
    fprintf(out, "\nPair lists:     %.3f nm every %d steps, pruned to %.3f nm every %d\n",
            plan->outer_radius, plan->search_interval, plan->inner_radius, plan->prune_interval);
    print_mesh(out, run->p);
    print_steps(out, run);
    if (run->p->options.hints[0]) {
        fprintf(out, "Hints:          accepted, but Sundog places its work itself:%s\n",
                run->p->options.hints);
    }
}

void summary_print_times(FILE *out, const run_summary *run, const loop_result *result)
{
    const timing *timed = &result->timed;
    const double *seconds = result->efficiency.phases;
    if (run->e->timers.interval == 0) {
        return;
    }
    fprintf(out, "\nTime in each stage, as a mean over the domains.%s\n\n%16s %12s %12s\n",
            run->p->hardware.on_gpu ? " Stages overlap on a GPU." : "", "", "s", "us/step");
    for (int which = PHASE_NONE + 1; which <= PHASE_COUNT; which++) {
        const bool is_wait = which == PHASE_COUNT;
        const double time = is_wait ? result->efficiency.waiting * timed->seconds : seconds[which];
        if (time > 0) {
            fprintf(out, "%16s %12.3f %12.1f\n",
                    is_wait ? "only waiting" : phase_name((phase)which), time,
                    1e6 * time / (double)timed->steps);
        }
    }
}

void summary_print_efficiency(FILE *out, const run_summary *run, const loop_result *result)
{
    const efficiency *found = &result->efficiency;
    if (run->p->plan.domains > 1) {
        fprintf(out, "\nParallel efficiency %.2f: communication %.2f times load balance %.2f\n",
                found->parallel, found->communication, found->balance);
    }
}

void summary_print_speed(FILE *out, const run_summary *run, const loop_result *result)
{
    const timing *timed = &result->timed;
    const double cores = run->p->plan.domains * run->p->hardware.place.threads;
    const double ns_per_day = timing_ns_per_day(timed, run->p->sys.settings.dt);
    const double step_seconds = timed->seconds / (double)timed->steps;
    fprintf(out, "\n%12s %12s %12s %10s\n", "", "Core t (s)", "Wall t (s)", "(%)");
    fprintf(out, "%12s %12.3f %12.3f %10.1f\n", "Time:", cores * timed->seconds, timed->seconds,
            100 * cores);
    fprintf(out, "%12s %12s %12s %12s %16s\n", "", "(ns/day)", "(hour/ns)", "(ms/step)",
            "(Matom*steps/s)");
    fprintf(out, "%12s %12.3f %12.3f %12.3f %16.3f\n", "Performance:", ns_per_day, 24 / ns_per_day,
            1e3 * step_seconds, run->p->sys.top.atom_count / step_seconds / 1e6);
}

static json_t *list_planes(const engine *e)
{
    const int *cells = e->s.layout.cells;
    json_t *lists = json_array();
    for (int axis = 0; axis < 3; axis++) {
        json_t *planes = json_array();
        for (int i = 0; i <= cells[axis]; i++) {
            json_array_append_new(planes, json_real(plane_below(cells, e->planes, axis, i)));
        }
        json_array_append_new(lists, planes);
    }
    return lists;
}

static json_t *list_stages(const efficiency *found)
{
    json_t *stages = json_object();
    for (int which = PHASE_NONE + 1; which < PHASE_COUNT; which++) {
        json_object_set_new(stages, phase_name((phase)which), json_real(found->phases[which]));
    }
    return stages;
}

static json_t *list_bytes(const step_traffic *traffic)
{
    json_t *kinds = json_object();
    for (int kind = 0; kind < TRAFFIC_KINDS; kind++) {
        json_object_set_new(kinds, traffic_kind_name((traffic_kind)kind),
                            json_integer(traffic->bytes[kind]));
    }
    return kinds;
}

static json_t *list_trials(const tuning *found)
{
    json_t *trials = json_array();
    for (int i = 0; i < found->trial_count && found->trial_count > 1; i++) {
        const tuning_trial *one = &found->trials[i];
        const int *cells = one->how.cells;
        json_array_append_new(trials,
                              json_pack("{s[iii] si ss so sb}", "domain_grid", cells[0], cells[1],
                                        cells[2], "fft_ranks", one->how.fft_ranks, "route",
                                        decomposition_route_name(&one->how), "step_seconds",
                                        one->clean_laps > 0 ? json_real(one->fastest) : json_null(),
                                        "kept", found->is_over && i == found->best));
    }
    return trials;
}

typedef struct {
    const char *key;
    json_t *value;
} json_field;

static void add_fields(json_t *object, const json_field *fields, int count)
{
    for (int i = 0; i < count; i++) {
        json_object_set_new(object, fields[i].key, fields[i].value);
    }
}

static void add_timing(json_t *object, const run_summary *run, const loop_result *result)
{
    const efficiency *found = &result->efficiency;
    const json_field fields[] = {
        {"timed_steps", json_integer(result->timed.steps)},
        {"timed_seconds", json_real(result->timed.seconds)},
        {"ns_per_day", json_real(timing_ns_per_day(&result->timed, run->p->sys.settings.dt))},
        {"stage_seconds", list_stages(found)},
        {"waiting_seconds", json_real(found->waiting * result->timed.seconds)},
        {"communication_efficiency", json_real(found->communication)},
        {"load_balance", json_real(found->balance)},
        {"parallel_efficiency", json_real(found->parallel)},
    };
    add_fields(object, fields, LENGTH(fields));
}

static json_t *describe(const run_summary *run, const loop_result *result)
{
    static const char *const stop_causes[] = {[STOP_NONE] = "none",
                                              [STOP_TIME_LIMIT] = "maxh",
                                              [STOP_SIGNAL] = "signal",
                                              [STOP_PLUMED] = "plumed"};
    const run_plan *plan = &run->p->plan;
    const periodic_box *box = &run->p->sys.box;
    const int *grid = run->e->s.mesh.brick.size;
    const int *depth = run->e->s.layout.depth;
    const json_field fields[] = {
        {"version", json_string(SUNDOG_VERSION)},
        {"backend", json_string(run->p->hardware.on_gpu ? "gpu" : "cpu")},
        {"device", json_string(run->e->device->description)},
        {"atoms", json_integer(run->p->sys.top.atom_count)},
        {"box", json_pack("[fff]", box->a.x, box->b.y, box->c.z)},
        {"box_heights",
         json_pack("[fff]", box_height(box, 0), box_height(box, 1), box_height(box, 2))},
        {"pme_grid", json_pack("[iii]", grid[0], grid[1], grid[2])},
        {"pme_order", json_integer(run->e->s.mesh.brick.order)},
        {"pme_split", json_string(split_name(&run->p->sys.settings))},
        {"ranks", json_integer(run->p->ranks)},
        {"nodes", json_integer(run->p->hardware.nodes)},
        {"domains", json_integer(plan->domains)},
        {"domain_grid", json_pack("[iii]", plan->cells[0], plan->cells[1], plan->cells[2])},
        {"domain_planes", list_planes(run->e)},
        {"halo_depth", json_pack("[iii]", depth[0], depth[1], depth[2])},
        {"fft_ranks", json_integer(plan->fft_ranks)},
        {"transport", json_string(transport_name(run->e))},
        {"route", json_string(route_name(run->e))},
        {"trials", list_trials(&result->trials)},
        {"seconds_lost_to_trials", json_real(tuning_lost_seconds(&result->trials))},
        {"step_bytes", list_bytes(&result->traffic)},
        {"step_exchanges", json_integer(result->traffic.exchanges)},
        {"step_dependent_exchanges", json_integer(result->traffic.dependent)},
        {"nstlist", json_integer(plan->search_interval)},
        {"rlist", json_real(plan->outer_radius)},
        {"prune_interval", json_integer(plan->prune_interval)},
        {"prune_radius", json_real(plan->inner_radius)},
        {"steps", json_integer(result->steps)},
        {"first_step", json_integer(run->steps->first)},
        {"stopped_by", json_string(stop_causes[result->stopped])},
        {"checkpoints", json_integer(run->checkpoints->count)},
        {"longest_checkpoint_pause", json_real(run->checkpoints->longest_pause)},
        {"seconds_to_first_step", json_real(result->seconds_to_first_step)},
        {"searches", json_integer(result->searches)},
        {"replans", json_integer(result->replans)},
        {"repeated_steps", json_integer(result->repeated_steps)},
        {"buffer_growths", json_integer(run->e->growths)},
        {"lincs_warnings", json_integer(result->lincs_warnings)},
    };
    json_t *object = json_object();
    add_fields(object, fields, LENGTH(fields));
    add_timing(object, run, result);
    return object;
}

static void write_object(FILE *out, const void *object)
{
    json_dumpf(object, out, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    fputc('\n', out);
}

bool summary_write_json(const run_summary *run, const loop_result *result, error *err)
{
    json_t *object = describe(run, result);
    const bool ok = atomic_write((file_content){write_object, object}, run->p->options.json,
                                 run->p->options.most_backups, err);
    json_decref(object);
    return ok;
}

#include "run/mdrun.h"

#include "run/log_header.h"
#include "run/minimise.h"
#include "run/replay.h"
#include "run/rerun.h"
#include "run/summary.h"

#include <inttypes.h>
#include <stdlib.h>

/* One rank's part of the run. */
typedef struct {
    preparation *p;
    rank_set *ranks;
    schedule plan;
    const md_state *origin;
    backend *device;
    engine e;
    replanner replanner;
} domain;

static void announce(outputs *out, const run_summary *run)
{
    const preparation *p = run->p;
    FILE *log = outputs_log(out);
    if (p->from.appends) {
        fputs("\nRestarting from checkpoint, appending to previous log file.\n\n", log);
    }
    log_header_write(log, p, run->e->device->description);
    log_describe_system(log, &p->sys);
    fputc('\n', log);
    summary_print_choices(log, run);
    fputc('\n', log);
    log_milestone(log, "Started");
    if (!p->options.quiet) {
        fprintf(stderr, "Sundog %s: '%s', %d atoms\n", SUNDOG_VERSION, p->sys.top.title,
                p->sys.top.atom_count);
        summary_print_choices(stderr, run);
    }
    if (p->from.overlooks_others) {
        fprintf(stderr,
                "WARNING: there is no %s, so the run starts afresh, although previous or numbered "
                "checkpoints lie beside it. To resume from one, name it after -cpi.\n",
                p->options.checkpoint_in);
    }
}

static void report_results(outputs *out, const run_summary *run, const loop_result *result,
                           error *err)
{
    FILE *const streams[] = {outputs_log(out), stderr};
    const int64_t end = run->plan->first + result->steps;
    log_averages(outputs_log(out), &out->energies, &out->drift, end);
    warnings_repeat(&out->warnings, outputs_log(out), end, result->lincs_warnings);
    summary_print_times(outputs_log(out), run, result);
    for (int i = 0; i < LENGTH(streams); i++) {
        summary_print_efficiency(streams[i], run, result);
        if (!preparation_evaluates(run->p)) {
            summary_print_speed(streams[i], run, result);
        }
        if (result->stopped == STOP_TIME_LIMIT) {
            fprintf(streams[i], "Stopped by -maxh at step %" PRId64 "%s.\n", end - 1,
                    preparation_evaluates(run->p) ? "" : ", with a checkpoint");
        }
    }
    if (!run->p->options.json || summary_write_json(run, result, err)) {
        log_milestone(outputs_log(out), "Finished");
    }
}

/* Dynamics that -maxh stops has status 0 and no final structure, so one from another run must not
 * pass for its own. */
static bool put_stale_structure_aside(const preparation *p, const loop_result *result, error *err)
{
    return result->stopped != STOP_TIME_LIMIT || preparation_evaluates(p) || p->from.path ||
           !p->options.write_gro || claim_back_up(p->options.gro, err);
}

static void sign_off(outputs *out, const run_summary *run, const loop_result *result, error *err)
{
    /* The next segment would cut the results off the log again. */
    if (outputs_finish(out, err) && err->code == STATUS_OK && result->stopped != STOP_PAUSE &&
        put_stale_structure_aside(run->p, result, err)) {
        report_results(out, run, result, err);
    }
    if (outputs_log(out) && err->code != STATUS_OK) {
        fprintf(outputs_log(out), "\nsundog: %s\n", err->text);
    }
    if (outputs_close(out, err) && result->stopped == STOP_SIGNAL) {
        error_set(err, STATUS_STOPPED, "stopped by a signal at step %" PRId64 "%s",
                  run->plan->first + result->steps - 1,
                  preparation_evaluates(run->p) ? "" : ", with a checkpoint; -cpi resumes from it");
    }
}

static void run_engine(domain *d, stop_source stop, error *err)
{
    const preparation *p = d->p;
    outputs *out = d->ranks->rank == 0 ? memory_alloc(1, sizeof *out) : NULL;
    checkpointer checkpoints = {
        .options = &p->options, .from = &p->from, .origin = d->origin, .e = &d->e, .out = out};
    const run_summary run = {p, &d->plan, &d->e, &checkpoints};
    checkpoints_start(&checkpoints);
    if (out && outputs_open(out, p, err)) {
        announce(out, &run);
        d->replanner.log = &out->files[FILE_LOG].stream;
    }
    loop_result result = {.timed = timing_start(0)};
    if (ranks_agree(d->ranks, err)) {
        hardware_pin_threads(&p->hardware);
        const evaluator evaluations = {&d->e, &d->replanner, out, &p->options, stop, &result, err};
        if (p->options.rerun) {
            rerun(&evaluations, p);
        } else if (settings_minimise(&p->sys.settings)) {
            minimise(&evaluations, &p->sys, &d->plan);
        } else {
            loop_run(&d->replanner, &checkpoints, d->plan, stop, &result, err);
        }
    }
    if (d->ranks->count > 0 && ranks_agree(d->ranks, err)) {
        result.efficiency = meter_read(&d->e.meter, d->ranks);
        engine_read_planes(&d->e);
    }
    outputs_await_all(d->ranks, out);
    if (out) {
        sign_off(out, &run, &result, err);
    }
    checkpoints_free(&checkpoints);
    free(out);
}

/* Collective. domain_close must follow, even after a failure. */
static bool domain_open(domain *d, const md_state *origin, error *err)
{
    preparation *p = d->p;
    const engine_input in = {&p->sys,
                             &p->tables,
                             origin,
                             &p->plan,
                             p->options.transport,
                             p->options.route,
                             p->options.reproducible};
    d->origin = origin;
    d->plan.first_search = origin->step;
    d->e = (engine){.ranks = d->ranks};
    d->replanner = (replanner){&d->e, &p->plan, &p->sys, &p->options, .log = NULL};
    d->device = hardware_open(&p->hardware, p->is_long, err);
    return ranks_agree(d->ranks, err) && engine_create(&d->e, d->device, d->ranks, &in, err);
}

static void domain_close(domain *d)
{
    engine_destroy(&d->e);
    if (d->device) {
        d->device->destroy(d->device);
    }
}

static void run_domain(preparation *p, rank_set *ranks, stop_source stop, error *err)
{
    domain d = {.p = p, .ranks = ranks, .plan = preparation_schedule(p)};
    const md_state *searched = preparation_replay_origin(p);
    bool ok = domain_open(&d, searched ? searched : &p->state, err);
    if (ok && searched && !replay_reaches(&d.replanner, d.plan, &p->state)) {
        domain_close(&d);
        ok = domain_open(&d, &p->state, err);
    }
    if (ranks->rank > 0 && !preparation_evaluates(p)) {
        d.origin = NULL;
        preparation_shed(p);
    }
    if (ok) {
        run_engine(&d, stop, err);
    }
    domain_close(&d);
}

bool mdrun(const run_options *options, const rank_set *ranks, stop_source stop, error *err)
{
    preparation p;
    bool is_idle = false;
    if (preparation_make(&p, options, ranks, err)) {
        rank_set domains = ranks_first(ranks, p.plan.domains);
        if (domains.count == 0) {
            preparation_shed(&p);
        } else {
            run_domain(&p, &domains, stop, err);
        }
        is_idle = domains.count == 0; /* from the start, or since a new grid was chosen */
        ranks_free(&domains);
    }
    preparation_free(&p);
    ranks_meet(ranks, is_idle);
    return ranks_agree(ranks, err);
}

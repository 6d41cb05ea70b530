#include "run/mdrun.h"

#include "formats/tpr.h"
#include "run/summary.h"

#include <inttypes.h>
#include <stdlib.h>

/* Runs at least this long are worth tuning for. */
enum { LONG_RUN_STEPS = 1000 };

/* What every rank works out alike before it knows whether it has a domain. */
typedef struct {
    const run_options *options;
    int ranks;
    md_system sys;
    host_tables tables;
    start_summary start;
    hardware_choice hardware;
    run_plan plan;
} preparation;

static bool read_input(preparation *p, error *err)
{
    if (!tpr_read(p->options->input, &p->sys, err)) {
        return false;
    }
    if (p->options->steps != STEPS_FROM_INPUT) {
        p->sys.settings.steps = p->options->steps;
    }
    if (!support_check(&p->sys, p->options->input, err)) {
        return false;
    }
    const pair_model model = pair_model_of(&p->sys.settings);
    p->tables = tables_of(&p->sys, &model, &p->sys.memory);
    return start_prepare(&p->sys, &p->tables, &p->start, err);
}

static schedule schedule_of(const preparation *p)
{
    const run_settings *s = &p->sys.settings;
    return (schedule){s,
                      s->first_step,
                      s->steps < 0 ? INT64_MAX - 1 : s->first_step + s->steps,
                      p->plan.search_interval,
                      p->plan.prune_interval,
                      p->options->write_gro};
}

static void announce(outputs *out, const run_summary *run)
{
    FILE *log = out->log.stream;
    fprintf(log, "Sundog %s\n\nCommand line:\n  %s\n\n", SUNDOG_VERSION,
            run->options->command_line);
    log_describe_system(log, run->sys);
    fputc('\n', log);
    summary_print_choices(log, run);
    fprintf(log, "Checkpoints:    none; this version cannot write them\n\n");
    log_milestone(log, "Started");
    if (!run->options->quiet) {
        fprintf(stderr, "Sundog %s: '%s', %d atoms\n", SUNDOG_VERSION, run->sys->top.title,
                run->sys->top.atom_count);
        summary_print_choices(stderr, run);
    }
}

static void report_results(outputs *out, const run_summary *run, const loop_result *result,
                           error *err)
{
    FILE *const streams[] = {out->log.stream, stderr};
    log_averages(out->log.stream, &out->energies, &out->drift, result->steps);
    for (int i = 0; i < LENGTH(streams); i++) {
        summary_print_warnings(streams[i], run, result, out->hottest);
        summary_print_speed(streams[i], run, result);
    }
    if (run->options->json) {
        summary_write_json(run, result, err);
    }
}

static void sign_off(outputs *out, const run_summary *run, const loop_result *result, error *err)
{
    if (outputs_finish(out, err) && err->code == STATUS_OK) {
        report_results(out, run, result, err);
    }
    if (result->stopped) {
        error_set(err, STATUS_STOPPED,
                  "stopped by a signal after step %" PRId64 "; the outputs are whole up to there, "
                  "but there is no checkpoint to resume from",
                  run->sys->settings.first_step + result->steps - 1);
    }
    if (out->log.stream && err->code == STATUS_OK) {
        log_milestone(out->log.stream, "Finished");
    } else if (out->log.stream) {
        fprintf(out->log.stream, "\nsundog: %s\n", err->text);
    }
    outputs_close(out, err);
}

static void run_engine(const preparation *p, engine *e, stop_source stop, error *err)
{
    const run_summary run = {&p->sys, p->options, &p->hardware, &p->plan, e, p->ranks};
    outputs *out = e->ranks->rank == 0 ? memory_alloc(1, sizeof *out) : NULL;
    if (out && outputs_open(out, &p->sys, p->options, err)) {
        announce(out, &run);
    }
    loop_result result = {0};
    if (ranks_agree(e->ranks, err)) {
        hardware_pin_threads(&p->hardware);
        loop_run(e, schedule_of(p), p->options, out, stop, &result, err);
    }
    if (out) {
        sign_off(out, &run, &result, err);
    }
    free(out);
}

static void run_domain(const preparation *p, const rank_set *domains, stop_source stop, error *err)
{
    const int64_t steps = p->sys.settings.steps;
    backend *device = hardware_open(&p->hardware, steps < 0 || steps >= LONG_RUN_STEPS, err);
    if (ranks_agree(domains, err)) {
        const engine_input in = {&p->sys, &p->tables, &p->start, &p->plan, p->options->transport};
        engine e;
        if (engine_create(&e, device, domains, &in, err)) {
            run_engine(p, &e, stop, err);
        }
        engine_destroy(&e);
    }
    if (device) {
        device->destroy(device);
    }
}

bool mdrun(const run_options *options, const rank_set *ranks, stop_source stop, error *err)
{
    preparation p = {.options = options, .ranks = ranks->count};
    read_input(&p, err);
    if (ranks_agree(ranks, err) && hardware_choose(options, ranks, &p.hardware, err) &&
        plan_make(&p.sys, &p.start, options, ranks->count, p.hardware.on_gpu, &p.plan, err)) {
        rank_set domains = ranks_first(ranks, p.plan.domains);
        if (domains.count > 0) {
            run_domain(&p, &domains, stop, err);
        }
        ranks_free(&domains);
    }
    arena_free(&p.sys.memory);
    return ranks_agree_patiently(ranks, err);
}

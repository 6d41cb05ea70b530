#include "sim/milestones.h"

#include "base/path.h"
#include "options/messages.h"
#include "sim/log_header.h"
#include "sim/summary.h"

#include <inttypes.h>

static run_summary summary_of(const sundog_sim *sim)
{
    return (run_summary){&sim->p, &sim->steps, &sim->stepper.e, &sim->checkpoints};
}

static void print_start(FILE *out, const void *content)
{
    const run_summary *run = content;
    const topology *top = &run->p->sys.top;
    fprintf(out, "Sundog %s: '%s', %d atoms\n", SUNDOG_VERSION, top->title, top->atom_count);
    summary_print_choices(out, run);
}

void milestones_start(const sundog_sim *sim)
{
    const run_summary run = summary_of(sim);
    const preparation *p = &sim->p;
    FILE *log = outputs_log(sim->out);
    if (p->from.appends) {
        fputs("\nRestarting from checkpoint, appending to previous log file.\n\n", log);
    }
    log_header_write(log, p, sim->device->description);
    log_describe_system(log, &p->sys);
    fputc('\n', log);
    summary_print_choices(log, &run);
    fputc('\n', log);
    outputs_introduce_modules(sim->out);
    log_milestone(log, "Started");
    if (!p->options.quiet) {
        message_send_written(&p->options, print_start, &run);
    }
    if (p->from.overlooks_others) {
        message_send(
            &p->options, SUNDOG_WARNING,
            "WARNING: there is no %s, so the run starts afresh, although previous or numbered "
            "checkpoints lie beside it. To resume from one, name it after -cpi.\n",
            p->options.checkpoint_in);
    }
}

static int64_t last_step_of(const sundog_sim *sim)
{
    return sim->steps.first + sim->loop.result.steps - 1;
}

static void print_outcome(FILE *out, const sundog_sim *sim, bool with_efficiency)
{
    const run_summary run = summary_of(sim);
    const loop_result *result = &sim->loop.result;
    const bool is_dynamics = !preparation_evaluates(&sim->p);
    if (with_efficiency) {
        summary_print_efficiency(out, &run, result);
    }
    if (is_dynamics) {
        summary_print_speed(out, &run, result);
    }
    if (result->stopped == STOP_TIME_LIMIT || result->stopped == STOP_PLUMED) {
        fprintf(out, "Stopped by %s at step %" PRId64 "%s.\n",
                result->stopped == STOP_PLUMED ? "PLUMED" : "-maxh", last_step_of(sim),
                is_dynamics ? ", with a checkpoint" : "");
    }
}

static void print_for_caller(FILE *out, const void *content)
{
    const sundog_sim *sim = content;
    print_outcome(out, sim, !sim->p.options.quiet);
}

static void report_results(const sundog_sim *sim, error *err)
{
    const run_summary run = summary_of(sim);
    const loop_result *result = &sim->loop.result;
    const outputs *out = sim->out;
    log_averages(outputs_log(out), &out->energies, &out->drift, last_step_of(sim) + 1);
    outputs_conclude_modules(out);
    warnings_repeat(&out->warnings, outputs_log(out), last_step_of(sim) + 1,
                    result->lincs_warnings);
    summary_print_times(outputs_log(out), &run, result);
    print_outcome(outputs_log(out), sim, true);
    message_send_written(&sim->p.options, print_for_caller, sim);
    if (!sim->p.options.json || summary_write_json(&run, result, err)) {
        log_milestone(outputs_log(out), "Finished");
    }
}

/* Dynamics that -maxh stops has status 0 and no final structure, so an older one must not pass for
 * its own. Nothing takes its place, so it is kept even where backups are switched off. */
static bool put_stale_structure_aside(const sundog_sim *sim, error *err)
{
    const run_options *options = &sim->p.options;
    if (sim->loop.result.stopped != STOP_TIME_LIMIT || preparation_evaluates(&sim->p) ||
        !options->write_gro || !path_exists(options->gro) || file_is_special(options->gro)) {
        return true;
    }
    if (!file_back_up(options->gro, INT32_MAX, err)) {
        return false;
    }
    static const char format[] = "%s was not this run's final structure, and has been backed up.\n";
    fprintf(outputs_log(sim->out), format, options->gro);
    message_send(options, SUNDOG_NOTE, format, options->gro);
    return true;
}

void milestones_end(const sundog_sim *sim, error *err)
{
    outputs *out = sim->out;
    const stop_cause stopped = sim->loop.result.stopped;
    /* The next segment would cut the results off the log again. */
    if (outputs_finish(out, err) && err->code == STATUS_OK && stopped != STOP_PAUSE &&
        put_stale_structure_aside(sim, err)) {
        report_results(sim, err);
    }
    if (outputs_log(out) && err->code != STATUS_OK) {
        fprintf(outputs_log(out), "\nsundog: %s\n", err->text);
    }
    if (outputs_close(out, err) && stopped == STOP_SIGNAL) {
        error_set(err, STATUS_STOPPED, "stopped %s at step %" PRId64 "%s",
                  sim->p.options.is_stepped ? "on request" : "by a signal", last_step_of(sim),
                  preparation_evaluates(&sim->p) ? ""
                                                 : ", with a checkpoint; -cpi resumes from it");
    }
}

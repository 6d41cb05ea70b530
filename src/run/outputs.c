#include "run/outputs.h"

#include "base/clock.h"

#include <inttypes.h>

bool outputs_open(outputs *out, const preparation *p, error *err)
{
    const run_options *options = &p->options;
    const resumption *from = &p->from;
    *out = (outputs){.options = options, .tables = &p->tables, .warnings = {&p->sys.settings, 0}};
    energies_start(&out->energies, &p->sys, options->rerun != NULL, p->state.step, &out->memory);
    if (from->appends) {
        energies_restore(&out->energies, &from->cpt.energies);
    }
    /* These two are written last, which is too late to learn that they cannot be. */
    if ((options->write_gro && !claim_name(&out->gro, options->gro, err)) ||
        (options->json && !claim_name(&out->json, options->json, err))) {
        return false;
    }
    out->writer = writer_start(err);
    if (!out->writer || !file_set_open(out->files, options, from, &out->energies, err)) {
        error ignored = {0};
        output_close(&out->files[FILE_LOG], &ignored); /* it may be another run's */
        return false;
    }
    return true;
}

static bool write_energy_frame(outputs *out, int64_t step, double time, error *err)
{
    energy_table *table = &out->energies;
    const run_settings *s = &table->sys->settings;
    const edr_frame fr = {step, time, settings_minimise(s) ? 0 : s->dt,
                          step + 1 - table->frame_start, table->frame_samples};
    edr_write_frame(out->files[FILE_EDR].stream, &fr, table->terms, table->count);
    table->frame_samples = 0;
    table->frame_start = step + 1;
    return output_flush(&out->files[FILE_EDR], err);
}

static bool take_record(outputs *out, const energy_record *record, error *err)
{
    return energies_take(&out->energies, record) ||
           error_set(err, STATUS_FAILED,
                     "step %" PRId64 ": the system has blown up, and an energy is not finite",
                     record->step);
}

bool outputs_add_evaluation(outputs *out, const energy_record *record, double time, error *err)
{
    if (!take_record(out, record, err)) {
        return false;
    }
    log_energies(outputs_log(out), &out->energies, record->step, time);
    out->energies.frame_start = record->step;
    return output_flush(&out->files[FILE_LOG], err) &&
           write_energy_frame(out, record->step, time, err);
}

static void note_drift(drift_record *drift, double time, double value)
{
    drift->last_time = time;
    drift->last_value = value;
    if (!drift->has_begun) {
        drift->has_begun = true;
        drift->first_time = time;
        drift->first_value = value;
    }
}

bool outputs_add_record(outputs *out, const schedule *plan, const energy_record *record, error *err)
{
    const run_settings *s = plan->settings;
    energy_table *table = &out->energies;
    const int64_t step = record->step;
    const double time = settings_time(s, step);
    if (!take_record(out, record, err)) {
        return false;
    }
    if (table->conserved >= 0) {
        note_drift(&out->drift, time, table->terms[table->conserved].value);
    }
    if (step_is_due(step, s->every.energy_sum)) {
        energies_sample(table);
    }
    if (schedule_writes_log(plan, step)) {
        log_energies(outputs_log(out), table, step, time);
    }
    return output_flush(&out->files[FILE_LOG], err) &&
           (!schedule_writes_energies(plan, step) || write_energy_frame(out, step, time, err));
}

void outputs_add_frame(outputs *out, frame_request request, const periodic_box *box, snapshot taken)
{
    trajectory_frame job = {.sys = out->energies.sys,
                            .trr = &out->files[FILE_TRR],
                            .xtc = &out->files[FILE_XTC],
                            .request = request,
                            .box = lattice_reduced(box, SKEW_TO_WRITE),
                            .taken = taken};
    if (request.parts & FRAME_FINAL) {
        job.gro = out->options->gro;
        job.edr = output_promise(&out->files[FILE_EDR]);
    }
    trajectory_post(out->writer, job);
}

void outputs_await_job(const rank_set *ranks, const outputs *out, int64_t number)
{
    writer *w = out ? out->writer : NULL;
    while (ranks_sum(ranks, w && !writer_has_done(w, number)) > 0) {
        clock_sleep_ms(1);
    }
}

static int64_t last_job(const outputs *out)
{
    return out && out->writer ? writer_last_job(out->writer) : 0;
}

void outputs_await_room(const rank_set *ranks, const outputs *out)
{
    outputs_await_job(ranks, out, last_job(out) + 1 - WRITER_QUEUE_LENGTH);
}

void outputs_await_all(const rank_set *ranks, const outputs *out)
{
    outputs_await_job(ranks, out, last_job(out));
}

bool outputs_finish(outputs *out, error *err)
{
    bool ok = writer_stop(out->writer, err);
    out->writer = NULL;
    for (int kind = FILE_LOG + 1; kind < FILE_KINDS; kind++) {
        ok &= output_close(&out->files[kind], err);
    }
    return ok;
}

bool outputs_close(outputs *out, error *err)
{
    const bool finished = outputs_finish(out, err);
    const bool logged = output_close(&out->files[FILE_LOG], err);
    claim_release(&out->gro);
    claim_release(&out->json);
    arena_free(&out->memory);
    return finished && logged;
}

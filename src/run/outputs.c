#include "run/outputs.h"

#include <inttypes.h>

bool outputs_open(outputs *out, const md_system *sys, const run_options *options,
                  const resumption *from, error *err)
{
    *out = (outputs){.options = options};
    const int64_t first_step = from->path ? from->cpt.state.step : sys->settings.first_step;
    energies_start(&out->energies, sys, first_step, &out->memory);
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

static bool write_energy_frame(outputs *out, const run_settings *s, int64_t step, error *err)
{
    energy_table *table = &out->energies;
    const edr_frame fr = {step, settings_time(s, step), s->dt, step + 1 - table->frame_start,
                          table->frame_samples};
    edr_write_frame(out->files[FILE_EDR].stream, &fr, table->terms, table->count);
    table->frame_samples = 0;
    table->frame_start = step + 1;
    return output_flush(&out->files[FILE_EDR], err);
}

bool outputs_add_record(outputs *out, const schedule *plan, const energy_record *record, error *err)
{
    const run_settings *s = plan->settings;
    energy_table *table = &out->energies;
    const int64_t step = record->step;
    if (!energies_take(table, record)) {
        return error_set(err, STATUS_FAILED,
                         "step %" PRId64 ": the system has blown up, and an energy is not finite",
                         step);
    }
    out->hottest = fmax(out->hottest, table->terms[table->temperature].value);
    out->drift.last_time = settings_time(s, step);
    out->drift.last_value = table->terms[table->conserved].value;
    if (!out->drift.has_begun) {
        out->drift.has_begun = true;
        out->drift.first_time = out->drift.last_time;
        out->drift.first_value = out->drift.last_value;
    }
    if (step_is_due(step, s->every.energy_sum)) {
        energies_sample(table);
    }
    if (schedule_writes_log(plan, step)) {
        log_energies(outputs_log(out), table, step);
    }
    return output_flush(&out->files[FILE_LOG], err) &&
           (!schedule_writes_energies(plan, step) || write_energy_frame(out, s, step, err));
}

void outputs_add_frame(outputs *out, const schedule *plan, int64_t step, const periodic_box *box,
                       snapshot taken)
{
    const char *gro = step == plan->last && plan->final_structure ? out->options->gro : NULL;
    trajectory_post(out->writer, (trajectory_frame){out->energies.sys, &out->files[FILE_TRR],
                                                    &out->files[FILE_XTC], gro, step, *box, taken});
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

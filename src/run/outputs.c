#include "run/outputs.h"

#include "formats/claim.h"

#include <inttypes.h>

bool outputs_open(outputs *out, const md_system *sys, const run_options *options, error *err)
{
    *out = (outputs){.last_energy_frame = sys->settings.first_step - 1};
    energies_start(&out->energies, sys, &out->memory);
    /* The .gro is written last, which is too late to learn that it cannot be. */
    if ((options->write_gro && !claim_is_possible(options->gro, err)) ||
        (options->json && !claim_is_possible(options->json, err)) ||
        !output_open(&out->log, options->log, err) || !output_open(&out->edr, options->edr, err)) {
        return false;
    }
    edr_write_names(out->edr.stream, out->energies.terms, out->energies.count);
    out->frames = trajectory_open(sys, options, err);
    return out->frames != NULL;
}

static bool write_energy_frame(outputs *out, const run_settings *s, int64_t step, error *err)
{
    energy_table *table = &out->energies;
    const edr_frame fr = {step, settings_time(s, step), s->dt, step - out->last_energy_frame,
                          table->frame_samples};
    edr_write_frame(out->edr.stream, &fr, table->terms, table->count);
    table->frame_samples = 0;
    out->last_energy_frame = step;
    return output_flush(&out->edr, err);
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
    if (step == plan->first) {
        out->drift.first_time = out->drift.last_time;
        out->drift.first_value = out->drift.last_value;
    }
    if (step_is_due(step, s->every.energy_sum)) {
        energies_sample(table);
    }
    if (schedule_writes_log(plan, step)) {
        log_energies(out->log.stream, table, step);
    }
    return output_flush(&out->log, err) &&
           (!schedule_writes_energies(plan, step) || write_energy_frame(out, s, step, err));
}

bool outputs_finish(outputs *out, error *err)
{
    const bool frames_saved = trajectory_close(out->frames, err);
    out->frames = NULL;
    return output_close(&out->edr, err) && frames_saved;
}

bool outputs_close(outputs *out, error *err)
{
    const bool finished = outputs_finish(out, err);
    const bool logged = output_close(&out->log, err);
    arena_free(&out->memory);
    return finished && logged;
}

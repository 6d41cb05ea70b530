#include "output/outputs.h"

#include "base/clock.h"
#include "core/module.h"

#include <inttypes.h>

static void start_module_files(outputs *out, const module *owner)
{
    for (const file_type *const *type = owner->type->files; type && *type; type++) {
        for (int i = CORE_FILES; i < out->options->file_count; i++) {
            if (out->options->files[i].type != *type || !out->files[i].stream) {
                continue;
            }
            out->writers[i] = owner->self;
            out->has_module_files = true;
            if (out->files[i].size == 0) {
                (*type)->write_header(owner->self, out->files[i].stream, out->options);
            }
        }
    }
}

bool outputs_open(outputs *out, const outputs_source *from, error *err)
{
    const run_options *options = from->options;
    *out = (outputs){
        .options = options, .tables = from->tables, .warnings = {options, &from->sys->settings, 0}};
    out->writers = ARENA_NEW(&out->memory, const void *, options->file_count);
    out->files = ARENA_NEW(&out->memory, output_file, options->file_count);
    energies_start(&out->energies, from->sys, from->e, options->rerun != NULL, from->first_step,
                   &out->memory);
    const edr_samples *waiting = from->appended ? &from->appended->energies.waiting : NULL;
    if (waiting && waiting->count > 0 && waiting->series != out->energies.waiting.series) {
        return error_set(
            err, STATUS_BAD_INPUT,
            "%s has other samples of free energy than this run; -noappend goes on in new files",
            options->checkpoint_in);
    }
    if (from->appended) {
        energies_restore(&out->energies, &from->appended->energies);
    }
    /* These two are written last, which is too late to learn that they cannot be. */
    if ((options->write_gro &&
         !file_lock_name(&out->gro, options->gro, options->most_backups, err)) ||
        (options->json && !file_lock_name(&out->json, options->json, options->most_backups, err))) {
        return false;
    }
    out->writer = writer_start(err);
    if (!out->writer || !file_set_open(out->files, options, from->appended, &out->energies, err)) {
        error ignored = {0};
        output_close(&out->files[FILE_LOG], &ignored); /* it may be another run's */
        return false;
    }
    for (int i = 0; i < from->e->declared.module_count; i++) {
        start_module_files(out, &from->e->declared.modules[i]);
    }
    return outputs_flush_steps(out, err);
}

void outputs_add_step(outputs *out, const step_output *step)
{
    for (int i = CORE_FILES; i < out->options->file_count; i++) {
        if (out->writers[i] && out->files[i].stream) {
            out->options->files[i].type->write_step(out->writers[i], out->files[i].stream, step);
        }
    }
}

bool outputs_flush_steps(outputs *out, error *err)
{
    bool ok = true;
    for (int i = CORE_FILES; i < out->options->file_count; i++) {
        ok &= output_flush(&out->files[i], err);
    }
    return ok;
}

static bool write_energy_frame(outputs *out, int64_t step, double time, error *err)
{
    energy_table *table = &out->energies;
    const run_settings *s = &table->sys->settings;
    edr_frame fr = {step, time, settings_minimise(s) ? 0 : s->dt, step + 1 - table->frame_start,
                    .samples = table->frame_samples};
    arena pool = {0};
    const declared_samples *source = &table->e->declared.samples;
    const bool has_samples =
        source->series > 0 && source->describe(source->self, &table->waiting, &fr, &pool);
    const declarations *declared = &table->e->declared;
    for (const module *one = declared->modules; one < declared->modules + declared->module_count;
         one++) {
        if (one->type->add_blocks) {
            one->type->add_blocks(one->self, table->e->device, &fr, &pool);
        }
    }
    if (error_adopt(err, &table->e->device->failure)) {
        edr_write_frame(out->files[FILE_EDR].stream, &fr, table->terms, table->count);
    }
    arena_free(&pool);
    table->waiting.count = has_samples ? 0 : table->waiting.count;
    table->frame_samples = 0;
    table->frame_start = step + 1;
    return output_flush(&out->files[FILE_EDR], err) && err->code == STATUS_OK;
}

static void call_log_writers(const outputs *out, bool has_ended)
{
    const declarations *declared = &out->energies.e->declared;
    for (const module *one = declared->modules; one < declared->modules + declared->module_count;
         one++) {
        void (*write)(const void *, FILE *) = has_ended ? one->type->end_log : one->type->start_log;
        if (write) {
            write(one->self, outputs_log(out));
        }
    }
}

void outputs_introduce_modules(const outputs *out)
{
    call_log_writers(out, false);
}

void outputs_conclude_modules(const outputs *out)
{
    call_log_writers(out, true);
}

static void log_modules(const outputs *out, const step_output *step)
{
    const declarations *declared = &out->energies.e->declared;
    for (const module *one = declared->modules; one < declared->modules + declared->module_count;
         one++) {
        if (one->type->write_log) {
            one->type->write_log(one->self, outputs_log(out), step);
        }
    }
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
    energies_gather(&out->energies, record, time);
    outputs_add_step(out, &(step_output){record->step, time, record});
    return outputs_flush_steps(out, err) && output_flush(&out->files[FILE_LOG], err) &&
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

bool outputs_add_record(outputs *out, const schedule *steps, const energy_record *record,
                        error *err)
{
    const run_settings *s = steps->settings;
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
    energies_gather(table, record, time);
    log_modules(out, &(step_output){step, time, record});
    if (schedule_writes_log(steps, step)) {
        log_energies(outputs_log(out), table, step, time);
    }
    return output_flush(&out->files[FILE_LOG], err) &&
           (!schedule_writes_energies(steps, step) || write_energy_frame(out, step, time, err));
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
        job.most_backups = out->options->most_backups;
    }
    trajectory_post(out->writer, job, &out->files[FILE_EDR]);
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
    for (int i = FILE_LOG + 1; out->files && i < out->options->file_count; i++) {
        ok &= output_close(&out->files[i], err);
    }
    return ok;
}

bool outputs_close(outputs *out, error *err)
{
    const bool finished = outputs_finish(out, err);
    const bool logged = !out->files || output_close(&out->files[FILE_LOG], err);
    file_lock_release(&out->gro);
    file_lock_release(&out->json);
    arena_free(&out->memory);
    return finished && logged;
}

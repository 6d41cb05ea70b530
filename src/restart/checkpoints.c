#include "restart/checkpoints.h"

#include "base/clock.h"
#include "base/path.h"
#include "formats/atomic_write.h"
#include "model/lambda.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* What the writer's thread gets. It reads the checkpointer's captured states too, which stay as
 * they are until the job is done. */
typedef struct {
    const checkpointer *c;
    checkpoint cpt; /* its arena owns all of the job's memory */
    bool is_first, with_searched;
    pending_sync *pending;
} checkpoint_job;

/* Of the writer's files, or of the others. */
static void begin_syncs(checkpoint_job *job, bool of_writer)
{
    for (int kind = 0; kind < job->c->options->file_count; kind++) {
        if ((kind == FILE_TRR || kind == FILE_XTC) == of_writer &&
            job->c->out->files[kind].stream) {
            job->pending[job->cpt.file_count++] = output_sync_begin(&job->c->out->files[kind]);
        }
    }
}

/* So that a run can be resumed from inside its folder too. */
static const char *name_within(const char *folder, const char *path)
{
    const size_t length = folder ? strlen(folder) : 0;
    return folder && strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1
                                                                               : path;
}

static bool end_syncs(checkpoint_job *job, error *err)
{
    for (int i = 0; i < job->cpt.file_count; i++) {
        output_sync_end(&job->pending[i], err);
        job->cpt.files[i] = job->pending[i].mark;
        job->cpt.files[i].path = name_within(job->c->options->folder, job->pending[i].mark.path);
    }
    return err->code == STATUS_OK;
}

static bool put_in_order(const captured_state *captured, checkpoint *cpt, md_state *state,
                         error *err)
{
    *state = captured->state;
    state->x = ARENA_NEW(&cpt->memory, vec3, cpt->atom_count);
    state->v = ARENA_NEW(&cpt->memory, vec3, cpt->atom_count);
    const coupling_state *coupling = &state->coupling;
    double scalars = coupling->work + matrix_trace(&coupling->box_velocity) +
                     coupling->pressure[XX] + coupling->pressure[YY] + coupling->pressure[ZZ];
    for (int g = 0; g < cpt->thermostat_group_count; g++) {
        scalars +=
            coupling->half_kinetic[g] + coupling->friction[g] + coupling->friction_integral[g];
    }
    for (int i = 0; i < state->section_count; i++) {
        for (int k = 0; k < state->sections[i].count; k++) {
            scalars += state->sections[i].values[k];
        }
    }
    return snapshot_order(&captured->atoms, cpt->atom_count, state->step, state->x, state->v, NULL,
                          err) &&
           (isfinite(scalars) ||
            error_set(err, STATUS_FAILED,
                      "step %" PRId64 ": the state of the coupling or of a module is not finite",
                      state->step));
}

static bool add_searched(checkpoint_job *job, error *err)
{
    job->cpt.searched = ARENA_NEW(&job->cpt.memory, md_state, 1);
    *job->cpt.searched = *job->c->origin;
    const declarations *declared = &job->c->e->declared;
    job->cpt.searched->sections = ARENA_NEW(&job->cpt.memory, state_section, declared->state_count);
    for (int i = 0; i < declared->state_count; i++) {
        job->cpt.searched->sections[i] = declared->states[i].initial;
    }
    return !job->c->searched.atoms.atoms ||
           put_in_order(&job->c->searched, &job->cpt, job->cpt.searched, err);
}

static void write_checkpoint(FILE *out, const void *content)
{
    cpt_write(out, content);
}

/* A run replaces its own checkpoints, and the one that it resumed from. Others are backed up. */
static bool publish(checkpoint_job *job, error *err)
{
    arena *pool = &job->cpt.memory;
    const file_content text = {write_checkpoint, &job->cpt};
    const char *path = job->c->options->checkpoint_out;
    const char *previous = cpt_previous_path(pool, path);
    const char *source = job->c->from->path;
    const int backups = job->c->options->most_backups;
    if (job->c->options->number_checkpoints) {
        return atomic_write(text, cpt_numbered_path(pool, path, job->cpt.state.step), backups, err);
    }
    if (!job->is_first || (source && paths_are_same(source, path))) {
        return atomic_rotate(text, path, previous, err);
    }
    return ((source && paths_are_same(source, previous)) || file_back_up(previous, backups, err)) &&
           atomic_write(text, path, backups, err);
}

static void save_and_release(void *work, error *failure)
{
    checkpoint_job *job = work;
    begin_syncs(job, true);
    if (end_syncs(job, failure) &&
        put_in_order(&job->c->latest, &job->cpt, &job->cpt.state, failure) &&
        (!job->with_searched || add_searched(job, failure))) {
        publish(job, failure);
    }
    arena_free(&job->cpt.memory);
    memory_free(job);
}

static void post(checkpointer *c, bool with_searched, error *err)
{
    const md_system *sys = c->out->energies.sys;
    const int64_t step = c->latest.state.step;
    const int *cells = c->e->s.layout.cells;
    const date_text now = clock_date();
    fprintf(outputs_log(c->out), "Writing checkpoint, step %" PRId64 " at %s\n\n\n", step,
            now.text);
    if (!output_flush(&c->out->files[FILE_LOG], err)) {
        return;
    }
    checkpoint_job *job = memory_alloc(1, sizeof *job);
    *job = (checkpoint_job){.c = c, .is_first = c->count == 0, .with_searched = with_searched};
    job->cpt = (checkpoint){.atom_count = sys->top.atom_count,
                            .thermostat_group_count = sys->settings.thermostat_group_count,
                            .integrator = sys->settings.choices[CHOICE_INTEGRATOR],
                            .entries = cpt_entries_for(&sys->settings),
                            .part = c->from->part,
                            .time = settings_time(&sys->settings, step),
                            .cells = {cells[0], cells[1], cells[2]},
                            .conditions = c->e->plan->conditions};
    job->cpt.pull_coordinates = sys->settings.pull.coordinate_count;
    for (int component = 0; component < LAMBDA_COMPONENTS; component++) {
        job->cpt.lambda[component] = settings_lambda_in(
            &sys->settings, c->latest.state.coupling.lambda_state, component, step);
    }
    job->cpt.energies = energies_save(&c->out->energies, step, &job->cpt.memory);
    job->pending = ARENA_NEW(&job->cpt.memory, pending_sync, c->options->file_count);
    job->cpt.files = ARENA_NEW(&job->cpt.memory, output_mark, c->options->file_count);
    begin_syncs(job, false);
    c->last_job = writer_post(c->out->writer, save_and_release, job);
}

static void fetch_sections(engine *e, captured_state *into)
{
    arena_free(&into->sections);
    md_state *state = &into->state;
    state->section_count = e->declared.state_count;
    state->sections = ARENA_NEW(&into->sections, state_section, state->section_count);
    for (int i = 0; i < state->section_count; i++) {
        state_section *section = &state->sections[i];
        *section = e->declared.states[i].initial;
        section->values = ARENA_NEW(&into->sections, double, section->count);
        e->device->download(e->device, section->values, e->declared.states[i].now,
                            (size_t)section->count * sizeof(double));
    }
}

static bool capture(checkpointer *c, captured_state *into, const run_state *read, error *err)
{
    outputs_await_job(c->e->ranks, c->out, c->last_job);
    into->state = (md_state){read->clock.step, .coupling = read->coupling};
    fetch_sections(c->e, into);
    /* Between two searches the box may have become too skewed for GROMACS. */
    lattice_reduce(&into->state.coupling.box, SKEW_TO_WRITE, &into->state.coupling.flips);
    return snapshot_fetch_kept(&into->atoms, c->e, err);
}

bool checkpoints_note_search(checkpointer *c, const run_state *read, error *err)
{
    return capture(c, &c->searched, read, err);
}

bool checkpoints_write(checkpointer *c, const run_state *read, bool at_search, error *err)
{
    const double start = clock_seconds();
    if (!capture(c, &c->latest, read, err)) {
        return false;
    }
    outputs_await_room(c->e->ranks, c->out);
    if (c->out) {
        post(c, c->options->reproducible && !at_search, err);
    }
    const double now = clock_seconds();
    c->count++;
    c->longest_pause = fmax(c->longest_pause, now - start);
    c->next_due = now + c->options->checkpoint_seconds;
    return true;
}

bool checkpoints_are_due(const checkpointer *c)
{
    return c->options->checkpoint_seconds >= 0 && clock_seconds() >= c->next_due;
}

void checkpoints_start(checkpointer *c)
{
    c->next_due = clock_seconds() + c->options->checkpoint_seconds;
    if (c->options->checkpoint_seconds >= 0) {
        snapshot_reserve(&c->latest.atoms, c->e);
    }
}

void checkpoints_free(checkpointer *c)
{
    memory_free(c->latest.atoms.atoms);
    memory_free(c->searched.atoms.atoms);
    arena_free(&c->latest.sections);
    arena_free(&c->searched.sections);
}

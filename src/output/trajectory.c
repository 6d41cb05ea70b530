#include "output/trajectory.h"

#include "formats/frame.h"
#include "formats/structure.h"
#include "model/lambda.h"
#include "model/whole.h"

#include <inttypes.h>
#include <stdlib.h>

static bool save_trr(const trajectory_frame *job, frame fr, error *err)
{
    fr.x = job->request.parts & FRAME_X ? fr.x : NULL;
    fr.v = job->request.parts & FRAME_V ? fr.v : NULL;
    fr.f = job->request.parts & FRAME_F ? fr.f : NULL;
    if (fr.x || fr.v || fr.f) {
        trr_write(job->trr->stream, &fr);
    }
    return output_flush(job->trr, err);
}

static bool save_xtc(const trajectory_frame *job, frame fr, arena *pool, error *err)
{
    const grouping *groups = &job->sys->top.groupings[GROUPING_COMPRESSED_OUTPUT];
    vec3 *chosen = ARENA_NEW(pool, vec3, fr.atom_count);
    int count = 0;
    for (int i = 0; i < fr.atom_count; i++) {
        if (grouping_of_atom(groups, i) == 0) {
            chosen[count++] = fr.x[i];
        }
    }
    fr.x = chosen;
    fr.atom_count = count;
    if (!xtc_write(job->xtc->stream, &fr, job->sys->settings.compressed_precision)) {
        return error_set(err, STATUS_FAILED,
                         "step %" PRId64
                         ": positions do not fit in %s; lower compressed-x-precision",
                         fr.step, job->xtc->path);
    }
    return output_flush(job->xtc, err);
}

static bool sync_if_open(const output_file *file, error *err)
{
    return !file->stream || output_sync(fileno(file->stream), file->path, err);
}

static void save_structure(const trajectory_frame *job, const frame *fr, vec3 *x, error *err)
{
    const topology *top = &job->sys->top;
    if (!sync_if_open(job->trr, err) || !sync_if_open(job->xtc, err)) {
        return;
    }
    if (!job->sys->settings.periodic_molecules) {
        molecules_make_whole(top, &fr->box, x);
    }
    const structure final = {top, top->title, fr->box, fr->atom_count, .x = x, .v = fr->v};
    structure_save(&final, job->gro, job->most_backups, err);
}

static void save(const trajectory_frame *job, error *err)
{
    const run_settings *s = &job->sys->settings;
    const int atoms = job->sys->top.atom_count;
    arena pool = {0};
    vec3 *x = ARENA_NEW(&pool, vec3, atoms);
    vec3 *v = ARENA_NEW(&pool, vec3, atoms);
    vec3 *f = ARENA_NEW(&pool, vec3, atoms);
    const frame fr = {
        job->request.step,
        job->request.time,
        job->box,
        atoms,
        x,
        settings_minimise(s) ? NULL : v,
        f,
        settings_lambda_in(s, job->request.lambda_state, LAMBDA_FEP, job->request.step)};
    if (snapshot_order(&job->taken, atoms, fr.step, x, v, f, err) && save_trr(job, fr, err) &&
        (!(job->request.parts & FRAME_COMPRESSED) || save_xtc(job, fr, &pool, err)) && job->gro) {
        save_structure(job, &fr, x, err);
    }
    arena_free(&pool);
}

static void save_and_release(void *work, error *failure)
{
    trajectory_frame *job = work;
    if (job->gro) {
        output_sync_end(&job->edr, failure);
    }
    if (failure->code == STATUS_OK) {
        save(job, failure);
    }
    memory_free(job->taken.atoms);
    memory_free(job);
}

void trajectory_post(writer *w, trajectory_frame posted, const output_file *edr)
{
    trajectory_frame *job = memory_alloc(1, sizeof *job);
    *job = posted;
    if (job->gro) {
        job->edr = output_sync_begin(edr);
    }
    writer_post(w, save_and_release, job);
}

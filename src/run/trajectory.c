#include "run/trajectory.h"

#include "formats/frame.h"
#include "formats/output.h"
#include "model/whole.h"
#include "run/schedule.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

struct trajectory {
    const md_system *sys;
    const char *gro_path;
    output_file trr, xtc;

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    /* While `busy`, these two belong to the thread. */
    snapshot pending;
    error failure;
    bool busy, closing;
};

/* Returns false unless each atom came exactly once, with finite values. */
static bool put_in_order(const snapshot *taken, int atom_count, vec3 *x, vec3 *v, vec3 *f)
{
    int64_t seen = 0;
    bool finite = true;
    for (const snapshot_atom *atom = taken->atoms; atom < taken->atoms + taken->count; atom++) {
        if (atom->id >= 0 && atom->id < atom_count) {
            x[atom->id] = atom->x;
            v[atom->id] = atom->v;
            f[atom->id] = atom->f;
            seen += 1 + atom->id;
            finite &= isfinite(vec3_norm2(atom->x) + vec3_norm2(atom->v) + vec3_norm2(atom->f));
        }
    }
    return finite && seen == (int64_t)atom_count * (atom_count + 1LL) / 2;
}

static void save_trr(trajectory *out, frame fr)
{
    const step_intervals *every = &out->sys->settings.every;
    fr.x = step_is_due(fr.step, every->positions) ? fr.x : NULL;
    fr.v = step_is_due(fr.step, every->velocities) ? fr.v : NULL;
    fr.f = step_is_due(fr.step, every->forces) ? fr.f : NULL;
    if (fr.x || fr.v || fr.f) {
        trr_write(out->trr.stream, &fr);
        output_flush(&out->trr, &out->failure);
    }
}

static void save_xtc(trajectory *out, frame fr, arena *pool)
{
    const grouping *groups = &out->sys->top.groupings[GROUPING_COMPRESSED_OUTPUT];
    vec3 *chosen = ARENA_NEW(pool, vec3, fr.atom_count);
    int count = 0;
    for (int i = 0; i < fr.atom_count; i++) {
        if (grouping_of_atom(groups, i) == 0) {
            chosen[count++] = fr.x[i];
        }
    }
    fr.x = chosen;
    fr.atom_count = count;
    const double precision = out->sys->settings.compressed_precision;
    if (!xtc_write(out->xtc.stream, &fr, precision > 0 ? precision : 1000)) {
        error_set(&out->failure, STATUS_FAILED,
                  "step %" PRId64 ": positions do not fit in %s; lower compressed-x-precision",
                  fr.step, out->xtc.path);
    }
    output_flush(&out->xtc, &out->failure);
}

static void save_gro(trajectory *out, const frame *fr, vec3 *x)
{
    if (!out->sys->settings.periodic_molecules) {
        molecules_make_whole(&out->sys->top, &fr->box, x);
    }
    output_file file;
    if (output_open(&file, out->gro_path, &out->failure)) {
        gro_write(file.stream, &out->sys->top, fr);
        output_close(&file, &out->failure);
    }
}

static void save(trajectory *out, const snapshot *taken)
{
    const int atoms = out->sys->top.atom_count;
    arena pool = {0};
    vec3 *x = ARENA_NEW(&pool, vec3, atoms);
    vec3 *v = ARENA_NEW(&pool, vec3, atoms);
    vec3 *f = ARENA_NEW(&pool, vec3, atoms);
    const frame fr = {
        taken->step, settings_time(&out->sys->settings, taken->step), taken->box, atoms, x, v, f};
    if (put_in_order(taken, atoms, x, v, f)) {
        save_trr(out, fr);
        if (step_is_due(fr.step, out->sys->settings.every.compressed)) {
            save_xtc(out, fr, &pool);
        }
        if (taken->is_final && out->failure.code == STATUS_OK) {
            save_gro(out, &fr, x);
        }
    } else {
        error_set(&out->failure, STATUS_FAILED,
                  "step %" PRId64 ": a frame has lost atoms or is not finite", fr.step);
    }
    arena_free(&pool);
}

static void *writer_main(void *argument)
{
    trajectory *out = argument;
    pthread_mutex_lock(&out->lock);
    while (out->busy || !out->closing) {
        if (!out->busy) {
            pthread_cond_wait(&out->changed, &out->lock);
            continue;
        }
        pthread_mutex_unlock(&out->lock);
        save(out, &out->pending);
        free(out->pending.atoms);
        pthread_mutex_lock(&out->lock);
        out->busy = false;
        pthread_cond_broadcast(&out->changed);
    }
    pthread_mutex_unlock(&out->lock);
    return NULL;
}

static bool release(trajectory *out, error *err)
{
    output_close(&out->trr, &out->failure);
    output_close(&out->xtc, &out->failure);
    const bool ok = out->failure.code == STATUS_OK ||
                    error_set(err, out->failure.code, "%s", out->failure.text);
    pthread_mutex_destroy(&out->lock);
    pthread_cond_destroy(&out->changed);
    free(out);
    return ok;
}

trajectory *trajectory_open(const md_system *sys, const run_options *options, error *err)
{
    const step_intervals *every = &sys->settings.every;
    const bool wants_trr = every->positions > 0 || every->velocities > 0 || every->forces > 0;
    trajectory *out = memory_alloc(1, sizeof *out);
    out->sys = sys;
    out->gro_path = options->gro;
    pthread_mutex_init(&out->lock, NULL);
    pthread_cond_init(&out->changed, NULL);
    if ((!wants_trr || output_open(&out->trr, options->trr, err)) &&
        (every->compressed <= 0 || output_open(&out->xtc, options->xtc, err)) &&
        (pthread_create(&out->thread, NULL, writer_main, out) == 0 ||
         error_set(err, STATUS_FAILED, "cannot start the thread that writes trajectories"))) {
        return out;
    }
    release(out, err);
    return NULL;
}

bool trajectory_post(trajectory *out, snapshot taken, error *err)
{
    pthread_mutex_lock(&out->lock);
    while (out->busy) {
        pthread_cond_wait(&out->changed, &out->lock);
    }
    const bool ok = out->failure.code == STATUS_OK;
    if (ok) {
        out->pending = taken;
        out->busy = true;
        pthread_cond_broadcast(&out->changed);
    } else {
        error_set(err, out->failure.code, "%s", out->failure.text);
        free(taken.atoms);
    }
    pthread_mutex_unlock(&out->lock);
    return ok;
}

bool trajectory_close(trajectory *out, error *err)
{
    if (!out) {
        return true;
    }
    pthread_mutex_lock(&out->lock);
    out->closing = true;
    pthread_cond_broadcast(&out->changed);
    pthread_mutex_unlock(&out->lock);
    pthread_join(out->thread, NULL);
    return release(out, err);
}

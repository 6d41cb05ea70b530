#include "output/faults.h"

#include "base/path.h"
#include "model/labels.h"
#include "output/blow_up.h"

#include <inttypes.h>
#include <stdlib.h>

#define REMEDY "Minimise the structure, equilibrate it or shorten the time step."

/* The atoms go between the first two parts. */
static const struct {
    const char *before, *after, *remedy;
} texts[] = {
    [FAULT_BLOW_UP] = {"the system has blown up: ", " moved too fast, or could not be constrained.",
                       " " REMEDY},
    [FAULT_STRETCHED] = {"the system has blown up: constraints on ", " are far too long.",
                         " " REMEDY},
    [FAULT_STRAYED] = {"the system has blown up: ", " left a domain within one step.", " " REMEDY},
    [FAULT_OVERLAP] = {"", " lie on one spot with an atom that they interact with.",
                       " Move them apart, or exclude them from each other."},
    [FAULT_NOT_FINITE] = {"the energy or the force on ", " is not finite.",
                          " Move the atoms that overlap apart."},
    [FAULT_BOX] = {"the barostat would change the box by over a quarter at once.", "",
                   " Lengthen tau-p, or minimise and equilibrate the structure."},
    [FAULT_SMALL_BOX] = {"the box has shrunk to less than twice the cut-off", "", ""},
};

static int compare_ints(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

typedef struct {
    int count;
    bool has_more;
    int *atoms;
} blamed_atoms;

/* The lowest few of those that any rank blames for this fault. */
static blamed_atoms find_blamed(const fault *faults, int ranks, const fault *like, arena *pool)
{
    blamed_atoms all = {.atoms = ARENA_NEW(pool, int, (size_t)ranks *FAULT_MOST_ATOMS)};
    int count = 0;
    for (const fault *f = faults; f < faults + ranks; f++) {
        for (int i = 0; f->key == like->key && i < int_min(f->reports, FAULT_MOST_ATOMS); i++) {
            all.atoms[count] = f->atoms[i];
            count += f->atoms[i] >= 0;
            all.has_more |= f->reports > FAULT_MOST_ATOMS;
        }
    }
    qsort(all.atoms, (size_t)count, sizeof *all.atoms, compare_ints);
    for (int i = 0; i < count; i++) {
        all.atoms[all.count] = all.atoms[i];
        all.count += all.count == 0 || all.atoms[i] != all.atoms[all.count - 1];
    }
    /* Two atoms on one spot are reported by every term that they share. */
    all.has_more &= like->kind != FAULT_OVERLAP || all.count == count;
    all.has_more |= all.count > FAULT_MOST_ATOMS;
    all.count = int_min(all.count, FAULT_MOST_ATOMS);
    return all;
}

/* Collective. The result is the first rank's. */
static vec3 *gather_positions(engine *e, arena *pool)
{
    snapshot all = {0};
    snapshot_fetch_records(&all, e);
    vec3 *x = NULL;
    if (e->ranks->rank == 0) {
        x = ARENA_NEW(pool, vec3, e->atom_count);
        snapshot_order(&all, e->atom_count, 0, x, ARENA_NEW(pool, vec3, e->atom_count), NULL,
                       &(error){0});
    }
    memory_free(all.atoms);
    return x;
}

/* A rerun's positions are in the user's file already. */
static const char *save_surroundings(const blow_up *scene, const run_options *options, arena *pool)
{
    const char *log = options_path(options, FILE_LOG);
    const char *path = arena_printf(pool, "%.*s_blowup.pdb", (int)(path_extension(log) - log), log);
    return !options->rerun &&
                   blow_up_save_surroundings(scene, path, options->most_backups, &(error){0})
               ? arena_printf(pool, " The last sound positions near them are in %s.", path)
               : "";
}

static void describe(engine *e, const outputs *out, const fault *first, const blamed_atoms *blamed,
                     const vec3 *x, error *err)
{
    arena pool = {0};
    const char *atoms = "";
    const char *force = "";
    const char *file = "";
    if (out && blamed->count > 0) {
        run_state state;
        e->device->download(e->device, &state, e->s.state, sizeof state);
        const blow_up scene = {out->energies.sys, out->tables,  &e->s.model, &state, x,
                               blamed->count,     blamed->atoms};
        atoms = labels_name_atoms(&scene.sys->top, blamed->atoms, blamed->count, blamed->has_more,
                                  &pool);
        force = blow_up_describe_force(&scene, &pool);
        file = save_surroundings(&scene, out->options, &pool);
    }
    error_set(err, STATUS_FAILED, "step %" PRId64 ": %s%s%s%s%s%s", first->step,
              texts[first->kind].before, atoms, texts[first->kind].after, force, file,
              texts[first->kind].remedy);
    arena_free(&pool);
}

static void describe_for_module(const engine *e, const outputs *out, const fault *first,
                                arena *pool, error *err)
{
    const declared_fault *owner = &e->declared.faults[first->of_module.number];
    error_set(
        err, STATUS_FAILED, "step %" PRId64 ": %s", first->step,
        owner->explain(owner->self, &first->of_module, out ? &out->energies.sys->top : NULL, pool));
}

bool fault_report(engine *e, const outputs *out, const fault *own, int64_t step, error *err)
{
    const rank_set *ranks = e->ranks;
    arena pool = {0};
    fault *faults = ARENA_NEW(&pool, fault, ranks->count);
    faults[0] = *own;
    ranks_gather(ranks, faults, 1, sizeof *faults);
    const vec3 *x = gather_positions(e, &pool);
    for (const fault *f = faults; f < faults + ranks->count && ranks->rank == 0; f++) {
        if (f->kind == FAULT_NONE || f->step != step || !engine_check(e, err)) {
            continue;
        }
        if (f->kind == FAULT_OF_MODULE) {
            describe_for_module(e, out, f, &pool, err);
        } else {
            const blamed_atoms blamed = find_blamed(faults, ranks->count, f, &pool);
            describe(e, out, f, &blamed, x, err);
        }
        break;
    }
    arena_free(&pool);
    return ranks_agree(ranks, err);
}

#include "run/faults.h"

#include <inttypes.h>
#include <stdlib.h>

#define AT_STEP "step %" PRId64 ": "
#define REMEDY "minimise the structure, equilibrate it or shorten the time step"

static int compare_ints(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* "atom 5", "atoms 5 and 9" or "atoms 1, 2, 3, 4, 5, 6 and others", numbered from 1. */
static const char *name_atoms(const fault *faults, int ranks, const fault *like, arena *pool)
{
    int *atoms = ARENA_NEW(pool, int, (size_t)ranks *FAULT_MOST_ATOMS);
    int count = 0;
    bool more = false;
    for (const fault *f = faults; f < faults + ranks; f++) {
        for (int i = 0; f->key == like->key && i < int_min(f->reports, FAULT_MOST_ATOMS); i++) {
            atoms[count++] = f->atoms[i] + 1;
            more |= f->reports > FAULT_MOST_ATOMS;
        }
    }
    qsort(atoms, (size_t)count, sizeof *atoms, compare_ints);
    int distinct = 1;
    for (int i = 1; i < count; i++) {
        atoms[distinct] = atoms[i];
        distinct += atoms[i] != atoms[distinct - 1];
    }
    more |= distinct > FAULT_MOST_ATOMS;
    const char *text = arena_printf(pool, "atom%s %d", distinct > 1 || more ? "s" : "", atoms[0]);
    for (int i = 1; i < int_min(distinct, FAULT_MOST_ATOMS); i++) {
        text = arena_printf(pool, "%s%s %d", text, i == distinct - 1 && !more ? " and" : ",",
                            atoms[i]);
    }
    return more ? arena_printf(pool, "%s and others", text) : text;
}

static void describe(const fault *first, const char *atoms, error *err)
{
    if (first->kind == FAULT_BLOW_UP) {
        error_set(
            err, STATUS_FAILED,
            AT_STEP
            "the system has blown up: %s moved too fast, or could not be constrained; " REMEDY,
            first->step, atoms);
    } else if (first->kind == FAULT_STRETCHED) {
        error_set(err, STATUS_FAILED,
                  AT_STEP "the system has blown up: constraints on %s are far too long; " REMEDY,
                  first->step, atoms);
    } else if (first->kind == FAULT_STRAYED) {
        error_set(err, STATUS_FAILED,
                  AT_STEP "%s moved too far beyond a domain since the last pair search; "
                          "use a smaller -nstlist, or " REMEDY,
                  first->step, atoms);
    } else if (first->kind == FAULT_SMALL_BOX) {
        error_set(err, STATUS_FAILED, AT_STEP "the box has shrunk to less than twice the cut-off",
                  first->step);
    } else if (first->kind == FAULT_SKEWED_BOX) {
        error_set(err, STATUS_FAILED,
                  AT_STEP "the barostat has sheared the box by over half an edge; set the "
                          "off-diagonal compressibility to 0",
                  first->step);
    } else {
        error_set(err, STATUS_FAILED,
                  AT_STEP "the barostat would change the box by over a quarter at once; " REMEDY,
                  first->step);
    }
}

bool fault_report(const rank_set *ranks, const fault *own, int64_t step, error *err)
{
    arena pool = {0};
    fault *faults = ARENA_NEW(&pool, fault, ranks->count);
    faults[0] = *own;
    ranks_gather(ranks, faults, 1, sizeof *faults);
    for (const fault *f = faults; f < faults + ranks->count && ranks->rank == 0; f++) {
        if (f->kind != FAULT_NONE && f->step == step) {
            describe(f, name_atoms(faults, ranks->count, f, &pool), err);
            break;
        }
    }
    arena_free(&pool);
    return ranks_agree(ranks, err);
}

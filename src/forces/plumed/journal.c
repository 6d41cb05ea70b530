#include "forces/plumed/journal.h"

#include <string.h>

/* A search's worth of steps, if PLUMED asks for 100,000 atoms. */
static const size_t most_bytes = (size_t)1 << 29;

/* In nm. A few pairs near the cut-off, which only the longer lists have, move atoms by less. */
static const float position_slack = 1e-3F;
/* Likewise in kJ/mol, and for its rounding as a share of the energy. */
static const double energy_slack = 0.5, energy_rounding = 1e-6;

typedef struct ALIGNED(16) {
    vec3 x;
    int atom;
} atom_place;

/* Its places follow it, and then its forces. */
typedef struct ALIGNED(16) {
    int64_t step;
    int count;
    bool has_energy;
    double energy;
    periodic_box box;
    bias_result result;
} entry;

static size_t entry_bytes(int places, int forces)
{
    return sizeof(entry) + (size_t)places * sizeof(atom_place) +
           (size_t)forces * sizeof(atom_force);
}

void journal_clear(journal *j)
{
    j->used = 0;
}

void journal_free(journal *j)
{
    memory_free(j->bytes);
    *j = (journal){0};
}

static void grow(journal *j, size_t room)
{
    char *bytes = memory_alloc(room, 1);
    if (j->bytes) {
        memcpy(bytes, j->bytes, j->used);
    }
    memory_free(j->bytes);
    j->bytes = bytes;
    j->room = room;
}

void journal_add(journal *j, int64_t step, const bias_view *view, bool has_energy,
                 const bias_result *result, const atom_force *forces)
{
    const size_t end = j->used + entry_bytes(view->count, result->count);
    if (end > most_bytes) {
        return;
    }
    if (end > j->room) {
        grow(j, 2 * end < most_bytes ? 2 * end : most_bytes);
    }
    entry *added = (entry *)(j->bytes + j->used);
    *added = (entry){step, view->count, has_energy, view->energy, view->box, *result};
    added->result.asks_to_stop = false; /* the run has heard it */
    atom_place *places = (atom_place *)(added + 1);
    for (int i = 0; i < view->count; i++) {
        places[i] = (atom_place){view->x[i], view->atoms[i]};
    }
    memcpy(places + view->count, forces, (size_t)result->count * sizeof *forces);
    j->used = end;
}

static const entry *find(const journal *j, int64_t step)
{
    for (size_t at = 0; at < j->used;) {
        const entry *kept = (const entry *)(j->bytes + at);
        if (kept->step == step) {
            return kept;
        }
        at += entry_bytes(kept->count, kept->result.count);
    }
    return NULL;
}

static bool is_short(vec3 difference)
{
    return vec3_norm2(difference) <= position_slack * position_slack;
}

/* Searches in other steps wrap the atoms into the box in other steps. */
static bool is_as_kept(const entry *kept, const bias_view *whole)
{
    const atom_place *places = (const atom_place *)(kept + 1);
    bool is_same = is_short(vec3_sub(whole->box.a, kept->box.a)) &&
                   is_short(vec3_sub(whole->box.b, kept->box.b)) &&
                   is_short(vec3_sub(whole->box.c, kept->box.c));
    for (int i = 0; i < kept->count && is_same; i++) {
        is_same = is_short(box_separation(&whole->box, whole->x[places[i].atom], places[i].x));
    }
    return is_same &&
           (!kept->has_energy || fabs(whole->energy - kept->energy) <=
                                     energy_slack + energy_rounding * fabs(kept->energy));
}

bool journal_recall(const journal *j, int64_t step, const bias_view *whole, bias_result *result,
                    atom_force *forces)
{
    const entry *kept = find(j, step);
    if (!kept || !is_as_kept(kept, whole)) {
        return false;
    }
    *result = kept->result;
    memcpy(forces, (const atom_place *)(kept + 1) + kept->count,
           (size_t)result->count * sizeof *forces);
    return true;
}

#include "loop/replay.h"

#include "loop/loop.h"
#include "search/search.h"

#include <stdlib.h>

static bool vectors_are_equal(vec3 a, vec3 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static bool own_atoms_match(engine *e, const md_state *goal)
{
    const size_t slots = (size_t)e->s.home_slots;
    kept_atom *atoms = memory_alloc(slots, sizeof *atoms);
    search_pack(e);
    e->device->download(e->device, atoms, e->s.kept, slots * sizeof *atoms);
    bool same = true;
    for (const kept_atom *atom = atoms; atom < atoms + slots && same; atom++) {
        same = atom->id < 0 || (vectors_are_equal(atom->x, goal->x[atom->id]) &&
                                vectors_are_equal(atom->v, goal->v[atom->id]));
    }
    memory_free(atoms);
    return same;
}

static bool coupling_matches(engine *e, const md_state *goal)
{
    run_state read;
    e->device->download(e->device, &read, e->s.state, sizeof read);
    return read.coupling.box.m[0][0] == goal->coupling.box.m[0][0] &&
           read.coupling.work == goal->coupling.work &&
           read.coupling.friction[0] == goal->coupling.friction[0];
}

bool replay_reaches(stepper *s, replanner *r, schedule steps, const md_state *goal)
{
    engine *e = r->e;
    error ignored = {0}; /* a fault that is not the replay's own will come again */
    loop l = {s, r, steps, &(run_options){0}, .err = &ignored};
    loop_start(&l, steps.first_search);
    if (!loop_enqueue(&l, steps.first) || !loop_wait(&l)) {
        return false;
    }
    return ranks_sum(e->ranks, own_atoms_match(e, goal) && coupling_matches(e, goal)) ==
           e->ranks->count;
}

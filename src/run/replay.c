#include "run/replay.h"

#include "run/loop.h"
#include "run/step.h"

#include <stdlib.h>

static bool vectors_are_equal(vec3 a, vec3 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static bool own_atoms_match(engine *e, const md_state *goal)
{
    const size_t slots = (size_t)e->s.home_slots;
    snapshot_atom *atoms = memory_alloc(slots, sizeof *atoms);
    engine_keep_atoms(e);
    e->device->download(e->device, atoms, e->s.kept, slots * sizeof *atoms);
    bool same = true;
    for (const snapshot_atom *atom = atoms; atom < atoms + slots && same; atom++) {
        same = atom->id < 0 || (vectors_are_equal(atom->x, goal->x[atom->id]) &&
                                vectors_are_equal(atom->v, goal->v[atom->id]));
    }
    free(atoms);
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

bool replay_reaches(replanner *r, schedule plan, const md_state *goal)
{
    engine *e = r->e;
    error ignored = {0}; /* a fault that is not the replay's own will come again */
    if (!loop_replay(r, plan, &ignored)) {
        return false;
    }
    return ranks_sum(e->ranks, own_atoms_match(e, goal) && coupling_matches(e, goal)) ==
           e->ranks->count;
}

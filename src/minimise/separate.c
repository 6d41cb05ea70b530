#include "minimise/separate.h"

#include "core/host_view.h"
#include "physics/random.h"
#include "search/neighbours.h"

/* nm. The force of a GROMOS bond vanishes with its length, and here is well above any emtol. */
static const float gap = 0.03F;

typedef struct {
    md_system *sys;
    local_system view;
    int moves;
} separation;

static float mass_of(const local_system *s, int atom)
{
    return s->tables.kinds[s->tags[atom].kind].mass;
}

static bool can_move(const separation *p, int atom)
{
    return mass_of(&p->view, atom) > 0 && system_frozen_axes(p->sys, atom) != ALL_AXES;
}

/* The lighter atom moves, if it can. A site is not yet where it will be built. */
static bool separate_pair(separation *p, const int atoms[2])
{
    local_system *s = &p->view;
    const int lighter = mass_of(s, atoms[1]) <= mass_of(s, atoms[0]);
    const int atom = can_move(p, atoms[lighter]) ? atoms[lighter] : atoms[1 - lighter];
    if (mass_of(s, atoms[lighter]) == 0 || !can_move(p, atom)) {
        return false;
    }
    random_stream noise = random_start(0, ++p->moves, RANDOM_REPAIR, atom);
    const vec3 direction = vec3_unit(system_free_part(p->sys, atom, random_normal_vector(&noise)));
    p->sys->x[atom] = vec3_add_scaled(p->sys->x[atom], gap, direction);
    s->xq[atom] = vec4_of(p->sys->x[atom], s->xq[atom].w);
    return true;
}

static void separate_term(void *context, const local_term *term)
{
    separation *p = context;
    int atoms[2];
    for (int n = 0; n < TERM_MAX_ATOMS && find_bonded_overlap(&p->view, term, atoms) &&
                    separate_pair(p, atoms);
         n++) {
    }
}

bool separate_bonded_atoms(md_system *sys, const host_tables *tables)
{
    arena pool = {0};
    separation p = {sys, host_view_of(sys, tables, &sys->box, sys->x, &pool), 0};
    tables_visit_terms(tables, &sys->top, 0, TERM_FORCE_TYPES, separate_term, &p);
    arena_free(&pool);
    return p.moves > 0;
}

#include "run/start_ties.h"

#include "physics/chains.h"
#include "physics/sites.h"

/* The arrays have the meanings that they have in stages/chains.h and stages/sites.h. */
typedef struct {
    md_system *sys;
    const host_tables *tables;
    const lincs_settings *lincs;
    vec4 *work;
    vec3 *collected;
    float *aims;
    unsigned round;
    int64_t visited;
} solver;

static vec3 link_of(const solver *s, const local_term *term, int k)
{
    return box_separation(&s->sys->box, s->sys->x[term->slot[k + 1]], s->sys->x[term->slot[k]]);
}

static void mend(void *context, const local_term *term)
{
    solver *s = context;
    float *aim = &s->aims[s->visited++];
    if (s->round & ROUND_OF_TRIANGLES && term->type != TERM_TRIANGLE_SIDE) {
        return;
    }
    const int *atoms = term->slot;
    const vec3 impulse =
        chain_correct(s->lincs, s->round,
                      s->tables->tables.parameters[term->parameters].harmonic.rest,
                      link_of(s, term, 0), s->work[atoms[0]], s->work[atoms[1]], aim)
            .impulse;
    s->collected[atoms[0]] = vec3_add(s->collected[atoms[0]], impulse);
    s->collected[atoms[1]] = vec3_sub(s->collected[atoms[1]], impulse);
}

/* Leaves the constrained moves in `work`. Only chained atoms get an inverse mass. */
static void solve(solver *s, start_move move)
{
    const topology *top = &s->sys->top;
    for (molecule m = {0}; topology_next_molecule(top, &m);) {
        for (int i = 0, atom = m.first_atom; i < m.type->atom_count; i++, atom++) {
            const group_shape *shape =
                &s->tables->tables.shapes[tables_kind(s->tables, top, &m, i)];
            const float mass = start_move_mass(move, s->sys, atom, shape->mass[0]);
            s->work[atom] = vec4_of(vec3_scale(move.time, s->sys->v[atom]),
                                    shape->form == GROUP_CHAINED ? 1 / mass : 0);
        }
    }
    const bool has_triangles = s->tables->term_totals[TERM_TRIANGLE_SIDE] > 0;
    for (int round = 0; round < chain_rounds(s->lincs, has_triangles); round++) {
        s->round = chain_round(s->lincs, has_triangles, round);
        s->visited = 0;
        tables_visit_terms(s->tables, top, TERM_CONSTRAINT, TERM_SITE, mend, s);
        for (int atom = 0; atom < top->atom_count; atom++) {
            const vec4 work = s->work[atom];
            s->work[atom] =
                vec4_of(vec3_add_scaled(vec4_xyz(work), work.w, s->collected[atom]), work.w);
            s->collected[atom] = vec3_of(0, 0, 0);
        }
    }
}

void ties_correct_chains(md_system *sys, const host_tables *tables, const lincs_settings *lincs,
                         start_move move, vec3 *corrections)
{
    const int64_t count = tables_count_terms(tables, TERM_CONSTRAINT, TERM_SITE);
    if (count == 0) {
        return;
    }
    const int atoms = sys->top.atom_count;
    arena pool = {0};
    solver s = {sys,
                tables,
                lincs,
                ARENA_NEW(&pool, vec4, atoms),
                ARENA_NEW(&pool, vec3, atoms),
                .aims = ARENA_NEW(&pool, float, count)};
    solve(&s, move);
    for (int atom = 0; atom < atoms; atom++) {
        if (s.work[atom].w > 0) {
            corrections[atom] = vec3_add_scaled(vec4_xyz(s.work[atom]), -move.time, sys->v[atom]);
        }
    }
    arena_free(&pool);
}

/* A site in a file may be anywhere. From its first atom, the nearest images are the right ones. */
static void bring_near(void *context, const local_term *term)
{
    const solver *s = context;
    s->sys->x[term->slot[0]] = s->sys->x[term->slot[1]];
}

static void aim(void *context, const local_term *term)
{
    const solver *s = context;
    vec3 links[TERM_MAX_ATOMS - 1];
    for (int k = 0; k < LENGTH(links); k++) {
        links[k] = link_of(s, term, k);
    }
    vec3 *move = &s->collected[term->slot[0]];
    *move = vec3_add(*move, site_move(&s->tables->tables.parameters[term->parameters], links));
}

static void move_site(void *context, const local_term *term)
{
    const solver *s = context;
    const int site = term->slot[0];
    s->sys->x[site] = vec3_add(s->sys->x[site], s->collected[site]);
    s->collected[site] = vec3_of(0, 0, 0);
}

void ties_build_sites(md_system *sys, const host_tables *tables)
{
    if (tables_count_terms(tables, TERM_SITE, TERM_TYPES) == 0) {
        return;
    }
    arena pool = {0};
    solver s = {sys, tables, .collected = ARENA_NEW(&pool, vec3, sys->top.atom_count)};
    for (int type = TERM_SITE; type < TERM_TYPES; type++) {
        tables_visit_terms(tables, &sys->top, type, type + 1, bring_near, &s);
        tables_visit_terms(tables, &sys->top, type, type + 1, aim, &s);
        tables_visit_terms(tables, &sys->top, type, type + 1, move_site, &s);
    }
    arena_free(&pool);
}

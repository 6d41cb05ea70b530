#include "core/host_view.h"

#include "core/constants.h"
#include "device/cpu/backend.h"

local_system host_view_of(const md_system *sys, const host_tables *tables, const periodic_box *box,
                          const vec3 *x, arena *pool)
{
    const topology *top = &sys->top;
    local_system s = {.tables = tables->tables,
                      .home_slots = top->atom_count,
                      .slots = top->atom_count,
                      .state = ARENA_NEW(pool, run_state, 1),
                      .xq = ARENA_NEW(pool, vec4, top->atom_count),
                      .f = ARENA_NEW(pool, vec4, top->atom_count),
                      .lj_type = ARENA_NEW(pool, int, top->atom_count),
                      .tags = ARENA_NEW(pool, atom_tag, top->atom_count)};
    constants_describe(&s, sys, tables);
    s.state->box = *box;
    for (molecule m = {0}; topology_next_molecule(top, &m);) {
        for (int i = 0, atom = m.first_atom; i < m.type->atom_count; i++, atom++) {
            s.tags[atom] = (atom_tag){atom, .kind = tables_kind(tables, top, &m, i)};
            s.xq[atom] = vec4_of(x[atom], s.tables.kinds[s.tags[atom].kind].charge);
            s.lj_type[atom] = s.tables.kinds[s.tags[atom].kind].lj_type;
        }
    }
    return s;
}

void host_engine_open(host_engine *host, const md_system *sys, const host_tables *tables)
{
    *host = (host_engine){.e.ranks = &host->alone, .alone = ranks_alone()};
    host->e.device = cpu_backend_create(1, SET_PORTABLE);
    local_system *s = &host->e.s;
    *s = host_view_of(sys, tables, &sys->box, sys->x, &host->pool);
    s->work = ARENA_NEW(&host->pool, vec4, s->slots);
    s->corrections = ARENA_NEW(&host->pool, vec4, s->slots);
    s->groups = ARENA_NEW(&host->pool, update_group, s->slots);
    s->capacity[CAPACITY_GROUPS] = s->state->search.groups = s->slots;
    for (int atom = 0; atom < s->slots; atom++) {
        s->groups[atom] = (update_group){{atom}, s->tags[atom].kind};
    }
}

static void list_term(void *context, const local_term *term)
{
    local_system *s = context;
    s->terms[s->capacity[CAPACITY_TERMS]++] = *term;
}

void host_engine_list_terms(host_engine *host, const md_system *sys, const host_tables *tables,
                            int first, int end)
{
    local_system *s = &host->e.s;
    const int64_t count = tables_count_terms(tables, first, end);
    s->terms = ARENA_NEW(&host->pool, local_term, count);
    s->capacity[CAPACITY_TERMS] = 0;
    tables_visit_terms(tables, &sys->top, first, end, list_term, s);
    for (int type = 0; type <= TERM_TYPES; type++) {
        s->state->search.first_term[type] = type < end ? 0 : s->capacity[CAPACITY_TERMS];
    }
}

void host_engine_list_coupled(host_engine *host, const host_tables *tables)
{
    local_system *s = &host->e.s;
    s->coupled = (coupled_lists){
        .atoms = ARENA_NEW(&host->pool, coupled_atom, tables->dependencies.totals.coupled_atoms),
        .ends = ARENA_NEW(&host->pool, constraint_end,
                          2 * tables_count_terms(tables, TERM_CONSTRAINT, TERM_SITE)),
        .moves = ARENA_NEW(&host->pool, vec4, s->slots)};
    int count = 0;
    for (int atom = 0, ends = 0; atom < s->slots; atom++) {
        if (s->tables.shapes[s->tags[atom].kind].form == GROUP_COUPLED) {
            const atom_kind *kind = &s->tables.kinds[s->tags[atom].kind];
            const int first = ends;
            for (int d = kind->dependency_start; d < kind->dependency_end; d++) {
                const dependency on = s->tables.dependencies[d];
                s->coupled.ends[ends++] = constraint_end_of(on, atom + on.offset, true);
            }
            s->coupled.atoms[count++] = (coupled_atom){atom, first, ends, 0};
        }
    }
    s->capacity[CAPACITY_COUPLED] = s->state->search.coupled_atoms = count;
}

void host_engine_close(host_engine *host)
{
    engine_release(&host->e, &host->e.lasting);
    arena_free(&host->e.declared.pool);
    host->e.device->destroy(host->e.device);
    arena_free(&host->pool);
}

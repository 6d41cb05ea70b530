#include "sim/access.h"

#include "modules/table.h"
#include "plan/planner.h"
#include "search/search.h"
#include "sim/life.h"

#include <string.h>

/* A box that is set may be this much longer than the one that the PME grid was chosen for. */
static const double most_mesh_stretch = 1.25;

typedef struct {
    vec3 *x, *v, *f;
} ordered_atoms;

/* Gives every rank the atoms that the first has, and frees the snapshot. */
static bool share_atoms(sundog_sim *sim, snapshot taken, arena *pool, ordered_atoms *atoms)
{
    const size_t count = (size_t)sim->p.sys.top.atom_count;
    vec3 *all = ARENA_NEW(pool, vec3, 3 * count);
    *atoms = (ordered_atoms){all, all + count, all + 2 * count};
    if (engine_check(sim->loop.e, &sim->failure) && sim->domains.rank == 0) {
        snapshot_order(&taken, (int)count, sim->loop.step, atoms->x, atoms->v, atoms->f,
                       &sim->failure);
    }
    memory_free(taken.atoms);
    if (!ranks_agree(&sim->domains, &sim->failure)) {
        return false;
    }
    ranks_broadcast(&sim->domains, all, 3 * count * sizeof *all);
    return true;
}

static bool fetch_state(sundog_sim *sim, arena *pool, md_state *state)
{
    engine *e = sim->loop.e;
    if (!life_go_on(sim, loop_wait(&sim->loop))) {
        return false;
    }
    snapshot taken = {0};
    if (e->atoms_placed) {
        search_pack(e);
        snapshot_fetch_kept(&taken, e, &sim->failure);
    } else {
        snapshot_fetch_records(&taken, e);
    }
    ordered_atoms atoms;
    const bool ok = share_atoms(sim, taken, pool, &atoms);
    *state = (md_state){sim->loop.step, atoms.x, atoms.v, .coupling = sim->loop.state.coupling};
    return life_go_on(sim, ok);
}

static void copy_vectors(const sundog_sim *sim, void *to, const void *from)
{
    if (to && from) {
        memcpy(to, from, (size_t)sim->p.sys.top.atom_count * sizeof(vec3));
    }
}

void access_get_state(sundog_sim *sim, sundog_state *state)
{
    arena pool = {0};
    md_state now;
    if (fetch_state(sim, &pool, &now)) {
        const step_clock *clock = &sim->loop.state.clock;
        state->atoms = sim->p.sys.top.atom_count;
        state->step = now.step;
        state->time = context_time((stage_context){.clock = clock});
        memcpy(state->box, now.coupling.box.m, sizeof state->box);
        copy_vectors(sim, state->positions, now.x);
        copy_vectors(sim, state->velocities, now.v);
    }
    arena_free(&pool);
}

static bool check_box(const matrix *box, error *err)
{
    bool is_box = true;
    for (int k = 0; k < 9; k++) {
        const int row = k / 3;
        const int column = k % 3;
        const double value = box->m[row][column];
        is_box &= column > row    ? value == 0
                  : column == row ? value >= MIN_CUTOFF && value <= MAX_LENGTH
                                  : fabs(value) <= MAX_LENGTH;
    }
    return is_box ||
           error_set(err, STATUS_BAD_INPUT,
                     "the box must have a diagonal between %g and %g nm, and zeros above it",
                     (double)MIN_CUTOFF, (double)MAX_LENGTH);
}

/* PME keeps the input's grid, so its error grows with the box. */
static bool check_mesh(const preparation *p, const matrix *now, const matrix *box, error *err)
{
    const matrix input = matrix_of_box(&p->input_box);
    for (int axis = 0; axis < 3 && settings_use_pme(&p->sys.settings); axis++) {
        const double most = fmax(most_mesh_stretch * input.m[axis][axis], now->m[axis][axis]);
        if (box->m[axis][axis] > most) {
            return error_set(err, STATUS_BAD_INPUT,
                             "the input's PME grid is too coarse for a box of over %.3g nm along "
                             "%c; make an input for the larger box",
                             most, "xyz"[axis]);
        }
    }
    return true;
}

static bool have_like_skews(const matrix *a, const matrix *b)
{
    bool are_alike = true;
    for (int row = 1; row < 3; row++) {
        for (int k = 0; k < row; k++) {
            are_alike &= fabs(a->m[row][k] / a->m[k][k] - b->m[row][k] / b->m[k][k]) < 0.25;
        }
    }
    return are_alike;
}

/* Scaled restraints need to know how the box's vectors follow from the input's. A box like the
 * present one shares its flips, and any other that is not reduced has had none. */
static void take_box(const preparation *p, const matrix *box, coupling_state *coupling)
{
    const bool goes_on = have_like_skews(box, &coupling->box);
    box_flips *flips = &coupling->flips;
    *flips = goes_on ? *flips : (box_flips){0};
    coupling->box = *box;
    lattice_reduce(&coupling->box, SKEW_TO_WRITE, flips);
    if (!goes_on && flips->ba == 0 && flips->ca == 0 && flips->cb == 0) {
        preparation_adopt_box(p, coupling);
    }
}

static bool boxes_differ(const matrix *a, const matrix *b)
{
    bool differ = false;
    for (int k = 0; k < 9; k++) {
        differ |= a->m[k / 3][k % 3] != b->m[k / 3][k % 3];
    }
    return differ;
}

/* Completes the state, and finds a plan that suits it. Changes nothing in the simulation. */
static bool prepare_state(const sundog_sim *sim, const sundog_state *given, md_state *state,
                          run_plan *plan, error *err)
{
    const preparation *p = &sim->p;
    if (given->atoms != p->sys.top.atom_count) {
        return error_set(err, STATUS_BAD_INPUT, "the state has %d atoms, but the system has %d",
                         given->atoms, p->sys.top.atom_count);
    }
    copy_vectors(sim, state->x, given->positions);
    copy_vectors(sim, state->v, given->velocities);
    for (int atom = 0; atom < given->atoms && given->velocities; atom++) {
        state->v[atom] = system_free_part(&p->sys, atom, state->v[atom]);
    }
    matrix box;
    memcpy(box.m, given->box, sizeof box.m);
    if (!check_box(&box, err) || !check_mesh(p, &state->coupling.box, &box, err)) {
        return false;
    }
    const bool has_new_box = boxes_differ(&box, &state->coupling.box);
    if (has_new_box) {
        take_box(p, &box, &state->coupling);
    }
    md_system at = preparation_system_at(&p->sys, state);
    at.settings.first_step = at.settings.steps = 0;
    start_summary summary;
    if (!modules_check_support(&at, "the state", err) ||
        !start_prepare(&at, &p->tables, true, &summary, err)) {
        return false;
    }
    if (summary.group_radius > plan->group_radius) {
        return error_set(err, STATUS_BAD_INPUT,
                         "the positions are far from meeting the constraints");
    }
    if (given->velocities) {
        memcpy(state->coupling.half_kinetic, summary.half_kinetic, sizeof summary.half_kinetic);
    }
    if (!has_new_box) {
        return true;
    }
    plan->conditions.is_revised = true;
    plan->conditions.box = at.box;
    return plan_revise(&p->sys, &p->options, plan, err);
}

static void forget_positions(engine *e)
{
    for (int i = 0; i < e->declared.module_count; i++) {
        const module *one = &e->declared.modules[i];
        if (one->type->forget_positions) {
            one->type->forget_positions(one->self, e);
        }
    }
}

void access_set_state(sundog_sim *sim, const sundog_state *state)
{
    preparation *p = &sim->p;
    engine *e = sim->loop.e;
    arena pool = {0};
    md_state next;
    if (fetch_state(sim, &pool, &next)) {
        run_plan plan = p->plan;
        const matrix box = next.coupling.box;
        prepare_state(sim, state, &next, &plan, &sim->refusal);
        const bool is_moved = state->positions || boxes_differ(&box, &next.coupling.box);
        if (ranks_agree(&sim->domains, &sim->refusal)) {
            bool ok = engine_load(e, &p->sys, &p->tables, &next,
                                  settings_time(&p->sys.settings, next.step), &sim->failure);
            if (state->positions) {
                forget_positions(e);
            }
            p->plan = plan;
            sim->replanner.has_foreign_state |= is_moved;
            ok = ok && engine_follow_plan(e, &sim->failure);
            loop_expect_search(&sim->loop);
            life_go_on(sim, ok);
        }
    }
    arena_free(&pool);
}

static void describe(sundog_sim *sim, const energy_record *record, sundog_evaluation *found)
{
    energy_table *table = &sim->energies;
    if (!sim->terms) {
        energies_start(table, &sim->p.sys, sim->loop.e, true, 0, &sim->pool);
        sim->terms = ARENA_NEW(&sim->pool, sundog_term, table->potential);
    }
    energies_take(table, record);
    found->potential = record->potential;
    found->term_count = table->potential;
    for (int i = 0; i < found->term_count; i++) {
        sim->terms[i] =
            (sundog_term){table->terms[i].name, table->terms[i].unit, table->terms[i].value};
    }
    found->terms = sim->terms;
}

void access_evaluate(sundog_sim *sim, sundog_evaluation *found)
{
    arena pool = {0};
    energy_record record;
    snapshot taken = {0};
    ordered_atoms atoms;
    bool ok = loop_evaluate(&sim->loop, &pool, &record);
    if (ok) {
        snapshot_fetch(&taken, sim->loop.e, &sim->failure);
        ok = share_atoms(sim, taken, &pool, &atoms);
    }
    if (ok) {
        describe(sim, &record, found);
        copy_vectors(sim, found->forces, atoms.f);
    }
    life_go_on(sim, ok);
    arena_free(&pool);
}

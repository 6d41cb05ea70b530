#include "forces/pull/start.h"

#include "core/host_view.h"
#include "forces/pull/explain.h"
#include "forces/pull/sequence.h"
#include "forces/pull/tables.h"

/* Single precision cannot place an atom much better. */
static const double least_move = 2e-6;

/* Corrects `vectors` by `factor` times the moves that the constraints need, if the atoms go on from
 * their positions for so many steps. Returns the longest of those moves. */
static double correct(pull_sequence *q, const md_system *sys, int steps, vec3 *vectors,
                      double factor)
{
    const local_system *s = &q->e->s;
    const double dt = sys->settings.dt;
    for (int atom = 0; atom < s->slots; atom++) {
        s->xq[atom] = vec4_of(sys->x[atom], 0);
        s->work[atom] = vec4_of(vec3_scale((float)(steps * dt), sys->v[atom]), 0);
        s->f[atom] = (vec4){0};
    }
    q->a.moves = s->work;
    q->a.steps_to_target = steps;
    sequence_find_values(q, false);
    sequence_constrain(q);
    sequence_apply(q);
    double longest = 0;
    for (int i = 0; i < q->a.atoms.count; i++) {
        const int atom = q->a.atoms.atoms[i];
        const double mass = topology_atom_at(&sys->top, atom)->mass;
        const vec3 move = system_free_part(
            sys, atom, vec3_scale(mass > 0 ? (float)(dt * dt / mass) : 0, vec4_xyz(s->f[atom])));
        vectors[atom] = vec3_add_scaled(vectors[atom], (float)factor, move);
        longest = fmax(longest, sqrtf(vec3_norm2(move)));
    }
    return longest;
}

/* Pulling on the host, at the system's positions. The caller closes `host`, even after a failure.
 */
static bool begin_on_host(host_engine *host, const md_system *sys, const host_tables *tables,
                          pull_sequence *q, error *err)
{
    const run_settings *s = &sys->settings;
    host_engine_open(host, sys, tables);
    pull_arguments a;
    pull_make_tables(&(setup){&host->e, sys, tables, .err = err}, NULL, &a);
    if (err->code != STATUS_OK) {
        return false;
    }
    a.previous =
        s->pull.follows_previous_centre ? pull_unknown_centres(a.input_groups, &host->pool) : NULL;
    a.too_wide = ARENA_NEW(&host->pool, int, a.group_count);
    memcpy(a.atoms.slots, a.atoms.atoms, (size_t)a.atoms.count * sizeof(int));
    host->e.s.state->clock = (step_clock){s->first_step, s->start_time, s->dt, 0};
    *q = sequence_begin(&host->e, &a, 0, STEP_EVALUATES, STREAM_MAIN);
    return true;
}

const int *pull_find_wide_groups(const md_system *sys, const host_tables *tables, arena *pool,
                                 error *err)
{
    host_engine host;
    pull_sequence q;
    const int *found = NULL;
    if (begin_on_host(&host, sys, tables, &q, err)) {
        sequence_find_values(&q, false);
        found = arena_extend(pool, q.a.too_wide, (size_t)q.a.group_count, 0, sizeof *found);
    }
    host_engine_close(&host);
    return found;
}

/* Velocities lag by half a step, so they are made to have led here from the reference before. */
bool pull_approach_constraints(md_system *sys, const host_tables *tables, error *err)
{
    const run_settings *s = &sys->settings;
    if (s->continuation || !pull_has_type(&s->pull, PULL_CONSTRAINT)) {
        return false;
    }
    host_engine host;
    pull_sequence q;
    double longest = 0;
    if (begin_on_host(&host, sys, tables, &q, err)) {
        longest = correct(&q, sys, 0, sys->x, 1);
        longest = fmax(longest, correct(&q, sys, -1, sys->v, -1 / s->dt));
    }
    const fault *first = &host.e.s.state->first_fault;
    if (first->kind != FAULT_NONE) {
        error_set(err, STATUS_FAILED, "at the start: %s",
                  pull_explain(&first->of_module, &s->pull, &sys->top, &host.pool));
    }
    host_engine_close(&host);
    return longest > fmax(s->pull.constraint_tolerance, least_move) && err->code == STATUS_OK;
}

/* Two atoms with the same mark are pushed in proportion to their masses, along the same axes. */
typedef struct {
    int group_plus_one;
    double weight;
} push_mark;

static bool strains_any(const interaction_list *list, int first_atom, const push_mark *marks)
{
    for (int n = 0; n < list->count; n++) {
        const int *entry = interaction_entry(list, n);
        const push_mark *first = &marks[first_atom + entry[1]];
        for (int k = 2; k < list->stride; k++) {
            const push_mark *other = &marks[first_atom + entry[k]];
            if (other->group_plus_one != first->group_plus_one || other->weight != first->weight) {
                return true;
            }
        }
    }
    return false;
}

/* Returns whether the group is plain: it shares no atom, and has fixed weights and free atoms. */
static bool mark_group(const md_system *sys, int g, push_mark *marks)
{
    const pull_group *group = &sys->settings.pull.groups[g];
    bool is_plain = group->atom_count <= 1 || group->pbc_atom >= 0;
    for (int i = 0; i < group->atom_count; i++) {
        const int atom = group->atoms[i];
        const topology_atom *given = topology_atom_at(&sys->top, atom);
        is_plain &= (marks[atom].group_plus_one == 0 || marks[atom].group_plus_one == g + 1) &&
                    !system_frozen_axes(sys, atom) && given->mass_change == 0;
        marks[atom] = (push_mark){g + 1, group->weights ? group->weights[i] : 1};
    }
    return is_plain;
}

bool pull_constraints_are_entangled(const md_system *sys)
{
    const pull_settings *pull = &sys->settings.pull;
    push_mark *marks = memory_alloc((size_t)sys->top.atom_count, sizeof *marks);
    bool is_entangled = false;
    for (int i = 0; i < pull->coordinate_count; i++) {
        const pull_coordinate *c = &pull->coordinates[i];
        for (int k = 0; k < c->group_count && c->type == PULL_CONSTRAINT; k++) {
            is_entangled |= !mark_group(sys, c->groups[k], marks);
        }
    }
    for (molecule m = {0}; !is_entangled && topology_next_molecule(&sys->top, &m);) {
        for (int function = 0; function < FUNCTION_COUNT; function++) {
            is_entangled |= (function_is_constraint(function) || function == FUNCTION_SETTLE) &&
                            strains_any(&m.type->lists[function], m.first_atom, marks);
        }
    }
    memory_free(marks);
    return is_entangled;
}

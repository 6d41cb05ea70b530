#include "constraints/repair.h"

#include "model/labels.h"
#include "physics/constraints.h"
#include "physics/random.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_SWEEPS = 2000 };

static const float good_enough = 1e-5F;
/* nm. It parts atoms that are on one spot or one line, whose constraints have no way to pull. */
static const float nudge = 1e-4F;

typedef struct {
    md_system *sys;
    molecule m;
    bool corrects;     /* and does not only measure */
    bool holds_frozen; /* so that constraints between frozen atoms are passed over */
    float worst;       /* relative error, before the sweep */
    int worst_atoms[2];
} sweep;

static bool is_frozen(const sweep *s, int atom)
{
    return system_frozen_axes(s->sys, atom) == ALL_AXES;
}

/* One step of SHAKE, but along the bond as it now lies, which converges from anywhere. */
static void visit(sweep *s, int i, int j, double length)
{
    const int a = s->m.first_atom + i;
    const int b = s->m.first_atom + j;
    if (s->holds_frozen && is_frozen(s, a) && is_frozen(s, b)) {
        return;
    }
    vec3 *x = s->sys->x;
    const vec3 bond = box_separation(&s->sys->box, x[b], x[a]);
    const float distance = sqrtf(vec3_norm2(bond));
    const float badness = constraint_badness(distance / (float)length - 1);
    if (badness > s->worst) {
        s->worst = badness;
        s->worst_atoms[0] = int_min(a, b);
        s->worst_atoms[1] = int_max(a, b);
    }
    if (s->corrects && distance > 0) {
        const float mass_a = is_frozen(s, a) ? START_FROZEN_MASS : s->m.type->atoms[i].mass;
        const float mass_b = is_frozen(s, b) ? START_FROZEN_MASS : s->m.type->atoms[j].mass;
        const float excess = (1 - (float)length / distance) / (mass_a + mass_b);
        x[a] = vec3_add_scaled(x[a], excess * mass_b, bond);
        x[b] = vec3_add_scaled(x[b], -excess * mass_a, bond);
    }
}

static float sweep_molecule(sweep *s, bool corrects)
{
    s->corrects = corrects;
    s->worst = 0;
    for (int function = FUNCTION_CONSTRAINT; function <= FUNCTION_SETTLE; function++) {
        const interaction_list *list = &s->m.type->lists[function];
        for (int n = 0; n < list->count; n++) {
            const int *entry = interaction_entry(list, n);
            const double *lengths = s->sys->top.parameters[entry[0]].values;
            visit(s, entry[1], entry[2], lengths[0]);
            if (function == FUNCTION_SETTLE) {
                visit(s, entry[1], entry[3], lengths[0]);
                visit(s, entry[2], entry[3], lengths[1]);
            }
        }
    }
    return s->worst;
}

static bool repair_molecule(sweep *s, const vec3 *given)
{
    for (int i = 0, atom = s->m.first_atom; i < s->m.type->atom_count; i++, atom++) {
        random_stream noise = random_start(0, 0, RANDOM_REPAIR, atom);
        const vec3 direction = system_free_part(s->sys, atom, random_normal_vector(&noise));
        s->sys->x[atom] = vec3_add_scaled(given[atom], nudge, direction);
    }
    for (int n = 0; n < MOST_SWEEPS && sweep_molecule(s, true) > good_enough; n++) {
    }
    return sweep_molecule(s, false) <= START_WORST_CONSTRAINT;
}

static bool refuse(const sweep *s, error *err)
{
    arena pool = {0};
    error_set(err, STATUS_FAILED,
              "step %" PRId64 ": the constraint between %s cannot be met in the starting "
              "structure. Check the lengths in the topology, and which atoms are frozen.",
              s->sys->settings.first_step,
              labels_name_atoms(&s->sys->top, s->worst_atoms, 2, false, &pool));
    arena_free(&pool);
    return false;
}

bool start_repair(md_system *sys, const vec3 *given, error *err)
{
    for (sweep s = {.sys = sys}; topology_next_molecule(&sys->top, &s.m);) {
        s.holds_frozen = sys->settings.continuation;
        if (sweep_molecule(&s, false) <= START_WORST_CONSTRAINT || repair_molecule(&s, given)) {
            continue;
        }
        s.holds_frozen = true;
        if (!repair_molecule(&s, given)) {
            return refuse(&s, err);
        }
    }
    return true;
}

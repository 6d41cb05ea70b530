#include "constraints/repair.h"

#include "model/labels.h"
#include "physics/exact_constraints.h"
#include "physics/random.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_SWEEPS = 2000 };

/* Relative errors: what a repair aims at, and what needs none. */
static const float good_enough = 1e-5F, tolerable = 0.01F;
/* What a box may impose. Beyond it, LINCS takes a bond at rest to have turned by 30 degrees. */
static const float most_strain = 0.12F;
/* Of its error, what a visit corrects where not all can be met. Correcting all of it would leave
 * the whole strain to the constraints that were visited first. */
static const float gentle_share = 0.05F;
/* nm. It parts atoms that are on one spot or one line, whose constraints have no way to pull. */
static const float nudge = 1e-4F;

typedef struct {
    md_system *sys;
    molecule m;
    float share;       /* of each error that is corrected; 0 only measures */
    bool holds_frozen; /* so that constraints between frozen atoms are passed over */
    float worst;       /* relative error, before the sweep */
    int worst_atoms[2];
    float found, wanted; /* nm, between those */
} sweep;

static bool is_frozen(const sweep *s, int atom)
{
    return system_frozen_axes(s->sys, atom) == ALL_AXES;
}

/* Whether any atom of the molecule is frozen along all axes, or else along only some. */
static bool has_frozen_atoms(const sweep *s, bool along_all)
{
    bool found = false;
    for (int i = 0; i < s->m.type->atom_count; i++) {
        const unsigned axes = system_frozen_axes(s->sys, s->m.first_atom + i);
        found |= axes != 0 && (axes == ALL_AXES) == along_all;
    }
    return found;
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
        s->found = distance;
        s->wanted = (float)length;
    }
    if (s->share > 0 && distance > 0) {
        const float mass_a = is_frozen(s, a) ? START_FROZEN_MASS : s->m.type->atoms[i].mass;
        const float mass_b = is_frozen(s, b) ? START_FROZEN_MASS : s->m.type->atoms[j].mass;
        const float excess = s->share * (1 - (float)length / distance) / (mass_a + mass_b);
        x[a] = vec3_add_scaled(x[a], excess * mass_b, bond);
        x[b] = vec3_add_scaled(x[b], -excess * mass_a, bond);
    }
}

static float sweep_molecule(sweep *s, float share)
{
    s->share = share;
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

static float converge(sweep *s, float share)
{
    for (int n = 0; n < MOST_SWEEPS && sweep_molecule(s, share) > good_enough; n++) {
    }
    return sweep_molecule(s, 0);
}

static bool repair_molecule(sweep *s, const vec3 *given)
{
    for (int i = 0, atom = s->m.first_atom; i < s->m.type->atom_count; i++, atom++) {
        random_stream noise = random_start(0, 0, RANDOM_REPAIR, atom);
        const vec3 direction = system_free_part(s->sys, atom, random_normal_vector(&noise));
        s->sys->x[atom] = vec3_add_scaled(given[atom], nudge, direction);
    }
    return converge(s, 1) <= tolerable;
}

static bool refuse(const sweep *s, error *err)
{
    arena pool = {0};
    error_set(err, STATUS_FAILED,
              "step %" PRId64 ": the constraint between %s cannot be met in the starting "
              "structure: at best they are %.4g nm apart, and should be %.4g nm. Check the lengths "
              "in the topology, the box of a periodic molecule, and which atoms are frozen.",
              s->sys->settings.first_step,
              labels_name_atoms(&s->sys->top, s->worst_atoms, 2, false, &pool), s->found,
              s->wanted);
    arena_free(&pool);
    return false;
}

/* An atom in a forest of constraints. */
typedef struct {
    int parent;  /* plus one; 0 for a root */
    vec3 offset; /* from the parent, along the constraints */
} tree_node;

/* Hangs the atom straight on its root, and returns that. */
static int find_root(tree_node *nodes, int atom)
{
    int root = atom;
    vec3 offset = {0};
    for (; nodes[root].parent; root = nodes[root].parent - 1) {
        offset = vec3_add(offset, nodes[root].offset);
    }
    for (int at = atom; at != root;) {
        const tree_node old = nodes[at];
        nodes[at] = (tree_node){root + 1, offset};
        offset = vec3_sub(offset, old.offset);
        at = old.parent - 1;
    }
    return root;
}

/* Whether some ring of its constraints closes only through a periodic image. */
static bool spans_box(const sweep *s)
{
    const periodic_box *box = &s->sys->box;
    const vec3 *x = s->sys->x + s->m.first_atom;
    tree_node *nodes = memory_alloc((size_t)s->m.type->atom_count, sizeof *nodes);
    bool spans = false;
    for (int function = FUNCTION_CONSTRAINT; function < FUNCTION_SETTLE; function++) {
        const interaction_list *list = &s->m.type->lists[function];
        for (int n = 0; n < list->count && !spans; n++) {
            const int *ends = interaction_entry(list, n) + 1;
            const int roots[] = {find_root(nodes, ends[0]), find_root(nodes, ends[1])};
            const vec3 gap = vec3_add(vec3_sub(nodes[ends[0]].offset, nodes[ends[1]].offset),
                                      box_separation(box, x[ends[1]], x[ends[0]]));
            if (roots[0] != roots[1]) {
                nodes[roots[1]] = (tree_node){roots[0] + 1, gap};
            } else {
                spans = sqrtf(vec3_norm2(gap)) > box_least_diagonal(box) / 2;
            }
        }
    }
    memory_free(nodes);
    return spans;
}

static float allowed_error(const sweep *s)
{
    return spans_box(s) ? most_strain : tolerable;
}

float start_allowed_error(const md_system *sys)
{
    float most = tolerable;
    for (sweep s = {.sys = (md_system *)sys}; topology_next_molecule(&sys->top, &s.m);) {
        most = fmaxf(most, allowed_error(&s));
    }
    return most;
}

/* For a molecule that is `found` out. If its constraints have no solution and that is within twice
 * the least possible, it stays as LINCS has left it, and so starts as in GROMACS. */
static bool repair_or_refuse(sweep *s, const vec3 *given, float found, error *err)
{
    arena pool = {0};
    vec3 *x = s->sys->x + s->m.first_atom;
    const size_t atoms = (size_t)s->m.type->atom_count;
    const vec3 *first = arena_extend(&pool, x, atoms, 0, sizeof *x);
    bool ok = repair_molecule(s, given);
    if (!ok && !s->holds_frozen && has_frozen_atoms(s, true)) {
        s->holds_frozen = true;
        ok = repair_molecule(s, given);
    }
    if (!ok) {
        const float least = converge(s, gentle_share);
        ok = least <= allowed_error(s) || refuse(s, err);
        if (found <= fminf(2 * least, allowed_error(s))) {
            memcpy(x, first, atoms * sizeof *x);
        }
    }
    arena_free(&pool);
    return ok;
}

/* A minimisation moves no atom along a frozen axis after this, so it could not correct what is
 * left.
 */
static bool locks_errors_in(const sweep *s)
{
    const run_settings *settings = &s->sys->settings;
    return settings_minimise(settings) && !settings->continuation && has_frozen_atoms(s, false);
}

/* A continuation starts as it is given, as in GROMACS, if its first move can meet the constraints.
 */
static bool first_move_mends(const sweep *s, vec3 *constrained)
{
    md_system moved = *s->sys;
    moved.x = constrained;
    sweep trial = *s;
    trial.sys = &moved;
    return s->sys->settings.continuation && !has_frozen_atoms(s, false) &&
           !has_frozen_atoms(s, true) && sweep_molecule(&trial, 0) <= tolerable;
}

bool start_repair(md_system *sys, const vec3 *given, vec3 *constrained, error *err)
{
    for (sweep s = {.sys = sys}; topology_next_molecule(&sys->top, &s.m);) {
        s.holds_frozen = sys->settings.continuation;
        const float found = sweep_molecule(&s, 0);
        /* Its strain may be the box's. A repair would crumple it, along frozen axes too. */
        if (found <= EXACT_ERROR || (found <= most_strain && spans_box(&s)) ||
            first_move_mends(&s, constrained)) {
            continue;
        }
        if (found > tolerable && !repair_or_refuse(&s, given, found, err)) {
            return false;
        }
        if (locks_errors_in(&s)) {
            s.holds_frozen = true;
            converge(&s, gentle_share);
        }
    }
    return true;
}

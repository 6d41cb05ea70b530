/* The rounds of physics/lincs.h. Each atom sums the impulses of its own constraints, so a round is
 * one stage, and every rank that has an atom finds the same move for it. */
#include "constraints/lincs_arguments.h"
#include "constraints/lincs_sums.h"
#include "constraints/update_groups.h"
#include "device/define_stage.h"
#include "physics/lincs.h"

/* Returns whether the list has such an atom, and it takes part. */
STAGE_CODE bool load_coupled(const lincs_arguments *a, int index, coupled_atom *atom)
{
    if (index >= a->s.capacity[CAPACITY_COUPLED]) {
        return false;
    }
    *atom = a->s.coupled.atoms[index];
    return index < a->s.state->search.coupled_atoms && atom->distance <= a->farthest;
}

STAGE_CODE float length_of(const local_system *s, unsigned round, const constraint_end *end,
                           vec3 bond)
{
    return round & ROUND_KEEPS_LENGTH ? sqrtf(vec3_norm2(bond))
                                      : s->tables.parameters[end->parameters].constraint.length;
}

/* A round of a minimisation. Triangles can over-determine a network, whose constraints are then so
 * strongly coupled that each may mend only half as much. */
STAGE_CODE lincs_output converge(const local_system *s, unsigned round, bool projects, float length,
                                 vec3 bond, vec4 first, vec4 second, float *aim)
{
    if (s->dynamics.lincs.yields && has_terms(s, TERM_TRIANGLE_SIDE, TERM_SITE)) {
        first.w *= 2;
        second.w *= 2;
    }
    return round & ROUND_RELAXES
               ? lincs_relax(projects, length, bond, first, second)
               : lincs_accelerate((int)(round / ROUND_NUMBER), bond, first, second, aim);
}

/* In a round that aims, or belongs to a minimisation. It notes the direction for those to come. */
STAGE_CODE vec3 impulse_from_bond(const lincs_arguments *a, int slot, constraint_end *end,
                                  stage_context context)
{
    const local_system *s = &a->s;
    const unsigned round = (unsigned)context.detail;
    const vec3 bond = constraint_bond(s, slot, end);
    const float length = length_of(s, round, end, bond);
    const vec4 own = a->from[slot];
    const vec4 other = a->from[end->partner];
    const lincs_output out =
        round & (ROUND_RELAXES | ROUND_ACCELERATES)
            ? converge(s, round, context.kind & STEP_EVALUATES, length, bond, own, other, &end->aim)
            : lincs_correct(&s->dynamics.lincs, round, length, bond, own, other, &end->aim);
    end->direction = vec3_unit(bond);
    if (out.turned_far && end->is_counted && !(context.kind & STEP_ONLY_MOVES)) {
        atomic_add(&s->state->lincs_warnings, 1);
    }
    return out.impulse;
}

STAGE_CODE vec3 total_impulse(const lincs_arguments *a, coupled_atom atom, stage_context context,
                              bool is_plain, lincs_sums *sums)
{
    const vec4 own = a->from[atom.slot];
    vec3 total = vec3_of(0, 0, 0);
    for (int k = atom.first; k < atom.end; k++) {
        constraint_end *end = &a->s.coupled.ends[k];
        if (takes_part((unsigned)context.detail, end)) {
            const vec3 impulse =
                is_plain ? lincs_impulse(end->direction, end->aim, own, a->from[end->partner])
                         : impulse_from_bond(a, atom.slot, end, context);
            total = vec3_add(total, impulse);
            if (context.kind & STEP_VIRIAL && end->is_counted) {
                add_sums(&a->s, end, impulse, sums);
            }
        }
    }
    return total;
}

/* For each coupled atom. The detail says what kind of round it is. */
STAGE_CODE void stage_lincs_round(const lincs_arguments *a, int index, stage_context context)
{
    const local_system *s = &a->s;
    lincs_sums sums = {{0, 0, 0, 0, 0, 0}, 0};
    coupled_atom atom;
    if (load_coupled(a, index, &atom)) {
        /* Two calls, so that the usual rounds get a loop without the rest. */
        const vec3 impulse = context.detail & ~ROUND_OF_TRIANGLES
                                 ? total_impulse(a, atom, context, false, &sums)
                                 : total_impulse(a, atom, context, true, &sums);
        const vec4 own = a->from[atom.slot];
        const vec3 move = vec3_add_scaled(vec4_xyz(own), own.w, impulse);
        a->to[atom.slot] = vec4_of(
            s->dynamics.lincs.is_exact ? unless_frozen(s->v[atom.slot], move) : move, own.w);
    }
    if (context.kind & STEP_VIRIAL) {
        hand_in_sums(context.sums, &sums);
    }
}

/* For each coupled atom: sums the relative errors that are left. The detail is as for a round. */
STAGE_CODE void stage_lincs_measure(const lincs_arguments *a, int index, stage_context context)
{
    const local_system *s = &a->s;
    float total = 0;
    float worst = 0;
    coupled_atom atom = {0, 0, 0, 0};
    const bool exists = load_coupled(a, index, &atom);
    for (int k = atom.first; exists && k < atom.end; k++) {
        const constraint_end *end = &s->coupled.ends[k];
        const vec3 bond = constraint_bond(s, atom.slot, end);
        const vec4 own = a->from[atom.slot];
        const vec4 other = a->from[end->partner];
        const vec3 moved = vec3_add(bond, vec3_sub(vec4_xyz(other), vec4_xyz(own)));
        const float error2 = constraint_error2(length_of(s, (unsigned)context.detail, end, bond),
                                               context.kind & STEP_EVALUATES ? bond : moved);
        total += end->is_counted ? error2 : 0;
        worst = float_max(worst, own.w + other.w > 0 ? constraint_badness(sqrtf(error2)) : 0);
    }
    if (context.kind & STEP_VIRIAL) {
        team_add(context.sums, SUM_CONSTRAINT_ERROR, total);
    }
    if (a->worst_error) {
        team_raise(a->worst_error, worst);
    }
}

/* For each coupled atom. */
STAGE_CODE void stage_lincs_copy(const lincs_arguments *a, int index, stage_context context)
{
    coupled_atom atom;
    if (load_coupled(a, index, &atom)) {
        a->to[atom.slot] = a->from[atom.slot];
    }
    (void)context;
}

DEFINE_SUMMING_STAGE(lincs_round, lincs_arguments);
DEFINE_SUMMING_STAGE(lincs_measure, lincs_arguments);
DEFINE_STAGE(lincs_copy, lincs_arguments);

/* The two stages of each round of physics/lincs.h. */
#include "constraints/lincs_arguments.h"
#include "constraints/update_groups.h"
#include "device/define_stage.h"
#include "physics/lincs.h"

typedef struct {
    float virial[TENSOR_SIZE];
    float slope;               /* as constraint_slope gives it */
    float error2, worst_error; /* relative, in a round that measures */
} lincs_sums;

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

STAGE_CODE void iterate_constraint(const local_system *s, int at, stage_context context,
                                   lincs_sums *sums)
{
    const unsigned round = (unsigned)context.detail;
    const local_term term = s->terms[at];
    const vec3 bond =
        box_separation(&s->state->box, position_of(s, term.slot[1]), position_of(s, term.slot[0]));
    const float length = round & ROUND_KEEPS_LENGTH
                             ? sqrtf(vec3_norm2(bond))
                             : s->tables.parameters[term.parameters].constraint.length;
    const vec4 first = s->work[term.slot[0]];
    const vec4 second = s->work[term.slot[1]];
    const bool projects = context.kind & STEP_EVALUATES;
    if (round & ROUND_MEASURES) {
        const vec3 change = vec3_sub(vec4_xyz(second), vec4_xyz(first));
        sums->error2 = constraint_error2(length, projects ? bond : vec3_add(bond, change));
        sums->worst_error = first.w + second.w > 0 ? constraint_badness(sqrtf(sums->error2)) : 0;
        return;
    }
    const lincs_output out =
        round & (ROUND_RELAXES | ROUND_ACCELERATES)
            ? converge(s, round, projects, length, bond, first, second, &s->aims[at])
            : lincs_correct(&s->dynamics.lincs, round, length, bond, first, second, &s->aims[at]);
    force_add(&context.f[term.slot[0]], out.impulse);
    force_add(&context.f[term.slot[1]], vec3_scale(-1, out.impulse));
    tensor_add_outer(sums->virial, 0.5F / (s->dynamics.dt * s->dynamics.dt),
                     lincs_virial_arm(length, bond), out.impulse);
    sums->slope = -s->tables.parameters[term.parameters].constraint.change *
                  vec3_dot(vec3_unit(bond), out.impulse) / (s->dynamics.dt * s->dynamics.dt);
    if (out.turned_far && !(context.kind & STEP_ONLY_MOVES)) {
        atomic_add(&s->state->lincs_warnings, 1);
    }
}

/* For each constraint. The detail says what kind of round it is. */
STAGE_CODE void stage_lincs_iterate(const lincs_arguments *a, int index, stage_context context)
{
    const local_system *s = &a->s;
    const unsigned round = (unsigned)context.detail;
    const int at = term_among(s, round & ROUND_OF_TRIANGLES ? TERM_TRIANGLE_SIDE : TERM_CONSTRAINT,
                              TERM_SITE, index);
    lincs_sums sums = {{0, 0, 0, 0, 0, 0}, 0, 0, 0};
    if (at >= 0 && (!(round & ROUND_OF_TRIANGLES) || s->terms[at].type == TERM_TRIANGLE_SIDE)) {
        iterate_constraint(s, at, context, &sums);
    }
    if (context.kind & STEP_VIRIAL) {
        team_add_tensor(&context.sums[SUM_VIRIAL], sums.virial);
        team_add(&context.sums[SUM_CONSTRAINT_ERROR], sums.error2);
        sum_add(&context.sums[SUM_CONSTRAINT_SLOPE], sums.slope);
    }
    if (a->worst_error) {
        team_raise(a->worst_error, sums.worst_error);
    }
}

/* For each group, after each round. */
STAGE_CODE void stage_lincs_apply(const local_system *s, int index, stage_context context)
{
    if (is_coupled(s, index)) {
        const int slot = s->groups[index].slot[0];
        const vec4 work = s->work[slot];
        const vec3 move =
            vec3_add_scaled(vec4_xyz(work), work.w, take_vector(&s->corrections[slot]));
        s->work[slot] =
            vec4_of(s->dynamics.lincs.is_exact ? unless_frozen(s->v[slot], move) : move, work.w);
    }
    (void)context;
}

DEFINE_SUMMING_STAGE(lincs_iterate, lincs_arguments);
DEFINE_STAGE(lincs_apply, local_system);

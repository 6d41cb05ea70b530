#include "forces/pull/sequence.h"

#include "core/exchanges.h"

pull_sequence sequence_begin(engine *e, const pull_arguments *constants, int reduction,
                             step_kind kind, stream_id on)
{
    pull_sequence q = {e, *constants, kind, on, reduction, 0};
    q.a.group_sums = e->ranks->count > 1 ? engine_reduction(e, reduction) : q.a.group_sums;
    q.a.is_first_rank = e->ranks->rank == 0;
    q.a.state = e->s.state;
    q.a.xq = e->s.xq;
    q.a.f = local_forces(&e->s);
    return q;
}

static void run(pull_sequence *q, const stage *which, int items, int detail)
{
    if (items > 0) {
        engine_launch(q->e, (launch){which, &q->a, items, q->kind, detail, q->on, PHASE_LISTED,
                                     .leaves_room_for_fft = engine_is_small(q->e)});
    }
}

void sequence_flush(pull_sequence *q)
{
    run(q, &pull_solve_stage, q->waiting != 0, (int)q->waiting);
    q->waiting = 0;
}

static void total_groups(pull_sequence *q, unsigned collects, unsigned then)
{
    q->waiting = collects;
    if (q->e->ranks->count > 1) {
        sequence_flush(q);
        if (q->on == STREAM_MAIN) {
            exchange_reduction(q->e, q->reduction);
        } else {
            exchange_reduction_beside(q->e, q->on, q->reduction);
        }
    }
    q->waiting |= then;
}

static void sum_groups(pull_sequence *q, int what, unsigned then)
{
    const pull_arguments *a = &q->a;
    sequence_flush(q);
    run(q, &pull_sum_stage,
        what == SUM_CYLINDERS ? a->chunk_count - a->first_cylinder_chunk : a->first_cylinder_chunk,
        what);
    total_groups(q, what == SUM_CYLINDERS ? SOLVE_COLLECT : SOLVE_COLLECT | SOLVE_WITH_ANCHORS,
                 then);
}

void sequence_find_values(pull_sequence *q, bool is_continuous)
{
    if (!is_continuous) {
        total_groups(q, SOLVE_COLLECT | SOLVE_WITH_ANCHORS, SOLVE_ANCHORS);
    }
    /* As in GROMACS, a centre that has no predecessor gets one from around its anchor. */
    if (!is_continuous && q->a.previous) {
        sum_groups(q, SUM_ROUGH_CENTRES, SOLVE_ROUGH_CENTRES);
    }
    sum_groups(q, SUM_CENTRES, SOLVE_CENTRES);
    if (q->a.group_count > q->a.input_groups) {
        sum_groups(q, SUM_CYLINDERS, SOLVE_CYLINDERS);
    }
    q->waiting |= SOLVE_POTENTIALS;
}

void sequence_constrain(pull_sequence *q)
{
    sum_groups(q, SUM_MOVES, SOLVE_CONSTRAINTS);
}

void sequence_apply(pull_sequence *q)
{
    sequence_flush(q);
    run(q, &pull_apply_stage, q->a.atoms.count, 0);
}

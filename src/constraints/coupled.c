#include "constraints/coupled.h"

#include "constraints/lincs_arguments.h"
#include "core/exchanges.h"
#include "physics/lincs.h"

static void run_round(engine *e, step_kind kind, unsigned round)
{
    const lincs_arguments a = {e->s, NULL};
    exchange(e, STREAM_MAIN, halo_fill, e->halo.fill_work);
    exchange_scattered(e, (launch){&lincs_iterate_stage, &a, e->s.capacity[CAPACITY_TERMS], kind,
                                   (int)round, .scatters_to = e->s.corrections});
    engine_run(e, &lincs_apply_stage, &e->s, e->s.capacity[CAPACITY_GROUPS], kind);
}

static bool has_triangles(const engine *e)
{
    return has_terms(&e->s, TERM_TRIANGLE_SIDE, TERM_SITE);
}

static void relax(engine *e, step_kind kind, unsigned aim)
{
    for (int n = 0; n < lincs_relaxation_rounds(has_triangles(e)); n++) {
        run_round(e, kind, ROUND_RELAXES | aim);
    }
}

static void run_series(engine *e, step_kind kind)
{
    const lincs_settings *lincs = &e->s.dynamics.lincs;
    const bool projects = kind & STEP_EVALUATES;
    const int rounds = projects ? lincs_projection_rounds(lincs, has_triangles(e))
                                : lincs_rounds(lincs, has_triangles(e));
    for (int n = 0; n < rounds; n++) {
        run_round(e, kind,
                  projects && n == 0 ? ROUND_AIMS_AT_REST
                                     : lincs_round(lincs, has_triangles(e), n));
    }
}

void lincs_solve(engine *e, step_kind kind)
{
    const lincs_settings *lincs = &e->s.dynamics.lincs;
    if (lincs->yields && kind & STEP_EVALUATES) {
        for (unsigned n = 0; n < ACCELERATED_SERIES * ACCELERATED_ROUNDS; n++) {
            run_round(e, kind, ROUND_ACCELERATES + n % ACCELERATED_ROUNDS * ROUND_NUMBER);
        }
    } else if (lincs->is_exact) {
        relax(e, kind, 0);
    } else {
        run_series(e, kind);
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the stage writes through it
static void measure(engine *e, step_kind kind, unsigned aim, float *worst_error)
{
    const lincs_arguments a = {e->s, worst_error};
    exchange(e, STREAM_MAIN, halo_fill, e->halo.fill_work);
    engine_launch(e, (launch){&lincs_iterate_stage, &a, e->s.capacity[CAPACITY_TERMS], kind,
                              .detail = (int)(ROUND_MEASURES | aim)});
}

void lincs_measure(engine *e, step_kind kind, float *worst_error)
{
    measure(e, kind, 0, worst_error);
}

void lincs_keep_lengths(engine *e, step_kind kind, float *worst_change)
{
    relax(e, kind, ROUND_KEEPS_LENGTH);
    measure(e, kind, ROUND_KEEPS_LENGTH, worst_change);
}

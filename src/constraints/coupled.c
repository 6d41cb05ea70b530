#include "constraints/coupled.h"

#include "constraints/lincs_arguments.h"
#include "core/exchanges.h"
#include "physics/lincs.h"

void lincs_solve(engine *e, step_kind kind)
{
    const lincs_arguments a = {e->s, NULL};
    const lincs_settings *lincs = &e->s.dynamics.lincs;
    const bool has_triangles = has_terms(&e->s, TERM_TRIANGLE_SIDE, TERM_SITE);
    const bool projects = kind & STEP_EVALUATES;
    const int rounds = lincs->is_exact ? lincs_relaxation_rounds(has_triangles)
                       : projects      ? lincs_projection_rounds(lincs, has_triangles)
                                       : lincs_rounds(lincs, has_triangles);
    for (int n = 0; n < rounds; n++) {
        const unsigned round = lincs->is_exact      ? ROUND_RELAXES
                               : projects && n == 0 ? ROUND_AIMS_AT_REST
                                                    : lincs_round(lincs, has_triangles, n);
        exchange(e, STREAM_MAIN, halo_fill, e->halo.fill_work);
        exchange_scattered(e, (launch){&lincs_iterate_stage, &a, e->s.capacity[CAPACITY_TERMS],
                                       kind, (int)round, .scatters_to = e->s.corrections});
        engine_run(e, &lincs_apply_stage, &e->s, e->s.capacity[CAPACITY_GROUPS], kind);
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the stage writes through it
void lincs_measure(engine *e, step_kind kind, float *worst_error)
{
    const lincs_arguments a = {e->s, worst_error};
    exchange(e, STREAM_MAIN, halo_fill, e->halo.fill_work);
    engine_launch(e, (launch){&lincs_iterate_stage, &a, e->s.capacity[CAPACITY_TERMS], kind,
                              .detail = ROUND_MEASURES});
}

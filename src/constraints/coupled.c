#include "constraints/coupled.h"

#include "constraints/cpu.h"
#include "constraints/lincs_arguments.h"
#include "constraints/short_chains.h"
#include "core/exchanges.h"
#include "physics/lincs.h"

static bool has_triangles(const engine *e)
{
    return has_terms(&e->s, TERM_TRIANGLE_SIDE, TERM_SITE);
}

static bool chains_cross(const engine *e)
{
    return e->s.remote.slots > 0 && e->s.remote.chain_passes > 0;
}

static void fill_moves(engine *e)
{
    if (chains_cross(e)) {
        exchange(e, STREAM_MAIN, halo_fill, e->halo.fill_remote_moves);
    }
}

/* Round n of a series that starts with a round like `first`. */
static unsigned round_of(const engine *e, unsigned first, int n)
{
    if (first & ROUND_ACCELERATES) {
        return first + (unsigned)n % ACCELERATED_ROUNDS * ROUND_NUMBER;
    }
    return n == 0 || first & ROUND_RELAXES ? first
                                           : lincs_round(&e->s.dynamics.lincs, has_triangles(e), n);
}

/* Of so many rounds, those that one exchange serves. The rounds that solve to convergence need more
 * of a remote atom than its move, so they leave every atom to its owner. */
static int rounds_per_exchange(const engine *e, int rounds)
{
    if (!chains_cross(e)) {
        return rounds;
    }
    const remote_atoms *remote = &e->s.remote;
    return e->s.dynamics.lincs.is_exact ? 1
           : remote->has_whole_chains   ? rounds
                                        : remote->chain_passes;
}

/* The number of rounds like `like`, from round `begin` on. */
static int count_alike(const engine *e, unsigned first, int begin, int end, unsigned like)
{
    int n = begin;
    while (n < end && round_of(e, first, n) == like) {
        n++;
    }
    return n - begin;
}

/* A round takes a move one constraint further. So each needs the atoms that are no more constraints
 * from home than there are rounds after it. */
static void run_rounds(engine *e, step_kind kind, unsigned first, int begin, int end)
{
    const int atoms = e->s.capacity[CAPACITY_COUPLED];
    vec4 *const moves[2] = {e->s.work, e->s.coupled.moves};
    for (int n = begin; n < end;) {
        const int turn = (n - begin) % 2;
        const unsigned aim = round_of(e, first, n) & (ROUND_AIMS_AT_LENGTH | ROUND_AIMS_AT_TURN);
        const int whole = (aim != 0) + count_alike(e, first, n + (aim != 0), end, 0);
        const int rounds = whole + count_alike(e, first, n + whole, end, ROUND_OF_TRIANGLES);
        if (!e->device->on_gpu && rounds > 0) {
            const lincs_series series = {
                &e->s, {moves[turn], moves[!turn]}, end - 1 - n, rounds, whole, aim, false};
            engine_run(e, &cpu_lincs_series_stage, &series, atoms, kind);
            n += rounds;
            continue;
        }
        const lincs_arguments a = {e->s, moves[turn], moves[!turn], end - 1 - n, NULL};
        engine_launch(
            e, (launch){&lincs_round_stage, &a, atoms, kind, .detail = (int)round_of(e, first, n)});
        n++;
    }
    if ((end - begin) % 2) {
        engine_run(e, &lincs_copy_stage, &(lincs_arguments){e->s, moves[1], moves[0], 0, NULL},
                   atoms, kind);
    }
}

static void run_series(engine *e, step_kind kind, unsigned first, int rounds)
{
    const int span = rounds_per_exchange(e, rounds);
    for (int begin = 0; begin < rounds; begin += span) {
        fill_moves(e);
        run_rounds(e, kind, first, begin, int_min(begin + span, rounds));
    }
}

static void relax(engine *e, step_kind kind, unsigned aim)
{
    run_series(e, kind, ROUND_RELAXES | aim, lincs_relaxation_rounds(has_triangles(e)));
}

void lincs_solve(engine *e, step_kind kind)
{
    const lincs_settings *lincs = &e->s.dynamics.lincs;
    if (lincs->yields && kind & STEP_EVALUATES) {
        run_series(e, kind, ROUND_ACCELERATES, ACCELERATED_SERIES * ACCELERATED_ROUNDS);
    } else if (lincs->is_exact) {
        relax(e, kind, 0);
    } else if (kind & STEP_EVALUATES) {
        run_series(e, kind, ROUND_AIMS_AT_REST, lincs_projection_rounds(lincs, has_triangles(e)));
    } else if (e->s.coupled.members) {
        fill_moves(e);
        engine_run(e, &short_chains_stage, &e->s, e->s.capacity[CAPACITY_COUPLED], kind);
    } else {
        run_series(e, kind, ROUND_AIMS_AT_LENGTH, lincs_rounds(lincs, has_triangles(e)));
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the stage writes through it
static void measure(engine *e, step_kind kind, unsigned aim, float *worst_error)
{
    const lincs_arguments a = {e->s, e->s.work, NULL, 0, worst_error};
    fill_moves(e);
    engine_launch(e, (launch){&lincs_measure_stage, &a, e->s.capacity[CAPACITY_COUPLED], kind,
                              .detail = (int)aim});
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

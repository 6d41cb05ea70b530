/* Chooses a route by timing both. */
#include "exchange.h"

#include <math.h>

enum { ROUTES = 2, ROUNDS = 4, FILLS_PER_ROUND = 8 };

/* Collective. The slowest rank's time. */
static halo_status time_fills(halo_exchange *exchange, double *seconds)
{
    const halo_context *context = exchange->context;
    halo_status status = HALO_OK;
    MPI_Barrier(context->comm);
    const double start = MPI_Wtime();
    for (int i = 0; i < FILLS_PER_ROUND && status == HALO_OK; i++) {
        status = halo_exchange_whole(exchange, HALO_FILL, NULL);
    }
    status = status == HALO_OK && context->space->finish ? context->space->finish() : status;
    *seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, seconds, 1, MPI_DOUBLE, MPI_MAX, context->comm);
    return halo_agree(context->comm, halo_has_timed_out(context->faults)
                                         ? halo_context_check(context, NULL)
                                         : status);
}

/* Collective. The routes take turns, and each counts with its best round. */
static halo_status race(halo_exchange *const exchanges[ROUTES], halo_route *route)
{
    double best[ROUTES] = {INFINITY, INFINITY};
    halo_status status = HALO_OK;
    for (int turn = 0; turn < ROUNDS * ROUTES && status == HALO_OK; turn++) {
        double seconds = 0;
        status = time_fills(exchanges[turn % ROUTES], &seconds);
        best[turn % ROUTES] = seconds < best[turn % ROUTES] ? seconds : best[turn % ROUTES];
    }
    *route = best[0] <= best[1] ? HALO_ROUTE_NEIGHBOURS : HALO_ROUTE_PULSES;
    return status;
}

halo_status halo_route_choose(halo_context *context, const halo_pattern *by_neighbours,
                              const halo_pattern *by_pulses, size_t entry_bytes, halo_route *route)
{
    halo_plan *plans[ROUTES] = {NULL, NULL};
    halo_exchange *exchanges[ROUTES] = {NULL, NULL};
    halo_field *field = NULL;
    *route = HALO_ROUTE_NEIGHBOURS;
    halo_status status = halo_plan_create(context, by_neighbours, &plans[0]);
    status = status == HALO_OK ? halo_plan_create(context, by_pulses, &plans[1]) : status;
    if (status == HALO_OK) {
        const int entries = plans[plans[1]->entries > plans[0]->entries]->entries;
        const halo_array array = {.entries = (size_t)entries, .entry_bytes = entry_bytes};
        status = halo_field_create(context, &array, &field);
    }
    for (int i = 0; i < ROUTES && status == HALO_OK; i++) {
        status = halo_exchange_create(plans[i], 1, &field, HALO_FILL, &exchanges[i]);
    }
    status = status == HALO_OK ? race(exchanges, route) : status;
    for (int i = 0; i < ROUTES; i++) {
        halo_exchange_destroy(exchanges[i]);
        halo_plan_destroy(plans[i]);
    }
    halo_field_destroy(field);
    return status;
}

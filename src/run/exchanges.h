/* The arrays that cross between domains. With several domains libhalo allocates them; with one they
 * are ordinary arrays, and an exchange does nothing. All but exchanges_check are collective, and a
 * failure stays in the engine for that to report. */
#ifndef SUNDOG_RUN_EXCHANGES_H
#define SUNDOG_RUN_EXCHANGES_H

#include "run/engine.h"

/* Chooses the transport, and sets up the totals. */
bool exchanges_open(engine *e, const engine_input *in, error *err);
void exchanges_close(engine *e);

/* The charges and the potential, for bricks with this margin. */
void exchanges_create_mesh(engine *e, const periodic_box *box, double margin);

/* Positions, forces, tags and records, for the present capacities. The first call settles the
 * route. */
void exchanges_create_sized(engine *e);
void exchanges_destroy_sized(engine *e);

typedef halo_status (*exchange_call)(halo_exchange *exchange, halo_stream stream);

void exchange(engine *e, lane on, exchange_call call, halo_exchange *which);
/* Each rank's totals become their sums over the ranks. */
void exchange_totals(engine *e, lane on);

bool exchanges_check(const engine *e, error *err);

#endif

/* The arrays that cross between domains. With several domains libhalo allocates them; with one they
 * are ordinary arrays, and an exchange does nothing. All but exchanges_check are collective, and a
 * failure stays in the engine for that to report. */
#ifndef SUNDOG_RUN_EXCHANGES_H
#define SUNDOG_RUN_EXCHANGES_H

#include "domain/slabs.h"
#include "run/engine.h"

/* Chooses the transport, and sets up the totals and the loads. */
bool exchanges_open(engine *e, error *err);
void exchanges_close(engine *e);

/* Positions, forces, tags and records, for the present capacities. The first call with a choice
 * of routes settles that. */
void exchanges_create_sized(engine *e);
/* The mesh's brick, slab and arrays. */
void exchanges_create_mesh(engine *e, const mesh_split *split);
/* Undoes both. */
void exchanges_destroy_sized(engine *e);

typedef halo_status (*exchange_call)(halo_exchange *exchange, halo_stream stream);

void exchange(engine *e, lane on, exchange_call call, halo_exchange *which);
/* The call that follows an update that has sent. */
halo_status exchange_relay(halo_exchange *which, halo_stream stream);
/* Each rank's numbers become their sums over the ranks. */
void exchange_sums(engine *e, halo_allreduce *which);

bool exchanges_check(const engine *e, error *err);

#endif

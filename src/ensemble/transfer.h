/* Takes the atoms of one replica to another. Among those that share a process and a GPU, or the
 * CPU, they go from one back end's memory to the other's. Otherwise they pass the host. */
#ifndef SUNDOG_ENSEMBLE_TRANSFER_H
#define SUNDOG_ENSEMBLE_TRANSFER_H

#include "core/setup.h"
#include "ensemble/arguments.h"
#include "parallel/replicas.h"

/* What the other replicas need to know of one. */
typedef struct {
    const void *saved; /* on its back end; NULL if it has several domains */
    int64_t gpu;       /* one GPU cannot reach another's pool of memory */
} transfer_address;

typedef struct {
    int atom_count, carried_count;
    double *carried;
    int gpu; /* among those of its process */
    size_t bytes;
    char *saved, *fetched;           /* on the back end */
    char *host_saved, *host_fetched; /* for those that pass the host */
    bool moves_far;                  /* not only between neighbours */
    int *host_sources;               /* for each replica */
} state_transfer;

/* After the modules whose states go with the atoms. */
state_transfer transfer_create(const setup *at, int replicas, bool moves_far);

/* In a step, before anything has moved. */
void transfer_save(const state_transfer *t, engine *e, step_kind kind);

/* Collective over the domains, once the host has waited for that step. */
transfer_address transfer_publish(const state_transfer *t, engine *e);

/* After that: the saved atoms by their global numbers, of which only those from `begin` to before
 * `end` may be read. */
const atom_motion *transfer_read(const state_transfer *t, engine *e, int begin, int end);

/* Collective over the replicas, which have all published. `sources` says whose state each of them
 * wants. What a replica has saved must stay as it is until all have waited for their back ends. */
bool transfer_fetch(const state_transfer *t, engine *e, replica *r, const transfer_address *all,
                    const int *sources, error *err);

/* Puts the fetched state into the atoms' slots, or else the saved one. A search must follow. */
void transfer_load(const state_transfer *t, engine *e, bool is_fetched, double velocity_factor);

#endif

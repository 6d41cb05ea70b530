#ifndef HALO_CONTEXT_H
#define HALO_CONTEXT_H

#include "error.h"
#include "nvshmem_module.h"
#include "space.h"

typedef struct halo_progress halo_progress;

struct halo_context {
    MPI_Comm comm, node;
    int rank, ranks;
    const halo_space *space;
    int switches;
    uint64_t deadline_ns;
    halo_faults *faults;  /* in staging memory */
    int *stopped;         /* in the space's memory: see halo_port */
    int64_t objects_made; /* gives plans and fields their serial numbers */
    int any_timed_out;    /* MPI may write it for as long as an abandoned context exists */
    bool abandoned;       /* a peer is gone, so nothing collective can be done */

    halo_rank_info *rank_infos; /* for each rank */
    int sharers;                /* of this rank's GPU */
    halo_choice choice;
    char transport[CHOICE_NAME_BYTES];
    const halo_mapper *mapper;
    bool *maps; /* for each rank: whether it and this one store into each other */

    const nvshmem_module *nvshmem; /* if it has been loaded */
    halo_progress *progress;       /* while it has exchanges to drive */
};

/* Collective. halo_context_create, which with `thorough` also finds out what it need not know. */
halo_status halo_context_open(MPI_Comm comm, const halo_options *options, bool thorough,
                              halo_context **context);

/* Collective. Fills in the rank infos. */
halo_status halo_survey(halo_context *context, const halo_options *options, bool thorough);

/* For a peer on this node. */
int halo_context_node_rank(const halo_context *context, int peer);

/* Collective. Waits until no rank's device is at work. Returns false if any has timed out: then
 * ranks may be gone, and whatever is collective to free must be leaked. */
bool halo_context_quiesce(halo_context *context);

halo_status halo_nvshmem_load(halo_context *context);
/* Collective, after loading. Starts NVSHMEM if need be, and asks it which peers are mapped. */
halo_status halo_nvshmem_join(halo_context *context);
halo_status halo_nvshmem_run(const halo_context *context, const halo_device_schedule *schedule,
                             halo_task_range range, halo_stream stream);

#endif

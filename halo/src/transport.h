/* What a transport is: its traits and its operations. registry.c has a row for each.
 *
 * A transport has up to three means of moving a message:
 *   stores  it maps the peer's memory, and the kernel stores into that (`start`);
 *   puts    the kernel asks a library to copy to a peer that is not mapped (`run`);
 *   ops     something outside the kernels moves it (`ops`).
 * One that only stores takes a fallback for the other peers, which is one that only has ops. */
#ifndef HALO_TRANSPORT_H
#define HALO_TRANSPORT_H

#include "device_schedule.h"
#include "rank_info.h"

typedef enum { FILL, REDUCE } halo_direction;

/* Moves the messages between ranks that cannot store into each other, outside the kernels. */
typedef struct {
    /* Collective, but the status is this rank's alone. Wires the links for which halo_link_uses_ops
     * holds, and sets `ops_act` in the exchange's schedules. */
    halo_status (*open)(halo_exchange *exchange);
    /* Called if open has set the exchange's `ops_data`, even if it then failed. By then the ranks
     * have quiesced or given up. */
    void (*close)(halo_exchange *exchange);
    /* For a stage in which the ops act: dispatch, if not NULL, is called after its sends are
     * enqueued, and collect before its receives are. */
    halo_status (*dispatch)(halo_exchange *exchange, halo_direction direction, int stage,
                            halo_stream stream);
    halo_status (*collect)(halo_exchange *exchange, halo_direction direction, int stage,
                           halo_stream stream);
} halo_transport_ops;

/* Whether auto should take a transport. The reason is for the user, and may be NULL if not. */
typedef struct {
    bool suits;
    const char *reason;
} halo_verdict;

/* Any operation may be NULL. */
typedef struct {
    const char *name;
    bool left_out; /* of this build */
    bool needs_gpu;
    bool progress_thread; /* so it needs MPI_THREAD_MULTIPLE */
    bool blocks_host;     /* the calling thread waits for the stream, which no graph can capture */
    bool needs_relay;     /* a caller's kernel cannot both send and wait */
    bool device_buffers;  /* its ops use them if MPI is CUDA-aware, and pinned ones otherwise */
    bool maps_fabric;     /* it maps the peers in an NVLink domain, beyond those of an island */
    /* For each halo_memory. As a fallback, auto takes the highest above 0 that can be used. */
    int fallback_priority[2];
    const char *stores_label, *puts_label; /* for halo-info */

    /* Why it cannot serve all pairs of these ranks, beyond what the traits say; or NULL. */
    const char *(*obstacle)(const halo_job_info *all);
    /* Auto takes the first transport that suits. If none does, it takes one with a fallback, and
     * gives the last of their reasons. */
    halo_verdict (*judge)(const halo_job_info *all);
    /* Before the survey, if the options name it and the memory is the device's. Not collective. */
    halo_status (*load)(halo_context *context);
    /* Collective, once it is chosen. Sets the context's `mapper`, and may correct its `maps`. Auto
     * chooses again after a failure, so that must leave rank infos for which it does not suit. */
    halo_status (*start)(halo_context *context);
    /* When a context in which it has started is destroyed. Not collective. */
    void (*stop)(halo_context *context);
    /* In place of the space's `run`, for a schedule that has ends that put. */
    halo_status (*run)(const halo_context *context, const halo_device_schedule *schedule,
                       halo_task_range range, halo_stream stream);
    const halo_transport_ops *ops;
} halo_transport_type;

static inline bool halo_transport_stores(const halo_transport_type *type)
{
    return type->start != NULL;
}

static inline bool halo_transport_puts(const halo_transport_type *type)
{
    return type->run != NULL;
}

static inline bool halo_transport_takes_fallback(const halo_transport_type *type)
{
    return !halo_transport_puts(type) && !type->ops;
}

static inline bool halo_transport_is_fallback(const halo_transport_type *type)
{
    return !halo_transport_stores(type);
}

/* The transports that a context uses. One may have both roles. */
typedef struct {
    const halo_transport_type *mapped;   /* NULL if no rank stores into another */
    const halo_transport_type *unmapped; /* for the other pairs; NULL if there can be none */
    bool always_puts;
    bool device_buffers; /* for a CUDA-aware MPI */
    const char *reason;
} halo_choice;

/* Whether two ranks store into each other, unless the transport's start finds otherwise. */
bool halo_choice_maps(const halo_choice *choice, const halo_rank_info *a, const halo_rank_info *b);

enum { CHOICE_NAME_BYTES = 64 };

/* In the words of halo_options_parse. */
void halo_choice_name(const halo_choice *choice, char name[CHOICE_NAME_BYTES]);

#endif

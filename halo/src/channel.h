/* A channel moves an exchange's data through MPI. The three MPI transports differ only in who
 * drives it, and when. Nothing here calls CUDA.
 *
 * One MPI message holds all links to or from one peer in one stage. It has a header with the signal
 * of each link, and then their packed entries. To the kernels, the channel is the other end of
 * those links: it takes their credits and signals, and posts its own.
 *
 * MPI may call a send complete while its end still waits for the sender's next MPI call. A rank
 * that goes on to wait for a direct store makes no such call, and the store may depend on that very
 * message. So where transports are mixed, a message is complete only with an empty receipt from its
 * receiver, and its sender stays in MPI until then. */
#ifndef HALO_CHANNEL_H
#define HALO_CHANNEL_H

#include "exchange.h"

typedef struct {
    const halo_end *end; /* of its first link */
    int tag;
    bool sends;
    int link_count, signal_count;
    uint64_t *credit, *signals; /* in staging memory */
    char *buffer;
    size_t last_offset; /* of the last link's entries */
    int last_capacity;
    uint32_t epoch; /* the last that is complete */
    MPI_Request request;
    bool confirming; /* the request is the receipt's */
} halo_mpi_message;

/* The messages of one stage in one direction. */
typedef struct {
    halo_mpi_message *messages;
    int message_count;
    uint32_t epoch;
    halo_stopwatch watch;
    halo_gate *gate; /* for mpi-stream */
} halo_batch;

typedef struct halo_mpi_channel {
    halo_exchange *exchange;
    MPI_Comm comm;
    bool kernels_wait; /* for its flags; otherwise the stream does */
    bool receipts;
    halo_mpi_message *messages;
    int message_count;
    halo_batch *batches; /* for each direction, for each stage */
    int batch_count;
    char *flags, *buffers;
    void *marker;                  /* for mpi */
    struct halo_mpi_channel *next; /* in the progress thread's list */
} halo_mpi_channel;

static inline bool halo_message_request_sends(const halo_mpi_message *message)
{
    return message->sends != message->confirming;
}

static inline halo_mpi_channel *halo_channel_of(const halo_exchange *exchange)
{
    return exchange->ops_data;
}

static inline halo_batch *halo_channel_batch(const halo_exchange *exchange,
                                             halo_direction direction, int stage)
{
    return &halo_channel_of(exchange)->batches[(int)direction * exchange->plan->pulses + stage];
}

/* Starts the message if the kernel is ready for that, or completes it if MPI is. Never waits.
 * Returns whether it was or is under way. */
bool halo_message_advance(halo_mpi_channel *channel, halo_mpi_message *message);

/* The same for a batch's messages, unless the rank has timed out. */
bool halo_batch_advance(halo_mpi_channel *channel, const halo_batch *batch);

/* For whoever waits for a batch. Returns true once for each exchange, when all its messages are
 * complete or a peer is overdue. */
bool halo_batch_is_over(const halo_mpi_channel *channel, halo_batch *batch);

/* The progress thread's work. Returns whether anything is under way. */
bool halo_channel_poll(halo_mpi_channel *channel);

#endif

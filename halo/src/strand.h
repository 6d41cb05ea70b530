/* A message is cut into strands. Each has one block of threads at either end, and flags and an
 * epoch of its own, so blocks never wait for one another within a rank. */
#ifndef HALO_STRAND_H
#define HALO_STRAND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const int *indices; /* the entries at this end, or NULL for a range from `first` */
    int *count;         /* of the whole message */
    /* Where the packed message is written or read. NULL at a receiver that gets it in place. */
    char *buffer;
    /* A sender awaits a credit and posts a signal; a receiver posts a credit and awaits a signal.
     * Either is NULL where MPI does that job. */
    uint64_t *await, *post;
    int first, capacity;
    int part, parts;
    int peer;
    uint32_t epoch; /* exchanges completed; only ever compared for equality, so it may wrap */
} halo_strand;

/* One direction of one field, as this rank sees it. */
typedef struct {
    char *data;
    halo_strand *senders, *receivers;
    int sender_count, receiver_count;
    int entry_words;
    bool wide; /* words have 16 bytes rather than 4 */
    bool sums; /* a reduce */
    uint64_t deadline_ns;
    int *silent_peer; /* 1 + the rank that first missed the deadline */
} halo_route;

#endif

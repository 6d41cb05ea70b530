/* Batches of alike simulations on one GPU. Each simulation has a thread of its own, which queues
 * tapes. When it needs their results it waits for the other members to need theirs, and the last to
 * arrive runs all the queues together. */
#ifndef SUNDOG_DEVICE_BATCH_H
#define SUNDOG_DEVICE_BATCH_H

#include "device/tape.h"

/* Alike runs are dealt to so many batches. Those fill each other's gaps: the ends of kernels, and
 * the time in which the host attends to one of them. */
enum { ALIKE_BATCHES = 4 };

typedef struct {
    int count, room;
    const tape **tapes;
} tape_queue;

/* What runs a batch. One thread at a time calls it, and owns its memory meanwhile. */
typedef struct {
    void *(*create)(int gpu, error *err); /* NULL on failure */
    /* Returns when the work is done. If `has_changed`, some earlier tapes will not come again. */
    void (*run)(void *runner, const tape_queue *queues, int count, bool has_changed, error *err);
    void (*destroy)(void *runner);
} runner_type;

/* All the batches of a process. */
typedef struct batch_set {
    pthread_mutex_t lock;
    memory_owner memory;
    /* Seconds. The members go on without one that is so much later than the rest. */
    double patience;
    int most_alike; /* batches */
    uint64_t serials;
    struct batch *first;
} batch_set;

#define BATCH_SET_START                                                                            \
    {                                                                                              \
        PTHREAD_MUTEX_INITIALIZER, MEMORY_OWNER_START, .patience = 0.01,                           \
                                                       .most_alike = ALIKE_BATCHES                 \
    }

/* When all members have left. */
void batch_set_end(batch_set *set);

/* The caller sets the members up to `failure`, and leaves the rest zero. */
typedef struct batch_member {
    batch_set *set;
    const runner_type *runs;
    int gpu;
    error *failure;

    tape_queue queue;
    struct batch *batch;
    struct batch_member *next;
    uint64_t likeness;
    enum { MEMBER_LATE, MEMBER_ASIDE, MEMBER_EXPECTED, MEMBER_WAITING, MEMBER_RUNNING } state;
} batch_member;

uint64_t batch_new_serial(batch_member *m);

/* Says that the member's earlier tapes are gone, and whom it is like from now on. Its queue must be
 * empty. */
void batch_renew(batch_member *m, uint64_t likeness);

/* The tape must last until batch_drain has returned. */
void batch_queue(batch_member *m, const tape *t);

/* Returns when the queued tapes have been run, or have failed. */
void batch_drain(batch_member *m);

/* Around a meeting of simulations. The others do not wait for a member that stands aside. A meeting
 * ends for all at once, so the first to come back speaks for the rest. */
void batch_stand_aside(batch_member *m, bool is_aside);

/* Drops the queue. */
void batch_leave(batch_member *m);

#endif

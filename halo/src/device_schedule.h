/* One direction of one exchange, as the processor that runs it sees it.
 *
 * A schedule has stages: the pulses, backwards in a reduce. Each stage has two steps, its sends and
 * then its receives, and a step has a task for every part that it must pack or unpack. A task waits
 * only for tasks of earlier steps, here or on a peer. The blocks of threads take the tasks in
 * order, each as it becomes free. A GPU starts them in order too. So they cannot deadlock, even if
 * the GPU has room for only one.
 */
#ifndef HALO_DEVICE_SCHEDULE_H
#define HALO_DEVICE_SCHEDULE_H

#include "halo_wire.h"

/* In the largest block. */
enum { BLOCK_THREADS = 512 };

typedef struct {
    char *data;
    unsigned entry_bytes;
    unsigned word_bytes; /* 16, 8, 4 or 1: the widest access that every entry is aligned for */
    /* A word's number times the first, shifted right by the second, is its entry's. */
    unsigned reciprocal, reciprocal_bits;
    halo_type type;
    int coordinates;
} halo_column;

typedef enum {
    TASK_SEND,
    TASK_UNPACK,
    TASK_SETTLE, /* the last of a schedule: awaits all that lands in place */
} task_kind;

typedef struct {
    halo_end end;
    task_kind kind;
    int part;
    uint64_t from, to; /* its share of the entries, in units of 2^-32 */
    bool bulk;         /* a send may use bulk copies */
    int earlier;       /* so many arrivals belong to the stages before its own */
    uint64_t *ready;   /* for an unpack to post, if a later stage may depend on it */
} halo_task;

/* A part of a message is in the fields once this flag holds the epoch. For one that lands in place
 * the flag is its signal. */
typedef struct {
    halo_end end;
    const uint64_t *flag;
} halo_arrival;

typedef struct {
    halo_port port;
    const halo_task *tasks;
    unsigned *drawn; /* how many tasks the blocks have taken; 0 between launches */
    const halo_arrival *arrivals;
    halo_column columns[HALO_MOST_FIELDS];
    int column_count;
    int entries;
    /* For each entry from the first that a sender must look up: 0, or 1 + the pulse of a ghost. */
    int first_ghost;
    const uint8_t *ghost_pulses;
    bool bulk;   /* some task has it */
    int threads; /* in a block */
} halo_device_schedule;

/* The share of a schedule that one launch runs. */
typedef struct {
    int first_task, end_task;
    bool opens;  /* is the exchange's first, and posts the credits */
    bool relays; /* does only the puts and their waits, as a caller's kernel does the rest */
} halo_task_range;

/* Where a stream waits for the progress thread, in staging memory. Each is 0 or 1. A graph fixes
 * the values that stream operations write and await, so these are reset and do not count. */
typedef struct {
    uint32_t waiting, open;
} halo_gate;

#endif

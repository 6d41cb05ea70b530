/* One direction of one exchange, as the processor that runs it sees it.
 *
 * A course has stages: the pulses, backwards in a reduce. Each stage has two steps, its sends and
 * then its receives, and each step has a task for every part of every message. Tasks are dealt out
 * in that order to blocks of threads. A task waits only for tasks of earlier steps, here or on a
 * peer, so the blocks cannot deadlock as long as all are resident. */
#ifndef HALO_COURSE_H
#define HALO_COURSE_H

#include "halo_wire.h"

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

typedef struct {
    halo_end end;
    int part;
    uint64_t from, to; /* its share of the entries, in units of 2^-32 */
    bool sends;
    bool bulk;   /* the send may use bulk copies */
    int earlier; /* for a send: the tasks before this number belong to earlier stages */
    /* For a receive that later stages depend on: holds the epoch once its entries are in the
     * fields. It is the signal itself if they land in place. */
    uint64_t *ready;
} halo_task;

typedef struct {
    halo_port port;
    const halo_task *tasks;
    halo_column columns[HALO_MOST_FIELDS];
    int column_count;
    int entries;
    const uint32_t *ghost_bits; /* a bit for each entry, if there are several pulses */
    bool bulk;                  /* some task has it */
} halo_course;

/* The share of a course that one launch runs. */
typedef struct {
    int first_task, end_task;
    bool opens;  /* is the exchange's first, and posts the credits */
    bool relays; /* does only the puts and their waits, as a caller's kernel does the rest */
} halo_leg;

#endif

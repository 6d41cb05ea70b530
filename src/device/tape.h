/* A tape is the work of one graph, written down and not run. The tapes of several simulations can
 * be joined into one, in which a single launch does the same thing for all of them. */
#ifndef SUNDOG_DEVICE_TAPE_H
#define SUNDOG_DEVICE_TAPE_H

#include "base/memory.h"
#include "device/backend.h"

typedef struct {
    const void *bytes;
    size_t size;
} byte_span;

/* Launches can be joined if they are equal up to `common`, which also decides the size of `own`. */
typedef struct {
    int kind; /* the back end's */
    stream_id on;
    byte_span common, own;
    int blocks;
} tape_launch;

/* Starts as {0}. */
typedef struct tape {
    arena pool;
    uint64_t serial; /* no other tape of the process has had it */
    int count, room;
    tape_launch *launches;
} tape;

/* Copies the bytes. */
void tape_add(tape *t, tape_launch launch);

typedef struct {
    tape_launch launch; /* with the most blocks of any member, and the first member's `own` */
    int members;
    size_t offset; /* of the members' `own`, which follow each other in the order of the tapes */
} joint_launch;

enum { JOINT_ALIGNMENT = 128 }; /* of the offsets */

typedef struct {
    int count;
    joint_launch *launches;
    byte_span own;
} joint_tape;

/* Each tape's launches keep their order, and those that it has in common with others are joined.
 * The result lasts as long as both `pool` and the tapes. */
joint_tape tapes_join(const tape *const *tapes, int count, arena *pool);

#endif

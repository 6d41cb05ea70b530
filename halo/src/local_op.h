/* The local work around an exchange. Workers take the items `first`, `first + stride`, ... */
#ifndef HALO_LOCAL_OP_H
#define HALO_LOCAL_OP_H

#include "device_schedule.h"

/* Zero between migrations, but for `serial`. */
typedef struct {
    unsigned serial; /* counts the migrations */
    int holes, moved, failed;
} migration_tally;

typedef enum {
    LOCAL_OP_MARK,    /* marks the entries that are to leave, and checks their lists */
    LOCAL_OP_VETO,    /* one worker empties the lists if they are faulty; then comes the fill */
    LOCAL_OP_LEAVE,   /* lists the holes that must be filled */
    LOCAL_OP_ARRIVE,  /* fills them, from the arrivals and from past the new end of the array */
    LOCAL_OP_RECOUNT, /* one worker sets the counts */
    LOCAL_OP_COMBINE, /* row 0 of the field becomes the combination of the others */
} local_op_kind;

typedef struct {
    local_op_kind kind;
    int items; /* at most */
    /* For a migration. */
    int *count;
    int room, rank;
    unsigned *marks; /* for each owned entry, 1 + the serial at which it last left */
    int *holes;
    migration_tally *tally;
    /* For an all-reduce. */
    halo_combination combination;
} halo_local_op;

#endif

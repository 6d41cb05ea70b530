/* The local work around an exchange. Workers take the items `first`, `first + stride`, ... */
#ifndef HALO_CHORES_H
#define HALO_CHORES_H

#include "course.h"

/* Zero between migrations, but for `round`. */
typedef struct {
    unsigned round; /* counts the migrations */
    int holes, moved, failed;
} migration_tally;

typedef enum {
    CHORE_MARK,    /* marks the entries that are to leave, and checks their lists */
    CHORE_VETO,    /* one worker empties the lists if they are faulty; then comes the fill */
    CHORE_LEAVE,   /* lists the holes that must be filled */
    CHORE_ARRIVE,  /* fills them and the end of the array, from the arrivals and from its tail */
    CHORE_RECOUNT, /* one worker sets the counts */
    CHORE_COMBINE, /* row 0 of the field becomes the combination of the others */
} chore_kind;

typedef struct {
    chore_kind kind;
    int items; /* at most */
    /* For a migration. */
    int *count;
    int room, rank;
    unsigned *marks; /* for each owned entry, 1 + the round in which it last left */
    int *holes;
    migration_tally *tally;
    /* For an all-reduce. */
    halo_combination combination;
} halo_chore;

#endif

/* What a step does beyond forces and the update. Steps of one kind share a graph on a GPU. */
#ifndef SUNDOG_MODEL_STEP_KIND_H
#define SUNDOG_MODEL_STEP_KIND_H

enum {
    STEP_PRUNE = 1 << 0,
    STEP_VIRIAL = 1 << 1,   /* sums potential energies and the virial */
    STEP_KINETIC = 1 << 2,  /* sums kinetic energies and the momentum */
    STEP_RECORD = 1 << 3,   /* keeps the sums for the host, and implies the two above */
    STEP_SNAPSHOT = 1 << 4, /* keeps the atoms for the host */
    STEP_AFTER_SEARCH = 1 << 5,
    /* The update applies these parts of the state's `scaling`. */
    STEP_SCALES_VELOCITIES = 1 << 6,
    STEP_STRAINS = 1 << 7,
    STEP_MOVES_BOX = 1 << 8, /* and the atoms with it, after the update */
    /* These take no time. The first finds the forces and moves nothing; the second is the reverse.
     */
    STEP_EVALUATES = 1 << 9,
    STEP_ONLY_MOVES = 1 << 10,
    STEP_MEETS = 1 << 11,     /* the other walkers, on the host, before the next step is enqueued */
    STEP_FIRST_FREE_BIT = 12, /* the rest are for modules to declare */

    STEP_SUMS = STEP_VIRIAL | STEP_KINETIC,
};
typedef unsigned step_kind;

#endif

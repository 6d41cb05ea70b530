/* The lists of coupled constraints, and the remote atoms that they and virtual sites need.
 *
 * An atom is constrained or built by its owner, from atoms that may lie on any side of the domain.
 * Ghosts lie only above it, so a search asks the neighbours for those atoms by their numbers. They
 * arrive as whole clusters, in slots of their own, whether or not they are ghosts as well. */
#ifndef SUNDOG_CORE_REMOTE_H
#define SUNDOG_CORE_REMOTE_H

#include "base/vec.h"

/* The other atom of a constraint, or one that builds a site. */
typedef struct ALIGNED(16) {
    int offset, kind;     /* of that atom */
    int type, parameters; /* of the term */
} dependency;

typedef struct ALIGNED(16) {
    int id, kind;
    int pass; /* that found it, from 1: along a chain, the number of constraints from home */
    int slot; /* -1 until it has arrived */
} atom_request;

typedef struct ALIGNED(16) {
    int slot;
    int first, end; /* of its constraints */
    int distance;   /* the number of constraints from home */
} coupled_atom;

/* A constraint as one of its atoms sees it. The two ends come to opposite impulses. */
typedef struct ALIGNED(16) {
    vec3 direction; /* to the partner; this and the aim last for one projection */
    float aim;
    int partner; /* its slot */
    int type, parameters;
    int is_counted; /* in the sums: true for just one end, on one rank */
} constraint_end;

HOST_DEVICE constraint_end constraint_end_of(dependency on, int partner, bool is_home)
{
    const constraint_end end = {
        {0, 0, 0}, 0, partner, on.type, on.parameters, is_home && on.offset > 0};
    return end;
}

/* A chain is all the atoms that coupled constraints join. Each is solved whole if
 * no chain has more atoms than this, and no atom more constraints. */
enum { SHORT_CHAIN_ATOMS = 192, SHORT_CHAIN_ENDS = 4 };

typedef struct ALIGNED(16) {
    int slot;
    int first, end;      /* of its constraints */
    int16_t place, size; /* of the atom in its chain, and of that */
} chain_member;

/* NULL without coupled constraints. */
typedef struct {
    coupled_atom *atoms; /* those at home come first */
    constraint_end *ends;
    vec4 *moves; /* for each slot; the rounds take turns to write this and `work` */
    /* NULL unless the chains are solved whole. */
    chain_member *members; /* the same atoms, chain by chain */
    int16_t *steps;        /* for each end: from its atom's place in the chain to its partner's */
    int longest_chain, most_ends; /* the second is of one atom */
} coupled_lists;

#endif

/* A random pattern among all ranks, and the serial answer to its exchanges. Every rank makes the
 * same world from a seed. Values are small whole numbers, so sums are exact in any order. */
#ifndef HALO_WORLD_H
#define HALO_WORLD_H

#include "fixture.h"

enum { MOST_RANKS = 8, MOST_ROUTES = 128 };

/* One export and its import. */
typedef struct {
    halo_export export; /* its rank is the holder's */
    halo_import import; /* and this one's the owner's */
    int *entries, *ghosts;
    int choice; /* the owner's entries that may be listed */
} world_link;

typedef struct {
    uint64_t seed;
    int ranks, pulses, link_count;
    int entries[MOST_RANKS];
    world_link links[MOST_ROUTES];
} world;

void world_make(world *w, uint64_t seed, int ranks, int pulses);
void world_free(world *w);
/* New lists for the exports that have a capacity, and new shifts for all. */
void world_rewrite(world *w);

/* Every rank's array, with `width` numbers in an entry. */
typedef struct {
    int width, coordinates;
    int *values[MOST_RANKS];
} world_field;

void world_fill(const world *w, world_field *field);
void world_reduce(const world *w, world_field *field);

#endif

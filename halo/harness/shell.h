/* The halo of a particle code: the eighth shell on a periodic grid of ranks, by either route.
 *
 * A rank has ghosts from the seven cells above its own, its zones. A zone's number has a bit for
 * each axis along which it lies above. The proportions are those of 45,000 atoms on eight ranks:
 * the halo is 1.5 times the home, and each face has 24% of it. */
#ifndef HALO_SHELL_H
#define HALO_SHELL_H

#include "harness.h"

enum { ZONES = 8 };

typedef struct {
    int ranks[3], place[3];
    int owned;
    int zone_start[ZONES + 1];
    int *lists[ZONES]; /* the owned entries that are in each zone of another rank; alike on all */
    int *forwarded;    /* the pulses' lists */
    halo_export exports[ZONES];
    halo_import imports[ZONES];
    halo_pattern pattern;
} shell;

/* Each rank sends `ghosts` entries. They are scattered over its own, or else the first of them. */
void shell_make(shell *s, const harness *h, halo_route route, int ghosts, bool scattered);
void shell_free(shell *s);

/* An entry's owner times `owned`, plus its index there. */
long shell_origin(const shell *s, int entry);

#endif

/* What a structure file is written from. */
#ifndef SUNDOG_FORMATS_NAMED_ATOMS_H
#define SUNDOG_FORMATS_NAMED_ATOMS_H

#include "base/box.h"
#include "model/topology.h"

typedef struct {
    const topology *top;
    const char *title; /* one line */
    periodic_box box;
    int atom_count;    /* the length of the three arrays */
    const int *atoms;  /* global numbers, which the file keeps; NULL for all atoms in order */
    const vec3 *x, *v; /* `v` may be NULL, and a .pdb has no place for it */
} structure;

#endif

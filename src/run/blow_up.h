/* What was going on around some atoms just before they blew up. */
#ifndef SUNDOG_RUN_BLOW_UP_H
#define SUNDOG_RUN_BLOW_UP_H

#include "stages/tables.h"

typedef struct {
    const md_system *sys;
    const host_tables *tables;
    const local_system *constants; /* its pointers are not followed */
    const run_state *state;
    const vec3 *x; /* of all atoms */
    int blamed_count;
    const int *blamed; /* global numbers */
} blow_up;

/* "atoms 5 and 9 (OW of SOL 2, CA of ALA 3)", numbered from 1. `more` adds "and others". */
const char *blow_up_name_atoms(const topology *top, const int *atoms, int count, bool more,
                               arena *pool);

/* A sentence on the pair or the listed term with the largest force near the blamed atoms, or "". */
const char *blow_up_describe_force(const blow_up *scene, arena *pool);

/* Writes the residues near the blamed atoms, in the images that lie next to them. */
bool blow_up_save_surroundings(const blow_up *scene, const char *path, error *err);

#endif

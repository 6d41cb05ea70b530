/* What was going on around some atoms just before they blew up. */
#ifndef SUNDOG_OUTPUT_BLOW_UP_H
#define SUNDOG_OUTPUT_BLOW_UP_H

#include "core/tables.h"

typedef struct {
    const md_system *sys;
    const host_tables *tables;
    const pair_model *model;
    const run_state *state;
    const vec3 *x; /* of all atoms */
    int blamed_count;
    const int *blamed; /* global numbers */
} blow_up;

/* A sentence on the pair or the listed term with the largest force near the blamed atoms, or "". */
const char *blow_up_describe_force(const blow_up *scene, arena *pool);

/* Writes the residues near the blamed atoms, in the images that lie next to them. */
bool blow_up_save_surroundings(const blow_up *scene, const char *path, int most_backups,
                               error *err);

#endif

/* Frames of the trajectories, and the final structure. */
#ifndef SUNDOG_RUN_TRAJECTORY_H
#define SUNDOG_RUN_TRAJECTORY_H

#include "formats/output.h"
#include "run/snapshot.h"
#include "run/writer.h"

typedef struct {
    const md_system *sys;
    output_file *trr, *xtc; /* only the writer's thread may use them */
    const char *gro;        /* NULL unless this is the final structure */
    output_pledge edr;      /* with that, which must not reach the disk before the rest */
    int64_t step;
    periodic_box box;
    snapshot taken;
} trajectory_frame;

/* The writer orders the atoms, saves what is due in that step, and frees the snapshot. */
void trajectory_post(writer *w, trajectory_frame posted);

#endif

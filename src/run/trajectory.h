/* Frames of the trajectories, and the final structure. */
#ifndef SUNDOG_RUN_TRAJECTORY_H
#define SUNDOG_RUN_TRAJECTORY_H

#include "formats/output.h"
#include "run/snapshot.h"
#include "run/writer.h"

enum { FRAME_X = 1, FRAME_V = 2, FRAME_F = 4, FRAME_COMPRESSED = 8, FRAME_FINAL = 16 };

typedef struct {
    int64_t step;
    double time;
    unsigned parts; /* what is to be saved */
} frame_request;

/* What the input's intervals ask for in this step. */
unsigned trajectory_parts_due(const run_settings *settings, int64_t step);

typedef struct {
    const md_system *sys;
    output_file *trr, *xtc; /* only the writer's thread may use them */
    const char *gro;        /* NULL unless this is the final structure */
    output_pledge edr;      /* with that, which must not reach the disk before the rest */
    frame_request request;
    periodic_box box;
    snapshot taken;
} trajectory_frame;

/* The writer orders the atoms, saves what is requested, and frees the snapshot. */
void trajectory_post(writer *w, trajectory_frame posted);

#endif

/* Frames of the trajectories, and the final structure. */
#ifndef SUNDOG_OUTPUT_TRAJECTORY_H
#define SUNDOG_OUTPUT_TRAJECTORY_H

#include "core/snapshot.h"
#include "formats/output.h"
#include "output/writer.h"
#include "plan/schedule.h"

typedef struct {
    int64_t step;
    double time;
    unsigned parts;   /* what is to be saved */
    int lambda_state; /* if the run moves between them */
} frame_request;

typedef struct {
    const md_system *sys;
    output_file *trr, *xtc; /* only the writer's thread may use them */
    const char *gro;        /* NULL unless this is the final structure */
    pending_sync edr;       /* with that, which must not reach the disk before the rest */
    int most_backups;
    frame_request request;
    periodic_box box;
    snapshot taken;
} trajectory_frame;

/* The writer orders the atoms, saves what is requested, and frees the snapshot. */
void trajectory_post(writer *w, trajectory_frame posted, const output_file *edr);

#endif

/* The frames of a trajectory, as states of a system. */
#ifndef SUNDOG_SIM_RERUN_FRAMES_H
#define SUNDOG_SIM_RERUN_FRAMES_H

#include "formats/frames.h"
#include "model/system.h"

/* The next frame with positions. Fails unless it has the system's atoms, and a box. A last
 * frame that is cut short is no failure, and leaves `err` alone. */
frames_status rerun_frames_next(frame_reader *frames, const char *path, const md_system *sys,
                                stored_frame *out, error *err);

/* Whether the file has a first such frame. */
bool rerun_frames_check(const char *path, const md_system *sys, error *err);

#endif

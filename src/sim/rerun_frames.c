#include "sim/rerun_frames.h"

frames_status rerun_frames_next(frame_reader *frames, const char *path, const md_system *sys,
                                stored_frame *out, error *err)
{
    error flaw = {0};
    frames_status found = frames_next(frames, out, &flaw);
    while (found == FRAMES_READ && !out->frame.x) {
        found = frames_next(frames, out, &flaw);
    }
    if (found == FRAMES_FAILED) {
        error_adopt(err, &flaw);
    }
    if (found == FRAMES_READ && out->frame.atom_count != sys->top.atom_count) {
        error_set(err, STATUS_BAD_INPUT, "%s has %d atoms, but the run input has %d", path,
                  out->frame.atom_count, sys->top.atom_count);
        return FRAMES_FAILED;
    }
    if (found == FRAMES_READ && !out->has_box) {
        error_set(err, STATUS_BAD_INPUT, "%s has a frame without a box", path);
        return FRAMES_FAILED;
    }
    return found;
}

bool rerun_frames_check(const char *path, const md_system *sys, error *err)
{
    frame_reader *frames = frames_open(path, err);
    stored_frame first;
    const frames_status found =
        frames ? rerun_frames_next(frames, path, sys, &first, err) : FRAMES_FAILED;
    frames_close(frames);
    return found == FRAMES_READ ||
           (found != FRAMES_FAILED &&
            error_set(err, STATUS_BAD_INPUT, "%s has no whole frame with positions", path));
}

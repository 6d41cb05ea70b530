/* Reads .xtc, .trr, .gro, .pdb and .g96 files one frame at a time, in the memory of one frame. */
#ifndef SUNDOG_FORMATS_FRAMES_H
#define SUNDOG_FORMATS_FRAMES_H

#include "base/error.h"
#include "formats/frame.h"

typedef struct frame_reader frame_reader;

typedef enum {
    FRAMES_READ,
    FRAMES_END,
    FRAMES_CUT_SHORT, /* the file ends inside a frame that is not its first */
    FRAMES_FAILED,
} frames_status;

/* Whether the extension, in any case of letters, is that of a format which is read here. */
bool frames_know_extension(const char *name);

/* The extension chooses the format. `path` must outlive the reader. NULL on failure. */
frame_reader *frames_open(const char *path, error *err);

/* The same, from memory that outlives the reader. */
frame_reader *frames_open_bytes(const uint8_t *data, size_t size, const char *name, error *err);

/* The vectors in `out` are the reader's, and last until the next call. A file without a whole frame
 * fails. `err` is set for that and for FRAMES_CUT_SHORT, and every later call says the same. */
frames_status frames_next(frame_reader *frames, stored_frame *out, error *err);

/* Accepts NULL. */
void frames_close(frame_reader *frames);

#endif

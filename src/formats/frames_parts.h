/* What the readers of the three formats of frames share. */
#ifndef SUNDOG_FORMATS_FRAMES_PARTS_H
#define SUNDOG_FORMATS_FRAMES_PARTS_H

#include "formats/frames.h"
#include "formats/reader.h"

typedef enum { VECTORS_X, VECTORS_V, VECTORS_F, VECTORS_KINDS } vectors_kind;

typedef struct {
    reader in;
    int64_t frames; /* read whole so far */
    int64_t line;   /* the last that was read, from 1; stays 0 in a binary file */
    int atom_count;
    vec3 *vectors[VECTORS_KINDS];
    stored_frame current; /* zeroed before each frame */
} frame_source;

/* Each reads one frame into `current` and leaves any problem in `in`. At least one byte is left. */
void xtc_read_frame(frame_source *source);
void trr_read_frame(frame_source *source);
void gro_read_frame(frame_source *source);

/* For a count that has been checked against the file's size. Returns whether all is well. */
bool frames_set_atom_count(frame_source *source, int64_t count);

/* Adds the vectors to the frame, and returns them for the caller to fill. */
vec3 *frames_add_vectors(frame_source *source, vectors_kind kind);

/* Both read reals of the reader's size. */
void frames_read_vectors(frame_source *source, vectors_kind kind);
void frames_read_box(frame_source *source);

#endif

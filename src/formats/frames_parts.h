/* What the readers of frames share. */
#ifndef SUNDOG_FORMATS_FRAMES_PARTS_H
#define SUNDOG_FORMATS_FRAMES_PARTS_H

#include "formats/frame.h"
#include "formats/reader.h"

typedef enum { VECTORS_X, VECTORS_V, VECTORS_F, VECTORS_KINDS } vectors_kind;

typedef struct {
    reader in;
    int64_t frames; /* read whole so far */
    int64_t line;   /* the last that was read, from 1; stays 0 in a binary file */
    int atom_count;
    bool has_atom_count;
    int box_decimals; /* in the last box line of a .gro */
    vec3 *vectors[VECTORS_KINDS];
    stored_frame current;  /* zeroed before each frame */
    stored_frame previous; /* zero at the first */
} frame_source;

/* Each reads one frame into `current` and leaves any problem in `in`. At least one byte is left. */
void xtc_read_frame(frame_source *source);
void trr_read_frame(frame_source *source);
void gro_read_frame(frame_source *source);
void pdb_read_frame(frame_source *source);
void g96_read_frame(frame_source *source);

/* Both return whether all is well. The first compares the count with that of earlier frames, and
 * comes before a check against the file's size, so that damage is not taken for an early end. The
 * second does so too, for a count that the file's size or an earlier frame vouches for. */
bool frames_check_atom_count(frame_source *source, int64_t count);
bool frames_set_atom_count(frame_source *source, int64_t count);

/* Adds the vectors to the frame, and returns them for the caller to fill. */
vec3 *frames_add_vectors(frame_source *source, vectors_kind kind);

/* Both read reals of the reader's size. */
void frames_read_vectors(frame_source *source, vectors_kind kind);
void frames_read_box(frame_source *source);

#endif

/* The kinds of line in a .pdb, and which lines belong to one frame. */
#ifndef SUNDOG_FORMATS_PDB_EXTENT_H
#define SUNDOG_FORMATS_PDB_EXTENT_H

#include "formats/frames_text.h"

typedef enum {
    RECORD_ATOM,
    RECORD_CELL,
    RECORD_TITLE,
    RECORD_REMARK,
    RECORD_MODEL,
    RECORD_END_OF_MODEL,
    RECORD_END,
    RECORD_OTHER,
} record_kind;

enum { RECORD_NAME_COLUMNS = 6 };

/* Of the line that `source` has just read. */
record_kind pdb_record_kind(const frame_source *source, text_span line);

typedef struct {
    int64_t atom_count;
    size_t end;     /* the byte after its last line */
    bool is_closed; /* by a record, as against by the end of the file */
    bool is_last;   /* nothing after it is the start of a frame */
} pdb_extent;

/* Looks ahead from the start of a frame. It moves `scan` on, so give it a copy. */
pdb_extent pdb_find_extent(frame_source *scan);

#endif

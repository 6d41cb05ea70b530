/* Programs mark their frames in different ways. Most put each between MODEL and ENDMDL, VMD puts
 * END after each, and files that were joined may have only the next one's title or CRYST1. But
 * people also join the parts of one structure, so those weaker marks count only if the atom after
 * them is the frame's first again. */
#include "formats/pdb_extent.h"

#include <string.h>

enum { LABEL_START = 12, LABEL_END = 27 }; /* the atom's name and its residue */

record_kind pdb_record_kind(const frame_source *source, text_span line)
{
    static const struct {
        const char *name;
        record_kind kind;
    } records[] = {
        {"ATOM", RECORD_ATOM},   {"HETATM", RECORD_ATOM},         {"CRYST1", RECORD_CELL},
        {"TITLE", RECORD_TITLE}, {"HEADER", RECORD_TITLE},        {"REMARK", RECORD_REMARK},
        {"MODEL", RECORD_MODEL}, {"ENDMDL", RECORD_END_OF_MODEL},
    };
    text_span rest = line;
    if (text_is(text_take_word(&rest), "END")) {
        return RECORD_END;
    }
    const bool may_be_cut = line.length > 0 && frames_line_is_open(source);
    for (int i = 0; i < LENGTH(records); i++) {
        const record_kind kind = records[i].kind;
        if (text_starts_with(line, records[i].name)) {
            return kind;
        }
        /* An A may as well be left of ANISOU, so it counts for no atom. */
        if (may_be_cut && strncmp(line.start, records[i].name, (size_t)line.length) == 0) {
            return kind == RECORD_ATOM ? RECORD_TITLE : kind;
        }
    }
    return RECORD_OTHER;
}

/* As far as both lines go. */
static bool name_one_atom(text_span one, text_span other)
{
    const int end = int_min(int_min(one.length, other.length), LABEL_END);
    return end <= LABEL_START || memcmp(one.start + LABEL_START, other.start + LABEL_START,
                                        (size_t)(end - LABEL_START)) == 0;
}

/* What has come since the last atom. */
typedef struct {
    size_t boundary; /* where the frame would end; 0 if nothing marks that */
    bool is_certain; /* MODEL or ENDMDL */
    bool has_end;    /* END or ENDMDL */
    bool ends_file;  /* END, and nothing of a further frame */
    bool opens_frame;
} interlude;

static bool opens_frame(const interlude *since, record_kind kind, bool has_cell)
{
    return kind == RECORD_MODEL || kind == RECORD_TITLE ||
           (kind == RECORD_CELL && (has_cell || since->boundary > 0)) ||
           (kind == RECORD_REMARK && since->has_end && !since->ends_file);
}

/* The record lies between the bytes `start` and `end`. */
static void note_record(interlude *since, record_kind kind, bool has_cell, size_t start, size_t end)
{
    if (kind == RECORD_END || kind == RECORD_END_OF_MODEL) {
        since->boundary = since->has_end || since->is_certain ? since->boundary : end;
        since->has_end = true;
        since->ends_file = kind == RECORD_END;
        since->opens_frame = false;
    } else if (opens_frame(since, kind, has_cell)) {
        since->boundary = since->boundary > 0 ? since->boundary : start;
        since->opens_frame = true;
    }
    since->is_certain |= kind == RECORD_MODEL || kind == RECORD_END_OF_MODEL;
}

pdb_extent pdb_find_extent(frame_source *scan)
{
    const reader *in = &scan->in;
    int64_t atoms = 0;
    text_span first = {"", 0};
    interlude since = {0};
    bool has_cell = false;
    while (in->at < in->size && !in->problem) {
        const size_t start = in->at;
        const text_span line = frames_read_line(scan);
        const record_kind kind = pdb_record_kind(scan, line);
        if (kind == RECORD_ATOM) {
            if (since.boundary > 0 && (since.is_certain || name_one_atom(first, line))) {
                return (pdb_extent){atoms, since.boundary, .is_closed = true};
            }
            first = atoms++ == 0 ? line : first;
            since = (interlude){0};
        } else if (atoms > 0) {
            note_record(&since, kind, has_cell, start, in->at);
        }
        has_cell |= kind == RECORD_CELL;
    }
    return (pdb_extent){atoms, since.boundary > 0 ? since.boundary : in->size, since.has_end,
                        !since.opens_frame && !in->problem};
}

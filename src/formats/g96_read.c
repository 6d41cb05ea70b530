/* A .g96 is a list of blocks, each a name, some lines, and END. Lines that start with # are
 * comments. A frame is a block of positions or velocities, with the time before it and the box. */
#include "formats/frames_text.h"

enum { LABEL_COLUMNS = 24, NUMBER_WIDTH = 15 };

typedef enum {
    BLOCK_TITLE,
    BLOCK_TIME,
    BLOCK_POSITIONS,
    BLOCK_VELOCITIES,
    BLOCK_BOX,
    BLOCK_OTHER,
} block_kind;

typedef struct {
    const char *name;
    block_kind kind;
    int label_columns; /* before the numbers of each line */
} block_type;

static block_type find_block_type(text_span name)
{
    static const block_type types[] = {
        {"TITLE", BLOCK_TITLE, 0},
        {"TIMESTEP", BLOCK_TIME, 0},
        {"POSITION", BLOCK_POSITIONS, LABEL_COLUMNS},
        {"POSITIONRED", BLOCK_POSITIONS, 0},
        {"VELOCITY", BLOCK_VELOCITIES, LABEL_COLUMNS},
        {"VELOCITYRED", BLOCK_VELOCITIES, 0},
        {"BOX", BLOCK_BOX, 0},
    };
    for (int i = 0; i < LENGTH(types); i++) {
        if (text_is(name, types[i].name)) {
            return types[i];
        }
    }
    return (block_type){"", BLOCK_OTHER, 0};
}

static bool says_nothing(text_span line)
{
    return line.length == 0 || line.start[0] == '#';
}

/* Returns false at the block's END, and after a problem. */
static bool read_block_line(frame_source *source, text_span *line)
{
    do {
        *line = frames_read_line(source);
    } while (says_nothing(*line) && !source->in.problem);
    return !source->in.problem && !text_is(*line, "END");
}

/* Returns how many lines were left. */
static int64_t skip_block(frame_source *source)
{
    int64_t lines = 0;
    for (text_span line; read_block_line(source, &line);) {
        lines++;
    }
    return lines;
}

/* As words, or else by their columns, in which they may touch. Those are counted from the line's
 * end, because GROMACS lets a long name shift them. */
static bool parse_numbers(text_span fields, double *numbers, int count)
{
    text_span rest = fields;
    if (text_take_reals(&rest, numbers, count) == count && rest.length == 0) {
        return true;
    }
    const int shift = fields.length - count * NUMBER_WIDTH;
    rest = text_after(fields, int_max(shift, 0));
    return shift < NUMBER_WIDTH / 2 && text_take_columns(&rest, NUMBER_WIDTH, numbers, count);
}

static void read_vectors(frame_source *source, vectors_kind kind, int label_columns)
{
    frame_source scan = *source;
    if (!frames_set_atom_count(&scan, skip_block(&scan))) {
        *source = scan;
        return;
    }
    frames_set_atom_count(source, scan.atom_count);
    vec3 *vectors = frames_add_vectors(source, kind);
    for (text_span line; read_block_line(source, &line);) {
        const text_span fields = text_after(line, label_columns);
        double n[3] = {0};
        if (!parse_numbers(fields, n, 3)) {
            frames_refuse_text(source, fields, "is not three finite numbers");
        }
        *vectors++ = vec3_of((float)n[0], (float)n[1], (float)n[2]);
    }
}

static void read_time(frame_source *source)
{
    stored_frame *out = &source->current;
    for (text_span line; read_block_line(source, &line);) {
        double n[2] = {0};
        if (!parse_numbers(line, n, 2) || fabs(n[0]) >= 0x1p63) {
            frames_refuse_text(source, line, "is not a step and a time");
            return;
        }
        out->frame.step = (int64_t)n[0];
        out->frame.time = n[1];
        out->has_step = out->has_time = true;
    }
}

static void read_box(frame_source *source)
{
    for (text_span line; read_block_line(source, &line);) {
        double full[LISTED_BOX_NUMBERS] = {0};
        double diagonal[LISTED_BOX_NUMBERS] = {0};
        if (parse_numbers(line, full, LISTED_BOX_NUMBERS)) {
            frames_set_listed_box(source, full);
        } else if (parse_numbers(line, diagonal, 3)) {
            frames_set_listed_box(source, diagonal);
        } else {
            frames_refuse_text(source, line, "is not a box of 3 or 9 finite numbers");
        }
    }
}

static void read_block(frame_source *source, block_type type)
{
    if (type.kind == BLOCK_POSITIONS || type.kind == BLOCK_VELOCITIES) {
        read_vectors(source, type.kind == BLOCK_POSITIONS ? VECTORS_X : VECTORS_V,
                     type.label_columns);
    } else if (type.kind == BLOCK_TIME) {
        source->current = (stored_frame){0}; /* a frame without vectors may have come before */
        read_time(source);
    } else if (type.kind == BLOCK_BOX) {
        read_box(source);
    } else {
        skip_block(source);
    }
}

static bool has_vectors(const stored_frame *stored)
{
    return stored->frame.x || stored->frame.v;
}

static bool starts_next_frame(const stored_frame *so_far, block_kind kind)
{
    const bool is_repeated = kind == BLOCK_POSITIONS    ? so_far->frame.x != NULL
                             : kind == BLOCK_VELOCITIES ? so_far->frame.v != NULL
                                                        : kind == BLOCK_BOX && so_far->has_box;
    return has_vectors(so_far) && (kind == BLOCK_TITLE || kind == BLOCK_TIME || is_repeated);
}

static bool is_block_name(text_span line)
{
    bool is_name = line.start[0] >= 'A' && line.start[0] <= 'Z';
    for (int at = 1; at < line.length; at++) {
        is_name &= line.start[at] > ' ';
    }
    return is_name;
}

/* Returns whether another frame follows. A name that is cut short is left unread. */
static bool read_blocks(frame_source *source)
{
    while (source->in.at < source->in.size && !source->in.problem) {
        frame_source ahead = *source;
        const text_span name = frames_read_line(&ahead);
        const bool is_block = !says_nothing(name) && !text_is(name, "END");
        const block_type type = find_block_type(name);
        if (starts_next_frame(&source->current, type.kind)) {
            return true;
        }
        if (is_block && frames_line_is_open(&ahead)) {
            return false;
        }
        *source = ahead;
        if (is_block && !is_block_name(name)) {
            frames_refuse_text(source, name, "is not the name of a block, such as POSITION");
        } else if (is_block) {
            read_block(source, type);
        }
    }
    return false;
}

/* Between two blocks, only the frame before can show that the last one was cut short. */
void g96_read_frame(frame_source *source)
{
    const stored_frame *read = &source->current;
    if (!read_blocks(source) &&
        (!has_vectors(read) || (source->previous.has_box && !read->has_box))) {
        reader_end_early(&source->in);
    }
}

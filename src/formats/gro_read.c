/* A frame is a title, the number of atoms, a line for each atom, and the box. An atom's line has 20
 * columns of names and numbers, which are not read, and then three or six fields of one width that
 * may touch. So a line of any other length has shifted, and is refused before it can be misread. */
#include "formats/frames_text.h"

#include <string.h>

enum {
    LABEL_COLUMNS = 20,
    LEAST_ATOM_BYTES = LABEL_COLUMNS + 3 * 2, /* a digit and a point in each field */
    PRINTED_BOX_DECIMALS = 5,
};

static bool read_atom_count(frame_source *source)
{
    reader *in = &source->in;
    const text_span line = frames_read_line(source);
    text_span rest = line;
    int64_t count = 0;
    if (!text_parse_integer(text_take_word(&rest), &count) || count < 0) {
        frames_refuse_text(source, line, "is not the number of atoms, which must follow the title");
    }
    /* An open line may have lost digits. Later frames are read as far as they go. */
    return reader_has(in, 1, 1) &&
           reader_has(in, source->frames == 0 ? count : 0, LEAST_ATOM_BYTES) &&
           frames_set_atom_count(source, count);
}

/* The distance between the decimal points of x, y and z, or 0. */
static int find_field_width(text_span line)
{
    int points[3];
    int found = 0;
    for (int at = LABEL_COLUMNS; at < line.length && found < LENGTH(points); at++) {
        if (line.start[at] == '.') {
            points[found++] = at;
        }
    }
    const bool even = found == LENGTH(points) && points[2] - points[1] == points[1] - points[0];
    return even ? points[1] - points[0] : 0;
}

static bool holds_vectors(text_span fields, int width)
{
    return fields.length == 3 * width || fields.length == 6 * width;
}

/* C pads a name to five bytes, but editors and scripts pad it to five characters. */
static text_span find_fields(text_span line, int width)
{
    const text_span fields = text_after(line, LABEL_COLUMNS);
    return holds_vectors(fields, width)
               ? fields
               : text_after(line, text_bytes_of_characters(line, LABEL_COLUMNS));
}

/* As in GROMACS, an atom without a velocity is at rest if others have one. */
static vec3 *add_velocities(frame_source *source)
{
    vec3 *v = frames_add_vectors(source, VECTORS_V);
    return memset(v, 0, (size_t)source->atom_count * sizeof *v);
}

static void read_atoms(frame_source *source)
{
    reader *in = &source->in;
    vec3 *x = frames_add_vectors(source, VECTORS_X);
    vec3 *v = NULL;
    int width = 0;
    for (int i = 0; i < source->atom_count && !in->problem; i++) {
        const text_span line = frames_read_line(source);
        width = i == 0 ? find_field_width(line) : width;
        const text_span fields = find_fields(line, width);
        if (width == 0) {
            frames_refuse_line(
                source, "the first atom lacks three numbers with evenly spaced decimal points "
                        "after column 20; a .gro has fixed columns");
        } else if (!holds_vectors(fields, width)) {
            frames_refuse_line(
                source, arena_printf(in->pool,
                                     "atom %d of %d does not have 20 columns of names and then "
                                     "3 or 6 numbers of %d columns each",
                                     i + 1, source->atom_count, width));
        } else {
            x[i] = frames_parse_vector(source, fields, width, 1);
            if (fields.length > 3 * width) {
                v = v ? v : add_velocities(source);
                v[i] = frames_parse_vector(source, text_after(fields, 3 * width), width, 1);
            }
        }
    }
}

static int count_decimals(text_span word)
{
    const char *point = memchr(word.start, '.', (size_t)word.length);
    return point ? (int)(word.start + word.length - point) - 1 : 0;
}

/* With no line end after it, only its neighbours and the box before can show that the line has lost
 * numbers, or that its last one has lost digits. */
static bool box_is_cut_short(const frame_source *source, text_span line, int count)
{
    const int decimals = count_decimals(text_take_word(&line));
    bool lost_digits = decimals >= PRINTED_BOX_DECIMALS || decimals == source->box_decimals;
    for (int k = 1; k < count; k++) {
        const int found = count_decimals(text_take_word(&line));
        lost_digits &= k < count - 1 ? found == decimals : found < decimals;
    }
    return frames_line_is_open(source) &&
           (lost_digits || count < listed_box_numbers(&source->previous.frame.box));
}

static void read_box(frame_source *source)
{
    const text_span line = frames_read_line(source);
    text_span rest = line;
    double numbers[LISTED_BOX_NUMBERS] = {0};
    const int count = text_take_reals(&rest, numbers, LISTED_BOX_NUMBERS);
    if (rest.length > 0 || (count != 3 && count != LISTED_BOX_NUMBERS) ||
        box_is_cut_short(source, line, count)) {
        frames_refuse_text(source, line,
                           "is not a box of 3 or 9 finite numbers; is the number of atoms right?");
    }
    frames_set_listed_box(source, numbers);
    rest = line;
    source->box_decimals = count_decimals(text_take_word(&rest));
}

void gro_read_frame(frame_source *source)
{
    frames_parse_title(source, frames_read_line(source));
    if (read_atom_count(source)) {
        read_atoms(source);
        read_box(source);
        text_skip_blank_end(&source->in);
    }
}

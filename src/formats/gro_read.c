/* A frame is a title, the number of atoms, a line for each atom, and the box. An atom's line has 20
 * columns of names and numbers, which are not read, and then three or six fields of one width that
 * may touch. So a line of any other length has shifted, and is refused before it can be misread. */
#include "formats/frames_parts.h"
#include "formats/gro_text.h"

#include <string.h>

enum {
    LABEL_COLUMNS = 20,
    LEAST_ATOM_BYTES = LABEL_COLUMNS + 3 * 2, /* a digit and a point in each field */
    BOX_NUMBERS = 9,
    PRINTED_BOX_DECIMALS = 5,
    MOST_QUOTED_BYTES = 40,
};

static text_span read_line(frame_source *source)
{
    source->line += !source->in.problem;
    return text_read_line(&source->in);
}

/* Whether the last line read has no line end, as one that was cut short would not. */
static bool line_is_open(const reader *in)
{
    return in->at == in->size && in->data[in->size - 1] != '\n' && in->data[in->size - 1] != '\r';
}

static void refuse_line(reader *in, const char *problem)
{
    reader_has(in, line_is_open(in), 1);
    reader_fail(in, problem);
}

static void refuse_text(reader *in, text_span text, const char *problem)
{
    refuse_line(in, arena_printf(in->pool, "'%.*s' %s", int_min(text.length, MOST_QUOTED_BYTES),
                                 text.start, problem));
}

/* What follows a word that starts with `key`, up to a blank or closing punctuation. */
static text_span find_value(text_span title, const char *key)
{
    const int key_length = (int)strlen(key);
    text_span word = text_take_word(&title);
    while (word.length > 0 &&
           (word.length < key_length || memcmp(word.start, key, (size_t)key_length) != 0)) {
        word = text_take_word(&title);
    }
    word = word.length == key_length ? text_take_word(&title) : text_after(word, key_length);
    word.length -= word.length > 0 && strchr(",;)", word.start[word.length - 1]);
    return word;
}

static void read_title(frame_source *source)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const int mark_length = sizeof byte_order_mark - 1;
    text_span title = read_line(source);
    if (title.length >= mark_length && memcmp(title.start, byte_order_mark, mark_length) == 0) {
        title = text_after(title, mark_length);
    }
    stored_frame *out = &source->current;
    out->has_time = text_parse_real(find_value(title, "t="), &out->frame.time);
    out->has_step = text_parse_integer(find_value(title, "step="), &out->frame.step);
}

static bool read_atom_count(frame_source *source)
{
    reader *in = &source->in;
    const text_span line = read_line(source);
    text_span rest = line;
    int64_t count = 0;
    if (!text_parse_integer(text_take_word(&rest), &count) || count < 0) {
        refuse_text(in, line, "is not the number of atoms, which must follow the title");
    }
    return reader_has(in, count, LEAST_ATOM_BYTES) && frames_set_atom_count(source, count);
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

static vec3 parse_vector(reader *in, text_span fields, int width)
{
    double value[3] = {0};
    for (int k = 0; k < 3 && !in->problem; k++) {
        const text_span field = {fields.start + k * width, width};
        if (!text_parse_real(field, &value[k])) {
            refuse_text(in, field, "is not a finite number that ends where its columns do");
        }
    }
    return vec3_of((float)value[0], (float)value[1], (float)value[2]);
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
        const text_span line = read_line(source);
        width = i == 0 ? find_field_width(line) : width;
        const text_span fields = find_fields(line, width);
        if (width == 0) {
            refuse_line(in, "the first atom lacks three numbers with evenly spaced decimal points "
                            "after column 20; a .gro has fixed columns");
        } else if (!holds_vectors(fields, width)) {
            refuse_line(in, arena_printf(in->pool,
                                         "atom %d of %d does not have 20 columns of names and then "
                                         "3 or 6 numbers of %d columns each",
                                         i + 1, source->atom_count, width));
        } else {
            x[i] = parse_vector(in, fields, width);
            if (fields.length > 3 * width) {
                v = v ? v : add_velocities(source);
                v[i] = parse_vector(in, text_after(fields, 3 * width), width);
            }
        }
    }
}

static int count_decimals(text_span word)
{
    const char *point = memchr(word.start, '.', (size_t)word.length);
    return point ? (int)(word.start + word.length - point) - 1 : 0;
}

/* With no line end after it, only its neighbours can show that the last number has lost digits. */
static bool box_is_cut_short(const reader *in, const text_span *words, int count)
{
    const int decimals = count_decimals(words[0]);
    bool cut = line_is_open(in) && decimals >= PRINTED_BOX_DECIMALS;
    for (int k = 1; k < count; k++) {
        cut &= k < count - 1 ? count_decimals(words[k]) == decimals
                             : count_decimals(words[k]) < decimals;
    }
    return cut;
}

static void read_box(frame_source *source)
{
    reader *in = &source->in;
    const text_span line = read_line(source);
    text_span rest = line;
    text_span words[BOX_NUMBERS] = {0};
    double n[BOX_NUMBERS] = {0};
    int count = 0;
    bool sound = true;
    for (; count < BOX_NUMBERS && rest.length > 0; count++) {
        words[count] = text_take_word(&rest);
        sound &= text_parse_real(words[count], &n[count]);
    }
    if (!sound || rest.length > 0 || (count != 3 && count != BOX_NUMBERS) ||
        box_is_cut_short(in, words, count)) {
        refuse_text(in, line,
                    "is not a box of 3 or 9 finite numbers; is the number of atoms right?");
    }
    source->current.frame.box = box_of(vec3_of((float)n[0], (float)n[3], (float)n[4]),
                                       vec3_of((float)n[5], (float)n[1], (float)n[6]),
                                       vec3_of((float)n[7], (float)n[8], (float)n[2]));
    source->current.has_box = true;
}

void gro_read_frame(frame_source *source)
{
    read_title(source);
    if (read_atom_count(source)) {
        read_atoms(source);
        read_box(source);
        text_skip_blank_end(&source->in);
    }
}

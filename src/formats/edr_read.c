#include "formats/edr_read.h"

#include "formats/edr_format.h"

#include <arpa/inet.h>
#include <string.h>

enum { MOST_TERMS = 1000000 };

/* A frame's magic number lies within so many bytes of its start. */
enum { OPENING_BYTES = 12 };

static void skip_text(reader *in, int length)
{
    if (reader_has(in, length, 1)) {
        reader_skip_ints(in, ((size_t)length + 3) / 4);
    }
}

static const char *read_text(reader *in)
{
    char *text = reader_text(in, reader_int(in));
    text_make_printable(text);
    return text;
}

bool edr_open(edr_reader *file, const uint8_t *data, size_t size, const char *name, arena *pool,
              error *err)
{
    *file = (edr_reader){.in = {.data = data, .size = size, .pool = pool}, .name = name};
    reader *in = &file->in;
    if (size == 0) {
        return true;
    }
    for (file->zeros_at = size; file->zeros_at > 0 && data[file->zeros_at - 1] == 0;) {
        file->zeros_at--;
    }
    if (reader_int(in) != EDR_NAMES_MAGIC) {
        reader_fail(in, "it is not an energy file");
    }
    const int version = reader_int(in);
    if (!in->problem && version != EDR_VERSION) {
        return error_set(err, version > 0 && version < 100 ? STATUS_UNSUPPORTED : STATUS_BAD_INPUT,
                         "cannot read %s: its format is version %d, and Sundog reads %d", name,
                         version, EDR_VERSION);
    }
    file->count = reader_count_within(in, 8, MOST_TERMS, "energy terms");
    file->terms = ARENA_NEW(pool, edr_term, file->count);
    for (int i = 0; i < file->count && !in->problem; i++) {
        file->terms[i].name = read_text(in);
        file->terms[i].unit = read_text(in);
    }
    return reader_report(in, name, err);
}

static double real_at(const uint8_t *bytes, int size)
{
    uint64_t bits = 0;
    for (int i = 0; i < size; i++) {
        bits = bits << 8 | bytes[i];
    }
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    const union {
        uint64_t bits;
        double value;
    } wide = {bits};
    return size == 4 ? narrow.value : wide.value;
}

static void read_header(reader *in, edr_frame *frame)
{
    if (reader_has(in, 1, 8)) {
        in->real_size = real_at(in->data + in->at, 4) == EDR_FRAME_OPENING ? 4 : 8;
    }
    if (reader_real(in) != EDR_FRAME_OPENING || reader_int(in) != EDR_FRAME_MAGIC ||
        reader_int(in) != EDR_VERSION) {
        reader_fail(in, "no frame starts where one should, so it is damaged");
    }
    frame->time = reader_double(in);
    frame->step = reader_int64(in);
    frame->samples = reader_index(in, INT32_MAX);
    frame->steps = reader_int64(in);
    frame->dt = reader_double(in);
}

static void skip_list(reader *in, int type, int length)
{
    const size_t size = type == EDR_DOUBLES || type == EDR_WIDE_INTS ? 8 : 4;
    if (reader_has(in, length, size) && type != EDR_STRINGS) {
        reader_skip(in, (size_t)length, size);
    }
    for (int i = 0; type == EDR_STRINGS && i < length && !in->problem; i++) {
        reader_skip_ints(in, 1);
        skip_text(in, reader_int(in));
    }
}

/* Passes the blocks' descriptions in `in`, and their contents in `contents` unless that is NULL. */
static void skip_blocks(reader *in, int blocks, reader *contents)
{
    for (int block = 0; block < blocks && !in->problem; block++) {
        reader_skip_ints(in, 1);
        const int lists = reader_index(in, INT32_MAX);
        for (int list = 0; list < lists && !in->problem; list++) {
            const int type = reader_index(in, EDR_LIST_TYPES);
            const int length = reader_int(in);
            if (contents) {
                skip_list(contents, type, length);
            }
        }
    }
}

static size_t reals_per_term(const edr_reader *file)
{
    return file->frame.samples > 0 ? 3 : 1;
}

/* Returns whether it has energies, since some have only blocks. */
static bool read_frame(edr_reader *file)
{
    reader *in = &file->in;
    read_header(in, &file->frame);
    const int count = reader_int(in);
    if (count != 0 && count != file->count) {
        reader_fail(in, "a frame has the wrong number of terms, so it is damaged");
    }
    reader_skip_ints(in, 1);
    const int blocks = reader_index(in, INT32_MAX);
    reader descriptions = *in;
    skip_blocks(in, blocks, NULL);
    reader_skip_ints(in, 3);
    file->values_at = in->at;
    if (!in->problem) {
        reader_skip_reals(in, (size_t)count * reals_per_term(file));
        skip_blocks(&descriptions, blocks, in);
    }
    return count > 0 && !in->problem;
}

/* Of the frame from `start`, once it has been read. A file system may leave zeros for the last
 * writes when a node goes down. A damaged count can reach past the end too, but over other frames.
 */
static bool is_cut_short(const edr_reader *file, size_t start)
{
    const reader *in = &file->in;
    if (!in->problem) {
        return in->at > file->zeros_at && in->at < in->size;
    }
    const uint32_t magic = htonl((uint32_t)EDR_FRAME_MAGIC);
    const size_t rest = start + OPENING_BYTES;
    return in->problem_at > file->zeros_at ||
           (in->problem_kind == PROBLEM_ENDS_EARLY &&
            (rest >= in->size || !memmem(in->data + rest, in->size - rest, &magic, sizeof magic)));
}

bool edr_next(edr_reader *file, error *err)
{
    reader *in = &file->in;
    while (in->at < in->size && !in->problem && !file->is_cut) {
        const size_t start = in->at;
        const bool has_energies = read_frame(file);
        file->is_cut = is_cut_short(file, start);
        if (has_energies && !file->is_cut) {
            return true;
        }
    }
    if (!file->is_cut) {
        reader_report(in, file->name, err);
    }
    return false;
}

edr_term edr_read_term(const edr_reader *file, int index)
{
    const int size = file->in.real_size;
    const uint8_t *at =
        file->in.data + file->values_at + (size_t)index * reals_per_term(file) * (size_t)size;
    edr_term term = file->terms[index];
    term.value = real_at(at, size);
    if (file->frame.samples > 0) {
        term.squared_deviations = real_at(at + size, size);
        term.sum = real_at(at + 2 * size, size);
    }
    return term;
}

/* A block moves its part of a message between the fields and the message's places. */
#ifndef HALO_MOVE_H
#define HALO_MOVE_H

#include "words.h"

typedef enum {
    MOVE_UNPACK,
    MOVE_PACK,
    MOVE_PACK_OWNED,  /* the independent entries of a list, which can go at once */
    MOVE_PACK_GHOSTS, /* the dependent ones, which an earlier pulse brings */
} move_kind;

/* Entries [begin, end) of a message of `count`. */
typedef struct {
    int count, begin, end;
} share;

/* Long parts start at multiples of 16 entries, which aligns them for bulk copies. */
HALO_INLINE share share_of(const halo_task *task, int count)
{
    const int mask = count / 256 >= task->end.parts ? ~15 : ~0;
    const int begin = (int)((unsigned)count * task->from >> 32);
    const int end = (int)((unsigned)count * task->to >> 32);
    const share mine = {count, begin & mask, end == count ? end : end & mask};
    return mine;
}

HALO_INLINE int index_at(const halo_end *end, unsigned place)
{
    return end->indices ? end->indices[place] : end->first + (int)place;
}

/* The index of a list's entry, or -1 if it is not this move's. */
HALO_INLINE int move_selects(const halo_device_schedule *schedule, const halo_end *end,
                             move_kind kind, int index, bool *met_ghost)
{
    const bool exists = (unsigned)index < (unsigned)schedule->entries;
    const int ghost = exists && kind != MOVE_UNPACK && index >= schedule->first_ghost
                          ? schedule->ghost_pulses[index - schedule->first_ghost]
                          : 0;
    if (!exists || ghost > end->pulse) {
        halo_blame_list(&schedule->port, end->peer);
        return -1;
    }
    *met_ghost |= ghost > 0;
    return kind == (ghost ? MOVE_PACK_OWNED : MOVE_PACK_GHOSTS) ? -1 : index;
}

/* One field's side of a move. */
typedef struct {
    const halo_column *column;
    char *message;
    const double *shift; /* or NULL */
    move_kind kind;
    bool sums;
} mover;

HALO_INLINE char *word_in_field(const mover *m, int index, unsigned offset)
{
    return m->column->data + (size_t)index * m->column->entry_bytes + offset;
}

HALO_INLINE void word_deliver(const mover *m, char *in_field, char *in_message, word value,
                              unsigned offset, unsigned width)
{
    const word zero = {{0, 0, 0, 0}};
    if (m->kind != MOVE_UNPACK) {
        word_store(in_message,
                   m->shift ? word_shifted(value, width, offset, m->column, m->shift) : value,
                   width);
        if (m->sums) {
            word_store(in_field, zero, width);
        }
    } else if (m->sums) {
        word_add(in_field, value, width, m->column->type);
    } else {
        word_store(in_field, value, width);
    }
}

/* Members take the words in turn. Returns whether this one met a ghost. */
HALO_INLINE bool move_words(const halo_device_schedule *schedule, const halo_end *end,
                            const mover *m, share mine, unsigned width)
{
    const halo_column *column = m->column;
    const unsigned entry_words = column->entry_bytes / width;
    const unsigned stop = (unsigned)mine.end * entry_words;
    bool met_ghost = false;
    for (unsigned first = (unsigned)mine.begin * entry_words + block_member(); first < stop;
         first += WORDS_IN_FLIGHT * block_size()) {
        unsigned words[WORDS_IN_FLIGHT];
        unsigned offsets[WORDS_IN_FLIGHT];
        int indices[WORDS_IN_FLIGHT];
        word values[WORDS_IN_FLIGHT] = {{{0}}};
        HALO_UNROLL
        for (unsigned k = 0; k < WORDS_IN_FLIGHT; k++) {
            words[k] = first + k * block_size();
            const unsigned entry =
                (unsigned)((uint64_t)words[k] * column->reciprocal >> column->reciprocal_bits);
            offsets[k] = (words[k] - entry * entry_words) * width;
            indices[k] = words[k] >= stop ? -1 : index_at(end, entry);
        }
        HALO_UNROLL
        for (unsigned k = 0; k < WORDS_IN_FLIGHT; k++) {
            if (words[k] < stop) {
                indices[k] = move_selects(schedule, end, m->kind, indices[k], &met_ghost);
            }
        }
        HALO_UNROLL
        for (unsigned k = 0; k < WORDS_IN_FLIGHT; k++) {
            if (indices[k] >= 0) {
                values[k] =
                    word_load(m->kind == MOVE_UNPACK ? m->message + words[k] * width
                                                     : word_in_field(m, indices[k], offsets[k]),
                              width);
            }
        }
        HALO_UNROLL
        for (unsigned k = 0; k < WORDS_IN_FLIGHT; k++) {
            if (indices[k] >= 0) {
                word_deliver(m, word_in_field(m, indices[k], offsets[k]),
                             m->message + words[k] * width, values[k], offsets[k], width);
            }
        }
    }
    return met_ghost;
}

/* Copies what it can of a contiguous list, and returns the rest. */
HALO_INLINE share move_bulk(const halo_end *end, const mover *m, share mine)
{
    const size_t entry_bytes = m->column->entry_bytes;
    const int entries =
        mine.end - mine.begin - (entry_bytes % 16 ? (mine.end - mine.begin) % 16 : 0);
    if (block_copy_bulk(m->message + (size_t)mine.begin * entry_bytes,
                        word_in_field(m, end->first + mine.begin, 0),
                        (size_t)entries * entry_bytes)) {
        mine.begin += entries;
    }
    return mine;
}

/* A run has a multiple of this many entries, so one of numbers fills words of 16 bytes. */
enum { RUN_STEP = 4 };

HALO_INLINE int fewer(int a, int b)
{
    return a < b ? a : b;
}

/* How many entries at the start of `rest` follow each other in the field. A run holds none that
 * move_selects could blame or take for a ghost. */
HALO_INLINE int run_length(const halo_device_schedule *schedule, const halo_end *end,
                           move_kind kind, share rest)
{
    const int first = index_at(end, (unsigned)rest.begin);
    const int limit = kind == MOVE_UNPACK ? schedule->entries : schedule->first_ghost;
    if ((unsigned)first >= (unsigned)limit) {
        return 0;
    }
    const int most = fewer(rest.end - rest.begin, limit - first);
    int length = end->indices ? 1 : most;
    while (length < most && end->indices[rest.begin + length] == first + length) {
        length++;
    }
    return length - length % RUN_STEP;
}

HALO_INLINE void move_run(const halo_end *end, const mover *m, int begin, int length)
{
    char *in_field = word_in_field(m, index_at(end, (unsigned)begin), 0);
    char *in_message = m->message + (size_t)begin * m->column->entry_bytes;
    const size_t bytes = (size_t)length * m->column->entry_bytes;
    if (m->kind == MOVE_UNPACK && m->sums) {
        words_add(in_field, in_message, bytes, m->column->type);
    } else if (m->kind == MOVE_UNPACK) {
        memcpy(in_field, in_message, bytes);
    } else if (m->kind != MOVE_PACK_GHOSTS) {
        memcpy(in_message, in_field, bytes);
        memset(in_field, 0, m->sums ? bytes : 0);
    }
}

/* Moves the runs that `rest` starts with, which a lone thread does several times faster than word
 * by word. Returns the entries up to the next run, and takes those from `rest` too. */
HALO_INLINE share move_runs(const halo_device_schedule *schedule, const halo_end *end,
                            const mover *m, share *rest)
{
    share loose = {rest->count, rest->begin, rest->end};
    const bool shifts = m->shift && m->kind != MOVE_UNPACK;
    while (!shifts && rest->end - rest->begin >= RUN_STEP) {
        const int length = run_length(schedule, end, m->kind, *rest);
        if (length == 0) {
            /* The strides double, so a scattered list is hardly looked at. */
            rest->begin += fewer(rest->begin - loose.begin + RUN_STEP, rest->end - rest->begin);
        } else if (rest->begin == loose.begin) {
            move_run(end, m, rest->begin, length);
            loose.begin = rest->begin += length;
        } else {
            loose.end = rest->begin;
            break;
        }
    }
    rest->begin = loose.end;
    return loose;
}

/* Returns whether this member met a ghost. */
HALO_INLINE bool move_share(const halo_device_schedule *schedule, const halo_end *end, share whole,
                            move_kind kind, bool bulk)
{
    bool met_ghost = false;
    for (int field = 0; field < schedule->column_count; field++) {
        const halo_column *column = &schedule->columns[field];
        const mover m = {column, halo_message_field(&schedule->port, end, field, whole.count),
                         column->coordinates ? end->shift : NULL, kind, schedule->port.sums};
        share rest = bulk && kind == MOVE_PACK && !m.shift ? move_bulk(end, &m, whole) : whole;
        do {
            const share mine = SEEKS_RUNS ? move_runs(schedule, end, &m, &rest) : rest;
            met_ghost |= column->word_bytes == 16  ? move_words(schedule, end, &m, mine, 16)
                         : column->word_bytes == 8 ? move_words(schedule, end, &m, mine, 8)
                         : column->word_bytes == 4 ? move_words(schedule, end, &m, mine, 4)
                                                   : move_words(schedule, end, &m, mine, 1);
        } while (SEEKS_RUNS && rest.begin < rest.end);
    }
    return met_ghost;
}

#endif

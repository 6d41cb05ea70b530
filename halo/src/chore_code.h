/* Runs a chore, in a kernel or on a host thread. */
#ifndef HALO_CHORE_CODE_H
#define HALO_CHORE_CODE_H

#include "chores.h"
#include "move.h"

#include <math.h>

/* ---- Migration ---- */

typedef struct {
    int before, left, arrived, after;
    bool fits; /* if not, the arrivals stay in the ghosts */
} census;

HALO_INLINE census census_of(const halo_port *port, const halo_chore *chore)
{
    census c = {*chore->count, 0, 0, 0, false};
    for (int i = 0; i < port->sender_count; i++) {
        c.left += halo_sender_count(port, &port->senders[i]);
    }
    for (int i = 0; i < port->receiver_count; i++) {
        c.arrived += *port->receivers[i].count;
    }
    c.fits =
        c.before >= 0 && c.before <= chore->room && c.before - c.left <= chore->room - c.arrived;
    c.arrived = c.fits ? c.arrived : 0;
    c.after = (int)((int64_t)c.before - c.left + c.arrived);
    return c;
}

/* Entry k of some lists, taken one after another. */
HALO_INLINE int listed_entry(const halo_port *port, const halo_end *end, int k)
{
    while (k >= halo_sender_count(port, end)) {
        k -= halo_sender_count(port, end++);
    }
    return index_at(end, (unsigned)k);
}

HALO_INLINE void mark(const halo_course *course, const halo_chore *chore, census c, int k)
{
    const int index = listed_entry(&course->port, course->port.senders, k);
    const unsigned now = chore->tally->round + 1;
    if (index < 0 || index >= c.before || c.before > chore->room ||
        shared_swap(&chore->marks[index], now) == now) {
        chore->tally->failed = 1;
    }
}

HALO_INLINE void empty_lists(const halo_port *port)
{
    for (int i = 0; i < port->sender_count; i++) {
        *port->senders[i].count = 0;
    }
}

HALO_INLINE void leave(const halo_course *course, const halo_chore *chore, census c, int k)
{
    const int index = listed_entry(&course->port, course->port.senders, k);
    if (index < c.after) {
        chore->holes[shared_add(&chore->tally->holes, 1)] = index;
    }
}

/* Item k is an arrival, or after those an entry beyond the new end of the array. */
HALO_INLINE void arrive(const halo_course *course, const halo_chore *chore, census c, int k)
{
    migration_tally *tally = chore->tally;
    const bool in_tail = k >= c.arrived;
    const int from = in_tail ? c.after + (k - c.arrived)
                             : listed_entry(&course->port, course->port.receivers, k);
    if (in_tail && chore->marks[from] == tally->round + 1) {
        return;
    }
    const int turn = in_tail ? c.arrived + shared_add(&tally->moved, 1) : k;
    const int to = turn < tally->holes ? chore->holes[turn] : c.before + (turn - tally->holes);
    for (int field = 0; field < course->column_count; field++) {
        const halo_column *column = &course->columns[field];
        const unsigned width = column->word_bytes;
        for (unsigned at = 0; at < column->entry_bytes; at += width) {
            word_store(column->data + (size_t)to * column->entry_bytes + at,
                       word_load(column->data + (size_t)from * column->entry_bytes + at, width),
                       width);
        }
    }
}

HALO_INLINE void recount(const halo_port *port, const halo_chore *chore, census c)
{
    if (!c.fits || chore->tally->failed) {
        halo_blame_list(port, chore->rank);
    }
    const migration_tally next = {chore->tally->round + 1, 0, 0, 0};
    *chore->tally = next;
    *chore->count = c.after;
    empty_lists(port);
}

HALO_INLINE void migration_chore(const halo_course *course, const halo_chore *chore, int first,
                                 int stride)
{
    const census c = census_of(&course->port, chore);
    const int items = chore->kind == CHORE_ARRIVE && c.arrived > c.left ? c.arrived : c.left;
    if (chore->kind == CHORE_VETO || chore->kind == CHORE_RECOUNT) {
        if (first == 0 && chore->kind == CHORE_RECOUNT) {
            recount(&course->port, chore, c);
        } else if (first == 0 && chore->tally->failed) {
            empty_lists(&course->port);
        }
        return;
    }
    for (int64_t k = first; k < items; k += stride) {
        if (chore->kind == CHORE_MARK) {
            mark(course, chore, c, (int)k);
        } else if (chore->kind == CHORE_LEAVE) {
            leave(course, chore, c, (int)k);
        } else {
            arrive(course, chore, c, (int)k);
        }
    }
}

/* ---- All-reduce ---- */

/* SUMMED is the type in which numbers are added: unsigned for integers, so that they wrap. */
#define DEFINE_COMBINE(TYPE, SUMMED)                                                               \
    HALO_INLINE void combine_##TYPE(const halo_course *course, const halo_chore *chore, int k)     \
    {                                                                                              \
        typedef TYPE number;                                                                       \
        number *column = (number *)course->columns[0].data + k;                                    \
        number total = column[chore->items];                                                       \
        for (int row = 2; row < course->entries; row++) {                                          \
            const number next = column[(size_t)row * (size_t)chore->items];                        \
            if (chore->combination == HALO_SUM) {                                                  \
                total = (number)((SUMMED)total + (SUMMED)next);                                    \
            } else if (isnan((double)next) ||                                                      \
                       (chore->combination == HALO_MIN ? next < total : next > total)) {           \
                total = next;                                                                      \
            }                                                                                      \
        }                                                                                          \
        *column = total;                                                                           \
    }

DEFINE_COMBINE(float, float)
DEFINE_COMBINE(double, double)
DEFINE_COMBINE(int32_t, uint32_t)
DEFINE_COMBINE(int64_t, uint64_t)

HALO_INLINE void chore_run(const halo_course *course, const halo_chore *chore, int first,
                           int stride)
{
    if (chore->kind != CHORE_COMBINE) {
        migration_chore(course, chore, first, stride);
        return;
    }
    const halo_type type = course->columns[0].type;
    for (int k = first; k < chore->items; k += stride) {
        if (type == HALO_FLOAT) {
            combine_float(course, chore, k);
        } else if (type == HALO_DOUBLE) {
            combine_double(course, chore, k);
        } else if (type == HALO_INT32) {
            combine_int32_t(course, chore, k);
        } else {
            combine_int64_t(course, chore, k);
        }
    }
}

#endif

/* Runs a local operation, in a kernel or on a host thread. */
#ifndef HALO_LOCAL_OP_CODE_H
#define HALO_LOCAL_OP_CODE_H

#include "local_op.h"
#include "move.h"

#include <math.h>

/* ---- Migration ---- */

typedef struct {
    int before, left, arrived, after;
    bool fits; /* if not, the arrivals stay in the ghosts */
} migration_counts;

HALO_INLINE migration_counts migration_counts_of(const halo_port *port, const halo_local_op *op)
{
    migration_counts c = {*op->count, 0, 0, 0, false};
    for (int i = 0; i < port->sender_count; i++) {
        c.left += halo_sender_count(port, &port->senders[i]);
    }
    for (int i = 0; i < port->receiver_count; i++) {
        c.arrived += *port->receivers[i].count;
    }
    c.fits = c.before >= 0 && c.before <= op->room && c.before - c.left <= op->room - c.arrived;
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

HALO_INLINE void mark(const halo_device_schedule *schedule, const halo_local_op *op,
                      migration_counts c, int k)
{
    const int index = listed_entry(&schedule->port, schedule->port.senders, k);
    const unsigned now = op->tally->serial + 1;
    if (index < 0 || index >= c.before || c.before > op->room ||
        shared_swap(&op->marks[index], now) == now) {
        op->tally->failed = 1;
    }
}

HALO_INLINE void empty_lists(const halo_port *port)
{
    for (int i = 0; i < port->sender_count; i++) {
        *port->senders[i].count = 0;
    }
}

HALO_INLINE void leave(const halo_device_schedule *schedule, const halo_local_op *op,
                       migration_counts c, int k)
{
    const int index = listed_entry(&schedule->port, schedule->port.senders, k);
    if (index < c.after) {
        op->holes[shared_add(&op->tally->holes, 1)] = index;
    }
}

/* Item k is an arrival, or after those an entry beyond the new end of the array. */
HALO_INLINE void arrive(const halo_device_schedule *schedule, const halo_local_op *op,
                        migration_counts c, int k)
{
    migration_tally *tally = op->tally;
    const bool past_end = k >= c.arrived;
    const int from = past_end ? c.after + (k - c.arrived)
                              : listed_entry(&schedule->port, schedule->port.receivers, k);
    if (past_end && op->marks[from] == tally->serial + 1) {
        return;
    }
    const int slot = past_end ? c.arrived + shared_add(&tally->moved, 1) : k;
    const int to = slot < tally->holes ? op->holes[slot] : c.before + (slot - tally->holes);
    for (int field = 0; field < schedule->column_count; field++) {
        const halo_column *column = &schedule->columns[field];
        const unsigned width = column->word_bytes;
        for (unsigned at = 0; at < column->entry_bytes; at += width) {
            word_store(column->data + (size_t)to * column->entry_bytes + at,
                       word_load(column->data + (size_t)from * column->entry_bytes + at, width),
                       width);
        }
    }
}

HALO_INLINE void recount(const halo_port *port, const halo_local_op *op, migration_counts c)
{
    if (!c.fits || op->tally->failed) {
        halo_blame_list(port, op->rank);
    }
    const migration_tally next = {op->tally->serial + 1, 0, 0, 0};
    *op->tally = next;
    *op->count = c.after;
    empty_lists(port);
}

HALO_INLINE void migration_local_op(const halo_device_schedule *schedule, const halo_local_op *op,
                                    int first, int stride)
{
    const migration_counts c = migration_counts_of(&schedule->port, op);
    const int items = op->kind == LOCAL_OP_ARRIVE && c.arrived > c.left ? c.arrived : c.left;
    if (op->kind == LOCAL_OP_VETO || op->kind == LOCAL_OP_RECOUNT) {
        if (first == 0 && op->kind == LOCAL_OP_RECOUNT) {
            recount(&schedule->port, op, c);
        } else if (first == 0 && op->tally->failed) {
            empty_lists(&schedule->port);
        }
        return;
    }
    for (int64_t k = first; k < items; k += stride) {
        if (op->kind == LOCAL_OP_MARK) {
            mark(schedule, op, c, (int)k);
        } else if (op->kind == LOCAL_OP_LEAVE) {
            leave(schedule, op, c, (int)k);
        } else {
            arrive(schedule, op, c, (int)k);
        }
    }
}

/* ---- All-reduce ---- */

/* SUMMED is the type in which numbers are added: unsigned for integers, so that they wrap. */
#define DEFINE_COMBINE(TYPE, SUMMED)                                                               \
    HALO_INLINE void combine_##TYPE(const halo_device_schedule *schedule, const halo_local_op *op, \
                                    int k)                                                         \
    {                                                                                              \
        typedef TYPE number;                                                                       \
        number *column = (number *)schedule->columns[0].data + k;                                  \
        number total = column[op->items];                                                          \
        for (int row = 2; row < schedule->entries; row++) {                                        \
            const number next = column[(size_t)row * (size_t)op->items];                           \
            if (op->combination == HALO_SUM) {                                                     \
                total = (number)((SUMMED)total + (SUMMED)next);                                    \
            } else if (isnan((double)next) ||                                                      \
                       (op->combination == HALO_MIN ? next < total : next > total)) {              \
                total = next;                                                                      \
            }                                                                                      \
        }                                                                                          \
        *column = total;                                                                           \
    }

DEFINE_COMBINE(float, float)
DEFINE_COMBINE(double, double)
DEFINE_COMBINE(int32_t, uint32_t)
DEFINE_COMBINE(int64_t, uint64_t)

HALO_INLINE void local_op_run(const halo_device_schedule *schedule, const halo_local_op *op,
                              int first, int stride)
{
    if (op->kind != LOCAL_OP_COMBINE) {
        migration_local_op(schedule, op, first, stride);
        return;
    }
    const halo_type type = schedule->columns[0].type;
    for (int k = first; k < op->items; k += stride) {
        if (type == HALO_FLOAT) {
            combine_float(schedule, op, k);
        } else if (type == HALO_DOUBLE) {
            combine_double(schedule, op, k);
        } else if (type == HALO_INT32) {
            combine_int32_t(schedule, op, k);
        } else {
            combine_int64_t(schedule, op, k);
        }
    }
}

#endif

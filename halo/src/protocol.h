/* Runs a task range of a schedule, in a kernel or on a host thread. halo_wire.h describes the
 * protocol.
 *
 * The includer provides three functions for the ends that put: see no_puts.h. */
#ifndef HALO_PROTOCOL_H
#define HALO_PROTOCOL_H

#include "move.h"

HALO_INLINE void post_credits(const halo_port *port, uint32_t epoch, bool only_puts)
{
    for (unsigned i = block_member(); i < (unsigned)port->receiver_count; i += block_size()) {
        const halo_end *receiver = &port->receivers[i];
        if (receiver->puts) {
            put_flag(receiver->credit, halo_flag_of(epoch, 0), receiver->peer);
        } else if (!only_puts) {
            halo_flag_open(receiver->credit, halo_flag_of(epoch, 0));
        }
    }
}

/* Until the earlier stages' entries are in the fields. False if a peer is overdue. */
HALO_INLINE bool await_earlier_stages(const halo_device_schedule *schedule, const halo_task *task,
                                      uint32_t epoch)
{
    int count = 0;
    for (unsigned i = block_member(); count >= 0 && i < (unsigned)task->earlier;
         i += block_size()) {
        const halo_arrival *arrival = &schedule->arrivals[i];
        const halo_end end = arrival->end;
        count = halo_await(&schedule->port, &end, arrival->flag, epoch);
        if (task->kind == TASK_SETTLE && count >= 0 && !end.packed) {
            halo_note_arrival(&schedule->port, &end, count);
        }
    }
    return halo_block_all(count >= 0);
}

/* A fill packs its own entries before it waits for those that it forwards. A reduce cannot tell
 * which ghosts the earlier stages will add to, so all wait. */
HALO_INLINE bool pack(const halo_device_schedule *schedule, const halo_task *task, share mine,
                      uint32_t epoch)
{
    const bool splits = task->earlier > 0 && !schedule->port.sums;
    bool waits = task->earlier > 0 && schedule->port.sums;
    for (move_kind kind = splits ? MOVE_PACK_OWNED : MOVE_PACK;; kind = MOVE_PACK_GHOSTS) {
        if (waits && !await_earlier_stages(schedule, task, epoch)) {
            return false;
        }
        const bool met_ghost = block_any(move_share(schedule, &task->end, mine, kind, task->bulk));
        if (kind != MOVE_PACK_OWNED || !met_ghost) {
            return true;
        }
        waits = true;
    }
}

HALO_INLINE void put_share(const halo_device_schedule *schedule, const halo_task *task, share mine,
                           uint64_t signal)
{
    const halo_end *end = &task->end;
    for (int field = 0; field < schedule->column_count; field++) {
        const size_t entry_bytes = schedule->columns[field].entry_bytes;
        const char *from = halo_message_field(&schedule->port, end, field, mine.count) +
                           (size_t)mine.begin * entry_bytes;
        put_bytes(end->put_target + (from - end->places[0]), from,
                  (size_t)(mine.end - mine.begin) * entry_bytes,
                  field == schedule->column_count - 1 ? &end->signals[task->part] : NULL, signal,
                  end->peer);
    }
}

/* What a block knows of the exchange that it works on. */
typedef struct {
    uint32_t epoch;
    bool relays;
    bool leads; /* this member does the waiting; none does once the rank has timed out */
} block_state;

HALO_INLINE bool send(const halo_device_schedule *schedule, const halo_task *task, block_state d)
{
    const halo_port *port = &schedule->port;
    const halo_end *end = &task->end;
    const int count = halo_sender_count(port, end);
    if (!block_any(d.leads && (!end->credit || halo_await(port, end, end->credit, d.epoch) >= 0))) {
        return false;
    }
    const share mine = share_of(task, count);
    if (!d.relays && !pack(schedule, task, mine, d.epoch)) {
        return false;
    }
    if (end->puts) {
        put_share(schedule, task, mine, halo_flag_of(d.epoch, count));
    } else if (d.leads) {
        halo_post_signal(end, task->part, halo_flag_of(d.epoch, count));
    }
    return true;
}

HALO_INLINE bool unpack(const halo_device_schedule *schedule, const halo_task *task, block_state d)
{
    const halo_end *end = &task->end;
    /* Polling the host's memory slows the transfers to it, so that starts as late as it can. */
    if (end->one_signal && task->earlier > 0 && !await_earlier_stages(schedule, task, d.epoch)) {
        return false;
    }
    uint64_t *signal = halo_signal_of(end, task->part);
    int count = d.leads ? halo_await(&schedule->port, end, signal, d.epoch) : -1;
    if (count >= 0 && end->puts) {
        put_observe(signal, halo_flag_of(d.epoch, count));
    }
    if (count >= 0 && task->part == 0) {
        halo_note_arrival(&schedule->port, end, count);
    }
    count = block_share(count);
    if (count >= 0 && !d.relays) {
        move_share(schedule, end, share_of(task, count), MOVE_UNPACK, false);
    }
    block_meet();
    if (count >= 0 && d.leads && task->ready) {
        flag_release_locally(task->ready, halo_flag_of(d.epoch, 0));
    }
    return count >= 0;
}

/* The next task that no block has taken. Each block ends by drawing one past the last, and the last
 * of those draws clears the count. */
HALO_INLINE int draw_task(const halo_device_schedule *schedule, halo_task_range range)
{
    const int last = range.end_task - range.first_task + schedule->port.block_count - 1;
    const unsigned drawn = block_member() == 0 ? shared_count(schedule->drawn, (unsigned)last) : 0;
    const int task = range.first_task + block_share((int)drawn);
    block_meet();
    return task;
}

HALO_INLINE void schedule_run(const halo_device_schedule *schedule, halo_task_range range,
                              int block)
{
    const halo_port *port = &schedule->port;
    const bool draws =
        port->block_count > 1 && range.end_task - range.first_task > port->block_count;
    /* Loaded first, so that its latency and the epoch's overlap. */
    int i = range.first_task + block;
    halo_task task = schedule->tasks[i < range.end_task ? i : 0];
    const block_state d = {port->epochs[block] + (range.opens && !range.relays), range.relays,
                           block_member() == 0 && *port->stopped == 0};
    /* The first block is the first to be resident. */
    if (block == 0 && range.opens) {
        post_credits(port, d.epoch, range.relays);
    }
    if (draws) {
        i = draw_task(schedule, range);
        task = schedule->tasks[i < range.end_task ? i : 0];
    }
    for (bool ok = true; i < range.end_task;) {
        if (ok && (task.end.puts || !range.relays)) {
            ok = task.kind == TASK_SEND     ? send(schedule, &task, d)
                 : task.kind == TASK_UNPACK ? unpack(schedule, &task, d)
                                            : await_earlier_stages(schedule, &task, d.epoch);
        }
        i = draws ? draw_task(schedule, range) : i + port->block_count;
        if (i < range.end_task) {
            task = schedule->tasks[i];
        }
    }
    block_meet();
    if (block_member() == 0) {
        port->epochs[block] = d.epoch;
    }
}

#endif

/* Runs a leg of a course, in a kernel or on a host thread. halo_wire.h describes the protocol.
 *
 * The includer provides three functions for the ends that put: see no_puts.h. */
#ifndef HALO_PROTOCOL_H
#define HALO_PROTOCOL_H

#include "move.h"

HALO_INLINE void post_credits(const halo_port *port, uint32_t epoch, bool only_puts)
{
    for (unsigned i = team_member(); i < (unsigned)port->receiver_count; i += team_size()) {
        const halo_end *receiver = &port->receivers[i];
        if (receiver->puts) {
            put_flag(receiver->credit, halo_flag_of(epoch, 0), receiver->peer);
        } else if (!only_puts) {
            halo_flag_open(receiver->credit, halo_flag_of(epoch, 0));
        }
    }
}

/* Until the earlier stages' entries are in the fields. False if a peer is overdue. */
HALO_INLINE bool await_earlier_stages(const halo_course *course, int earlier, uint32_t epoch)
{
    bool overdue = false;
    for (unsigned i = team_member(); !overdue && i < (unsigned)earlier; i += team_size()) {
        const halo_task *task = &course->tasks[i];
        overdue = task->ready && halo_await(&course->port, task->ready, epoch, task->end.peer) < 0;
    }
    return !team_any(overdue);
}

/* A fill packs its own entries before it waits for those that it forwards. A reduce cannot tell
 * which ghosts the earlier stages will add to, so all wait. */
HALO_INLINE bool pack(const halo_course *course, const halo_task *task, share mine, uint32_t epoch)
{
    const bool splits = task->earlier > 0 && !course->port.sums;
    bool waits = task->earlier > 0 && course->port.sums;
    for (move_kind kind = splits ? MOVE_PACK_OWNED : MOVE_PACK;; kind = MOVE_PACK_GHOSTS) {
        if (waits && !await_earlier_stages(course, task->earlier, epoch)) {
            return false;
        }
        const bool met_ghost = team_any(move_share(course, &task->end, mine, kind, task->bulk));
        if (kind != MOVE_PACK_OWNED || !met_ghost) {
            return true;
        }
        waits = true;
    }
}

HALO_INLINE void put_share(const halo_course *course, const halo_task *task, share mine,
                           uint64_t signal)
{
    const halo_end *end = &task->end;
    for (int field = 0; field < course->column_count; field++) {
        const size_t entry_bytes = course->columns[field].entry_bytes;
        const char *from = halo_message_field(&course->port, end, field, mine.count) +
                           (size_t)mine.begin * entry_bytes;
        put_bytes(end->put_target + (from - end->places[0]), from,
                  (size_t)(mine.end - mine.begin) * entry_bytes,
                  field == course->column_count - 1 ? &end->signals[task->part] : NULL, signal,
                  end->peer);
    }
}

HALO_INLINE bool send(const halo_course *course, const halo_task *task, uint32_t epoch, bool relays)
{
    const halo_port *port = &course->port;
    const halo_end *end = &task->end;
    const bool leads = team_member() == 0;
    const share mine = share_of(halo_sender_count(port, end), task->part, end->parts);
    if (team_any(leads && end->credit && halo_await(port, end->credit, epoch, end->peer) < 0)) {
        return false;
    }
    if (!relays && !pack(course, task, mine, epoch)) {
        return false;
    }
    if (end->puts) {
        put_share(course, task, mine, halo_flag_of(epoch, mine.count));
    } else if (leads) {
        halo_post_signal(end, task->part, halo_flag_of(epoch, mine.count));
    }
    return true;
}

HALO_INLINE bool receive(const halo_course *course, const halo_task *task, uint32_t epoch,
                         bool relays)
{
    const halo_end *end = &task->end;
    const bool leads = team_member() == 0;
    uint64_t *signal = halo_signal_of(end, task->part);
    int count = leads ? halo_await(&course->port, signal, epoch, end->peer) : 0;
    if (leads && count >= 0 && end->puts) {
        put_observe(signal, halo_flag_of(epoch, count));
    }
    count = team_share(count);
    if (count < 0 || relays) {
        return count >= 0;
    }
    if (leads && task->part == 0) {
        halo_note_arrival(&course->port, end, count);
    }
    if (end->packed) {
        move_share(course, end, share_of(count, task->part, end->parts), MOVE_UNPACK, false);
    }
    if (end->packed && task->ready) {
        team_meet();
        if (leads) {
            halo_flag_release(task->ready, halo_flag_of(epoch, 0));
        }
    }
    return true;
}

HALO_INLINE void course_run(const halo_course *course, halo_leg leg, int team)
{
    const halo_port *port = &course->port;
    const uint32_t epoch = port->epochs[team] + (leg.opens && !leg.relays);
    if (team == 0 && leg.opens) {
        post_credits(port, epoch, leg.relays);
    }
    /* The caller's kernel may have given up with its outboxes half written. */
    bool ok = !leg.relays || !team_any(halo_has_timed_out(port->faults));
    for (int i = leg.first_task + team; ok && i < leg.end_task; i += port->team_count) {
        const halo_task task = course->tasks[i];
        if (task.end.puts || !leg.relays) {
            ok = task.sends ? send(course, &task, epoch, leg.relays)
                            : receive(course, &task, epoch, leg.relays);
        }
    }
    team_meet();
    if (team_member() == 0) {
        port->epochs[team] = epoch;
    }
}

#endif

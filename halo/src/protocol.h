/* The exchange protocol, which runs unchanged in a kernel and on a host thread.
 *
 * Exchange number e of a strand:
 *   begin, receiver: posts the credit e. Whatever read the last message is done by then.
 *   begin, sender:   awaits the credit e, stores its entries, and posts the signal (e, count).
 *   end, receiver:   awaits the signal, and unpacks the entries unless they landed in place.
 * Credits are posted before any wait, so two ranks cannot wait for each other. Empty messages are
 * signalled like any other. A flag holds the epoch in its high half and a count in its low half. */
#ifndef HALO_PROTOCOL_H
#define HALO_PROTOCOL_H

#include "primitives.h"
#include "strand.h"

enum { POLLS_PER_CLOCK_READING = 1024, WORDS_IN_FLIGHT = 4 };

PROTOCOL uint64_t flag_of(uint32_t epoch, int count)
{
    return (uint64_t)epoch << 32 | (uint32_t)count;
}

/* Returns the flag's count, or -1 once any wait has passed the deadline. */
PROTOCOL int await_epoch(const halo_route *route, const halo_strand *strand, uint32_t epoch)
{
    volatile int *silent_peer = route->silent_peer;
    stopwatch watch = {0, 0};
    for (unsigned polls = 1;; polls++) {
        const uint64_t flag = flag_acquire(strand->await);
        if ((uint32_t)(flag >> 32) == epoch) {
            return (int)(uint32_t)flag;
        }
        if (polls % POLLS_PER_CLOCK_READING == 0) {
            if (*silent_peer == 0 && stopwatch_read(&watch) > route->deadline_ns) {
                *silent_peer = 1 + strand->peer;
            }
            if (*silent_peer != 0) {
                return -1;
            }
        }
        worker_pause();
    }
}

PROTOCOL size_t word_in_field(const halo_route *route, const halo_strand *strand, unsigned word)
{
    const unsigned entry = word / (unsigned)route->entry_words;
    const int index = strand->indices ? strand->indices[entry] : strand->first + (int)entry;
    return (size_t)index * (size_t)route->entry_words + word % (unsigned)route->entry_words;
}

/* Defines NAME_move, which moves this strand's share of `count` entries between the field and the
 * buffer. It loads several words before it stores any, to hide the latency of memory. */
#define DEFINE_MOVE(NAME)                                                                          \
    PROTOCOL void NAME##_move(const halo_route *route, const halo_strand *strand, int count,       \
                              bool sending)                                                        \
    {                                                                                              \
        NAME##_word *field = (NAME##_word *)route->data;                                           \
        NAME##_word *buffer = (NAME##_word *)strand->buffer;                                       \
        const NAME##_word zero = {{0}};                                                            \
        const uint64_t words = (uint64_t)count * (unsigned)route->entry_words;                     \
        const unsigned begin =                                                                     \
            (unsigned)(words * (unsigned)strand->part / (unsigned)strand->parts);                  \
        const unsigned end =                                                                       \
            (unsigned)(words * (unsigned)(strand->part + 1) / (unsigned)strand->parts);            \
        const unsigned stride = (unsigned)worker_count();                                          \
        for (unsigned w = begin + (unsigned)worker_index(); w < end;                               \
             w += WORDS_IN_FLIGHT * stride) {                                                      \
            size_t at[WORDS_IN_FLIGHT];                                                            \
            NAME##_word value[WORDS_IN_FLIGHT];                                                    \
            for (unsigned k = 0; k < WORDS_IN_FLIGHT; k++) {                                       \
                const unsigned word = w + k * stride < end ? w + k * stride : w;                   \
                at[k] = word_in_field(route, strand, word);                                        \
                value[k] = sending ? field[at[k]] : buffer[word];                                  \
            }                                                                                      \
            for (unsigned k = 0; k < WORDS_IN_FLIGHT; k++) {                                       \
                if (w + k * stride >= end) {                                                       \
                    continue;                                                                      \
                }                                                                                  \
                if (sending) {                                                                     \
                    buffer[w + k * stride] = value[k];                                             \
                }                                                                                  \
                if (route->sums && !sending) {                                                     \
                    NAME##_add(&field[at[k]], value[k]);                                           \
                } else if (route->sums || !sending) {                                              \
                    field[at[k]] = sending ? zero : value[k];                                      \
                }                                                                                  \
            }                                                                                      \
        }                                                                                          \
    }

DEFINE_MOVE(wide)
DEFINE_MOVE(narrow)

PROTOCOL void strand_move(const halo_route *route, const halo_strand *strand, int count,
                          bool sending)
{
    if (route->wide) {
        wide_move(route, strand, count, sending);
    } else {
        narrow_move(route, strand, count, sending);
    }
}

PROTOCOL void route_post_credits(const halo_route *route)
{
    for (int i = worker_index(); i < route->receiver_count; i += worker_count()) {
        const halo_strand *strand = &route->receivers[i];
        if (strand->post) {
            flag_release(strand->post, flag_of(strand->epoch + 1, 0));
        }
    }
}

PROTOCOL void route_send(const halo_route *route, int index)
{
    const halo_strand strand = route->senders[index];
    const bool leads = worker_index() == 0;
    const int wanted = *strand.count;
    const int count = wanted < 0 ? 0 : wanted > strand.capacity ? strand.capacity : wanted;
    if (workers_share(leads && strand.await ? await_epoch(route, &strand, strand.epoch + 1) : 0) <
        0) {
        return;
    }
    strand_move(route, &strand, count, true);
    workers_meet();
    if (leads) {
        flag_release(strand.post, flag_of(strand.epoch + 1, count));
        route->senders[index].epoch = strand.epoch + 1;
    }
}

PROTOCOL void route_receive(const halo_route *route, int index)
{
    const halo_strand strand = route->receivers[index];
    const bool leads = worker_index() == 0;
    const int count = workers_share(leads ? await_epoch(route, &strand, strand.epoch + 1) : 0);
    if (count < 0) {
        return;
    }
    if (strand.buffer) {
        strand_move(route, &strand, count, false);
    }
    if (leads) {
        route->receivers[index].epoch = strand.epoch + 1;
        if (!route->sums && strand.part == 0) {
            *strand.count = count;
        }
    }
}

#endif

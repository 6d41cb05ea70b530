/* An exchange's state, and the calls that run it. create_exchange.c makes one. */
#ifndef HALO_EXCHANGE_H
#define HALO_EXCHANGE_H

#include "field.h"
#include "host_schedule.h"
#include "plan.h"

typedef enum { PHASE_IDLE, PHASE_BEGUN, PHASE_RELAYED } halo_phase;

struct halo_exchange {
    halo_plan *plan;
    halo_context *context;
    int field_count;
    halo_field *fields[HALO_MOST_FIELDS];
    size_t entry_bytes; /* of all fields together */
    int operations;
    int direction_count; /* 2 if it reduces */
    halo_host_schedule schedules[2];
    halo_window window; /* flags and inboxes, for the peers that store or put */

    const halo_transport_ops *ops; /* or NULL */
    void *ops_data;                /* belongs to them */
    halo_local_op migration;

    halo_phase phase;
    halo_direction direction; /* unless idle */
};

static inline bool halo_link_sends(const halo_link *link, halo_direction direction)
{
    return link->is_export == (direction == FILL);
}

static inline int halo_link_stage(const halo_plan *plan, const halo_link *link,
                                  halo_direction direction)
{
    return direction == FILL ? link->pulse : plan->pulses - 1 - link->pulse;
}

/* Whether the transport's ops move its messages, and not stores or puts. */
static inline bool halo_link_uses_ops(const halo_exchange *exchange, const halo_link *link)
{
    return exchange->ops && !exchange->context->maps[link->peer];
}

static inline size_t halo_link_bytes(const halo_exchange *exchange, const halo_link *link)
{
    return halo_round_up(
        halo_packed_offset(exchange->field_count, exchange->entry_bytes, link->capacity));
}

/* Whether the operation may begin now. */
halo_status halo_exchange_admit(const halo_exchange *exchange, halo_operation operation,
                                halo_stream stream);
/* Begin and end in one. Its status leaves the faults out. */
halo_status halo_exchange_whole(halo_exchange *exchange, halo_operation operation,
                                halo_stream stream);
/* The status of a call: in host memory its work is done, so that includes the faults. */
halo_status halo_exchange_outcome(const halo_exchange *exchange, halo_status status);

#endif

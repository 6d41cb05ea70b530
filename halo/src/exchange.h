/* An exchange, and the table that a transport fills in to carry its messages. */
#ifndef HALO_EXCHANGE_H
#define HALO_EXCHANGE_H

#include "field.h"
#include "plan.h"

typedef enum { FILL, REDUCE } halo_direction;

/* The host's copy of one end of a message. */
typedef struct {
    halo_end end;
    char *places[HALO_MOST_FIELDS];
} halo_wire;

/* One direction of an exchange. */
typedef struct {
    halo_wire *wires; /* for each link */
    halo_device_schedule device;
    char *tables;                             /* the schedule's, in the space's memory */
    const halo_port *port;                    /* among those */
    int first_task[2 * HALO_MOST_PULSES + 1]; /* of each step */
    /* For each stage: whether the carrier must act between its sends and its receives. */
    bool ops_act[HALO_MOST_PULSES];
    bool puts; /* some end does */
} halo_host_schedule;

/* Moves the messages between ranks that cannot store into each other, outside the kernels. */
typedef struct {
    /* Collective, but the status is this rank's alone. Wires those links, and sets `ops_act`.
     * Close undoes a failure too, and is called once the ranks have quiesced or given up. */
    halo_status (*open)(halo_exchange *exchange);
    void (*close)(halo_exchange *exchange);
    /* After a stage's sends are enqueued, if not NULL, and before its receives are. */
    halo_status (*dispatch)(halo_exchange *exchange, halo_direction direction, int stage,
                            halo_stream stream);
    halo_status (*collect)(halo_exchange *exchange, halo_direction direction, int stage,
                           halo_stream stream);
} halo_transport_ops;

extern const halo_transport_ops halo_mpi_ops, halo_mpi_stream_ops, halo_mpi_kernel_ops;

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
    struct halo_mpi_channel *channel;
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

static inline bool halo_link_uses_ops(const halo_exchange *exchange, const halo_link *link)
{
    return exchange->ops && !exchange->context->maps[link->peer];
}

static inline size_t halo_link_bytes(const halo_exchange *exchange, const halo_link *link)
{
    return halo_round_up(
        halo_packed_offset(exchange->field_count, exchange->entry_bytes, link->capacity));
}

/* Makes one buffer the place of every field. */
void halo_wire_pack(halo_wire *wire, char *buffer);

/* Collective. Opens the window, and wires the links that are not carried. */
halo_status halo_wire_windows(halo_exchange *exchange);

/* Collective. Cuts the messages into parts, and fills in what the plan says of each end. */
void halo_schedules_divide(halo_exchange *exchange);
/* Once all is wired: deals out the tasks, and uploads the tables. */
halo_status halo_schedule_build(halo_exchange *exchange, halo_direction direction);

/* Whether the operation may begin now. */
halo_status halo_exchange_admit(const halo_exchange *exchange, halo_operation operation,
                                halo_stream stream);
/* Begin and end in one. Its status leaves the faults out. */
halo_status halo_exchange_whole(halo_exchange *exchange, halo_operation operation,
                                halo_stream stream);
/* The status of a call: in host memory its work is done, so that includes the faults. */
halo_status halo_exchange_outcome(const halo_exchange *exchange, halo_status status);

halo_status halo_migration_open(halo_exchange *exchange);
void halo_migration_close(halo_exchange *exchange);

#endif

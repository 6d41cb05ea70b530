/* One direction of one exchange, as the host that launches it sees it. */
#ifndef HALO_HOST_SCHEDULE_H
#define HALO_HOST_SCHEDULE_H

#include "device_schedule.h"

/* The host's copy of one end of a message. */
typedef struct {
    halo_end end;
    char *places[HALO_MOST_FIELDS];
} halo_wire;

typedef struct {
    halo_wire *wires; /* for each link */
    halo_device_schedule device;
    char *tables;                             /* the device schedule's, in the space's memory */
    const halo_port *port;                    /* among those */
    int first_task[2 * HALO_MOST_PULSES + 1]; /* of each step */
    /* For each stage: whether the transport's ops must act between its sends and its receives. */
    bool ops_act[HALO_MOST_PULSES];
    bool puts; /* some end does */
} halo_host_schedule;

#endif

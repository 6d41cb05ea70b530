/* Makes an exchange's schedules: see host_schedule.h and device_schedule.h. */
#ifndef HALO_SCHEDULER_H
#define HALO_SCHEDULER_H

#include "exchange.h"

/* Collective. Cuts the messages into parts, and fills in what the plan says of each end. */
void halo_schedules_divide(halo_exchange *exchange);
/* Once all is wired: lists the tasks, and uploads the tables. */
halo_status halo_schedule_build(halo_exchange *exchange, halo_direction direction);

#endif

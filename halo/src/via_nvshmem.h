/* The transport nvshmem: stores where NVSHMEM maps the peer, and puts elsewhere. */
#ifndef HALO_VIA_NVSHMEM_H
#define HALO_VIA_NVSHMEM_H

#include "transport.h"

const char *halo_nvshmem_obstacle(const halo_job_info *all);
halo_verdict halo_nvshmem_judge(const halo_job_info *all);
/* Sets the context's `nvshmem`, if the module can be loaded. */
halo_status halo_nvshmem_load(halo_context *context);
halo_status halo_nvshmem_start(halo_context *context);
void halo_nvshmem_stop(halo_context *context);
halo_status halo_nvshmem_run(const halo_context *context, const halo_device_schedule *schedule,
                             halo_task_range range, halo_stream stream);

#endif

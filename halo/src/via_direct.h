/* The transport direct: a sender stores into the memory of the peers on its node. */
#ifndef HALO_VIA_DIRECT_H
#define HALO_VIA_DIRECT_H

#include "transport.h"

const char *halo_direct_obstacle(const halo_job_info *all);
halo_verdict halo_direct_judge(const halo_job_info *all);
halo_status halo_direct_start(halo_context *context);

#endif

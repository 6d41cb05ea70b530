/* The table of one instruction set, for a file that has defined what simd.h asks for. */
#ifndef SUNDOG_CPU_KERNEL_TABLE_H
#define SUNDOG_CPU_KERNEL_TABLE_H

#include "cpu/listed_kernel.h"
#include "cpu/mesh_kernel.h"
#include "cpu/pairs_kernel.h"
#include "cpu/prune_kernel.h"
#include "cpu/water_kernel.h"

#define KERNEL_TABLE(name)                                                                         \
    {                                                                                              \
        name, prune_cluster, cluster_forces, find_planes, spread_planes, gather_slots,             \
            listed_batch, water_batch, SIMD_WIDTH                                                  \
    }

#endif

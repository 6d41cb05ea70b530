#include "registry.h"

#include "via_direct.h"
#include "via_mpi.h"
#include "via_nvshmem.h"

static const halo_transport_type table[] = {
    [HALO_TRANSPORT_AUTO] = {.name = "auto"},
    [HALO_TRANSPORT_DIRECT] =
        {
            .name = "direct",
            .stores_label = "direct stores",
            .obstacle = halo_direct_obstacle,
            .judge = halo_direct_judge,
            .start = halo_direct_start,
        },
    [HALO_TRANSPORT_NVSHMEM] =
        {
            .name = "nvshmem",
            .left_out = !HALO_HAS_NVSHMEM,
            .needs_gpu = true,
            .needs_relay = true,
            .maps_fabric = true,
            .stores_label = "NVSHMEM stores",
            .puts_label = "NVSHMEM put-with-signal",
            .obstacle = halo_nvshmem_obstacle,
            .judge = halo_nvshmem_judge,
            .load = halo_nvshmem_load,
            .start = halo_nvshmem_start,
            .stop = halo_nvshmem_stop,
            .run = halo_nvshmem_run,
        },
    [HALO_TRANSPORT_MPI] =
        {
            .name = "mpi",
            .blocks_host = true,
            .needs_relay = true,
            .device_buffers = true,
            .fallback_priority = {[HALO_MEMORY_HOST] = 1, [HALO_MEMORY_DEVICE] = 1},
            .judge = halo_mpi_judge,
            .ops = &halo_mpi_ops,
        },
    [HALO_TRANSPORT_MPI_STREAM] =
        {
            .name = "mpi-stream",
            .progress_thread = true,
            .needs_relay = true,
            .ops = &halo_mpi_stream_ops,
        },
    [HALO_TRANSPORT_MPI_KERNEL] =
        {
            .name = "mpi-kernel",
            .progress_thread = true,
            .fallback_priority = {[HALO_MEMORY_DEVICE] = 2},
            .ops = &halo_mpi_kernel_ops,
        },
};

enum { ROWS = sizeof table / sizeof *table };

static const halo_transport_type *row_of(halo_transport transport)
{
    const size_t row = (size_t)transport;
    return row < ROWS ? &table[row] : NULL;
}

const halo_transport_type *halo_transport_type_of(halo_transport transport)
{
    return transport == HALO_TRANSPORT_AUTO ? NULL : row_of(transport);
}

const halo_transport_type *halo_transport_next(const halo_transport_type *type)
{
    const halo_transport_type *next = (type ? type : &table[HALO_TRANSPORT_AUTO]) + 1;
    return next < table + ROWS ? next : NULL;
}

const char *halo_transport_name(halo_transport transport)
{
    const halo_transport_type *row = row_of(transport);
    return row ? row->name : NULL;
}

int halo_transport_traits(halo_transport transport)
{
    const halo_transport_type *type = halo_transport_type_of(transport);
    if (!type) {
        return 0;
    }
    return (type->left_out ? 0 : HALO_TRAIT_BUILT) | (type->needs_gpu ? HALO_TRAIT_NEEDS_GPU : 0) |
           (type->progress_thread ? HALO_TRAIT_PROGRESS_THREAD : 0) |
           (halo_transport_is_fallback(type) ? HALO_TRAIT_FALLBACK : 0);
}

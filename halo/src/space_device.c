#include "kernels.h"
#include "space.h"

#include <stdlib.h>
#include <string.h>

/* CUDA packs smaller allocations together, and shares only whole blocks of this size. */
enum { IPC_GRANULE = 2 << 20 };

static halo_status status_of(cudaError_t result)
{
    if (result == cudaSuccess) {
        return HALO_OK;
    }
    cudaGetLastError();
    return result == cudaErrorMemoryAllocation ? HALO_ERROR_MEMORY : HALO_ERROR_DEVICE;
}

static void device_release(void *memory)
{
    cudaFree(memory);
}

static void *device_alloc(size_t bytes)
{
    void *memory = NULL;
    if (status_of(cudaMalloc(&memory, bytes ? bytes : 1)) != HALO_OK ||
        status_of(cudaMemset(memory, 0, bytes)) != HALO_OK ||
        status_of(cudaStreamSynchronize(NULL)) != HALO_OK) {
        cudaFree(memory);
        return NULL;
    }
    return memory;
}

static void *device_alloc_staging(size_t bytes)
{
    void *memory = NULL;
    const cudaError_t result = cudaHostAlloc(&memory, bytes ? bytes : 1, cudaHostAllocMapped);
    return status_of(result) == HALO_OK ? memset(memory, 0, bytes) : NULL;
}

static void device_release_staging(void *memory)
{
    cudaFreeHost(memory);
}

static halo_status device_upload(void *to, const void *from, size_t bytes)
{
    const halo_status status = status_of(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice));
    return status != HALO_OK ? status : status_of(cudaStreamSynchronize(NULL));
}

static halo_sharing device_sharing(MPI_Comm comm)
{
    int device = 0;
    int under_mps = 0;
    struct cudaDeviceProp properties = {0};
    cudaGetDevice(&device);
    cudaGetDeviceProperties(&properties, device);
    cudaDeviceGetAttribute(&under_mps, cudaDevAttrMpsEnabled, device);
    int ranks = 0;
    MPI_Comm_size(comm, &ranks);
    halo_sharing sharing = {0};
    for (int rank = 0; rank < ranks; rank++) {
        cudaUUID_t uuid = properties.uuid;
        MPI_Bcast(&uuid, sizeof uuid, MPI_BYTE, rank, comm);
        sharing.ranks_per_device += memcmp(&uuid, &properties.uuid, sizeof uuid) == 0;
    }
    sharing.time_sliced = sharing.ranks_per_device > 1 && !under_mps;
    MPI_Allreduce(MPI_IN_PLACE, &sharing, 2, MPI_INT, MPI_MAX, comm);
    return sharing;
}

typedef struct {
    cudaIpcMemHandle_t handle;
    int valid;
} shared_memory;

static halo_status device_window_open(MPI_Comm comm, size_t bytes, const bool *wanted,
                                      halo_window *window)
{
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    shared_memory mine = {0};
    window->base = device_alloc((bytes / IPC_GRANULE + 1) * IPC_GRANULE);
    halo_status status = window->base ? status_of(cudaIpcGetMemHandle(&mine.handle, window->base))
                                      : HALO_ERROR_MEMORY;
    mine.valid = status == HALO_OK;
    for (int other = 0; other < ranks; other++) {
        shared_memory theirs = mine;
        MPI_Bcast(&theirs, sizeof theirs, MPI_BYTE, other, comm);
        void *base = other == rank ? window->base : NULL;
        if (other != rank && wanted[other] && theirs.valid && status == HALO_OK) {
            status = status_of(
                cudaIpcOpenMemHandle(&base, theirs.handle, cudaIpcMemLazyEnablePeerAccess));
        }
        window->peers[other] = status == HALO_OK ? base : NULL;
    }
    return status;
}

static void device_window_close(MPI_Comm comm, halo_window *window)
{
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    cudaDeviceSynchronize();
    for (int other = 0; other < ranks; other++) {
        if (other != rank && window->peers[other]) {
            cudaIpcCloseMemHandle(window->peers[other]);
        }
    }
    MPI_Barrier(comm);
    cudaFree(window->base);
}

static halo_status device_begin(const halo_route *route, halo_stream stream)
{
    return status_of(halo_kernels_begin(route, stream));
}

static halo_status device_end(const halo_route *route, halo_stream stream)
{
    return status_of(halo_kernels_end(route, stream));
}

static halo_status device_finish(halo_stream stream)
{
    return status_of(cudaStreamSynchronize(stream));
}

const halo_space *halo_device_space(void)
{
    static const halo_space space = {
        .alloc = device_alloc,
        .release = device_release,
        .alloc_staging = device_alloc_staging,
        .release_staging = device_release_staging,
        .upload = device_upload,
        .sharing = device_sharing,
        .window_open = device_window_open,
        .window_close = device_window_close,
        .begin = device_begin,
        .end = device_end,
        .finish = device_finish,
    };
    return status_of(halo_kernels_load()) == HALO_OK ? &space : NULL;
}

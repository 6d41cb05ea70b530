/* The host's side of the transport nvshmem: loading the module, starting NVSHMEM, its memory. */
#include "context.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

enum { TURN_TRIES = 1000, TURN_PAUSE_US = 20000 };

/* NVSHMEM belongs to the process: it starts once, among one group of ranks, and stops with MPI. */
static MPI_Group members = MPI_GROUP_NULL;

halo_status halo_nvshmem_load(halo_context *context)
{
    if (context->nvshmem) {
        return HALO_OK;
    }
    void *library = dlopen("libhalo_nvshmem.so", RTLD_NOW | RTLD_LOCAL);
    const nvshmem_module *module = library ? dlsym(library, NVSHMEM_MODULE_TABLE) : NULL;
    if (!module) {
        return HALO_FAIL(HALO_ERROR_UNAVAILABLE, "NVSHMEM is not available: %s", dlerror());
    }
    if (module->shared_bytes != NVSHMEM_SHARED_BYTES) {
        return HALO_FAIL(HALO_ERROR_UNAVAILABLE, "libhalo_nvshmem.so is of another version");
    }
    context->nvshmem = module;
    return HALO_OK;
}

static int stop_with_mpi(MPI_Comm self, int key, void *module, void *unused)
{
    (void)self;
    (void)key;
    (void)unused;
    ((const nvshmem_module *)module)->stop();
    return MPI_Group_free(&members);
}

static halo_status reported(int result, const char *doing)
{
    return result == 0 ? HALO_OK : HALO_FAIL(HALO_ERROR_DEVICE, "NVSHMEM failed to %s", doing);
}

/* Where ranks share a GPU, NVSHMEM puts questions to MPS's daemon as it starts, and exits if
 * another job's come between. So jobs take turns. Returns a file to close after the turn, or -1. */
static int await_turn(void)
{
    const char *named = getenv("CUDA_MPS_PIPE_DIRECTORY");
    const int folder = open(named ? named : "/tmp/nvidia-mps", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int tries = 0; folder >= 0 && tries < TURN_TRIES; tries++) {
        if (flock(folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
            break;
        }
        usleep(TURN_PAUSE_US);
    }
    return folder;
}

/* Collective. The user's own settings stand. */
static halo_status start(halo_context *context)
{
    const nvshmem_module *module = context->nvshmem;
    int node_ranks = 0;
    MPI_Comm_size(context->node, &node_ranks);
    int needs_network = node_ranks < context->ranks && context->rank_infos[context->rank].network;
    MPI_Allreduce(MPI_IN_PLACE, &needs_network, 1, MPI_INT, MPI_MIN, context->comm);
    if (!needs_network) {
        setenv("NVSHMEM_REMOTE_TRANSPORT", "none", 0);
        setenv("NVSHMEM_DISABLE_LOCAL_ONLY_PROXY", "1", 0); /* a thread that would spin */
    }
    /* These serve only its collectives, and are slow to set up. */
    setenv("NVSHMEM_DISABLE_NCCL", "1", 0);
    setenv("NVSHMEM_DISABLE_NVLS", "1", 0);
    /* Otherwise ranks that share a GPU meet in a file with a fixed name, which ends one of two jobs
     * that start together. Its barriers are single blocks, for which there is always room. */
    setenv("NVSHMEM_IGNORE_CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "1", 0);
    const int turn = context->rank == 0 ? await_turn() : -1;
    nvshmem_unique_id unique_id = {0};
    halo_status status =
        halo_agree(context->comm,
                   reported(context->rank == 0 ? module->make_unique_id(&unique_id) : 0, "start"));
    if (status == HALO_OK) {
        MPI_Bcast(&unique_id, sizeof unique_id, MPI_BYTE, 0, context->comm);
        status =
            halo_agree(context->comm,
                       reported(module->start(&unique_id, context->rank, context->ranks), "start"));
    }
    if (turn >= 0) {
        close(turn);
    }
    if (status == HALO_OK) {
        int key = 0;
        MPI_Comm_group(context->comm, &members);
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, stop_with_mpi, &key, NULL);
        MPI_Comm_set_attr(MPI_COMM_SELF, key, (void *)module);
        MPI_Comm_free_keyval(&key);
    }
    return status;
}

/* Collective. A pair is mapped only if both of its ranks find so. */
static halo_status find_mapped(halo_context *context)
{
    halo_window trial;
    const halo_status status = halo_window_open(context, &halo_symmetric_mapper, 1, &trial);
    if (status != HALO_OK) {
        return status;
    }
    for (int peer = 0; peer < context->ranks; peer++) {
        context->maps[peer] = halo_window_map(context, &trial, peer) != NULL;
    }
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, context->maps, 1, MPI_C_BOOL, context->comm);
    for (int peer = 0; peer < context->ranks; peer++) {
        context->maps[peer] =
            peer == context->rank || (context->maps[peer] && !context->choice.always_puts &&
                                      halo_window_map(context, &trial, peer));
    }
    halo_window_close(context, &trial);
    return HALO_OK;
}

halo_status halo_nvshmem_join(halo_context *context)
{
    int likeness = MPI_IDENT;
    if (members != MPI_GROUP_NULL) {
        MPI_Group group;
        MPI_Comm_group(context->comm, &group);
        MPI_Group_compare(group, members, &likeness);
        MPI_Group_free(&group);
    }
    halo_status status = halo_agree(
        context->comm,
        likeness == MPI_IDENT
            ? HALO_OK
            : HALO_FAIL(
                  HALO_ERROR_UNAVAILABLE,
                  "a process can use nvshmem among only one group of ranks, and has done so"));
    if (status == HALO_OK && members == MPI_GROUP_NULL) {
        status = start(context);
    }
    if (status == HALO_OK) {
        status = halo_agree(context->comm, reported(context->nvshmem->load(), "load its kernel"));
    }
    return status == HALO_OK ? find_mapped(context) : status;
}

halo_status halo_nvshmem_run(const halo_context *context, const halo_device_schedule *schedule,
                             halo_task_range range, halo_stream stream)
{
    return reported(context->nvshmem->run(schedule, range, stream), "launch its kernel");
}

/* Every rank takes as much as the one that needs most. */
static halo_status symmetric_open(halo_context *context, size_t bytes, halo_window *window)
{
    uint64_t most = halo_round_up(bytes + 1);
    MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_UINT64_T, MPI_MAX, context->comm);
    window->base = context->nvshmem->alloc(most);
    return window->base ? context->space->clear(window->base, bytes) : halo_allocated(false);
}

static char *symmetric_map(halo_context *context, halo_window *window, int peer)
{
    return context->nvshmem->map(window->base, peer);
}

static void symmetric_close(halo_context *context, halo_window *window)
{
    if (window->base) {
        context->nvshmem->release(window->base);
    }
}

const halo_mapper halo_symmetric_mapper = {symmetric_open, symmetric_map, symmetric_close};

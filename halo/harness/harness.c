#include "harness.h"

#include "gpu.h"

#include <stdlib.h>
#include <string.h>

/* Open MPI uses its CUDA paths only if the device is taken before MPI starts, so the launcher must
 * tell. */
static int rank_on_node(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                        "SLURM_LOCALID", NULL};
    for (const char *const *name = names; *name; name++) {
        const char *value = getenv(*name);
        if (value) {
            return (int)strtol(value, NULL, 10);
        }
    }
    return 0;
}

harness harness_start(const char *memory)
{
    int threads = 0;
    harness h = {0};
    if (strcmp(memory, "gpu") == 0) {
        h.memory = HALO_MEMORY_DEVICE;
        gpu.start(&h, rank_on_node());
    } else if (strcmp(memory, "cpu") != 0) {
        harness_fail(2, "'%s' is not cpu or gpu", memory);
    }
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &threads);
    MPI_Comm_rank(MPI_COMM_WORLD, &h.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &h.ranks);
    return h;
}

void harness_stop(harness *h)
{
    harness_wait(h);
    MPI_Finalize();
}

static bool on_gpu(const harness *h)
{
    return h->memory == HALO_MEMORY_DEVICE;
}

void harness_adopt_thread(const harness *h)
{
    if (on_gpu(h)) {
        gpu.take(rank_on_node());
    }
}

void *harness_alloc(const harness *h, size_t bytes)
{
    return on_gpu(h) ? gpu.alloc(bytes) : harness_host_alloc(bytes, 1);
}

void harness_free(const harness *h, void *memory)
{
    (on_gpu(h) ? gpu.release : free)(memory);
}

void harness_copy(const harness *h, void *to, const void *from, size_t bytes)
{
    if (on_gpu(h)) {
        gpu.copy(h, to, from, bytes);
    } else if (bytes > 0) {
        memcpy(to, from, bytes);
    }
}

void harness_wait(const harness *h)
{
    if (on_gpu(h)) {
        gpu.wait(h);
    }
}

void harness_order(const harness *h, halo_stream first, halo_stream then)
{
    if (on_gpu(h)) {
        gpu.order(h, first, then);
    }
}

void harness_work(const harness *h, double seconds)
{
    if (on_gpu(h)) {
        gpu.work(h, seconds);
        return;
    }
    /* A count and not a clock, so that time for which the thread is held up is not work done. */
    const double nominal_hertz = 5e8;
    for (volatile long left = (long)(seconds * nominal_hertz); left > 0; left = left - 1) {
    }
}

recording harness_record(const harness *h, const halo_context *context, void (*enqueue)(void *),
                         void *argument)
{
    recording work = {.enqueue = enqueue, .argument = argument};
    if (on_gpu(h) && halo_context_can_capture(context)) {
        gpu.record(h, &work);
    }
    return work;
}

void harness_replay(const harness *h, const recording *work)
{
    if (work->graph) {
        gpu.replay(h, work->graph);
    } else {
        work->enqueue(work->argument);
    }
}

void harness_forget(recording *work)
{
    if (work->graph) {
        gpu.forget(work->graph);
    }
}

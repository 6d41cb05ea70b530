#include "cuda/backend.h"

#include "cuda/fft.h"
#include "cuda/graphs.h"
#include "cuda/launch.h"

#include <stdio.h>
#include <stdlib.h>

enum { OLDEST_ARCHITECTURE = 8 };

typedef struct {
    backend base;
    const local_system *s;
    error failure;
    cudaStream_t streams[LANE_COUNT];
    cudaEvent_t events[LANE_COUNT];
    graph_cache graphs;
    cuda_fft fft;
    grid_slab slab; /* that it is for */
    void *scan_scratch;
    size_t scan_bytes;
} cuda_backend;

static bool healthy(const cuda_backend *gpu)
{
    return gpu->failure.code == STATUS_OK;
}

static void fail(error *err, cudaError_t result, const char *doing)
{
    err->blames_gpu |= err->code == STATUS_OK && result != cudaErrorMemoryAllocation;
    error_set(err, STATUS_FAILED, "the GPU failed while %s: %s", doing, cudaGetErrorString(result));
}

static void note(cuda_backend *gpu, cudaError_t result, const char *doing)
{
    if (result != cudaSuccess) {
        fail(&gpu->failure, result, doing);
    }
}

static void note_fft(cuda_backend *gpu, cufftResult result)
{
    if (result != CUFFT_SUCCESS) {
        gpu->failure.blames_gpu |= healthy(gpu) && result != CUFFT_ALLOC_FAILED;
        error_set(&gpu->failure, STATUS_FAILED, "cuFFT failed with code %d", (int)result);
    }
}

static void *cuda_alloc(backend *self, size_t bytes)
{
    cuda_backend *gpu = (cuda_backend *)self;
    void *memory = NULL;
    if (healthy(gpu)) {
        note(gpu, cudaMalloc(&memory, bytes ? bytes : 1), "allocating memory");
    }
    if (healthy(gpu)) {
        note(gpu, cudaMemsetAsync(memory, 0, bytes, gpu->streams[LANE_MAIN]), "clearing memory");
    }
    return memory;
}

static void cuda_release(backend *self, void *memory)
{
    (void)self;
    cudaFree(memory);
}

static void cuda_copy(backend *self, void *to, const void *from, size_t bytes)
{
    cuda_backend *gpu = (cuda_backend *)self;
    if (healthy(gpu)) {
        cudaStream_t stream = gpu->streams[LANE_MAIN];
        note(gpu, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "running steps");
        note(gpu, cudaStreamSynchronize(stream), "running steps");
    }
}

static void cuda_bind(backend *self, const local_system *s)
{
    cuda_backend *gpu = (cuda_backend *)self;
    gpu->s = s;
    graph_cache_clear(&gpu->graphs);
    if (!slabs_are_same(&gpu->slab, &s->mesh.slab)) {
        cuda_fft_destroy(&gpu->fft);
        gpu->slab = s->mesh.slab;
    }
    if (healthy(gpu) && s->mesh.modes && gpu->fft.count == 0) {
        note_fft(gpu, cuda_fft_create(&gpu->fft, &s->mesh, gpu->streams[LANE_MESH]));
    }
    const int longest = int_max(stage_longest_scan(s),
                                int_max(s->capacity[CAPACITY_BINS], s->capacity[CAPACITY_COLUMNS]));
    note(gpu, launch_scan(NULL, &gpu->scan_bytes, NULL, longest, NULL), "planning a scan");
    cudaFree(gpu->scan_scratch);
    gpu->scan_scratch = cuda_alloc(self, gpu->scan_bytes);
}

static void run_pairs(const local_system *s, int begin, int end, step_kind kind,
                      cudaStream_t stream)
{
    if (kind & STEP_PRUNE) {
        launch_prune(s, begin, end, stream);
    }
    launch_pairs(s, begin, end, kind, stream);
}

static void cuda_run(backend *self, lane on, stage which, step_kind kind)
{
    cuda_backend *gpu = (cuda_backend *)self;
    const local_system *s = gpu->s;
    cudaStream_t stream = gpu->streams[on];
    if (!healthy(gpu)) {
        return;
    }
    switch (which) {
    case STAGE_HOME_PAIRS:
        run_pairs(s, 0, s->zone_start[1], kind, stream);
        break;
    case STAGE_GHOST_PAIRS:
        run_pairs(s, s->zone_start[1], s->slots / CLUSTER_SIZE, kind, stream);
        break;
    case STAGE_SPREAD:
        launch_spread(s, stream);
        break;
    case STAGE_SOLVE:
        launch_solve(s, kind, stream);
        break;
    case STAGE_FORWARD_FFT:
    case STAGE_FORWARD_LINES:
    case STAGE_INVERSE_LINES:
    case STAGE_INVERSE_FFT:
        note_fft(gpu, cuda_fft_run(&gpu->fft, &s->mesh, which));
        break;
    case STAGE_GATHER:
        launch_gather(s, stream);
        break;
    case STAGE_UPDATE_AND_SEND:
        launch_update_and_send(s, kind, stream);
        break;
    case STAGE_MERGE_FORCES: /* every kernel adds to the one array */
        break;
    default:
        launch_shared(s, which, kind, stream);
    }
    note(gpu, cudaGetLastError(), "launching a kernel");
}

static void cuda_scan(backend *self, int *counts, int n)
{
    cuda_backend *gpu = (cuda_backend *)self;
    size_t bytes = gpu->scan_bytes;
    if (healthy(gpu)) {
        note(gpu, launch_scan(gpu->scan_scratch, &bytes, counts, n, gpu->streams[LANE_MAIN]),
             "launching a scan");
    }
}

static void cuda_order(backend *self, lane first, lane then)
{
    cuda_backend *gpu = (cuda_backend *)self;
    if (gpu->streams[first] != gpu->streams[then]) {
        note(gpu, cudaEventRecord(gpu->events[first], gpu->streams[first]), "ordering its work");
        note(gpu, cudaStreamWaitEvent(gpu->streams[then], gpu->events[first], 0),
             "ordering its work");
    }
}

static void *cuda_stream(backend *self, lane on)
{
    return ((cuda_backend *)self)->streams[on];
}

static void cuda_replay(backend *self, work_recipe recipe, void *argument, unsigned key)
{
    cuda_backend *gpu = (cuda_backend *)self;
    if (healthy(gpu)) {
        note(gpu, graph_cache_launch(&gpu->graphs, gpu->streams[LANE_MAIN], recipe, argument, key),
             "launching a graph");
    }
}

static bool cuda_check(backend *self, error *err)
{
    return error_adopt(err, &((cuda_backend *)self)->failure);
}

static void cuda_destroy(backend *self)
{
    cuda_backend *gpu = (cuda_backend *)self;
    graph_cache_clear(&gpu->graphs);
    cuda_fft_destroy(&gpu->fft);
    cudaFree(gpu->scan_scratch);
    for (int on = 0; on < LANE_COUNT && gpu->events[on]; on++) {
        cudaEventDestroy(gpu->events[on]);
        if (on == LANE_MAIN || gpu->streams[on] != gpu->streams[LANE_MAIN]) {
            cudaStreamDestroy(gpu->streams[on]);
        }
    }
    free(gpu);
}

/* Home pairs fill the card, and the other lanes are chains of short kernels, so those go first. */
static void create_lanes(cuda_backend *gpu)
{
    const bool one_stream = getenv("SUNDOG_ONE_STREAM") != NULL;
    int lowest = 0;
    int highest = 0;
    note(gpu, cudaDeviceGetStreamPriorityRange(&lowest, &highest), "starting");
    for (int on = 0; on < LANE_COUNT && healthy(gpu); on++) {
        gpu->streams[on] = gpu->streams[LANE_MAIN];
        if (on == LANE_MAIN || !one_stream) {
            note(gpu,
                 cudaStreamCreateWithPriority(&gpu->streams[on], cudaStreamNonBlocking,
                                              on == LANE_MAIN ? lowest : highest),
                 "starting");
        }
        note(gpu, cudaEventCreateWithFlags(&gpu->events[on], cudaEventDisableTiming), "starting");
    }
}

const char *cuda_describe_build(void)
{
    return "gpu (" SUNDOG_CUDA_BUILD ")";
}

int cuda_device_count(const char **why_none, error *err)
{
    int count = 0;
    const cudaError_t result = cudaGetDeviceCount(&count);
    if (result == cudaErrorMpsServerNotReady) {
        fail(err, result, "starting");
    }
    if (result != cudaSuccess || count == 0) {
        *why_none = result == cudaErrorInsufficientDriver
                        ? "no NVIDIA driver was found, or it is too old for this build"
                        : cudaGetErrorString(result);
        return 0;
    }
    for (int device = 0; device < count; device++) {
        int major = 0;
        cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
        if (major >= OLDEST_ARCHITECTURE) {
            return count;
        }
    }
    *why_none = "Sundog needs a GPU of the Ampere generation or newer";
    return 0;
}

bool cuda_device_bus_id(int device, char *text, int size)
{
    const bool known = cudaDeviceGetPCIBusId(text, size, device) == cudaSuccess;
    cudaGetLastError();
    return known;
}

void cuda_device_take(int device)
{
    cudaSetDevice(device);
    cudaGetLastError();
}

backend *cuda_backend_create(int device, error *err)
{
    cuda_backend *gpu = memory_alloc(1, sizeof *gpu);
    gpu->base = (backend){.on_gpu = true,
                          .sum_copies = CUDA_SUM_COPIES,
                          .alloc = cuda_alloc,
                          .release = cuda_release,
                          .upload = cuda_copy,
                          .download = cuda_copy,
                          .bind = cuda_bind,
                          .run = cuda_run,
                          .scan = cuda_scan,
                          .order = cuda_order,
                          .stream = cuda_stream,
                          .replay = cuda_replay,
                          .check = cuda_check,
                          .destroy = cuda_destroy};
    struct cudaDeviceProp properties = {0};
    note(gpu, cudaSetDevice(device), "starting");
    note(gpu, cudaGetDeviceProperties(&properties, device), "starting");
    create_lanes(gpu);
    /* Two blocks fit on a multiprocessor, however many registers they have. */
    gpu->base.waiting_items = 2 * BLOCK_THREADS * properties.multiProcessorCount;
    snprintf(gpu->base.description, sizeof gpu->base.description, "GPU %d (%s)", device,
             properties.name);
    if (properties.major > 0 && properties.major < OLDEST_ARCHITECTURE) {
        error_set(err, STATUS_BAD_INPUT, "%s is older than Ampere; choose another with -gpu_id",
                  gpu->base.description);
    }
    if (!cuda_check(&gpu->base, err) || properties.major < OLDEST_ARCHITECTURE) {
        cuda_destroy(&gpu->base);
        return NULL;
    }
    return &gpu->base;
}

#include "device/cuda/runner.h"

#include "device/cuda/gpu.h"
#include "device/cuda/transforms.h"

/* Members that are out of step can meet in ever new ways. */
enum { MOST_GRAPHS = 64 };

typedef struct {
    int members;
    uint64_t *serials;
    char *own; /* on the device */
} joint_graph;

typedef struct {
    cuda_backend gpu;
    joint_transforms transforms;
    arena pool;
    int count;
    joint_graph graphs[MOST_GRAPHS]; /* by their keys */
    joint_tape newest;               /* until it has been captured */
} runner;

/* Those that are under way will finish. */
static void forget_graphs(runner *r)
{
    graph_cache_clear(&r->gpu.graphs);
    for (; r->count > 0; r->count--) {
        r->gpu.base.release(&r->gpu.base, r->graphs[r->count - 1].own);
    }
    arena_free(&r->pool);
}

static void destroy(void *self)
{
    runner *r = self;
    forget_graphs(r);
    transforms_destroy(&r->transforms);
    r->gpu.base.destroy(&r->gpu.base);
}

static void *create(int gpu, error *err)
{
    runner *r = memory_alloc(1, sizeof *r);
    r->transforms.device = &r->gpu.base;
    if (!cuda_open(&r->gpu, (cuda_request){gpu, .is_pooled = true}, err)) {
        destroy(r);
        return NULL;
    }
    return r;
}

static void launch_one(runner *r, const joint_launch *what, const char *own)
{
    backend *device = &r->gpu.base;
    const tape_launch *launch = &what->launch;
    if (launch->kind == LAUNCH_ORDER) {
        device->order(device, launch->on, *(const stream_id *)launch->common.bytes);
    } else if (launch->kind == LAUNCH_TRANSFORM) {
        transforms_launch(&r->transforms, what, (const transform_ends *)own);
    } else {
        const kernel_shape *shape = launch->common.bytes;
        void *parameters[] = {(void *)&own, (void *)(shape + 1)};
        launch_grid(shape, launch->blocks, what->members, parameters, r->gpu.streams[launch->on]);
    }
    cuda_note(&r->gpu, cudaGetLastError(), "launching a kernel");
}

static void recipe(void *self, uint64_t key)
{
    runner *r = self;
    for (int i = 0; i < r->newest.count; i++) {
        launch_one(r, &r->newest.launches[i], r->graphs[key].own + r->newest.launches[i].offset);
    }
}

static bool is_made_of(const joint_graph *graph, const tape *const *tapes, int count)
{
    bool is_same = graph->members == count;
    for (int k = 0; k < count && is_same; k++) {
        is_same = graph->serials[k] == tapes[k]->serial;
    }
    return is_same;
}

/* Returns its key. */
static int add_graph(runner *r, const tape *const *tapes, int count, arena *pool)
{
    backend *device = &r->gpu.base;
    const joint_tape *joint = &r->newest;
    r->newest = tapes_join(tapes, count, pool);
    bool must_forget = r->count == MOST_GRAPHS;
    for (const joint_launch *one = joint->launches; one < joint->launches + joint->count; one++) {
        must_forget |=
            one->launch.kind == LAUNCH_TRANSFORM && transforms_prepare(&r->transforms, one);
    }
    if (must_forget) {
        forget_graphs(r);
    }
    joint_graph *graph = &r->graphs[r->count++];
    *graph = (joint_graph){count, .own = device->alloc(device, joint->own.size)};
    graph->serials = ARENA_NEW(&r->pool, uint64_t, count);
    for (int k = 0; k < count; k++) {
        graph->serials[k] = tapes[k]->serial;
    }
    device->upload(device, graph->own, joint->own.bytes, joint->own.size);
    return r->count - 1;
}

static void launch_tapes(runner *r, const tape *const *tapes, int count)
{
    arena pool = {0};
    int key = 0;
    while (key < r->count && !is_made_of(&r->graphs[key], tapes, count)) {
        key++;
    }
    key = key < r->count ? key : add_graph(r, tapes, count, &pool);
    r->gpu.base.launch_graph(&r->gpu.base, recipe, r, (uint64_t)key);
    arena_free(&pool);
}

static void run(void *self, const tape_queue *queues, int count, bool has_changed, error *err)
{
    runner *r = self;
    backend *device = &r->gpu.base;
    if (has_changed) {
        forget_graphs(r);
    }
    const tape *tapes[count];
    for (int place = 0, members = count; members > 0 && device->failure.code == STATUS_OK;
         place++) {
        members = 0;
        for (int k = 0; k < count; k++) {
            if (place < queues[k].count) {
                tapes[members++] = queues[k].tapes[place];
            }
        }
        if (members > 0) {
            launch_tapes(r, tapes, members);
        }
    }
    /* Even after a failure, since the members will release their memory. */
    cuda_note(&r->gpu, cudaStreamSynchronize(r->gpu.streams[STREAM_MAIN]), "running steps");
    error_adopt(err, &device->failure);
}

const runner_type cuda_runner = {create, run, destroy};

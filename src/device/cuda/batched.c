/* The back end of a batch's member. Graphs become tapes, which wait in a queue. Everything else is
 * done on a stream of its own, after the batch has run that queue. */
#include "device/cuda/backend.h"
#include "device/cuda/gpu.h"
#include "device/cuda/launch.h"
#include "device/cuda/runner.h"

typedef struct keyed_tape {
    tape tape;
    uint64_t key;
    struct keyed_tape *next;
} keyed_tape;

typedef struct {
    cuda_backend gpu;
    backend direct; /* its operations */
    batch_member member;
    keyed_tape *tapes;
    tape *recording;
    bool has_own_work; /* on its stream, that nothing has waited for */
} batched_backend;

/* The batch has other streams, so the member's own work must be over before the queue starts. */
static const backend *drained(backend *self, bool leaves_work)
{
    batched_backend *b = (batched_backend *)self;
    if (b->member.queue.count > 0 && b->has_own_work) {
        b->direct.await(self, STREAM_MAIN);
    }
    if (self->failure.code != STATUS_OK) {
        b->member.queue.count = 0;
    }
    batch_drain(&b->member);
    b->has_own_work = leaves_work;
    return &b->direct;
}

static void *batched_alloc(backend *self, size_t bytes)
{
    return drained(self, true)->alloc(self, bytes);
}

static void batched_release(backend *self, void *memory)
{
    drained(self, true)->release(self, memory);
}

static void batched_release_pinned(backend *self, void *memory)
{
    drained(self, true)->release_pinned(self, memory);
}

static void batched_upload(backend *self, void *to, const void *from, size_t bytes)
{
    drained(self, false)->upload(self, to, from, bytes);
}

static void batched_download(backend *self, void *to, const void *from, size_t bytes)
{
    drained(self, false)->download(self, to, from, bytes);
}

static void batched_copy(backend *self, void *to, const void *from, size_t bytes)
{
    drained(self, true)->copy(self, to, from, bytes);
}

static void batched_await(backend *self, stream_id on)
{
    drained(self, false)->await(self, on);
}

static void *batched_stream(backend *self, stream_id on)
{
    return drained(self, true)->stream(self, on);
}

static void forget_tapes(batched_backend *b)
{
    while (b->tapes) {
        keyed_tape *old = b->tapes;
        b->tapes = old->next;
        arena_free(&old->tape.pool);
        memory_free(old);
    }
}

static void batched_prepare(backend *self, stage_needs needs)
{
    batched_backend *b = (batched_backend *)self;
    drained(self, true);
    forget_tapes(b);
    batch_renew(&b->member, needs.likeness);
}

static gpu_queue queue_on(batched_backend *b, stream_id on)
{
    if (!b->recording) {
        drained(&b->gpu.base, true);
    }
    return (gpu_queue){b->gpu.streams[on], b->recording, on};
}

static void batched_run(backend *self, stream_id on, const stage *which, const void *arguments,
                        const stage_launch *launch)
{
    batched_backend *b = (batched_backend *)self;
    const gpu_queue queue = queue_on(b, on);
    if (queue.tape) {
        which->on_gpu(arguments, launch, &queue);
    } else {
        b->direct.run(self, on, which, arguments, launch);
    }
}

static void batched_scan(backend *self, int *counts, int n)
{
    batched_backend *b = (batched_backend *)self;
    const gpu_queue queue = queue_on(b, STREAM_MAIN);
    if (self->failure.code == STATUS_OK) {
        launch_block_scan(&queue, counts, n);
        cuda_note(&b->gpu, cudaGetLastError(), "launching a scan");
    }
}

static void batched_order(backend *self, stream_id first, stream_id then)
{
    batched_backend *b = (batched_backend *)self;
    if (b->recording && first != then) {
        const gpu_queue queue = queue_on(b, first);
        queue_record(&queue, LAUNCH_ORDER, &then, sizeof then, NULL, 0, 0);
    }
}

static void batched_launch_graph(backend *self, graph_recipe recipe, void *argument, uint64_t key)
{
    batched_backend *b = (batched_backend *)self;
    if (self->failure.code != STATUS_OK) {
        return;
    }
    keyed_tape *found = b->tapes;
    while (found && found->key != key) {
        found = found->next;
    }
    if (!found) {
        found = memory_alloc(1, sizeof *found);
        *found = (keyed_tape){{.serial = batch_new_serial(&b->member)}, key, b->tapes};
        b->tapes = found;
        b->recording = &found->tape;
        recipe(argument, key);
        b->recording = NULL;
    }
    batch_queue(&b->member, &found->tape);
}

static void batched_stand_aside(backend *self, bool is_aside)
{
    batch_stand_aside(&((batched_backend *)self)->member, is_aside);
}

static void batched_destroy(backend *self)
{
    batched_backend *b = (batched_backend *)self;
    batch_leave(&b->member);
    forget_tapes(b);
    b->direct.destroy(self);
}

backend *cuda_batched_backend_create(int device, batch_set *batches, error *err)
{
    batched_backend *b = memory_alloc(1, sizeof *b);
    backend *self = &b->gpu.base;
    if (!cuda_open(&b->gpu, (cuda_request){device, .one_stream = true, .is_pooled = true}, err)) {
        self->destroy(self);
        return NULL;
    }
    b->direct = *self;
    b->member = (batch_member){batches, &cuda_runner, device, .failure = &self->failure};
    self->is_batched = true;
    self->alloc = batched_alloc;
    self->release = batched_release;
    self->release_pinned = batched_release_pinned;
    self->upload = batched_upload;
    self->download = batched_download;
    self->copy = batched_copy;
    self->prepare = batched_prepare;
    self->run = batched_run;
    self->scan = batched_scan;
    self->order = batched_order;
    self->await = batched_await;
    self->stream = batched_stream;
    self->launch_graph = batched_launch_graph;
    self->stand_aside = batched_stand_aside;
    self->destroy = batched_destroy;
    return self;
}

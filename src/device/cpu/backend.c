#include "device/cpu/backend.h"

#include "base/memory.h"
#include "device/cpu/threads.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    backend base;
    cpu_threads threads;
} cpu_backend;

static void cpu_enter(backend *self)
{
    (void)self;
}

static void cpu_stand_aside(backend *self, bool is_aside)
{
    (void)self;
    (void)is_aside;
}

static void *cpu_alloc(backend *self, size_t bytes)
{
    (void)self;
    return memory_alloc(bytes, 1);
}

static void cpu_release(backend *self, void *memory)
{
    (void)self;
    memory_free(memory);
}

static void cpu_copy(backend *self, void *to, const void *from, size_t bytes)
{
    (void)self;
    memcpy(to, from, bytes);
}

static void cpu_prepare(backend *self, stage_needs needs)
{
    cpu_threads_resize(&((cpu_backend *)self)->threads, needs.slots);
}

static void cpu_run(backend *self, stream_id on, const stage *which, const void *arguments,
                    const stage_launch *launch)
{
    (void)on;
    if (!(launch->halted && *launch->halted)) {
        which->on_cpu(arguments, launch, &((cpu_backend *)self)->threads);
    }
}

static void cpu_merge(backend *self, vec4 *f)
{
    cpu_threads_merge(&((cpu_backend *)self)->threads, f);
}

static void cpu_scan(backend *self, int *counts, int n)
{
    (void)self;
    unsigned sum = 0; /* a halted search leaves arbitrary counts */
    for (int i = 0; i <= n; i++) {
        const unsigned count = (unsigned)counts[i];
        counts[i] = (int)sum;
        sum += count;
    }
}

static void cpu_order(backend *self, stream_id first, stream_id then)
{
    (void)self;
    (void)first;
    (void)then;
}

static void cpu_await(backend *self, stream_id on)
{
    (void)self;
    (void)on;
}

static void *cpu_stream(backend *self, stream_id on)
{
    (void)self;
    (void)on;
    return NULL;
}

static void cpu_launch_graph(backend *self, graph_recipe recipe, void *argument, uint64_t key)
{
    (void)self;
    recipe(argument, key);
}

static void cpu_destroy(backend *self)
{
    cpu_backend *cpu = (cpu_backend *)self;
    memory_free(cpu->threads.forces);
    memory_free(cpu);
}

backend *cpu_backend_create(int threads, instruction_set instructions)
{
    cpu_backend *cpu = memory_alloc(1, sizeof *cpu);
    *cpu = (cpu_backend){
        .base = {.sum_copies = threads,
                 .enter = cpu_enter,
                 .stand_aside = cpu_stand_aside,
                 .alloc = cpu_alloc,
                 .release = cpu_release,
                 .alloc_pinned = cpu_alloc,
                 .release_pinned = cpu_release,
                 .upload = cpu_copy,
                 .download = cpu_copy,
                 .copy = cpu_copy,
                 .prepare = cpu_prepare,
                 .run = cpu_run,
                 .merge = cpu_merge,
                 .scan = cpu_scan,
                 .order = cpu_order,
                 .await = cpu_await,
                 .stream = cpu_stream,
                 .launch_graph = cpu_launch_graph,
                 .destroy = cpu_destroy},
        .threads = {.count = threads, .instructions = instructions},
    };
    snprintf(cpu->base.description, sizeof cpu->base.description, "CPU, %s kernels, %d thread%s",
             instruction_set_name(instructions), threads, threads == 1 ? "" : "s");
    return &cpu->base;
}

/* A stage is a piece of a step that a back end can run: a loop on the CPU, and a kernel on a GPU.
 * Launching one takes only plain data, so launches can be recorded, or joined across replicas.
 * define_stage.h makes most of them from a function of one item. */
#ifndef SUNDOG_DEVICE_STAGE_H
#define SUNDOG_DEVICE_STAGE_H

#include "base/exact_sums.h"
#include "model/step_kind.h"

/* It lives in the back end's memory, and advances after each graph of steps. */
typedef struct {
    int64_t step; /* the next to be done */
    double start_time, time_step;
    double offset; /* ps, for a rerun's frame whose time is not that of its step */
} step_clock;

/* What a stage is told beside its own arguments and its item. */
typedef struct {
    step_kind kind;
    int detail; /* for a stage that runs several times in a step */
    const step_clock *clock;
    int steps_ahead; /* of the clock */
    sum_table sums;  /* the copy for this team; see team_add */
    /* If the launch scatters; see context_forces. On a CPU the first is a thread's own array. */
    vec4 *f;
    double *exact_f;
} stage_context;

HOST_DEVICE force_target context_forces(stage_context context)
{
    const force_target to = {context.f, context.exact_f, 0};
    return to;
}

HOST_DEVICE int64_t context_step(stage_context context)
{
    return context.clock->step + context.steps_ahead;
}

HOST_DEVICE double context_time(stage_context context)
{
    const step_clock *clock = context.clock;
    return clock->start_time + (double)context_step(context) * clock->time_step + clock->offset;
}

typedef struct {
    stage_context context; /* with the first copy of the sums */
    int items;
    const int *halted; /* NULL, or a flag that makes the stage do nothing; not for one that sums */
    /* A multiprocessor divides its memory anew between cache and shared memory only when it is
     * idle. With this the kernel takes the division that cuFFT needs, which can then run beside it.
     */
    bool leaves_room_for_fft;
} stage_launch;

struct cpu_threads;
struct gpu_queue;

typedef struct {
    void (*on_cpu)(const void *arguments, const stage_launch *launch,
                   const struct cpu_threads *threads);
    /* It only enqueues, and copies the arguments. */
    void (*on_gpu)(const void *arguments, const stage_launch *launch,
                   const struct gpu_queue *queue);
} stage;

/* Declares the second of those. */
#define GPU_LAUNCHER(name)                                                                         \
    C_LINKAGE void name(const void *arguments, const stage_launch *launch,                         \
                        const struct gpu_queue *queue)

#endif

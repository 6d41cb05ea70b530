#include "cpu/backend.h"

#include "cpu/fft.h"
#include "cpu/mesh.h"
#include "cpu/pairs.h"
#include "cpu/stages.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    backend base;
    const local_system *s;
    cpu_threads threads;
    bool long_run;
    cpu_pairs pairs;
    int *first_planes;
    cpu_fft *fft;
    grid_slab slab; /* that it is for */
} cpu_backend;

static void *cpu_alloc(backend *self, size_t bytes)
{
    (void)self;
    return memory_alloc(bytes, 1);
}

static void cpu_release(backend *self, void *memory)
{
    (void)self;
    free(memory);
}

static void cpu_copy(backend *self, void *to, const void *from, size_t bytes)
{
    (void)self;
    memcpy(to, from, bytes);
}

static void cpu_bind(backend *self, const local_system *s)
{
    cpu_backend *cpu = (cpu_backend *)self;
    cpu->s = s;
    cpu_threads_resize(&cpu->threads, s);
    free(cpu->first_planes);
    cpu->first_planes = memory_alloc((size_t)s->home_slots + MOST_LANES, sizeof(int));
    if (!cpu->pairs.cuts) {
        cpu_pairs_create(&cpu->pairs, s, cpu->threads.count, cpu->long_run);
    }
    if (!slabs_are_same(&cpu->slab, &s->mesh.slab)) {
        cpu_fft_destroy(cpu->fft);
        cpu->fft = NULL;
        cpu->slab = s->mesh.slab;
    }
    if (s->mesh.modes && !cpu->fft) {
        cpu->fft = cpu_fft_create(&s->mesh, cpu->threads.count, cpu->long_run);
    }
}

static void cpu_run(backend *self, lane on, stage which, step_kind kind)
{
    (void)on;
    const cpu_backend *cpu = (cpu_backend *)self;
    const local_system *s = cpu->s;
    switch (which) {
    case STAGE_HOME_PAIRS:
        cpu_pairs_run(&cpu->pairs, s, &cpu->threads, 0, kind);
        break;
    case STAGE_GHOST_PAIRS:
        /* Zone by zone, so that capacities do not decide which thread sums what. */
        for (int zone = 1; zone < s->layout.zone_count; zone++) {
            cpu_pairs_run(&cpu->pairs, s, &cpu->threads, zone, kind);
        }
        break;
    case STAGE_SPREAD:
        cpu_spread(s, &cpu->threads, cpu->first_planes);
        break;
    case STAGE_FORWARD_FFT:
        cpu_fft_forward(cpu->fft, &s->mesh);
        break;
    case STAGE_SOLVE:
        cpu_fft_solve(cpu->fft, s, kind);
        break;
    case STAGE_FORWARD_LINES: /* these are part of solving */
    case STAGE_INVERSE_LINES:
        break;
    case STAGE_INVERSE_FFT:
        cpu_fft_inverse(cpu->fft, &s->mesh);
        break;
    case STAGE_GATHER:
        cpu_gather(s, &cpu->threads);
        break;
    case STAGE_UPDATE_AND_SEND:
        cpu_update_and_send(s, &cpu->threads, kind);
        break;
    case STAGE_MERGE_FORCES:
        cpu_threads_merge(&cpu->threads, s);
        break;
    default:
        cpu_run_shared(s, &cpu->threads, which, kind);
    }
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

static void cpu_order(backend *self, lane first, lane then)
{
    (void)self;
    (void)first;
    (void)then;
}

static void *cpu_stream(backend *self, lane on)
{
    (void)self;
    (void)on;
    return NULL;
}

static void cpu_replay(backend *self, work_recipe recipe, void *argument, unsigned key)
{
    (void)self;
    recipe(argument, key);
}

static bool cpu_check(backend *self, error *err)
{
    (void)self;
    (void)err;
    return true;
}

static void cpu_destroy(backend *self)
{
    cpu_backend *cpu = (cpu_backend *)self;
    cpu_fft_destroy(cpu->fft);
    cpu_pairs_destroy(&cpu->pairs);
    free(cpu->first_planes);
    free(cpu->threads.forces);
    free(cpu);
}

backend *cpu_backend_create(int threads, bool long_run, error *err)
{
    const cpu_kernels *kernels = cpu_kernels_choose(err);
    if (!kernels) {
        return NULL;
    }
    cpu_backend *cpu = memory_alloc(1, sizeof *cpu);
    *cpu = (cpu_backend){
        .base = {.sum_copies = threads,
                 .alloc = cpu_alloc,
                 .release = cpu_release,
                 .upload = cpu_copy,
                 .download = cpu_copy,
                 .bind = cpu_bind,
                 .run = cpu_run,
                 .scan = cpu_scan,
                 .order = cpu_order,
                 .stream = cpu_stream,
                 .replay = cpu_replay,
                 .check = cpu_check,
                 .destroy = cpu_destroy},
        .threads = {.count = threads, .kernels = kernels},
        .long_run = long_run,
    };
    snprintf(cpu->base.description, sizeof cpu->base.description, "CPU, %s kernels, %d thread%s",
             kernels->name, threads, threads == 1 ? "" : "s");
    return &cpu->base;
}

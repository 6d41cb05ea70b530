#include "cpu/threads.h"

#include "base/memory.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

void cpu_threads_resize(cpu_threads *threads, const local_system *s)
{
    free(threads->forces);
    threads->stride = (size_t)s->slots + CLUSTER_SIZE;
    threads->forces = memory_alloc((size_t)(threads->count - 1) * threads->stride, sizeof(vec4));
}

cpu_share cpu_share_of(int items)
{
    const int64_t thread = omp_get_thread_num();
    const int threads = omp_get_num_threads();
    return (cpu_share){(int)(items * thread / threads), (int)(items * (thread + 1) / threads)};
}

double *cpu_sums(const local_system *s)
{
    return s->sums + (ptrdiff_t)omp_get_thread_num() * s->sum_stride;
}

stage_context cpu_threads_context(const cpu_threads *threads, const local_system *s, step_kind kind)
{
    const size_t thread = (size_t)omp_get_thread_num();
    return (stage_context){kind, cpu_sums(s),
                           thread == 0 ? s->f : threads->forces + (thread - 1) * threads->stride};
}

/* A cluster that a thread has not touched is only read, so it stays in the cache. */
static void merge_cluster(float *restrict total, float *restrict own)
{
    uint32_t bits[4 * CLUSTER_SIZE];
    uint32_t any = 0;
    memcpy(bits, own, sizeof bits);
    for (int k = 0; k < LENGTH(bits); k++) {
        any |= bits[k];
    }
    for (int k = 0; any && k < LENGTH(bits); k++) {
        total[k] += own[k];
        own[k] = 0;
    }
}

void cpu_threads_merge(const cpu_threads *threads, const local_system *s)
{
    const int piece = 16 * CLUSTER_SIZE;
#pragma omp parallel for num_threads(threads->count) schedule(static)
    for (int first = 0; first < s->slots; first += piece) {
        for (int t = 0; t < threads->count - 1; t++) {
            vec4 *own = threads->forces + (size_t)t * threads->stride;
            for (int slot = first; slot < int_min(first + piece, s->slots); slot += CLUSTER_SIZE) {
                merge_cluster((float *)(s->f + slot), (float *)(own + slot));
            }
        }
    }
}

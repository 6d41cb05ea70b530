#include "device/cpu/threads.h"

#include "base/memory.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* Slots that are merged together. */
enum { SLOTS_AT_ONCE = 8 };

static vec4 *forces_of(const cpu_threads *threads, int thread)
{
    return threads->forces + (size_t)(thread - 1) * (size_t)(threads->slots + SLOTS_AT_ONCE);
}

void cpu_threads_resize(cpu_threads *threads, int slots)
{
    memory_free(threads->forces);
    threads->slots = slots;
    threads->forces =
        memory_alloc((size_t)(threads->count - 1) * (size_t)(slots + SLOTS_AT_ONCE), sizeof(vec4));
}

cpu_share cpu_share_of(int items)
{
    const int64_t thread = omp_get_thread_num();
    const int threads = omp_get_num_threads();
    return (cpu_share){(int)(items * thread / threads), (int)(items * (thread + 1) / threads)};
}

cpu_share cpu_share_of_vectors(int lanes, int begin, int end)
{
    const cpu_share vectors = cpu_share_of(int_ceil_div(end - begin, lanes));
    return (cpu_share){begin + vectors.begin * lanes, int_min(begin + vectors.end * lanes, end)};
}

stage_context cpu_context(const cpu_threads *threads, const stage_launch *launch)
{
    const int thread = omp_get_thread_num();
    stage_context context = launch->context;
    if (thread > 0) {
        context.sums = sums_copy(context.sums, thread);
        context.f = context.f ? forces_of(threads, thread) : NULL;
    }
    return context;
}

/* Slots that a thread has not touched are only read, so they stay in the cache. */
static void merge_slots(float *restrict total, float *restrict own)
{
    uint32_t bits[4 * SLOTS_AT_ONCE];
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

void cpu_threads_merge(const cpu_threads *threads, vec4 *f)
{
    const int piece = 16 * SLOTS_AT_ONCE;
#pragma omp parallel for num_threads(threads->count) schedule(static)
    for (int first = 0; first < threads->slots; first += piece) {
        const int end = int_min(first + piece, threads->slots);
        for (int thread = 1; thread < threads->count; thread++) {
            for (int slot = first; slot < end; slot += SLOTS_AT_ONCE) {
                merge_slots((float *)(f + slot), (float *)(forces_of(threads, thread) + slot));
            }
        }
    }
}

#include "cpu/pairs.h"

#include <stdlib.h>
#include <string.h>

const pair_kernels *pair_kernels_choose(error *err)
{
    const struct {
        const pair_kernels *kernels;
        bool runs;
    } candidates[] = {
#ifdef __x86_64__
        {&pair_kernels_avx512,
         __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")},
        {&pair_kernels_avx2, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")},
#endif
        {&pair_kernels_portable, true},
    };
    const char *wanted = getenv("SUNDOG_SIMD");
    for (int i = 0; i < LENGTH(candidates); i++) {
        if (candidates[i].runs && (!wanted || strcmp(wanted, candidates[i].kernels->name) == 0)) {
            return candidates[i].kernels;
        }
    }
    error_set(err, STATUS_BAD_INPUT,
              "SUNDOG_SIMD is '%s', but must be avx512, avx2 or portable, and one that this "
              "processor runs",
              wanted);
    return NULL;
}

void cpu_pairs(const local_system *s, const cpu_threads *threads, const pair_kernels *kernels,
               int begin, int end, step_kind kind)
{
#pragma omp parallel num_threads(threads->count)
    {
        const stage_context context = cpu_threads_context(threads, s, kind);
#pragma omp for schedule(static, 32) nowait
        for (int cluster = begin; cluster < end; cluster++) {
            const list_header *list = &s->pairs.headers[cluster];
            if (kind & STEP_PRUNE && list_room(list) > 0) {
                kernels->prune(s, cluster);
            }
            if (list->front + list->back > 0) {
                kernels->forces(s, cluster, context);
            }
        }
    }
}

#include "cpu/kernels.h"

#include <stdlib.h>
#include <string.h>

const cpu_kernels *cpu_kernels_choose(error *err)
{
    const struct {
        const cpu_kernels *kernels;
        bool runs;
    } candidates[] = {
#ifdef __x86_64__
        {&cpu_kernels_avx512, __builtin_cpu_supports("avx512f") &&
                                  __builtin_cpu_supports("avx512dq") &&
                                  __builtin_cpu_supports("avx512vl")},
        {&cpu_kernels_avx2, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")},
#endif
        {&cpu_kernels_portable, true},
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

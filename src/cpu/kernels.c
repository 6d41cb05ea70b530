#include "cpu/kernels.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const cpu_kernels *kernels;
    bool runs;
} candidate;

static candidate candidate_at(int index)
{
    const candidate candidates[] = {
#ifdef SUNDOG_X86_KERNELS
        {&cpu_kernels_avx512, __builtin_cpu_supports("avx512f") &&
                                  __builtin_cpu_supports("avx512dq") &&
                                  __builtin_cpu_supports("avx512vl")},
        {&cpu_kernels_avx2, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")},
#endif
        {&cpu_kernels_portable, true},
    };
    return index < LENGTH(candidates) ? candidates[index] : (candidate){0};
}

const cpu_kernels *cpu_kernels_built(int index)
{
    return candidate_at(index).kernels;
}

const cpu_kernels *cpu_kernels_choose(error *err)
{
    const char *wanted = getenv("SUNDOG_SIMD");
    for (int i = 0; cpu_kernels_built(i); i++) {
        const candidate one = candidate_at(i);
        if (one.runs && (!wanted || strcmp(wanted, one.kernels->name) == 0)) {
            return one.kernels;
        }
    }
    error_set(err, STATUS_BAD_INPUT,
              "SUNDOG_SIMD is '%s', but must be avx512, avx2 or portable, and one that this "
              "processor runs",
              wanted);
    return NULL;
}

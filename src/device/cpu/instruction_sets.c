#include "device/cpu/instruction_sets.h"

#include <string.h>

typedef struct {
    const char *name;
    bool runs;
} candidate;

static candidate candidate_of(instruction_set set)
{
    const candidate candidates[INSTRUCTION_SETS] = {
#ifdef SUNDOG_X86_KERNELS
        {"avx512", __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                       __builtin_cpu_supports("avx512vl")},
        {"avx2", __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")},
#endif
        {"portable", true},
    };
    return candidates[set];
}

const char *instruction_set_name(instruction_set set)
{
    return candidate_of(set).name;
}

bool instruction_set_choose(const char *wanted, instruction_set *set, error *err)
{
    for (*set = 0; *set < INSTRUCTION_SETS; (*set)++) {
        const candidate one = candidate_of(*set);
        if (one.runs && (!wanted || strcmp(wanted, one.name) == 0)) {
            return true;
        }
    }
    return error_set(err, STATUS_BAD_INPUT,
                     "SUNDOG_SIMD is '%s', but must be avx512, avx2 or portable, and one that this "
                     "processor runs",
                     wanted);
}

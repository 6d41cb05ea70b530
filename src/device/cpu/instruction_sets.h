/* The CPU's inner loops are written once with vector types, in files named *_simd.c. Each of those
 * is compiled for every instruction set, and defines a table of its functions as SIMD_TABLE(name).
 */
#ifndef SUNDOG_DEVICE_CPU_INSTRUCTION_SETS_H
#define SUNDOG_DEVICE_CPU_INSTRUCTION_SETS_H

#include "base/error.h"

/* From the best down. */
typedef enum {
#ifdef SUNDOG_X86_KERNELS
    SET_AVX512,
    SET_AVX2,
#endif
    SET_PORTABLE,
    INSTRUCTION_SETS
} instruction_set;

/* Lanes in the widest vector. */
enum { MOST_LANES = 16 };

#define SIMD_DECLARE(type, name) extern const type name##_avx512, name##_avx2, name##_portable

/* A pointer to the table of that set. */
#ifdef SUNDOG_X86_KERNELS
#define SIMD_CHOOSE(name, set)                                                                     \
    ((set) == SET_AVX512 ? &name##_avx512 : (set) == SET_AVX2 ? &name##_avx2 : &name##_portable)
#else
#define SIMD_CHOOSE(name, set) ((void)(set), &name##_portable)
#endif

const char *instruction_set_name(instruction_set set);

/* The best that this processor runs, or the one of that name unless it is NULL. */
bool instruction_set_choose(const char *wanted, instruction_set *set, error *err);

#endif

/* The CPU's inner loops. They are written once, in the *_kernel.h files, and compiled for each
 * instruction set by its kernels_*.c. Each works on one thread's share of a stage. */
#ifndef SUNDOG_CPU_KERNELS_H
#define SUNDOG_CPU_KERNELS_H

#include "base/error.h"
#include "stages/local.h"

/* Lanes in the widest vector. */
enum { MOST_LANES = 16 };

/* Lennard-Jones parameters: for each type a row of C6 and then one of C12, so that vectors can be
 * loaded from them. */
typedef struct {
    float *values;
    int length; /* of a row; at least two vectors */
} lj_rows;

typedef struct {
    const char *name;
    void (*prune)(const local_system *s, int cluster);
    void (*pair_forces)(const local_system *s, const lj_rows *lj, int cluster,
                        stage_context context);
    /* Notes the first plane of the brick that each slot touches, or -1 for none. */
    void (*find_planes)(const local_system *s, int begin, int end, int *first_planes);
    /* Fills these planes of the brick. */
    void (*spread)(const local_system *s, const int *first_planes, int begin, int end);
    void (*gather)(const local_system *s, int begin, int end);
    /* These two take `lanes` items of a step without sums or coupling, and return whether
     * they could. If not they have changed nothing, and the shared stage has to do them. */
    bool (*listed)(const local_system *s, int first, vec4 *f);
    bool (*update)(const local_system *s, int first);
    int lanes;
} cpu_kernels;

extern const cpu_kernels cpu_kernels_portable, cpu_kernels_avx2, cpu_kernels_avx512;

/* Those of this build, from the best down. NULL after the last. */
const cpu_kernels *cpu_kernels_built(int index);

/* The best that this processor runs, or the one that SUNDOG_SIMD names. NULL on failure. */
const cpu_kernels *cpu_kernels_choose(error *err);

#endif

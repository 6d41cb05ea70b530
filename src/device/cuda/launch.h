/* What the back end's C and its kernels share. */
#ifndef SUNDOG_DEVICE_CUDA_LAUNCH_H
#define SUNDOG_DEVICE_CUDA_LAUNCH_H

#include "device/backend.h"

#include <cuda_runtime_api.h>

enum { CUDA_SUM_COPIES = 32, BLOCK_THREADS = 128 };

/* Where a launcher's work goes: to the stream, or else onto a tape. */
typedef struct gpu_queue {
    cudaStream_t stream;
    struct tape *tape;
    stream_id on;
} gpu_queue;

/* The kinds of a tape's launches, with their common bytes and their own. */
enum {
    LAUNCH_ORDER,    /* the stream_id that follows */
    LAUNCH_KERNEL,   /* a kernel_shape and the common parameter; the kernel's own */
    LAUNCH_TRANSFORM /* a transform_shape; transform_ends */
};

/* Neither shape has padding. */
typedef struct {
    const void *function;
    int threads, leaves_room_for_fft;
} kernel_shape;

/* Of a whole real grid, to its modes or back. */
typedef struct {
    int size[3], is_forward;
} transform_shape;

typedef struct {
    float *from, *to;
} transform_ends;

/* Errors show in cudaGetLastError. */
C_LINKAGE void launch_grid(const kernel_shape *shape, int blocks, int members, void **parameters,
                           cudaStream_t stream);

/* Only for a queue with a tape. */
C_LINKAGE void queue_record(const gpu_queue *queue, int kind, const void *common,
                            size_t common_size, const void *own, size_t own_size, int blocks);

/* Whether the current GPU can load this build's code. */
C_LINKAGE cudaError_t launch_try_loading(void);

/* With no scratch, only sets *scratch_bytes to what n counts need. */
C_LINKAGE cudaError_t launch_scan(void *scratch, size_t *scratch_bytes, int *counts, int n,
                                  cudaStream_t stream);
/* The same by one block, which can be joined with others. */
C_LINKAGE void launch_block_scan(const gpu_queue *queue, int *counts, int n);

/* Copies so many numbers of each member, from its `from` into a row of `rows`, or from there to its
 * `to`. All of it is on the device. */
C_LINKAGE void launch_row_copies(const transform_ends *each, int members, float *rows, int numbers,
                                 bool fills_rows, cudaStream_t stream);

#endif

#include "device/cuda/kernel.cuh"

enum { NUMBERS_PER_THREAD = 8 };

/* The loads come first, so that they are all under way at once. */
static __global__ void __launch_bounds__(BLOCK_THREADS)
    row_copy_kernel(const transform_ends *each, float *rows, int numbers, bool fills_rows)
{
    float *row = rows + (size_t)blockIdx.y * numbers;
    const float *from = fills_rows ? each[blockIdx.y].from : row;
    float *to = fills_rows ? row : each[blockIdx.y].to;
    const int first = (int)(blockIdx.x * BLOCK_THREADS * NUMBERS_PER_THREAD + threadIdx.x);
    float values[NUMBERS_PER_THREAD];
    UNROLL
    for (int k = 0; k < NUMBERS_PER_THREAD; k++) {
        values[k] = from[int_min(first + k * BLOCK_THREADS, numbers - 1)];
    }
    UNROLL
    for (int k = 0; k < NUMBERS_PER_THREAD; k++) {
        if (first + k * BLOCK_THREADS < numbers) {
            to[first + k * BLOCK_THREADS] = values[k];
        }
    }
}

void launch_row_copies(const transform_ends *each, int members, float *rows, int numbers,
                       bool fills_rows, cudaStream_t stream)
{
    const kernel_shape shape = {(const void *)row_copy_kernel, BLOCK_THREADS, false};
    void *parameters[] = {&each, &rows, &numbers, &fills_rows};
    launch_grid(&shape, blocks_for(int_ceil_div(numbers, NUMBERS_PER_THREAD)), members, parameters,
                stream);
}

/* What every kernel starts from. Errors of a launch show in cudaGetLastError.
 *
 * A kernel is a struct that derives from kernel_defaults. Its members are its arguments, and its
 * operator() is its code, which may use only the x axis of the grid. It is compiled twice: to run
 * alone, and to run for all the members of a batch, with a row of blocks for each. */
#ifndef SUNDOG_DEVICE_CUDA_KERNEL_CUH
#define SUNDOG_DEVICE_CUDA_KERNEL_CUH

#include "base/team.h"
#include "device/cuda/launch.h"

struct kernel_defaults {
    static constexpr int threads = BLOCK_THREADS;
    static constexpr int resident_blocks = 0; /* that must fit on a multiprocessor; 0: any */
    static constexpr int registers = 0; /* for a thread, in place of that when it runs alone */
    /* What operator() takes. In a batch a kernel's members are in global memory, but this is a
     * constant, and launches are joined only if they agree on its bytes. */
    typedef int common;
};

#define KERNEL_CODE __device__ __forceinline__ void operator()

/* It stays in the constant bank even though its address is taken. */
#define KERNEL_ARGUMENT(type) const __grid_constant__ type

STAGE_CODE int thread_index(void)
{
    return (int)(blockIdx.x * blockDim.x + threadIdx.x);
}

/* The same for all lanes, in a way that the compiler can see. */
STAGE_CODE int team_index(void)
{
    return __shfl_sync(TEAM_ALL, thread_index() / TEAM_SIZE, 0);
}

/* Keeps a pointer in registers, where the compiler would build every address from its parts. */
template <typename type> STAGE_CODE type *in_registers(type *pointer)
{
    asm("" : "+l"(pointer));
    return in_global(pointer);
}

/* This team's copy. Their number is a power of two. */
STAGE_CODE sum_table team_sums(sum_table sums)
{
    return sums_copy(sums, thread_index() / TEAM_SIZE & (sums.copies - 1));
}

static inline int blocks_for(int threads)
{
    return int_max(int_ceil_div(threads, BLOCK_THREADS), 1);
}

template <typename kernel>
static __global__ void __launch_bounds__(kernel::threads, kernel::resident_blocks)
    run_alone(KERNEL_ARGUMENT(kernel) own, KERNEL_ARGUMENT(typename kernel::common) common)
{
    own(common);
}

template <typename kernel>
static __global__ void __maxnreg__(kernel::registers)
    run_capped(KERNEL_ARGUMENT(kernel) own, KERNEL_ARGUMENT(typename kernel::common) common)
{
    own(common);
}

template <typename kernel> static const void *lone_function(void)
{
    if constexpr (kernel::registers > 0) {
        return (const void *)run_capped<kernel>;
    } else {
        return (const void *)run_alone<kernel>;
    }
}

template <typename kernel> struct batch_row {
    kernel own;
    unsigned blocks;
};

template <typename kernel>
static __global__ void __launch_bounds__(kernel::threads, kernel::resident_blocks)
    run_joined(const batch_row<kernel> *__restrict__ rows,
               KERNEL_ARGUMENT(typename kernel::common) common)
{
    if (blockIdx.x < rows[blockIdx.y].blocks) {
        rows[blockIdx.y].own(common);
    }
}

template <typename kernel>
static void launch_alone(const gpu_queue *queue, int blocks, bool leaves_room_for_fft,
                         const kernel &own, const typename kernel::common &common = {})
{
    const kernel_shape shape = {lone_function<kernel>(), kernel::threads, leaves_room_for_fft};
    void *parameters[] = {(void *)&own, (void *)&common};
    launch_grid(&shape, blocks, 1, parameters, queue->stream);
}

template <typename kernel>
static void launch_kernel(const gpu_queue *queue, int blocks, bool leaves_room_for_fft,
                          const kernel &own, const typename kernel::common &common = {})
{
    if (!queue->tape) {
        launch_alone(queue, blocks, leaves_room_for_fft, own, common);
        return;
    }
    const kernel_shape shape = {(const void *)run_joined<kernel>, kernel::threads,
                                leaves_room_for_fft};
    char both[sizeof shape + sizeof common];
    memcpy(both, &shape, sizeof shape);
    memcpy(both + sizeof shape, &common, sizeof common);
    const batch_row<kernel> row = {own, (unsigned)blocks};
    queue_record(queue, LAUNCH_KERNEL, both, sizeof both, &row, sizeof row, blocks);
}

#endif

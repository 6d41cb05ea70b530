/* The update that sends. If it must wait for a buffer, its own work is done by then. */
#include "device/cuda/kernel.cuh"
#include "integrate/send.h"
#include "integrate/update.h"

template <bool has_friction>
static __global__ void __launch_bounds__(BLOCK_THREADS)
    update_and_send_kernel(KERNEL_ARGUMENT(update_arguments) a, stage_context context)
{
    context.kind &= ~(step_kind)STEP_SUMS;
    update_one_group(&a, thread_index(), context, has_friction);
    const halo_turn turn = send_begin(&a.s);
    send_group(&a.s, turn, thread_index());
    halo_device_send(turn);
}

GPU_LAUNCHER(update_and_send_on_gpu)
{
    const update_arguments *a = (const update_arguments *)arguments;
    launch_kernel(a->has_friction ? update_and_send_kernel<true> : update_and_send_kernel<false>,
                  blocks_for(launch->items), BLOCK_THREADS, false, stream, *a, launch->context);
}

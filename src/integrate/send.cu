/* The update that sends. If it must wait for a buffer, its own work is done by then. */
#include "device/cuda/kernel.cuh"
#include "integrate/send.h"
#include "integrate/update.h"

template <bool has_friction> struct update_and_send_kernel : kernel_defaults {
    update_arguments a;
    stage_context told;

    KERNEL_CODE(common) const
    {
        stage_context context = told;
        context.kind &= ~(step_kind)STEP_SUMS;
        update_one_group(&a, thread_index(), context, has_friction);
        const halo_turn turn = send_begin(&a.s);
        send_group(&a.s, turn, thread_index());
        halo_device_send(turn);
    }
};

/* A run with several domains is in no batch. */
template <bool has_friction>
static void launch_update(const update_arguments *a, const stage_launch *launch,
                          const gpu_queue *queue)
{
    launch_alone(queue, blocks_for(launch->items), false,
                 update_and_send_kernel<has_friction>{{}, *a, launch->context});
}

GPU_LAUNCHER(update_and_send_on_gpu)
{
    const update_arguments *a = (const update_arguments *)arguments;
    (a->has_friction ? launch_update<true> : launch_update<false>)(a, launch, queue);
}

/* The update that sends. If it must wait for a buffer, its own work is done by then. */
#include "cuda/kernel.cuh"
#include "stages/send.h"
#include "stages/update.h"

template <bool has_friction>
static __global__ void __launch_bounds__(BLOCK_THREADS)
    update_and_send_kernel(SYSTEM_PARAMETER s, step_kind kind)
{
    const stage_context context = {kind & ~STEP_SUMS, NULL, s.f};
    update_group(&s, thread_index(), context, has_friction);
    const halo_turn turn = send_begin(&s);
    send_group(&s, turn, thread_index());
    halo_device_send(turn);
}

void launch_update_and_send(const local_system *s, step_kind kind, cudaStream_t stream)
{
    const auto kernel =
        has_friction(s) ? update_and_send_kernel<true> : update_and_send_kernel<false>;
    kernel<<<blocks_for(stage_items(s, STAGE_UPDATE)), BLOCK_THREADS, 0, stream>>>(*s, kind);
}

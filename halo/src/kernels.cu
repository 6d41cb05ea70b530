#include "kernels.h"
#include "protocol.h"

enum { THREADS = 512 };

/* Packs, stores into the peers and signals. The first block posts the credits and waits for
 * nothing, so they go out even if the others cannot all be resident. */
static __global__ void __launch_bounds__(THREADS) begin_kernel(const halo_route route)
{
    if (blockIdx.x == 0) {
        route_post_credits(&route);
    } else {
        route_send(&route, (int)blockIdx.x - 1);
    }
}

static __global__ void __launch_bounds__(THREADS) end_kernel(const halo_route route)
{
    route_receive(&route, (int)blockIdx.x);
}

cudaError_t halo_kernels_load(void)
{
    cudaFuncAttributes attributes;
    const cudaError_t result = cudaFuncGetAttributes(&attributes, begin_kernel);
    return result != cudaSuccess ? result : cudaFuncGetAttributes(&attributes, end_kernel);
}

cudaError_t halo_kernels_begin(const halo_route *route, cudaStream_t stream)
{
    begin_kernel<<<1 + route->sender_count, THREADS, 0, stream>>>(*route);
    return cudaGetLastError();
}

cudaError_t halo_kernels_end(const halo_route *route, cudaStream_t stream)
{
    if (route->receiver_count > 0) {
        end_kernel<<<route->receiver_count, THREADS, 0, stream>>>(*route);
    }
    return cudaGetLastError();
}

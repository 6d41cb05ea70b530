#include "gpu.h"

halo_status gpu_take(int rank_on_node)
{
    (void)rank_on_node;
    return HALO_FAIL(HALO_ERROR_UNAVAILABLE, "there is no GPU: libhalo was built without CUDA");
}

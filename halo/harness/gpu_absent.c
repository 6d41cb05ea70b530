#include "fatal.h"
#include "gpu.h"

static void start(harness *h, int rank_on_node)
{
    (void)h;
    (void)rank_on_node;
    harness_fail(2, "this program was built without CUDA");
}

const gpu_calls gpu = {.start = start};

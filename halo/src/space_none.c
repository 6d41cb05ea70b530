/* Stands in for the files that call CUDA, in a build without it. */
#include "error.h"
#include "space.h"

const halo_space *halo_device_space(void)
{
    halo_explain("libhalo was built without CUDA");
    return NULL;
}

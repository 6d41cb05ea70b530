/* Takes the place of space_device.c in a build without CUDA. */
#include "space.h"

const halo_space *halo_device_space(void)
{
    return NULL;
}

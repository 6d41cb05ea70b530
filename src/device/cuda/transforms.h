/* The Fourier transforms of a batch. Its members' grids are copied into rows, for one call of
 * cuFFT. Failures stay in the device. */
#ifndef SUNDOG_DEVICE_CUDA_TRANSFORMS_H
#define SUNDOG_DEVICE_CUDA_TRANSFORMS_H

#include "device/cuda/launch.h"
#include "device/tape.h"

#include <cufft.h>

/* Returns whether it is a success, and otherwise records it. */
bool cufft_note(error *failure, cufftResult result);

/* The caller sets the device, and leaves the rest zero. */
typedef struct {
    backend *device;
    arena pool;
    struct joint_plan *plans;
    char *scratch[STREAM_COUNT];
    size_t scratch_bytes[STREAM_COUNT];
} joint_transforms;

/* Before a capture, for each LAUNCH_TRANSFORM in it. Returns whether the scratch memory has moved,
 * which outdates the earlier graphs. */
bool transforms_prepare(joint_transforms *all, const joint_launch *what);

/* `each` is the members' own bytes, on the device. */
void transforms_launch(joint_transforms *all, const joint_launch *what, const transform_ends *each);

void transforms_destroy(joint_transforms *all);

#endif

/* How a CUDA back end is to be opened. */
#ifndef SUNDOG_DEVICE_CUDA_REQUEST_H
#define SUNDOG_DEVICE_CUDA_REQUEST_H

#include <stdbool.h>

typedef struct {
    int device;
    bool one_stream;
    /* Memory comes and goes in the order of the main stream. Otherwise releasing it would wait for
     * everything on the GPU, and so for the other simulations. */
    bool is_pooled;
} cuda_request;

#endif

/* Runs a batch on a GPU. The tapes at one place in the members' queues become one graph, which is
 * kept for when the same tapes meet again. */
#ifndef SUNDOG_DEVICE_CUDA_RUNNER_H
#define SUNDOG_DEVICE_CUDA_RUNNER_H

#include "device/batch.h"

extern const runner_type cuda_runner;

#endif

#ifndef SUNDOG_DEVICE_CUDA_BACKEND_H
#define SUNDOG_DEVICE_CUDA_BACKEND_H

#include "device/backend.h"
#include "device/cuda/request.h"

struct batch_set;

/* For --version. NULL in a build without CUDA. */
const char *cuda_describe_build(void);

/* How many GPUs there are. If none, *why_none says why. It is a failure too if they are only
 * recovering from a fault, which is no reason to spend a whole run on the CPU. */
int cuda_device_count(const char **why_none, error *err);

/* Its address on the PCI bus, as 0000:3B:00.0. False if that is unknown. */
bool cuda_device_bus_id(int device, char *text, int size);

/* Of its memory; infinity if that is unknown. This makes it the current one. */
double cuda_device_free_bytes(int device);

/* Makes it the current one, if it can. */
void cuda_device_take(int device);

/* Makes the device the current one. NULL on failure. */
backend *cuda_backend_create(cuda_request asked, error *err);

/* The same for a simulation with one domain, which joins a batch. The set must outlast it. */
backend *cuda_batched_backend_create(int device, struct batch_set *batches, error *err);

#endif

#ifndef SUNDOG_PARALLEL_CUDA_MEMORY_H
#define SUNDOG_PARALLEL_CUDA_MEMORY_H

/* The bytes that are free on a GPU, or infinity if it does not say. Makes it the current one. */
double cuda_memory_free_bytes(int device);

#endif

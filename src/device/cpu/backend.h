/* The back end that runs stages on OpenMP threads. */
#ifndef SUNDOG_DEVICE_CPU_BACKEND_H
#define SUNDOG_DEVICE_CPU_BACKEND_H

#include "device/backend.h"
#include "device/cpu/instruction_sets.h"

backend *cpu_backend_create(int threads, instruction_set instructions);

#endif

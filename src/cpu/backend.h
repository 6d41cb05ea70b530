#ifndef SUNDOG_CPU_BACKEND_H
#define SUNDOG_CPU_BACKEND_H

#include "stages/backend.h"

/* With `long_run` it spends a moment on finding the fastest FFT, and its threads help each other.
 * NULL on failure. */
backend *cpu_backend_create(int threads, bool long_run, error *err);

#endif

#include "fatal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void harness_fail(int status, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s\n", text);
    int started = 0;
    MPI_Initialized(&started);
    if (started) {
        MPI_Abort(MPI_COMM_WORLD, status);
    }
    exit(status);
}

void harness_check(halo_status status)
{
    if (status != HALO_OK) {
        harness_fail(1, "libhalo failed: %s", halo_error_text());
    }
}

void *harness_host_alloc(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory) {
        harness_fail(1, "out of memory");
    }
    return memory;
}

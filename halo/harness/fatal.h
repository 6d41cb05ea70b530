/* The tests and the benchmark end the job at any failure. */
#ifndef HALO_HARNESS_FATAL_H
#define HALO_HARNESS_FATAL_H

#include <halo.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Prints the message, and ends the job with this exit status. */
__attribute__((noreturn, format(printf, 2, 3))) void harness_fail(int status, const char *format,
                                                                  ...);
/* Fails with the library's text unless the status is HALO_OK. */
void harness_check(halo_status status);

void *harness_host_alloc(size_t count, size_t size);

#ifdef __cplusplus
}
#endif

#endif

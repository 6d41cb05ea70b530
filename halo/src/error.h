/* Failures, and how ranks come to share one. */
#ifndef HALO_ERROR_H
#define HALO_ERROR_H

#include "halo.h"

#include <stdbool.h>
#include <stdint.h>

/* Sets what halo_error_text returns. */
void halo_explain(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define HALO_FAIL(status, ...) (halo_explain(__VA_ARGS__), (halo_status)(status))

halo_status halo_first_failure(MPI_Comm comm, halo_status status);

/* Collective. HALO_OK, or the status and text of the first rank that has failed. */
static inline halo_status halo_agree(MPI_Comm comm, halo_status status)
{
    const halo_status agreed = halo_first_failure(comm, status);
    return agreed == HALO_OK ? status : agreed;
}

static inline halo_status halo_allocated(bool all)
{
    return all ? HALO_OK : HALO_FAIL(HALO_ERROR_MEMORY, "out of memory");
}

enum { MOST_COMPARED = 16 };

/* Collective. Fails on the ranks whose values are not rank 0's; `what` names them. */
halo_status halo_same_everywhere(MPI_Comm comm, const int64_t *values, int count, const char *what);

#endif

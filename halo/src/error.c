#include "error.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { TEXT_BYTES = 320 };

static _Thread_local char latest[TEXT_BYTES];

const char *halo_error_text(void)
{
    return latest[0] ? latest : "no error";
}

void halo_explain(const char *format, ...)
{
    char text[TEXT_BYTES]; /* an argument may be the old text */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(latest, text, sizeof latest);
}

halo_status halo_first_failure(MPI_Comm comm, halo_status status)
{
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    int failures[] = {status == HALO_OK ? INT_MAX : rank, status != HALO_OK};
    MPI_Allreduce(MPI_IN_PLACE, failures, 2, MPI_INT, MPI_MIN, comm);
    const int first = failures[0];
    const bool everywhere = failures[1];
    if (first == INT_MAX) {
        return HALO_OK;
    }
    int code = (int)status;
    MPI_Bcast(&code, 1, MPI_INT, first, comm);
    MPI_Bcast(latest, sizeof latest, MPI_CHAR, first, comm);
    if (!everywhere) {
        halo_explain("on rank %d, %s", first, latest);
    }
    return (halo_status)code;
}

halo_status halo_same_everywhere(MPI_Comm comm, const int64_t *values, int count, const char *what)
{
    int64_t first[MOST_COMPARED];
    const size_t bytes = (size_t)count * sizeof *values;
    memcpy(first, values, bytes);
    MPI_Bcast(first, count, MPI_INT64_T, 0, comm);
    return memcmp(first, values, bytes) == 0
               ? HALO_OK
               : HALO_FAIL(HALO_ERROR_ARGUMENT, "%s differ from those of rank 0", what);
}

/* Creates and destroys contexts. halo.h declares the public functions. */
#ifndef HALO_CREATE_CONTEXT_H
#define HALO_CREATE_CONTEXT_H

#include "halo.h"

#include <stdbool.h>

/* Collective. halo_context_create, which with `thorough` also finds out what it need not know. */
halo_status halo_context_open(MPI_Comm comm, const halo_options *options, bool thorough,
                              halo_context **context);

#endif

/* The table of transports. No other code lists them. */
#ifndef HALO_REGISTRY_H
#define HALO_REGISTRY_H

#include "transport.h"

/* NULL for HALO_TRANSPORT_AUTO, and for a value that is no transport. */
const halo_transport_type *halo_transport_type_of(halo_transport transport);

/* The first row for NULL, and NULL after the last. */
const halo_transport_type *halo_transport_next(const halo_transport_type *type);

#endif

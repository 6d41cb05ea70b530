/* Wiring gives each end of a message the addresses of its flags and of its data. */
#ifndef HALO_WIRING_H
#define HALO_WIRING_H

#include "exchange.h"

/* Makes one buffer the place of every field. */
void halo_wire_pack(halo_wire *wire, char *buffer);

/* Collective. Opens the window, and wires the links that do not use the transport's ops. */
halo_status halo_wire_windows(halo_exchange *exchange);

#endif

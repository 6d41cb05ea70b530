/* Lays out a channel's messages, and wires their links. */
#ifndef HALO_CHANNEL_SETUP_H
#define HALO_CHANNEL_SETUP_H

#include "channel.h"

/* These are the open and close of halo_transport_ops. */
halo_status halo_channel_open(halo_exchange *exchange, bool kernels_wait);
void halo_channel_close(halo_exchange *exchange);

#endif

/* What protocol.h asks of NVSHMEM, for the code outside its module. No schedule with an end that
 * puts is ever given to that code. */
#ifndef HALO_NO_PUTS_H
#define HALO_NO_PUTS_H

#include "halo_wire.h"

/* For one thread. Sets a flag on the peer. */
#define put_flag(flag, value, peer) ((void)(flag), (void)(value), (void)(peer))

/* For a block. Copies to the peer, and then sets its signal unless that is NULL. Puts arrive in
 * order, and the source is free when the kernel ends. */
#define put_bytes(to, from, bytes, signal, value, peer)                                            \
    ((void)(to), (void)(from), (void)(bytes), put_flag(signal, value, peer))

/* For the thread that has seen a signal take this value. Makes the data before it visible. */
#define put_observe(signal, value) ((void)(signal), (void)(value))

#endif

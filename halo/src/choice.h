/* Chooses the transports for some ranks. It calls neither MPI nor CUDA, so it serves described
 * machines too. */
#ifndef HALO_CHOICE_H
#define HALO_CHOICE_H

#include "transport.h"

/* `options` are valid. Fails if they ask for what these ranks cannot do. */
halo_status halo_choose(const halo_rank_info *infos, int count, const halo_options *options,
                        halo_choice *choice);

#endif

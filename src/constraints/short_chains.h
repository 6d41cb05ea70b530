/* LINCS where only a few constraints are coupled to each other. A CPU's thread, or a GPU's block,
 * takes whole chains and does all their rounds, so the others need not meet it between rounds. */
#ifndef SUNDOG_CONSTRAINTS_SHORT_CHAINS_H
#define SUNDOG_CONSTRAINTS_SHORT_CHAINS_H

#include "core/local.h"
#include "device/stage.h"

/* Does all of lincs_rounds on `work`. It takes a local_system that lists the chains' members. */
extern const stage short_chains_stage;
GPU_LAUNCHER(chains_on_gpu);

/* The first member of a chain, from `index` on. */
HOST_DEVICE int next_chain(const local_system *s, int index)
{
    const int count = s->state->search.coupled_atoms;
    if (index >= count) {
        return count;
    }
    const chain_member member = s->coupled.members[index];
    return member.place == 0 ? index : index - member.place + member.size;
}

#endif

/* The update can send the new positions itself, through libhalo's device interface, which saves the
 * next step a launch. Ghost clusters keep the padding that the last whole fill gave them. */
#ifndef SUNDOG_INTEGRATE_SEND_H
#define SUNDOG_INTEGRATE_SEND_H

#include "constraints/update_groups.h"

#include <halo_device.h>

/* A peer sends its forces after it has last read its ghosts, and the update has waited for those.
 */
STAGE_CODE halo_turn send_begin(const local_system *s)
{
    return halo_device_begin_knowing(s->port, true);
}

/* For each group, by the thread that has moved it. */
STAGE_CODE void send_group(const local_system *s, halo_turn turn, int index)
{
    if (!turn.ok || index >= s->state->search.groups) {
        return;
    }
    const update_group group = s->groups[index];
    for (int link = 0; link < s->layout.zone_count - 1; link++) {
        const int *places = s->export_places + (size_t)link * (size_t)s->capacity[CAPACITY_ZONE];
        vec4 *outbox = (vec4 *)halo_device_outbox(turn, link, 0);
        FOR_ATOMS (k, group_has_atom(&group, k) ? GROUP_MAX_ATOMS : 0) {
            const int place = places[group.slot[k] / CLUSTER_SIZE];
            if (place >= 0) {
                outbox[place * CLUSTER_SIZE + group.slot[k] % CLUSTER_SIZE] = s->xq[group.slot[k]];
            }
        }
    }
}

#endif

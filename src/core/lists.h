/* What the back ends' pair kernels share: where a cluster's lists are, and the test of range. */
#ifndef SUNDOG_CORE_LISTS_H
#define SUNDOG_CORE_LISTS_H

#include "core/local.h"

HOST_DEVICE list_entry *list_plain(const local_system *s, int cluster)
{
    return s->pairs.plain + s->pairs.headers[cluster].first_plain;
}

HOST_DEVICE marked_partner *list_marked(const local_system *s, int cluster)
{
    return s->pairs.marked + s->pairs.headers[cluster].first_marked;
}

/* NULL unless the outer list is trimmed. */
HOST_DEVICE uint8_t *list_held(const local_system *s, const list_header *list)
{
    return s->pairs.held ? s->pairs.held + list->first_marked + list->first_plain : NULL;
}

/* A bit for each atom of a partner that pruning may keep. The inner list has no room for others. */
HOST_DEVICE unsigned atoms_held(const uint8_t *held, int partner, int partners)
{
    return held && partner < partners ? held[partner] : 0xffU;
}

HOST_DEVICE atom_mask *list_masks(const local_system *s, int cluster)
{
    return s->pairs.masks + (size_t)s->pairs.headers[cluster].first_marked * CLUSTER_SIZE;
}

HOST_DEVICE list_entry *list_atoms(const local_system *s, const list_header *list)
{
    return s->pairs.atoms + (size_t)list->start * CLUSTER_SIZE;
}

/* Places run through the front of the inner list and then its back. */
HOST_DEVICE int list_position(const list_header *list, int place)
{
    return place < list->front ? place : place + list_room(list) - (list->front + list->back);
}

HOST_DEVICE bool belongs_in_front(int lj_type, atom_mask mask)
{
    return lj_type > TYPE_CHARGE_ONLY || mask != 0;
}

/* A cluster, ready for measuring distances to it. With positions taken from `origin`,
 * |a - x|^2 = |x|^2 + (|a|^2 - 2 a.x), and the bracket costs three multiply-adds. */
typedef struct {
    vec4 origin;
    vec4 atoms[CLUSTER_SIZE]; /* -2 a and |a|^2 */
    float radius2;
} prune_probe;

#define PRUNE_DISTANCE_PART(atom, X, Y, Z)                                                         \
    ((atom).x * (X) + ((atom).y * (Y) + ((atom).z * (Z) + (atom).w)))

STAGE_CODE prune_probe prune_probe_with(const local_system *s, int cluster, float radius)
{
    const vec4 *xq = s->xq + (size_t)cluster * CLUSTER_SIZE;
    prune_probe probe;
    probe.origin = vec4_of(vec4_xyz(xq[0]), 0);
    /* The margin covers the rounding of the expanded square. */
    probe.radius2 = radius * radius * 1.0001F;
    UNROLL
    for (int i = 0; i < CLUSTER_SIZE; i++) {
        const vec3 a = vec3_sub(vec4_xyz(xq[i]), vec4_xyz(probe.origin));
        probe.atoms[i] = vec4_of(vec3_scale(-2, a), vec3_norm2(a));
    }
    return probe;
}

STAGE_CODE prune_probe prune_probe_of(const local_system *s, int cluster)
{
    return prune_probe_with(s, cluster, s->inner_radius);
}

#endif

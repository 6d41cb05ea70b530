/* Update groups: the sets of atoms that constraints join. A group has one owner and is updated by
 * one thread. Its first atom, the anchor, is the one that all its constraints share. Atoms in
 * coupled constraints, which have no such atom, are groups of one. */
#ifndef SUNDOG_MODEL_RIGID_H
#define SUNDOG_MODEL_RIGID_H

#include "base/memory.h"
#include "model/topology.h"

enum { GROUP_MAX_ATOMS = 5 };

/* The slowest to update comes first. */
typedef enum {
    GROUP_HYDROGEN_CLUSTER,
    GROUP_WATER,
    GROUP_COUPLED,
    GROUP_SINGLE,
    GROUP_FORM_COUNT
} group_form;

typedef struct ALIGNED(16) {
    int form;
    int atoms;
    int offset[GROUP_MAX_ATOMS]; /* each atom's number less the anchor's */
    float mass[GROUP_MAX_ATOMS];
    /* nm from the anchor, except that a water's first element is its H-H distance. */
    float length[GROUP_MAX_ATOMS];
    float site_weight[2]; /* of the hydrogens, for a water whose fourth atom is a virtual site */
    /* From end state A to B. Only a hydrogen cluster's lengths can change. */
    float length_change[GROUP_MAX_ATOMS], mass_change[GROUP_MAX_ATOMS];
} group_shape;

enum { WATER_SITE = 3 };

HOST_DEVICE bool group_has_site(const group_shape *shape)
{
    return shape->form == GROUP_WATER && shape->atoms > WATER_SITE;
}

typedef struct {
    int *anchor;         /* for each atom of the molecule type */
    group_shape *shapes; /* for each atom; only an anchor's has atoms */
} molecule_groups;

/* Returns NULL, or the name of the feature that this molecule's constraints would need. */
const char *molecule_find_groups(const topology *top, const molecule_type *type, arena *pool,
                                 molecule_groups *groups);

#endif

/* How fast virtual sites can move, for the estimate of the pair lists' buffers. */
#ifndef SUNDOG_PHYSICS_SITE_MOBILITY_H
#define SUNDOG_PHYSICS_SITE_MOBILITY_H

#include "model/system.h"

/* A point that flies like a free mass, and turns about that like a second one on a rod. */
typedef struct {
    double flight_mass;
    double rotor_mass, rotor_radius; /* 0 if it does not turn */
} mobility;

/* One for each atom of the type, of which only those of massless atoms mean anything. They err on
 * the fast side: the constructing atoms are taken as free, and constraints can only slow them. The
 * shape is that of the type's first molecule in sys->x. */
const mobility *site_mobilities(const md_system *sys, const molecule_type *type, arena *pool);

#endif

#ifndef SUNDOG_MODEL_WHOLE_H
#define SUNDOG_MODEL_WHOLE_H

#include "base/box.h"
#include "model/topology.h"

/* Moves atoms by box vectors so that no bond or other listed term crosses the boundary. The first
 * atom of each molecule stays where it is. */
void molecules_make_whole(const topology *top, const periodic_box *box, vec3 *x);

#endif

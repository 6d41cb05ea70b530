/* The prolate split is chosen for the input's atoms and box. This judges it again as they change,
 * and takes a run that it no longer suits to the input's PME for good. */
#ifndef SUNDOG_LOOP_MESH_CHECK_H
#define SUNDOG_LOOP_MESH_CHECK_H

#include "loop/replan.h"

/* Collective, after a search for `step` that has fitted. Sets *has_changed if the mesh is another,
 * and then leaves the atoms ready for another search. */
bool mesh_check_after_search(replanner *r, const periodic_box *box, int64_t step, bool *has_changed,
                             error *err);

#endif

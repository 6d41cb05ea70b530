/* Chooses a faster mesh than the input's, whose forces are at least as accurate. Each choice
 * depends only on its arguments, so all ranks and all parts of a run make the same. */
#ifndef SUNDOG_PLAN_MESH_CHOICE_H
#define SUNDOG_PLAN_MESH_CHOICE_H

#include "plan/charge_spectrum.h"

/* Rounds the grid's sizes up to those that are fast to transform. */
void mesh_choose_smooth(run_settings *s);

/* Changes settings with the input's own PME to the prolate split, on the smallest grid that is as
 * accurate in the input's box and for its charges. It returns false and changes nothing if that
 * would not halve the grid's points, or would need more of them along some axis. */
bool mesh_choose_prolate(run_settings *s, const periodic_box *box, const charge_spectrum *charges);

/* Enlarges the grid of a prolate split if the box has outgrown it, and then returns true. */
bool mesh_follow_box(run_settings *s, const periodic_box *box);
/* Enlarges it as an earlier part of the run did, if these settings can reach those sizes. */
void mesh_restore_grid(run_settings *s, const int grid[3]);

typedef enum { MESH_HOLDS, MESH_FAILS_BOX, MESH_FAILS_ORDER, MESH_FAILED_BEFORE } mesh_verdict;

/* Whether the prolate split of `now` is still as accurate as the input's PME, for its positions and
 * its box. The grid must have followed that box. */
mesh_verdict mesh_judge_prolate(const md_system *now, spectrum_sample sample);
/* Why a run leaves the split, as a clause. */
const char *mesh_verdict_text(mesh_verdict verdict);

/* Back to the input's PME, and if it `smooths`, on to mesh_choose_smooth. */
void mesh_leave_prolate(run_settings *s, bool smooths);

#endif

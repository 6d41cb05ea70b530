/* The pair search: atoms go to their owners and into order, and the lists of ghosts, update groups,
 * listed terms and pairs are made. These calls are collective, and on a GPU they only enqueue. */
#ifndef SUNDOG_SEARCH_SEARCH_H
#define SUNDOG_SEARCH_SEARCH_H

#include "core/engine.h"

/* Moves the planes by the ranks' loads. */
void search_balance(engine *e);

/* Takes the atoms from their slots to their records, and fills `kept`. It changes nothing that a
 * step reads. */
void search_pack(engine *e);

/* From the records. Afterwards the state's `search` says whether all has fitted. Atoms that
 * `are_new` are checked for lying on one spot. */
void search_run(engine *e, bool are_new);

/* In a step, beside the forces: notes how far the atoms have moved while the lists were in use. */
void search_watch_lists(engine *e, stream_id on, step_kind kind);
/* Brings the state's `motion` up to date for the host. */
void search_measure_motion(engine *e);

/* Notes a search that has fitted, and left this state, as the one to go back to. */
void search_accept(engine *e, const run_state *state);
/* In dynamics, after steps and at most one search that has not been accepted: returns to the state
 * of the accepted one, with the atoms in their records. A search must follow. */
void search_roll_back(engine *e);
/* For a caller that then puts other positions and velocities into the atoms' slots, and searches:
 * takes all else back to the accepted search, with this state in the place of that one's. It waits
 * for the back end. */
void search_rewind(engine *e, const run_state *state);

#endif

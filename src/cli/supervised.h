/* The ranks' side of elastic/control.h. Without a supervisor these find nothing. */
#ifndef SUNDOG_CLI_SUPERVISED_H
#define SUNDOG_CLI_SUPERVISED_H

#include "elastic/control.h"

bool supervisor_is_present(void);
bool supervisor_asks_to_stop(void);
bool supervisor_has_gone(void);

/* Which run an outcome from this process is about, until the next call. */
void supervised_speak_for(int run);

/* How many ranks this segment should have; 0 outside an elastic run. */
int supervised_segment_ranks(void);

/* Collective. Waits for the orders, and makes the options follow them. `watcher` must outlast the
 * options. */
bool supervised_await_orders(const rank_set *ranks, run_options *options, run_watcher *watcher,
                             error *err);

#endif

/* TERM and INT ask a run to stop at its next pair search. A second one ends the process at once. */
#ifndef SUNDOG_CLI_SIGNALS_H
#define SUNDOG_CLI_SIGNALS_H

#include <stdbool.h>

void signals_watch(void);
bool signals_ask_to_stop(void);

#endif

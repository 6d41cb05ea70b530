/* TERM and INT ask a run to stop at its next pair search. A third one ends the process at once. */
#ifndef SUNDOG_PROCESS_SIGNALS_H
#define SUNDOG_PROCESS_SIGNALS_H

#include <stdbool.h>

void signals_watch(void);
bool signals_ask_to_stop(void);

/* Keeps those two from this process and from the program that it becomes, until signals_watch. */
void signals_block(void);

#endif

/* Whether someone is watching standard error, so that a line there can be rewritten. */
#ifndef SUNDOG_PROCESS_TERMINAL_H
#define SUNDOG_PROCESS_TERMINAL_H

/* A supervisor's terminal, for its ranks, whose output reaches it through the launcher. */
#define TERMINAL_COLUMNS "SUNDOG_TERMINAL_COLUMNS"

/* Zero if standard error is not a terminal. */
int terminal_columns(void);

/* What a message must begin with to replace a progress bar. Empty if there can be none. */
const char *terminal_fresh_line(void);

#endif

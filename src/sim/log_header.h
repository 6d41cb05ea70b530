/* The start of a log: what was run, where, and with which settings. It has the layout that parsers
 * of mdrun's logs look for. */
#ifndef SUNDOG_SIM_LOG_HEADER_H
#define SUNDOG_SIM_LOG_HEADER_H

#include "sim/preparation.h"

/* `device` is the back end's description of itself. */
void log_header_write(FILE *out, const preparation *p, const char *device);

#endif

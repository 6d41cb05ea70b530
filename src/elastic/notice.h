#ifndef SUNDOG_ELASTIC_NOTICE_H
#define SUNDOG_ELASTIC_NOTICE_H

#include "base/error.h"

/* A line of the supervisor's on standard error, which also ends any progress line. */
void notice(const char *format, ...) PRINTF_LIKE(1, 2);

#endif

/* Messages for whoever started a run. Only the first rank sends them. */
#ifndef SUNDOG_OPTIONS_MESSAGES_H
#define SUNDOG_OPTIONS_MESSAGES_H

#include "options/options.h"

/* The text must end with a new line. */
void message_send(const run_options *options, sundog_message_kind kind, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* A note of what write(stream, content) produces. */
void message_send_written(const run_options *options, void (*write)(FILE *, const void *),
                          const void *content);

#endif

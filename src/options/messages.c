#include "options/messages.h"

#include <stdlib.h>

static void pass_on(const run_options *options, sundog_message_kind kind, const char *text)
{
    if (options->callbacks.message && *text) {
        options->callbacks.message(options->callbacks.context, kind, text);
    }
}

void message_send(const run_options *options, sundog_message_kind kind, const char *format, ...)
{

    arena pool = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(&pool, format, arguments);
    va_end(arguments);
    pass_on(options, kind, text);
    arena_free(&pool);
}

void message_send_written(const run_options *options, void (*write)(FILE *, const void *),
                          const void *content)
{
    size_t size = 0;
    char *text = memory_written_by(write, content, &size);
    pass_on(options, SUNDOG_NOTE, text);
    free(text);
}

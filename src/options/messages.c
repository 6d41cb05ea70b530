#include "options/messages.h"

#include <stdarg.h>
#include <stdlib.h>

static void send(const run_options *options, sundog_message_kind kind,
                 void (*write)(FILE *, const void *), const void *content)
{
    const sundog_callbacks *to = &options->callbacks;
    size_t size = 0;
    char *text = to->message ? memory_written_by(write, content, &size) : NULL;
    if (size > 0) {
        to->message(to->context, kind, text);
    }
    free(text);
}

typedef struct {
    const char *format;
    va_list *arguments;
} formatted;

static void write_formatted(FILE *out, const void *content)
{
    const formatted *text = content;
    vfprintf(out, text->format, *text->arguments);
}

void message_send(const run_options *options, sundog_message_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    send(options, kind, write_formatted, &(formatted){format, &arguments});
    va_end(arguments);
}

void message_send_written(const run_options *options, void (*write)(FILE *, const void *),
                          const void *content)
{
    send(options, SUNDOG_NOTE, write, content);
}

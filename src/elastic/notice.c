#include "elastic/notice.h"

#include "process/terminal.h"

#include <stdarg.h>
#include <stdio.h>

void notice(const char *format, ...)
{
    char text[2 * ERROR_TEXT_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    text_make_printable(text);
    fprintf(stderr, "%sElastic: %s\n", terminal_fresh_line(), text);
}

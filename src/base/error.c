#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void text_make_printable(char *text)
{
    for (; *text; text++) {
        if ((unsigned char)*text < ' ' || *text == '\177') {
            *text = '?';
        }
    }
}

bool error_set(error *err, exit_status code, const char *format, ...)
{
    if (err->code == STATUS_OK) {
        va_list args;
        va_start(args, format);
        vsnprintf(err->text, sizeof err->text, format, args);
        va_end(args);
        text_make_printable(err->text);
        err->code = code;
    }
    return false;
}

bool error_adopt(error *err, const error *kept)
{
    if (err->code == STATUS_OK && kept->code != STATUS_OK) {
        *err = *kept;
    }
    return kept->code == STATUS_OK;
}

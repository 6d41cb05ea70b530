#include "cli/label.h"

#include "base/error.h"

#include <string.h>

/* A line goes out in one write, so those of other ranks cannot cut into it. */
static ssize_t write_labelled(void *cookie, const char *text, size_t size)
{
    label *l = cookie;
    for (size_t at = 0, length = 0; at < size; at += length) {
        const char *end = memchr(text + at, '\n', size - at);
        length = end ? (size_t)(end - text) + 1 - at : size - at;
        if (l->within_line) {
            fprintf(l->plain, "%.*s", (int)length, text + at);
        } else if (text[at] != '\n') {
            fprintf(l->plain, "%s: %.*s", l->name, (int)length, text + at);
        }
        l->within_line = !end;
    }
    return (ssize_t)size;
}

void label_begin(label *l, const char *name, arena *pool)
{
    *l = (label){.name = arena_printf(pool, "%s", name), .plain = stderr};
    text_make_printable(l->name);
    FILE *labelled = fopencookie(l, "w", (cookie_io_functions_t){.write = write_labelled});
    if (labelled) {
        setvbuf(labelled, NULL, _IOLBF, BUFSIZ);
        stderr = labelled; /* glibc allows this */
    }
}

void label_end(label *l)
{
    FILE *labelled = stderr;
    stderr = l->plain;
    if (labelled != l->plain) {
        fclose(labelled);
    }
}

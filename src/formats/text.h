/* Lines, words and numbers in text that has no terminator. Nothing here depends on the locale. */
#ifndef SUNDOG_FORMATS_TEXT_H
#define SUNDOG_FORMATS_TEXT_H

#include "formats/reader.h"

typedef struct {
    const char *start;
    int length;
} text_span;

/* The next line, without its end (LF, CRLF, CR or the file's) and the blanks before that, and
 * without a byte order mark, which joined files can have on any line. */
text_span text_read_line(reader *in);

/* Moves to the end if only blanks and line ends are left. */
void text_skip_blank_end(reader *in);

/* Removes the first word from `text` and returns it. It is empty if there is none. */
text_span text_take_word(text_span *text);

/* Each accepts blanks and then one number, with nothing after it. A real must be a finite float. */
bool text_parse_integer(text_span text, int64_t *value);
bool text_parse_real(text_span text, double *value);

/* Removes up to `most` words from `text` for as long as they are reals, and returns how many. */
int text_take_reals(text_span *text, double *values, int most);
/* Removes `count` reals of `width` bytes each. Returns whether they were there. */
bool text_take_columns(text_span *text, int width, double *values, int count);

bool text_starts_with(text_span text, const char *start);
bool text_is(text_span text, const char *whole);

/* The bytes of the first `count` characters of UTF-8, or of all if there are fewer. */
int text_bytes_of_characters(text_span text, int count);

static inline text_span text_after(text_span text, int bytes)
{
    const int skipped = int_min(bytes, text.length);
    return (text_span){text.start + skipped, text.length - skipped};
}

#endif

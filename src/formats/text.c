#include "formats/text.h"

#include "model/limits.h"

#include <float.h>
#include <string.h>

static const char byte_order_mark[] = "\xef\xbb\xbf";

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static bool ends_line(char c)
{
    return c == '\n' || c == '\r';
}

text_span text_read_line(reader *in)
{
    if (!reader_has(in, 1, 1)) {
        return (text_span){"", 0};
    }
    const char *start = (const char *)in->data + in->at;
    const size_t left = in->size - in->at;
    size_t length = 0;
    for (; length < left && length <= MAX_LINE_BYTES && !ends_line(start[length]); length++) {
        if (start[length] == '\0') {
            reader_fail(in, "it has a zero byte, so it is damaged, or is not ASCII or UTF-8 text");
            break;
        }
    }
    if (!reader_within(in, (int64_t)length, MAX_LINE_BYTES, "bytes in a line")) {
        return (text_span){"", 0};
    }
    const bool pair = left - length >= 2 && start[length] == '\r' && start[length + 1] == '\n';
    in->at += length + (length < left) + pair;
    while (length > 0 && is_blank(start[length - 1])) {
        length--;
    }
    const text_span line = {start, (int)length};
    return text_after(line,
                      text_starts_with(line, byte_order_mark) ? sizeof byte_order_mark - 1 : 0);
}

void text_skip_blank_end(reader *in)
{
    size_t at = in->at;
    while (at < in->size && (is_blank((char)in->data[at]) || ends_line((char)in->data[at]))) {
        at++;
    }
    in->at = at == in->size ? at : in->at;
}

static text_span skip_blanks(text_span text)
{
    while (text.length > 0 && is_blank(text.start[0])) {
        text = text_after(text, 1);
    }
    return text;
}

text_span text_take_word(text_span *text)
{
    const text_span rest = skip_blanks(*text);
    int length = 0;
    while (length < rest.length && !is_blank(rest.start[length])) {
        length++;
    }
    *text = text_after(rest, length);
    return (text_span){rest.start, length};
}

static bool take_character(text_span *text, char wanted)
{
    const bool found = text->length > 0 && text->start[0] == wanted;
    *text = text_after(*text, found);
    return found;
}

static int take_sign(text_span *text)
{
    return !take_character(text, '+') && take_character(text, '-') ? -1 : 1;
}

/* Returns -1, and takes nothing, at anything else. */
static int take_digit(text_span *text)
{
    const int digit = text->length > 0 ? text->start[0] - '0' : -1;
    const bool found = digit >= 0 && digit <= 9;
    *text = text_after(*text, found);
    return found ? digit : -1;
}

/* Appends them to `number`, and returns how many there were. */
static int take_digits(text_span *text, double *number)
{
    int count = 0;
    for (int digit = take_digit(text); digit >= 0; digit = take_digit(text), count++) {
        *number = 10 * *number + digit;
    }
    return count;
}

bool text_parse_integer(text_span text, int64_t *value)
{
    text = skip_blanks(text);
    const int sign = take_sign(&text);
    int64_t number = 0;
    do {
        const int digit = take_digit(&text);
        if (digit < 0 || number > (INT64_MAX - digit) / 10) {
            return false;
        }
        number = 10 * number + digit;
    } while (text.length > 0);
    *value = sign * number;
    return true;
}

/* Up to 15 digits and their power of ten are exact, so the quotient is correctly rounded. */
bool text_parse_real(text_span text, double *value)
{
    text = skip_blanks(text);
    const int sign = take_sign(&text);
    double digits = 0;
    const int whole = take_digits(&text, &digits);
    const int decimals = take_character(&text, '.') ? take_digits(&text, &digits) : 0;
    double exponent = 0;
    if (take_character(&text, 'e') || take_character(&text, 'E')) {
        const int exponent_sign = take_sign(&text);
        if (take_digits(&text, &exponent) == 0) {
            return false;
        }
        exponent *= exponent_sign;
    }
    const double number = digits / pow(10, decimals - exponent);
    if (whole + decimals == 0 || text.length > 0 || !(number <= FLT_MAX)) {
        return false;
    }
    *value = sign * number;
    return true;
}

int text_take_reals(text_span *text, double *values, int most)
{
    int count = 0;
    for (text_span rest = *text;
         count < most && text_parse_real(text_take_word(&rest), &values[count]); count++) {
        *text = rest;
    }
    return count;
}

bool text_take_columns(text_span *text, int width, double *values, int count)
{
    for (int k = 0; k < count; k++) {
        if (text->length < width || !text_parse_real((text_span){text->start, width}, &values[k])) {
            return false;
        }
        *text = text_after(*text, width);
    }
    return true;
}

bool text_starts_with(text_span text, const char *start)
{
    const size_t length = strlen(start);
    return (size_t)text.length >= length && memcmp(text.start, start, length) == 0;
}

bool text_is(text_span text, const char *whole)
{
    return (size_t)text.length == strlen(whole) && text_starts_with(text, whole);
}

int text_bytes_of_characters(text_span text, int count)
{
    for (int at = 0; at < text.length; at++) {
        const bool continues = ((uint8_t)text.start[at] & 0xc0) == 0x80;
        if (!continues && count-- == 0) {
            return at;
        }
    }
    return text.length;
}

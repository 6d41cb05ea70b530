#include "formats/xvg_read.h"

#include "formats/text.h"

#include <string.h>

enum { MOST_COLUMNS = 64, MOST_ROWS = 100000000, LONGEST_QUOTE = 40 };

typedef struct {
    int count;
    double values[MOST_COLUMNS];
    text_span flaw; /* the first field that is no number; NULL if there is none */
} row;

static text_span up_to(text_span text, char end)
{
    const char *found = memchr(text.start, end, (size_t)text.length);
    return (text_span){text.start, found ? (int)(found - text.start) : text.length};
}

static bool is_padding(char c)
{
    return c == ' ' || c == '\t' || c == '"';
}

static text_span trimmed(text_span text)
{
    while (text.length > 0 && is_padding(text.start[0])) {
        text = text_after(text, 1);
    }
    while (text.length > 0 && is_padding(text.start[text.length - 1])) {
        text.length--;
    }
    return text;
}

/* Without the empty cells that a spreadsheet leaves at the end. */
static text_span without_comment(text_span line)
{
    line = trimmed(up_to(line, '#'));
    while (line.length > 0 && strchr(",; \t\"", line.start[line.length - 1])) {
        line.length--;
    }
    return line;
}

static row split(text_span line, char separator)
{
    row found = {0};
    while (line.length > 0 && !found.flaw.start) {
        const text_span field = separator == ' ' ? text_take_word(&line) : up_to(line, separator);
        line = text_after(line, separator == ' ' ? 0 : field.length + 1);
        if (found.count == MOST_COLUMNS ||
            !text_parse_real(trimmed(field), &found.values[found.count++])) {
            found.flaw = trimmed(field);
        }
    }
    return found;
}

/* A decimal comma is never taken for a separator: blanks or semicolons part the fields around it.
 */
static row parse_row(text_span line)
{
    if (up_to(line, ';').length < line.length) {
        return split(line, ';');
    }
    const row by_commas = split(line, ',');
    return by_commas.flaw.start ? split(line, ' ') : by_commas;
}

static void append(xvg_table *table, const row *found, int line, int *room, arena *pool)
{
    const size_t bytes = (size_t)found->count * sizeof(double);
    if (table->rows == *room) {
        const size_t rows = (size_t)table->rows;
        table->values = arena_extend(pool, table->values, rows, rows + 1, bytes);
        table->lines = arena_extend(pool, table->lines, rows, rows + 1, sizeof(int));
        *room = 2 * table->rows + 1;
    }
    table->columns = found->count;
    table->lines[table->rows] = line;
    memcpy(table->values + (size_t)table->rows++ * (size_t)found->count, found->values, bytes);
}

static bool check_row(const xvg_table *table, const row *found, const char *name, int line,
                      arena *pool, error *err)
{
    if (found->flaw.start) {
        char *quote = arena_printf(
            pool, "%.*s", text_bytes_of_characters(found->flaw, LONGEST_QUOTE), found->flaw.start);
        text_make_printable(quote);
        return error_set(err, STATUS_BAD_INPUT,
                         "%s, line %d: '%s' is not one of at most %d numbers such as -1.5 or 2e-3",
                         name, line, quote, MOST_COLUMNS);
    }
    return table->rows == 0 || found->count == table->columns ||
           error_set(err, STATUS_BAD_INPUT, "%s, line %d: it has %d numbers, but line %d has %d",
                     name, line, found->count, table->lines[0], table->columns);
}

static bool starts_like_a_number(text_span line)
{
    return strchr("+-.0123456789", line.start[0]) != NULL;
}

bool xvg_parse(const uint8_t *data, size_t size, const char *name, arena *pool, xvg_table *table,
               error *err)
{
    reader in = {.data = data, .size = size, .pool = pool};
    *table = (xvg_table){.y_label = ""};
    for (int number = 1, room = 0; in.at < size && reader_within(&in, number, MOST_ROWS, "lines");
         number++) {
        const text_span line = without_comment(text_read_line(&in));
        text_span words = text_after(line, 1);
        if (text_starts_with(line, "@") && text_is(text_take_word(&words), "yaxis") &&
            text_is(text_take_word(&words), "label") && !table->y_label[0]) {
            table->y_label = arena_printf(pool, "%.*s", words.length, words.start);
        }
        if (line.length == 0 || strchr("@&", line.start[0]) ||
            (table->rows == 0 && !starts_like_a_number(line))) {
            continue;
        }
        const row found = parse_row(line);
        if (!check_row(table, &found, name, number, pool, err)) {
            return false;
        }
        append(table, &found, number, &room, pool);
    }
    return reader_report(&in, name, err) &&
           (table->rows > 0 || error_set(err, STATUS_BAD_INPUT, "%s has no rows of numbers", name));
}

#include "arguments/values.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

int64_t value_whole(const char *option, const char *text, int64_t absent, int64_t least,
                    int64_t most, error *err)
{
    if (!text) {
        return absent;
    }
    char *end = NULL;
    errno = 0;
    const int64_t value = strtoll(text, &end, 10);
    if (errno != 0 || end == text || *end || value < least || value > most) {
        error_set(err, STATUS_BAD_INPUT,
                  "-%s needs a whole number from %" PRId64 " to %" PRId64 ", not '%s'", option,
                  least, most, text);
        return absent;
    }
    return value;
}

double value_real(const char *option, const char *text, double absent, error *err)
{
    char *end = NULL;
    const double value = text ? strtod(text, &end) : absent;
    if (text && (end == text || *end || !isfinite(value))) {
        error_set(err, STATUS_BAD_INPUT, "-%s needs a number, not '%s'", option, text);
        return absent;
    }
    return value;
}

int value_index(const char *words, const char *word)
{
    for (int index = 0; *words; index++) {
        const size_t length = strcspn(words, "|");
        if (length == strlen(word) && strncmp(words, word, length) == 0) {
            return index;
        }
        words += length + (words[length] == '|');
    }
    return -1;
}

static int index_of_abbreviated(const char *words, const char *start)
{
    int best = -1;
    size_t shortest = SIZE_MAX;
    for (int index = 0; *words && *start; index++) {
        const size_t length = strcspn(words, "|");
        if (length < shortest && strlen(start) <= length &&
            strncmp(words, start, strlen(start)) == 0) {
            best = index;
            shortest = length;
        }
        words += length + (words[length] == '|');
    }
    return best;
}

int value_choice(const char *option, const char *text, const char *words, error *err)
{
    const int index = text ? index_of_abbreviated(words, text) : 0;
    if (index < 0) {
        error_set(err, STATUS_BAD_INPUT, "-%s needs one of %s, not '%s'", option, words, text);
    }
    return int_max(index, 0);
}

int value_truth(const char *text)
{
    static const char *const answers[] = {"no", "yes", "false", "true", "0", "1"};
    for (int i = 0; i < LENGTH(answers); i++) {
        if (strcasecmp(answers[i], text) == 0) {
            return i % 2;
        }
    }
    return -1;
}

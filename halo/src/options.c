#include "options.h"

#include "error.h"
#include "registry.h"

#include <stdio.h>
#include <string.h>

/* In the order of their bits. */
static const char *const switches[] = {"put", "pinned", "bulk", "no-bulk", "wait-value"};

enum { SWITCHES = sizeof switches / sizeof *switches };

/* These two give NULL after the last word. */
static const char *switch_word(int bit)
{
    return bit < SWITCHES ? switches[bit] : NULL;
}

static const char *transport_word(int value)
{
    return halo_transport_name((halo_transport)value);
}

static void append(char list[WORD_LIST_BYTES], const char *separator, const char *word)
{
    const size_t used = strlen(list);
    snprintf(list + used, WORD_LIST_BYTES - used, "%s%s", separator, word);
}

/* Lists all transports if `belongs` is NULL. */
static void list_transports(char list[WORD_LIST_BYTES],
                            bool (*belongs)(const halo_transport_type *))
{
    const char *pending = NULL;
    for (const halo_transport_type *type = NULL; (type = halo_transport_next(type));) {
        if (belongs && !belongs(type)) {
            continue;
        }
        if (pending) {
            append(list, list[0] ? ", " : "", pending);
        }
        pending = type->name;
    }
    append(list, list[0] ? " or " : "", pending ? pending : "none");
}

halo_option_words halo_options_words(void)
{
    halo_option_words words = {0};
    list_transports(words.transports, NULL);
    list_transports(words.with_fallback, halo_transport_takes_fallback);
    list_transports(words.fallbacks, halo_transport_is_fallback);
    for (int bit = 0; bit < SWITCHES; bit++) {
        append(words.switches, bit == 0 ? "," : " ,", switches[bit]);
    }
    return words;
}

static bool fallback_is_valid(const halo_options *options)
{
    const halo_transport_type *type = halo_transport_type_of(options->transport);
    const halo_transport_type *fallback = halo_transport_type_of(options->fallback);
    return options->fallback == HALO_TRANSPORT_AUTO ||
           (type && halo_transport_takes_fallback(type) && fallback &&
            halo_transport_is_fallback(fallback));
}

halo_status halo_options_check(const halo_options *options)
{
    const int both_bulks = HALO_SWITCH_BULK | HALO_SWITCH_NO_BULK;
    if ((unsigned)options->memory > HALO_MEMORY_DEVICE ||
        !halo_transport_name(options->transport) || (unsigned)options->switches >= 1U << SWITCHES) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "the memory, transport or switches are unknown");
    }
    if (!fallback_is_valid(options)) {
        const halo_option_words words = halo_options_words();
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "only %s has a fallback, which is %s",
                         words.with_fallback, words.fallbacks);
    }
    if ((options->switches & both_bulks) == both_bulks) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "bulk and no-bulk exclude each other");
    }
    if (options->gpu_sharers < 0) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "gpu_sharers is negative");
    }
    if (!(options->deadline_seconds >= 0 && options->deadline_seconds < 1e9)) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "the deadline is not from 0 to 1e9 seconds");
    }
    return HALO_OK;
}

enum { NO_WORD = -1 };

/* Steps over the word at *text, and returns its number. */
static int take_word(const char **text, const char *(*word)(int))
{
    const char *start = *text;
    const size_t length = strcspn(start, "+,");
    *text += length;
    for (int i = 0; word(i); i++) {
        if (strlen(word(i)) == length && strncmp(word(i), start, length) == 0) {
            return i;
        }
    }
    return NO_WORD;
}

halo_status halo_options_parse(const char *text, halo_options *options)
{
    const char *at = text;
    const int transport = take_word(&at, transport_word);
    const bool mixed = *at == '+';
    at += mixed;
    const int fallback = mixed ? take_word(&at, transport_word) : HALO_TRANSPORT_AUTO;
    bool known = transport != NO_WORD &&
                 (!mixed || (fallback != NO_WORD && fallback != HALO_TRANSPORT_AUTO));
    halo_options parsed = *options;
    parsed.switches = 0;
    while (known && *at == ',') {
        at++;
        const int bit = take_word(&at, switch_word);
        known = bit != NO_WORD;
        parsed.switches |= known ? 1 << bit : 0;
    }
    if (!known || *at) {
        const halo_option_words words = halo_options_words();
        return HALO_FAIL(HALO_ERROR_ARGUMENT,
                         "'%.60s' is not auto, %s, or %s+ one of %s, followed by any of %s", text,
                         words.transports, words.with_fallback, words.fallbacks, words.switches);
    }
    parsed.transport = (halo_transport)transport;
    parsed.fallback = (halo_transport)fallback;
    const halo_status status = halo_options_check(&parsed);
    *options = status == HALO_OK ? parsed : *options;
    return status;
}

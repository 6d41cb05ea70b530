#include "output/warnings.h"

#include "options/messages.h"

#include <inttypes.h>

void warnings_tell(const warnings *w, FILE *log, const char *text)
{
    fprintf(log, "%s\n\n", text);
    message_send(w->options, SUNDOG_WARNING, "%s\n", text);
}

static void tell_turns(const warnings *w, FILE *log, int64_t step, int64_t turns)
{
    char text[256];
    snprintf(text, sizeof text,
             "LINCS WARNING: %" PRId64 " times before step %" PRId64 ", a bond turned by more than "
             "%g degrees in one step. The time step may be too long.",
             turns, step, w->settings->lincs_warn_angle);
    warnings_tell(w, log, text);
}

void warnings_note_turns(warnings *w, FILE *log, int64_t step, int64_t turns)
{
    if (turns > 10 * w->turns_told) {
        tell_turns(w, log, step, turns);
        w->turns_told = turns;
    }
}

void warnings_repeat(const warnings *w, FILE *log, int64_t step, int64_t turns)
{
    if (turns > 0) {
        tell_turns(w, log, step, turns);
    }
}

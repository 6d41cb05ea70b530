#include "cli/simulation.h"

#include "cli/progress.h"
#include "process/binding.h"
#include "process/outcome.h"
#include "process/terminal.h"
#include "sim/library.h"

#include <string.h>

typedef struct {
    stop_source stop;
    progress_line progress;
} console;

static void print_message(void *context, sundog_message_kind kind, const char *text)
{
    const char *label = ((const console *)context)->progress.label;
    if (!label) {
        fprintf(stderr, "%s%s", kind == SUNDOG_WARNING ? terminal_fresh_line() : "", text);
    }
    /* A line goes out in one write, so those of other ranks cannot cut into it. */
    for (int length = 0; label && *text; text += length + (text[length] == '\n')) {
        length = (int)strcspn(text, "\n");
        if (length > 0) {
            fprintf(stderr, "%s: %.*s\n", label, length, text);
        }
    }
}

static void show_progress(void *context, const sundog_progress *now)
{
    progress_show(&((console *)context)->progress, now);
}

static bool should_stop(void *context)
{
    const stop_source *stop = &((const console *)context)->stop;
    return stop->is_requested(stop->context);
}

bool simulation_run(const run_options *options, const rank_set *ranks, stop_source stop,
                    const char *label, error *err)
{
    console screen = {stop, progress_start(options, label)};
    run_options own = *options;
    own.callbacks = (sundog_callbacks){print_message, show_progress, should_stop, &screen};
    own.bind_rank = binding_apply_to_rank;
    own.bind_threads = binding_apply_to_threads;
    sundog_sim *sim = NULL;
    if (library_create(&own, ranks, &sim) == SUNDOG_OK) {
        sundog_run(sim);
    }
    *err = library_outcome(sim);
    if (ranks->count > 1 && library_is_stranded(sim)) {
        outcome_abandon(err);
    }
    sundog_destroy(sim);
    return err->code == STATUS_OK;
}

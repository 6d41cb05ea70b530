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
    const set_screen *shared;
} console;

static void print_message(void *context, sundog_message_kind kind, const char *text)
{
    const set_screen *shared = ((const console *)context)->shared;
    if (shared && shared->is_brief && kind != SUNDOG_WARNING) {
        return;
    }
    const char *label = shared ? shared->label : NULL;
    if (!label) {
        fprintf(stderr, "%s%s", kind == SUNDOG_WARNING ? terminal_fresh_line() : "", text);
    }
    /* A line goes out in one write, so those of other runs cannot cut into it. */
    for (int length = 0; label && *text; text += length + (text[length] == '\n')) {
        length = (int)strcspn(text, "\n");
        if (length > 0) {
            fprintf(stderr, "%s%s: %.*s\n", terminal_fresh_line(), label, length, text);
        }
    }
}

static void show_progress(void *context, const sundog_progress *now)
{
    console *screen = context;
    if (screen->shared) {
        screen->shared->note_progress(screen->shared->context, now);
    }
    if (!screen->shared || screen->progress.interval > 0) {
        progress_show(&screen->progress, now);
    }
}

static bool should_stop(void *context)
{
    const stop_source *stop = &((const console *)context)->stop;
    return stop->is_requested(stop->context);
}

bool simulation_run(const run_options *options, const rank_set *ranks, stop_source stop,
                    set_screen *shared, error *err)
{
    console screen = {stop, progress_start(options, shared ? shared->label : NULL), shared};
    run_options own = *options;
    own.callbacks = (sundog_callbacks){print_message, show_progress, should_stop, &screen};
    own.bind_rank = options->hardware ? binding_apply_to_own_thread : binding_apply_to_rank;
    own.bind_threads = options->hardware ? binding_apply_to_own_team : binding_apply_to_threads;
    sundog_sim *sim = NULL;
    if (library_create(&own, ranks, &sim) == SUNDOG_OK) {
        sundog_run(sim);
    }
    *err = library_outcome(sim);
    if (shared) {
        shared->has_written = library_has_written(sim);
        shared->has_finished = library_has_finished(sim);
    }
    if (ranks->count > 1 && library_is_stranded(sim)) {
        outcome_abandon(err);
    }
    sundog_destroy(sim);
    return err->code == STATUS_OK;
}

#include "cli/progress.h"

#include "base/clock.h"
#include "process/terminal.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

progress_line progress_start(const run_options *options, const char *label)
{
    return (progress_line){.label = label,
                           .is_wanted = options->verbose || !options->quiet,
                           .is_verbose = options->verbose,
                           .interval = options->verbose ? options->progress_interval : 0};
}

static int columns_for(const progress_line *line)
{
    return line->label ? 0 : terminal_columns();
}

/* In seconds. Without -v a batch log gets a few dozen lines a day. */
static double pause_between_lines(const progress_line *line, bool on_terminal)
{
    return on_terminal        ? 0.2
           : line->is_verbose ? 10
                              : fmin(fmax((line->last_shown - line->started) / 4, 60), 3600);
}

static void print_time_left(FILE *out, double seconds)
{
    const double whole = round(seconds);
    const double minutes = floor(whole / 60);
    const double hours = floor(minutes / 60);
    if (hours >= 48) {
        fprintf(out, ", %.1f days left", seconds / 86400);
    } else if (hours >= 1) {
        fprintf(out, ", %.0f h %02.0f min left", hours, minutes - 60 * hours);
    } else if (minutes >= 1) {
        fprintf(out, ", %.0f min %02.0f s left", minutes, whole - 60 * minutes);
    } else {
        fprintf(out, ", %.0f s left", whole);
    }
}

/* A line that wraps cannot be rewritten, so the bar gives way to the words. */
static void draw(const char *words, double share_done, int columns, bool is_last)
{
    static const char done[] = "##############################";
    static const char to_do[] = "..............................";
    const int room_for_words = int_max((int)strlen(words), 56);
    const int width = int_min(columns - room_for_words - 4, (int)strlen(done));
    const int filled = (int)(share_done * width);
    if (share_done >= 0 && width >= 5) {
        fprintf(stderr, "\r[%.*s%.*s] %s\033[K%s", filled, done, width - filled, to_do, words,
                is_last ? "\n" : "");
    } else {
        fprintf(stderr, "\r%.*s\033[K%s", columns - 1, words, is_last ? "\n" : "");
    }
}

static void show_step(progress_line *line, const sundog_progress *now, int64_t step, bool is_last)
{
    char words[128] = "";
    FILE *text = fmemopen(words, sizeof words, "w");
    if (!text) {
        return;
    }
    const bool has_end = now->last_step > now->first_step;
    const double share =
        has_end ? (double)(step - now->first_step) / (double)(now->last_step - now->first_step)
                : -1;
    fprintf(text, "step %" PRId64, step);
    if (has_end) {
        fprintf(text, " (%.0f%%)", floor(100 * share));
    }
    fprintf(text, ", %.1f ns/day", now->ns_per_day);
    if (has_end && !is_last) {
        print_time_left(text, (double)(now->last_step - step) * now->seconds_per_step);
    }
    fclose(text);
    const int columns = columns_for(line);
    if (columns > 0) {
        draw(words, share, columns, is_last);
    } else {
        fprintf(stderr, "%s%s%s%s\n", terminal_fresh_line(), line->label ? line->label : "",
                line->label ? ": " : "", words);
    }
    line->was_shown = true;
    line->last_shown = clock_seconds();
}

/* The host learns of many steps at a time, so several may be due. */
static void show_due_steps(progress_line *line, const sundog_progress *now, int64_t until)
{
    const int64_t next = line->last_seen + 1;
    const int64_t wait = (line->interval - next % line->interval) % line->interval;
    for (int64_t step = next + wait; step <= until; step += line->interval) {
        show_step(line, now, step, false);
    }
    line->last_seen = until;
}

static bool has_paused_enough(const progress_line *line)
{
    const double waited = clock_seconds() - line->last_shown;
    return waited >= pause_between_lines(line, true) &&
           waited >= pause_between_lines(line, columns_for(line) > 0);
}

void progress_show(progress_line *line, const sundog_progress *now)
{
    if (!line->is_wanted) {
        return;
    }
    if (!line->has_begun) {
        line->has_begun = true;
        line->last_seen = now->first_step - 1;
        line->started = clock_seconds();
        line->last_shown = line->is_verbose ? -INFINITY : line->started;
    }
    const int64_t step = now->step;
    const bool is_last = now->is_last;
    if (line->interval > 0) {
        show_due_steps(line, now, is_last ? step - 1 : step);
    }
    if ((is_last && (line->is_verbose || line->was_shown)) ||
        (line->interval <= 0 && has_paused_enough(line))) {
        show_step(line, now, step, is_last);
    }
}

void progress_show_set(progress_line *line, const set_progress *now)
{
    if (!line->has_begun) {
        line->has_begun = true;
        line->started = line->last_shown = clock_seconds();
    }
    char words[128] = "";
    FILE *text =
        line->is_wanted && has_paused_enough(line) ? fmemopen(words, sizeof words, "w") : NULL;
    if (!text) {
        return;
    }
    fprintf(text, "%d of %d runs ended", now->runs_ended, now->runs);
    if (now->share_done >= 0) {
        fprintf(text, " (%.0f%%)", floor(100 * now->share_done));
    }
    fprintf(text, ", %.1f ns/day", now->ns_per_day);
    if (now->share_done > 0) {
        print_time_left(text, now->seconds * (1 / now->share_done - 1));
    }
    fclose(text);
    const int columns = columns_for(line);
    if (columns > 0) {
        draw(words, now->share_done, columns, false);
    } else {
        fprintf(stderr, "The set: %s\n", words);
    }
    line->last_shown = clock_seconds();
}

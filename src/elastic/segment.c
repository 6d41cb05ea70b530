#include "elastic/segment.h"

#include "base/clock.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

bool segment_start(segment *s, launcher *nodes, const elastic_options *options, int size,
                   resize_reason reason, error *err)
{
    *s = (segment){
        .reason = reason, .launched = clock_seconds(), .is_set = elastic_has_set(options)};
    if (!launch_open(&s->ranks, err)) {
        return false;
    }
    s->size = size;
    arena pool = {0};
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host);
    command what = command_new(&pool);
    nodes->place(nodes, size, s->ranks.folder.text, &what);
    WORDS_ADD(&what.words, process_self(&pool), "mdrun");
    words_add_escaped(&what.words, options->mdrun_words.count, options->mdrun_words.words);
    WORDS_ADD(&what.settings, arena_printf(&pool, CONTROL_HOST "=%s", host),
              arena_printf(&pool, CONTROL_RANKS "=%d", size * nodes->ranks_per_node));
    launch_start(&s->ranks, &what);
    arena_free(&pool);
    return true;
}

bool segment_is_ready(const segment *s)
{
    return control_read(s->ranks.folder.text, CONTROL_READY, 0, NULL, 0);
}

bool segment_order(segment *s, const segment_orders *orders, const roster *runs, error *err)
{
    const char *folder = s->ranks.folder.text;
    const size_t size = (size_t)runs->count * sizeof *runs->entries;
    return (control_append(folder, CONTROL_ROSTER, runs->entries, size) &&
            control_append(folder, CONTROL_ORDERS, orders, sizeof *orders)) ||
           error_set(err, STATUS_FAILED, "cannot write in %s: %s", folder, strerror(errno));
}

void segment_ask(segment *s, control_file request)
{
    s->is_asked_to_end = true;
    control_append(s->ranks.folder.text, request, NULL, 0);
}

bool segment_read_sample(segment *s)
{
    const char *folder = s->ranks.folder.text;
    run_sample next;
    set_sample more = {0};
    if (!control_read(folder, CONTROL_SAMPLES, s->samples * sizeof next, &next, sizeof next) ||
        (s->is_set && !control_read(folder, CONTROL_SET_SAMPLES, s->samples * sizeof more, &more,
                                    sizeof more))) {
        return false;
    }
    s->latest = next;
    s->latest_of_set = more;
    s->samples++;
    return true;
}

bool segment_read_changes(segment *s, roster *runs)
{
    bool any_is_over = false;
    for (roster_entry next; s->is_set && control_read(s->ranks.folder.text, CONTROL_CHANGES,
                                                      s->changes * sizeof next, &next, sizeof next);
         s->changes++) {
        any_is_over |= next.is_over && !runs->entries[next.number].is_over;
        runs->entries[next.number] = next;
    }
    return any_is_over;
}

bool segment_is_over(segment *s, error *outcome)
{
    const bool has_ended = launch_has_ended(&s->ranks);
    if (launch_outcome(&s->ranks, WHOLE_JOB, outcome)) {
        return true;
    }
    *outcome = (error){0};
    if (has_ended) {
        launch_explain_silence(&s->ranks, outcome);
    }
    return has_ended;
}

void segment_close(segment *s)
{
    launch_close(&s->ranks);
    s->size = 0;
}

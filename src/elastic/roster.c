#include "elastic/roster.h"

#include "base/words.h"

enum { MOST_NAMES = 8 };

roster roster_start(const run_options *options, arena *pool)
{
    const roster runs = {options->directory_count,
                         ARENA_NEW(pool, roster_entry, options->directory_count)};
    for (int i = 0; i < runs.count; i++) {
        runs.entries[i] = (roster_entry){i, .continues = options->checkpoint_in != NULL};
    }
    return runs;
}

roster_tally roster_count(const roster *runs)
{
    roster_tally tally = {0};
    for (const roster_entry *run = runs->entries; run < runs->entries + runs->count; run++) {
        tally.finished += run->is_over && run->status == STATUS_OK;
        tally.failed += run->status != STATUS_OK;
        tally.left += !run->is_over;
    }
    return tally;
}

void roster_name_failures(const roster *runs, const run_options *options, error *err)
{
    arena pool = {0};
    word_list names = {.pool = &pool};
    exit_status highest = STATUS_OK;
    for (const roster_entry *run = runs->entries; run < runs->entries + runs->count; run++) {
        if (run->status != STATUS_OK && names.count <= MOST_NAMES) {
            words_add(&names, names.count < MOST_NAMES ? options->directories[run->number] : "...");
        }
        highest = run->status > highest ? run->status : highest;
    }
    if (highest != STATUS_OK) {
        const error other = *err;
        *err = (error){0};
        error_set(err, other.code > highest ? other.code : highest, "%d of %d runs failed: %s%s%s",
                  roster_count(runs).failed, runs->count, words_join(&names, ", "),
                  other.code != STATUS_OK ? "; " : "", other.text);
    }
    arena_free(&pool);
}

#include "arguments/refusals.h"

#include "arguments/command_line.h"
#include "base/path.h"
#include "base/words.h"
#include "formats/frames.h"
#include "formats/tpr.h"
#include "modules/table.h"

#include <string.h>

typedef struct {
    const command_line *line;
    const run_options *options;
    word_list refused;
    error input_fault; /* of the first input that Sundog does not support */
} review;

static void refuse_given_if(review *r, bool is_lacking, const given_option *option,
                            const char *what)
{
    if (is_lacking && option->info) {
        const char *value = option->count > 0 ? option->values[0] : NULL;
        const char *entry = arena_printf(r->line->pool, "-%s%s%s (%s)", option->info->name,
                                         value ? " " : "", value ? value : "", what);
        if (words_find(&r->refused, entry) < 0) {
            words_add(&r->refused, entry);
        }
    }
}

static void refuse_if(review *r, bool is_lacking, option_id id, const char *what)
{
    refuse_given_if(r, is_lacking, &r->line->given[id], what);
}

static void refuse_format_if(review *r, bool is_lacking, const given_option *option,
                             const char *path)
{
    const char *extension = path_extension(path);
    refuse_given_if(r, is_lacking, option,
                    *extension ? arena_printf(r->line->pool, "the %s format", extension)
                               : "a file without an extension");
}

static void review_options(review *r)
{
    const command_line *line = r->line;
    refuse_if(r, option_whole(line, OPTION_MULTI, 0, INT32_MIN, INT32_MAX) > 0, OPTION_MULTI,
              "numbered inputs; use -multidir");
    refuse_if(r, true, OPTION_ESSENTIAL_DYNAMICS, "essential dynamics");
    refuse_if(r, true, OPTION_MEMBRANE_EMBEDDING, "membrane embedding");
    refuse_if(r, option_real(line, OPTION_PRINT_FORCES, -1) >= 0, OPTION_PRINT_FORCES,
              "printing large forces");
    const char *frames = r->options->rerun;
    if (frames) {
        refuse_format_if(r, !frames_know_extension(frames), &line->given[OPTION_RERUN], frames);
    }
}

static bool has_other_format(const review *r, int file)
{
    const char *path = options_path(r->options, file);
    const char *all = r->options->files[file].type->extensions;
    return path && !path_has_extension(
                       path, arena_printf(r->line->pool, "%.*s", (int)strcspn(all, " "), all));
}

static bool asks_for_new_sites(const review *r)
{
    return r->options->rerun && r->line->given[OPTION_RERUN_SITES].on;
}

/* Whether any option is refused or not according to the input. */
static bool has_doubts(const review *r)
{
    bool has_any = asks_for_new_sites(r);
    for (int i = 0; i < r->options->file_count; i++) {
        has_any |= has_other_format(r, i);
    }
    return has_any;
}

static bool has_sites(const topology *top)
{
    int64_t sites = 0;
    for (int function = FUNCTION_SITE_1; function <= FUNCTION_SITE_N; function++) {
        sites += topology_count(top, function);
    }
    return sites > 0;
}

static void settle_doubts(review *r, const md_system *sys)
{
    for (int i = 0; i < r->options->file_count; i++) {
        if (has_other_format(r, i)) {
            refuse_format_if(r, options_write(r->options, sys, i), &r->line->files[i],
                             options_path(r->options, i));
        }
    }
    refuse_if(r, asks_for_new_sites(r) && has_sites(&sys->top), OPTION_RERUN_SITES,
              "rebuilding virtual sites in a rerun");
}

/* A missing or damaged input is for the run to report. */
static void review_input(review *r, const char *path)
{
    md_system sys;
    error flaw = {0};
    if (tpr_read(path, &sys, &flaw)) {
        settle_doubts(r, &sys);
        modules_check_support(&sys, path, &flaw);
    }
    if (flaw.code == STATUS_UNSUPPORTED) {
        error_adopt(&r->input_fault, &flaw);
    }
    arena_free(&sys.memory);
}

static void review_inputs(review *r)
{
    const run_options *o = r->options;
    refuse_format_if(r, !o->rerun && o->write_gro && path_has_extension(o->gro, ".esp"),
                     &r->line->given[OPTION_GRO], o->gro);
    if (r->refused.count == 0 && !has_doubts(r)) {
        return;
    }
    if (o->directory_count == 0) {
        review_input(r, o->input);
    }
    for (int run = 0; run < o->directory_count; run++) {
        review_input(r, path_from(r->line->pool, o->directories[run], o->input));
    }
}

bool refusals_check(int argc, char **argv, const run_options *options, error *err)
{
    arena pool = {0};
    command_line line;
    review r = {&line, options, .refused.pool = &pool};
    if (command_line_read(&line, argc, argv, &pool, err)) {
        review_options(&r);
        review_inputs(&r);
    }
    if (r.refused.count > 0) {
        error_set(err, STATUS_UNSUPPORTED, "Sundog does not support the option%s %s%s%s",
                  r.refused.count > 1 ? "s" : "", words_join(&r.refused, ", "),
                  r.input_fault.code != STATUS_OK ? "; and " : "", r.input_fault.text);
    }
    arena_free(&pool);
    return err->code == STATUS_OK;
}

#include "cli/refusals.h"

#include "base/path.h"
#include "base/words.h"
#include "cli/command_line.h"
#include "formats/frames.h"
#include "formats/tpr.h"
#include "model/support.h"

typedef struct {
    const command_line *line;
    const run_options *options;
    word_list refused;
    error input_fault; /* of the first input that Sundog does not support */
} review;

static void refuse_if(review *r, bool is_lacking, option_id id, const char *what)
{
    const given_option *option = &r->line->given[id];
    if (is_lacking && option->info) {
        const char *value = option_text(r->line, id);
        const char *entry = arena_printf(r->line->pool, "-%s%s%s (%s)", option->info->name,
                                         value ? " " : "", value ? value : "", what);
        if (words_find(&r->refused, entry) < 0) {
            words_add(&r->refused, entry);
        }
    }
}

static void refuse_format_if(review *r, bool is_lacking, option_id id, const char *path)
{
    const char *extension = path_extension(path);
    refuse_if(r, is_lacking, id,
              *extension ? arena_printf(r->line->pool, "the %s format", extension)
                         : "a file without an extension");
}

static void review_options(review *r)
{
    const command_line *line = r->line;
    refuse_if(r, option_whole(line, OPTION_REPLICA_EXCHANGE, 0, INT32_MIN, INT32_MAX) > 0,
              OPTION_REPLICA_EXCHANGE, "replica exchange");
    refuse_if(r, option_whole(line, OPTION_MULTI, 0, INT32_MIN, INT32_MAX) > 0, OPTION_MULTI,
              "numbered inputs; use -multidir");
    refuse_if(r, true, OPTION_PLUMED, "PLUMED");
    refuse_if(r, true, OPTION_ESSENTIAL_DYNAMICS, "essential dynamics");
    refuse_if(r, true, OPTION_MEMBRANE_EMBEDDING, "membrane embedding");
    refuse_if(r, option_real(line, OPTION_PRINT_FORCES, -1) >= 0, OPTION_PRINT_FORCES,
              "printing large forces");
    const char *frames = r->options->rerun;
    if (frames) {
        refuse_format_if(r, !frames_know_extension(frames), OPTION_RERUN, frames);
    }
}

/* The options that are refused or not according to the input. */
typedef struct {
    bool trr, xtc, structure; /* named in another format */
    bool field, new_sites;
} doubts;

static doubts find_doubts(const review *r)
{
    const run_options *o = r->options;
    return (doubts){
        .trr = !path_has_extension(o->trr, ".trr"),
        .xtc = !o->rerun && !path_has_extension(o->xtc, ".xtc"),
        .structure = !o->rerun && o->write_gro && path_has_extension(o->gro, ".esp"),
        .field = option_is_given(r->line, OPTION_FIELD),
        .new_sites = o->rerun && r->line->given[OPTION_RERUN_SITES].on,
    };
}

static bool has_sites(const topology *top)
{
    int64_t sites = 0;
    for (int function = FUNCTION_SITE_1; function <= FUNCTION_SITE_N; function++) {
        sites += topology_count(top, function);
    }
    return sites > 0;
}

static void settle_doubts(review *r, doubts d, const md_system *sys)
{
    const run_settings *s = &sys->settings;
    const bool has_field =
        s->fields[XX].strength != 0 || s->fields[YY].strength != 0 || s->fields[ZZ].strength != 0;
    refuse_format_if(r, d.trr && settings_write_trr(s), OPTION_TRR, r->options->trr);
    refuse_format_if(r, d.xtc && s->every.compressed > 0 && !settings_minimise(s), OPTION_XTC,
                     r->options->xtc);
    refuse_if(r, d.field && has_field, OPTION_FIELD, "writing out the electric field");
    refuse_if(r, d.new_sites && has_sites(&sys->top), OPTION_RERUN_SITES,
              "rebuilding virtual sites in a rerun");
}

/* A missing or damaged input is for the run to report. */
static void review_input(review *r, doubts d, const char *path)
{
    md_system sys;
    error fault = {0};
    if (tpr_read(path, &sys, &fault)) {
        settle_doubts(r, d, &sys);
        support_check(&sys, path, &fault);
    }
    if (fault.code == STATUS_UNSUPPORTED) {
        error_adopt(&r->input_fault, &fault);
    }
    arena_free(&sys.memory);
}

static void review_inputs(review *r)
{
    const run_options *o = r->options;
    const doubts d = find_doubts(r);
    refuse_format_if(r, d.structure, OPTION_GRO, o->gro);
    if (r->refused.count == 0 && !d.trr && !d.xtc && !d.field && !d.new_sites) {
        return;
    }
    if (o->directory_count == 0) {
        review_input(r, d, o->input);
    }
    for (int run = 0; run < o->directory_count; run++) {
        review_input(r, d, path_from(r->line->pool, o->directories[run], o->input));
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

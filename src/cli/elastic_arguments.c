#include "cli/elastic_arguments.h"

#include "arguments/arguments.h"
#include "arguments/option_table.h"
#include "arguments/refusals.h"
#include "arguments/spelling.h"
#include "arguments/values.h"
#include "cli/directories.h"
#include "parallel/watchdog.h"

#include <string.h>

enum { MOST_PLANNED_SIZES = 4096 };

/* So that no step of a plan overflows. */
static const int64_t most_every = INT64_MAX / 4 / MOST_PLANNED_SIZES;

enum { LEAST, MOST, TARGET, PLAN, EVERY, LAUNCHER, START, SAMPLE, RESIZE, OPTION_COUNT };

static const struct {
    const char *name, *value, *meaning;
} table[OPTION_COUNT] = {
    [LEAST] = {"min", "N", "the fewest nodes, or ranks with the local launcher"},
    [MOST] = {"max", "M", "the most"},
    [TARGET] = {"target", "E", "the communication efficiency to stay near (0.8)"},
    [PLAN] = {"plan", "N,N,...", "take these sizes in turn, whatever the efficiency"},
    [EVERY] = {"every", "STEPS", "for so many steps each"},
    [LAUNCHER] = {"launcher", "auto|local|slurm", "slurm inside a job, and otherwise local"},
    [START] = {"start", "N", "with the local launcher, the size to begin with (the fewest)"},
    [SAMPLE] = {"sample", "SECONDS", "the length of one measurement (10)"},
    [RESIZE] = {"resize", "auto|successors", "under Slurm, auto tries expander jobs first"},
};

void elastic_print_help(FILE *out)
{
    fputs("Usage: sundog elastic -min N -max M [options] -- MDRUN_OPTIONS\n\n"
          "Runs a simulation that grows while more nodes pay, and shrinks when they do not.\n"
          "A set of -multidir grows while it has runs to spread, and shrinks as they end.\n\n"
          "Options:\n",
          out);
    for (int i = 0; i < OPTION_COUNT; i++) {
        const int width = fprintf(out, "  -%s %s", table[i].name, table[i].value);
        fprintf(out, "%*s%s\n", int_max(31 - width, 2), "", table[i].meaning);
    }
    fputs("\nExamples:\n"
          "  sundog elastic -min 1 -max 8 -- -deffnm md -cpi\n"
          "  sundog elastic -plan 1,4,2 -every 1000 -- -deffnm md\n"
          "  sundog elastic -min 1 -max 3 -- -multidir a b c -deffnm md -cpi\n",
          out);
}

/* OPTION_COUNT if it is none. */
static int identify(const char *word, error *err)
{
    const char *name = word + (strncmp(word, "--", 2) == 0 ? 2 : word[0] == '-');
    suggestion closest = {.word = name};
    for (int i = 0; i < OPTION_COUNT; i++) {
        if (name != word && strcmp(name, table[i].name) == 0) {
            return i;
        }
        suggestion_consider(&closest, table[i].name);
    }
    arena pool = {0};
    const bool is_for_mdrun = option_find(name, &pool) != NULL;
    arena_free(&pool);
    if (is_for_mdrun) {
        error_set(err, STATUS_BAD_INPUT, "%s is an option of mdrun; put it after --", word);
    } else {
        error_set(err, STATUS_BAD_INPUT, "'%s' is not an option of elastic; %s%s%s", word,
                  closest.best ? "did you mean -" : "see sundog elastic -h",
                  closest.best ? closest.best : "", closest.best ? "?" : "");
    }
    return OPTION_COUNT;
}

/* Returns where mdrun's options start. */
static int read_values(int argc, char **argv, const char *given[OPTION_COUNT], error *err)
{
    int at = 0;
    for (; at < argc && strcmp(argv[at], "--") != 0 && err->code == STATUS_OK; at += 2) {
        const int which = identify(argv[at], err);
        if (at + 1 == argc || strcmp(argv[at + 1], "--") == 0) {
            error_set(err, STATUS_BAD_INPUT, "%s needs a value", argv[at]);
        } else if (which < OPTION_COUNT && given[which]) {
            error_set(err, STATUS_BAD_INPUT, "%s is given twice", argv[at]);
        } else if (which < OPTION_COUNT) {
            given[which] = argv[at + 1];
        }
    }
    return int_min(at + 1, argc);
}

static int read_size(int which, const char *text, int absent, error *err)
{
    return (int)value_whole(table[which].name, text, absent, 1, MOST_RANKS, err);
}

/* Returns the range of its sizes. */
static policy_settings read_plan(const char *const *given, arena *pool, elastic_options *o,
                                 error *err)
{
    const word_list sizes = words_split(pool, given[PLAN] ? given[PLAN] : "", ",");
    int *plan = ARENA_NEW(pool, int, sizes.count);
    policy_settings range = {.least = sizes.count > 0 ? MOST_RANKS : 0};
    for (int i = 0; i < sizes.count; i++) {
        plan[i] = read_size(PLAN, sizes.words[i], 1, err);
        range.least = int_min(range.least, plan[i]);
        range.most = int_max(range.most, plan[i]);
    }
    o->plan = plan;
    o->plan_length = sizes.count;
    o->every = value_whole("every", given[EVERY], 0, 1, most_every, err);
    if (given[PLAN] && (sizes.count == 0 || sizes.count > MOST_PLANNED_SIZES ||
                        strcmp(words_join(&sizes, ","), given[PLAN]) != 0)) {
        error_set(err, STATUS_BAD_INPUT, "-plan needs up to %d sizes between commas, as in 1,4,2",
                  MOST_PLANNED_SIZES);
    } else if (!given[PLAN] != !given[EVERY]) {
        error_set(err, STATUS_BAD_INPUT, "-plan and -every need each other");
    } else if (given[PLAN] && (given[START] || given[TARGET])) {
        error_set(err, STATUS_BAD_INPUT, "-plan leaves nothing for -start or -target to say");
    }
    return range;
}

static void read_sizes(const char *const *given, arena *pool, elastic_options *o, error *err)
{
    const policy_settings planned = read_plan(given, pool, o, err);
    const int least = o->bounds.least = read_size(LEAST, given[LEAST], planned.least, err);
    const int most = o->bounds.most = read_size(MOST, given[MOST], planned.most, err);
    o->bounds.target = value_real("target", given[TARGET], 0.8, err);
    o->start = read_size(START, given[START], 0, err);
    if (least == 0 || most == 0) {
        error_set(err, STATUS_BAD_INPUT, "it needs -min and -max; see sundog elastic -h");
    } else if (given[PLAN] && (planned.least < least || planned.most > most)) {
        error_set(err, STATUS_BAD_INPUT, "the sizes of -plan must lie between -min and -max");
    } else if (least > most) {
        error_set(err, STATUS_BAD_INPUT, "-min %d is more than -max %d", least, most);
    } else if (given[START] && (o->start < least || o->start > most)) {
        error_set(err, STATUS_BAD_INPUT, "-start must lie between -min and -max");
    } else if (o->bounds.target <= 0 || o->bounds.target >= 1) {
        error_set(err, STATUS_BAD_INPUT, "-target must lie between 0 and 1");
    }
}

static bool suits_resizing(const run_options *run, arena *pool, error *err)
{
    const bool is_set = run->directory_count > 0;
    const struct {
        bool is_there;
        const char *text;
    } obstacles[] = {
        {run->total_threads > 0, "-nt, as the number of ranks changes (use -ntomp)"},
        {run->ranks > 0 && run->total_threads == 0, "-ntmpi, as the number of ranks changes"},
        {run->cells[0] > 0, "-dd, as the number of domains changes"},
        {is_set && run->plumed, "-plumed with -multidir, as PLUMED needs a rank for each run"},
        {is_set && run->checkpoint_in && strcmp(run->checkpoint_in, run->checkpoint_out) != 0,
         "-cpi of another file than -cpo's with -multidir, as the runs start at different times"},
        {run->rerun != NULL, "-rerun, which has no checkpoints to resize by"},
        {run->number_checkpoints, "-cpnum, as each segment resumes from one name"},
        {run->append == APPEND_NEVER, "-noappend, as each segment goes on in the same files"},
    };
    word_list found = {.pool = pool};
    for (int i = 0; i < LENGTH(obstacles); i++) {
        if (obstacles[i].is_there) {
            words_add(&found, obstacles[i].text);
        }
    }
    return found.count == 0 || error_set(err, STATUS_BAD_INPUT, "sundog elastic cannot take %s",
                                         words_join(&found, "; nor "));
}

/* Any number of ranks will do for an elastic set. */
static bool check_directories(run_options run, error *err)
{
    run.ranks = 1;
    return run.directory_count == 0 || directories_check(&run, err);
}

bool elastic_arguments_parse(int argc, char **argv, arena *pool, elastic_options *options,
                             error *err)
{
    const char *given[OPTION_COUNT] = {0};
    const int rest = read_values(argc, argv, given, err);
    *options = (elastic_options){.words.pool = pool, .mdrun_words.pool = pool};
    words_add_all(&options->words, argc, argv);
    words_add_all(&options->mdrun_words, argc - rest, argv + rest);
    read_sizes(given, pool, options, err);
    options->launcher =
        (launcher_choice)value_choice("launcher", given[LAUNCHER], table[LAUNCHER].value, err);
    options->uses_expanders = value_choice("resize", given[RESIZE], table[RESIZE].value, err) == 0;
    options->sample_seconds = value_real("sample", given[SAMPLE], 10, err);
    if (options->sample_seconds < 0.01 || options->sample_seconds > 3600) {
        error_set(err, STATUS_BAD_INPUT, "-sample must lie between 0.01 and 3600");
    }
    return err->code == STATUS_OK && watchdog_read_deadline(&options->deadline, err) &&
           arguments_parse(argc - rest, argv + rest, NULL, pool, &options->run, err) &&
           refusals_check(argc - rest, argv + rest, &options->run, err) &&
           suits_resizing(&options->run, pool, err) && check_directories(options->run, err);
}

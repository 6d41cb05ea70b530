#include "cli/arguments.h"

#include "cli/option_table.h"
#include "cli/values.h"
#include "formats/claim.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_THREADS = 4096, MOST_SEARCH_INTERVAL = 10000 };

/* One option as it was given. */
typedef struct {
    const option_info *info; /* NULL if it was not */
    bool on;
    int count;
    char *const *values;
} given_option;

typedef struct {
    given_option given[OPTION_HINT];
    arena *pool;
    error *err;
} parser;

/* A negative number is a value, not an option. */
static bool is_value(const char *word)
{
    return word[0] != '-' || isdigit((unsigned char)word[1]) || word[1] == '.';
}

static const option_info *identify(const parser *p, const char *word, bool *on)
{
    error *err = p->err;
    const char *name = word + (strncmp(word, "--", 2) == 0 ? 2 : word[0] == '-');
    const option_info *info = name == word ? NULL : option_find(name);
    *on = info != NULL;
    if (!info && name != word && strncmp(name, "no", 2) == 0) {
        info = option_find(name + 2);
        info = info && info->form == TAKES_NOTHING ? info : NULL;
    }
    if (!info) {
        const char *meant = option_suggest(name, p->pool);
        error_set(err, STATUS_BAD_INPUT, "'%s' is not an option of mdrun; %s", word,
                  meant ? arena_printf(p->pool, "did you mean %s?", meant) : "see sundog mdrun -h");
    } else if (info->id == OPTION_REFUSED) {
        error_set(err, STATUS_UNSUPPORTED, "Sundog does not support the option %s%s%s%s", word,
                  info->meaning ? " (" : "", info->meaning ? info->meaning : "",
                  info->meaning ? ")" : "");
    }
    return err->code == STATUS_OK ? info : NULL;
}

/* Returns how many words the option took. */
static int read_option(parser *p, int argc, char **argv, given_option *option)
{
    option->info = identify(p, argv[0], &option->on);
    if (!option->info) {
        return 1;
    }
    const option_form form = option->info->form;
    if (form == TAKES_NOTHING) {
        const int answer =
            argc > 1 && option->on ? value_index("no|yes|false|true|0|1", argv[1]) : -1;
        option->on = answer < 0 ? option->on : answer % 2;
        return answer < 0 ? 1 : 2;
    }
    const int wanted = form == TAKES_THREE ? 3 : 1;
    const int most = form == TAKES_ONE_AT_LEAST ? argc : wanted;
    int count = 0;
    while (count < most && count + 1 < argc && is_value(argv[count + 1])) {
        count++;
    }
    option->values = argv + 1;
    option->count = count;
    if (count < wanted && form != TAKES_ONE_AT_MOST) {
        error_set(p->err, STATUS_BAD_INPUT, "%s needs %s", argv[0],
                  wanted == 3 ? "three values" : "a value");
    }
    return 1 + count;
}

static void read_options(parser *p, int argc, char **argv, run_options *options)
{
    options->hints = "";
    options->command_line = "sundog mdrun";
    for (int at = 0; at < argc && p->err->code == STATUS_OK;) {
        given_option option = {0};
        const int end = at + read_option(p, argc - at, argv + at, &option);
        const bool is_hint = option.info && option.info->id >= OPTION_GPU_TASKS;
        if (option.info && option.info->id != OPTION_HINT) {
            if (p->given[option.info->id].info) {
                error_set(p->err, STATUS_BAD_INPUT, "%s is given twice", argv[at]);
            }
            p->given[option.info->id] = option;
        }
        for (; at < end; at++) {
            options->command_line = arena_printf(p->pool, "%s %s", options->command_line, argv[at]);
            if (is_hint) {
                options->hints = arena_printf(p->pool, "%s %s", options->hints, argv[at]);
            }
        }
    }
}

/* NULL if it was not given. */
static const char *value_of(const parser *p, option_id id, int which)
{
    return which < p->given[id].count ? p->given[id].values[which] : NULL;
}

/* For a switch that is on by default. */
static bool is_left_on(const parser *p, option_id id)
{
    return !p->given[id].info || p->given[id].on;
}

static const char *name_of(const parser *p, option_id id)
{
    return p->given[id].info ? p->given[id].info->name : "";
}

static int64_t number(const parser *p, option_id id, int which, int64_t absent, int64_t least,
                      int64_t most)
{
    return value_whole(name_of(p, id), value_of(p, id, which), absent, least, most, p->err);
}

static double real_number(const parser *p, option_id id, double absent)
{
    return value_real(name_of(p, id), value_of(p, id, 0), absent, p->err);
}

/* The first word is the default. `lacking` lists the values that are valid but not supported. */
static int word(const parser *p, option_id id, const char *lacking)
{
    const char *text = value_of(p, id, 0);
    if (text && value_index(lacking, text) >= 0) {
        error_set(p->err, STATUS_UNSUPPORTED, "Sundog does not support -%s %s", name_of(p, id),
                  text);
    }
    return text ? value_choice(name_of(p, id), text, p->given[id].info->value, p->err) : 0;
}

/* As in GROMACS, a name that lacks the extension gets it. `lacking` lists the other formats that
 * GROMACS would take for this file. */
static const char *file_name(const parser *p, option_id id, const char *usual,
                             const char *extension, const char *lacking)
{
    const char *given = value_of(p, id, 0);
    const char *common = value_of(p, OPTION_DEFAULT_NAME, 0);
    const char *dot = given ? strrchr(given, '.') : NULL;
    if (dot && value_index(lacking, dot + 1) >= 0) {
        error_set(p->err, STATUS_UNSUPPORTED,
                  "Sundog does not support the %s format for -%s; use .%s", dot,
                  p->given[id].info->name, extension);
    }
    if (dot && strcmp(dot + 1, extension) == 0) {
        return given;
    }
    return arena_printf(p->pool, "%s.%s", given ? given : common ? common : usual, extension);
}

/* A file that exists only under the name as given is read, whatever its extension. */
static const char *input_name(const parser *p, option_id id, const char *usual,
                              const char *extension)
{
    const char *given = value_of(p, id, 0);
    const char *name = file_name(p, id, usual, extension, "");
    struct stat info;
    return given && access(name, F_OK) != 0 && stat(given, &info) == 0 && S_ISREG(info.st_mode)
               ? given
               : name;
}

/* As in GROMACS, a name without an extension means the first format in which the file exists. */
static const char *rerun_name(const parser *p)
{
    static const char *const formats[] = {"xtc", "trr", "gro"};
    const char *given = value_of(p, OPTION_RERUN, 0);
    const char *dot = given ? strrchr(given, '.') : NULL;
    if (dot && value_index("xtc|trr|gro", dot + 1) >= 0) {
        return given;
    }
    for (int i = 0; i < LENGTH(formats); i++) {
        const char *name = file_name(p, OPTION_RERUN, "rerun", formats[i], "cpt|g96|pdb|tng|h5md");
        if (access(name, F_OK) == 0) {
            return name;
        }
    }
    return file_name(p, OPTION_RERUN, "rerun", formats[0], "");
}

static void set_files(const parser *p, run_options *options)
{
    options->input = input_name(p, OPTION_INPUT, "topol", "tpr");
    if (p->given[OPTION_RERUN].info) {
        options->rerun = rerun_name(p);
    }
    options->directories = p->given[OPTION_DIRECTORIES].values;
    options->directory_count = p->given[OPTION_DIRECTORIES].count;
    options->trr = file_name(p, OPTION_TRR, "traj", "trr", "tng|cpt|h5md");
    options->xtc = file_name(p, OPTION_XTC, "traj_comp", "xtc", "tng|h5md");
    options->gro = file_name(p, OPTION_GRO, "confout", "gro", "g96|pdb|brk|ent|esp");
    options->edr = file_name(p, OPTION_EDR, "ener", "edr", "");
    options->log = file_name(p, OPTION_LOG, "md", "log", "");
    options->json = value_of(p, OPTION_JSON, 0);
    options->write_gro = is_left_on(p, OPTION_CONFOUT);
    if (!is_left_on(p, OPTION_BACKUP)) {
        claim_forgo_backups();
    }
}

static void set_checkpoints(const parser *p, run_options *options)
{
    const given_option *append = &p->given[OPTION_APPEND];
    if (p->given[OPTION_CHECKPOINT_IN].info) {
        options->checkpoint_in = input_name(p, OPTION_CHECKPOINT_IN, "state", "cpt");
    }
    options->checkpoint_out = file_name(p, OPTION_CHECKPOINT_OUT, "state", "cpt", "");
    options->checkpoint_seconds = 60 * real_number(p, OPTION_CHECKPOINT_PERIOD, 15);
    options->number_checkpoints = p->given[OPTION_NUMBER_CHECKPOINTS].on;
    options->append = !append->info ? APPEND_IF_POSSIBLE
                      : append->on  ? APPEND_ALWAYS
                                    : APPEND_NEVER;
    options->max_seconds = 3600 * real_number(p, OPTION_MAX_HOURS, -1);
    options->tunes_pme = is_left_on(p, OPTION_TUNE_PME);
    options->reproducible = p->given[OPTION_REPRODUCIBLE].on;
}

/* Digits, or numbers between commas. */
static void set_gpus(const parser *p, run_options *options)
{
    const option_id id = p->given[OPTION_GPUS].info ? OPTION_GPUS : OPTION_GPU_TASKS;
    const bool is_given = p->given[id].info;
    const char *const text = is_given ? value_of(p, id, 0) : getenv("GMX_GPU_ID");
    const bool commas = text && strchr(text, ',');
    for (const char *at = text; at && *at; at += *at == ',') {
        const size_t digits = commas ? strspn(at, "0123456789") : isdigit((unsigned char)*at) != 0;
        if (digits == 0 || digits > 3 || options->gpu_count == MAX_GPU_IDS) {
            error_set(p->err, STATUS_BAD_INPUT, "%s%s needs GPU numbers, as 01 or 0,1, not '%s'",
                      is_given ? "-" : "GMX_GPU_ID", name_of(p, id), text);
            return;
        }
        const int gpu = commas ? (int)strtol(at, NULL, 10) : *at - '0';
        bool repeats = false;
        for (int i = 0; i < options->gpu_count && id == OPTION_GPU_TASKS; i++) {
            repeats |= options->gpus[i] == gpu;
        }
        options->gpus[options->gpu_count] = gpu;
        options->gpu_count += !repeats;
        at += digits;
    }
}

static void set_threads(const parser *p, run_options *options)
{
    options->ranks = (int)number(p, OPTION_RANKS, 0, 0, 0, MOST_RANKS);
    options->total_threads = (int)number(p, OPTION_TOTAL_THREADS, 0, 0, 0, MOST_THREADS);
    options->threads = (int)number(p, OPTION_THREADS, 0, 0, 0, MOST_THREADS);
    options->pin = (pin_choice)word(p, OPTION_PIN, "inherit");
    /* Jobs that share a node by offsets would all be pinned to its first cores. */
    if (number(p, OPTION_PIN_OFFSET, 0, 0, 0, INT32_MAX) > 0) {
        options->pin = PIN_OFF;
    }
    const int total = options->total_threads;
    if (total && options->threads && !options->ranks && total % options->threads == 0) {
        options->ranks = total / options->threads;
    }
    const int parts = int_max(options->ranks, 1) * int_max(options->threads, 1);
    if (total && (options->threads ? total != parts : total % parts != 0)) {
        error_set(p->err, STATUS_BAD_INPUT, "-nt %d does not equal -ntmpi times -ntomp", total);
    }
}

static void set_domains(const parser *p, run_options *options)
{
    int *cells = options->cells;
    for (int axis = 0; axis < 3; axis++) {
        cells[axis] = (int)number(p, OPTION_CELLS, axis, 0, 0, 1024);
    }
    if (cells[0] + cells[1] + cells[2] > 0 && cells[0] * cells[1] * cells[2] == 0) {
        error_set(p->err, STATUS_BAD_INPUT, "-dd needs three positive numbers, or three zeros");
    }
    if (number(p, OPTION_PME_RANKS, 0, 0, -1, MOST_RANKS) > 0) {
        memset(cells, 0, sizeof options->cells);
    }
    const char *transport = value_of(p, OPTION_HALO, 0);
    if (transport && halo_options_parse(transport, &options->transport) != HALO_OK) {
        error_set(p->err, STATUS_BAD_INPUT, "-halo: %s", halo_error_text());
    }
    options->route = (halo_route)word(p, OPTION_HALO_ROUTE, "");
    /* The routes add forces in different orders, so a timing must not choose between them. */
    if (options->reproducible && options->route == HALO_ROUTE_AUTO) {
        options->route = HALO_ROUTE_NEIGHBOURS;
    }
    options->balance = (balance_choice)word(p, OPTION_BALANCE, "");
    if (options->reproducible && options->balance == BALANCE_YES) {
        error_set(p->err, STATUS_BAD_INPUT, "-dlb yes goes by the clock, which -reprod must not");
    }
    options->fft_ranks = (int)number(p, OPTION_FFT_RANKS, 0, 0, 0, MOST_RANKS);
}

bool arguments_parse(int argc, char **argv, arena *pool, run_options *options, error *err)
{
    parser p = {.pool = pool, .err = err};
    *options = (run_options){0};
    read_options(&p, argc, argv, options);
    if (err->code != STATUS_OK) {
        return false;
    }
    options->steps = number(&p, OPTION_STEPS, 0, STEPS_FROM_INPUT, STEPS_FROM_INPUT, INT64_MAX / 2);
    options->search_interval =
        (int)number(&p, OPTION_SEARCH_INTERVAL, 0, 0, 0, MOST_SEARCH_INTERVAL);
    options->reset_step = number(&p, OPTION_RESET_STEP, 0, -1, -1, INT64_MAX / 2);
    options->reset_halfway = p.given[OPTION_RESET_HALFWAY].on;
    options->verbose = p.given[OPTION_VERBOSE].on;
    options->quiet = p.given[OPTION_QUIET].on;
    options->device = (device_choice)word(&p, OPTION_DEVICE, "");
    set_files(&p, options);
    set_checkpoints(&p, options);
    set_gpus(&p, options);
    set_threads(&p, options);
    set_domains(&p, options);
    return err->code == STATUS_OK;
}

#include "arguments/command_line.h"

#include "arguments/values.h"
#include "base/words.h"
#include "modules/table.h"

#include <ctype.h>
#include <string.h>

/* A negative number is a value, not an option, and so are - and --. */
static bool is_value(const char *word)
{
    return word[0] != '-' || isdigit((unsigned char)word[1]) || word[1] == '.' ||
           strcmp(word, "-") == 0 || strcmp(word, "--") == 0;
}

static const char *without_dashes(const char *word)
{
    return word + (strncmp(word, "--", 2) == 0 ? 2 : word[0] == '-');
}

/* NULL if the word names no option. */
static const option_info *identify(const char *word, bool *on, arena *pool)
{
    const char *name = without_dashes(word);
    const option_info *info = name == word ? NULL : option_find(name, pool);
    *on = info != NULL;
    if (!info && name != word && strncmp(name, "no", 2) == 0) {
        info = option_find(name + 2, pool);
        return info && info->form == TAKES_NOTHING ? info : NULL;
    }
    return info;
}

static void refuse_word(const command_line *line, const char *word)
{
    const char *meant = option_suggest(without_dashes(word), line->pool);
    error_set(line->err, STATUS_BAD_INPUT, "'%s' is not an option of mdrun; %s", word,
              meant ? arena_printf(line->pool, "did you mean %s?", meant) : "see sundog mdrun -h");
}

/* `argv` starts at the option's name. One value too many is left, to be refused as an option. */
static void take_values(given_option *option, int argc, char **argv, error *err)
{
    const option_form form = option->info->form;
    const int most = form == TAKES_ONE_OR_THREE                               ? 3
                     : form == TAKES_ONE_AT_LEAST || form == TAKES_ANY_NUMBER ? argc
                                                                              : 1;
    option->values = argv + 1;
    while (option->count < most && option->count + 1 < argc && is_value(argv[option->count + 1])) {
        option->count++;
    }
    if (form == TAKES_NOTHING && option->count > 0) {
        const int answer = value_truth(argv[1]);
        option->count = option->on && answer >= 0;
        option->on = option->on && answer != 0;
    } else if (form == TAKES_ONE_OR_THREE && option->count % 2 == 0) {
        error_set(err, STATUS_BAD_INPUT, "%s needs three values, or one for all three", argv[0]);
    } else if ((form == TAKES_ONE || form == TAKES_ONE_AT_LEAST) && option->count == 0) {
        error_set(err, STATUS_BAD_INPUT, "%s needs a value", argv[0]);
    }
}

/* Nothing reads the value of an option without an effect, but a slip in it is still a slip. */
static void check_unused_value(const given_option *option, error *err)
{
    const option_info *info = option->info;
    const char *text = option->count > 0 ? option->values[0] : NULL;
    if (strchr(info->value, '|')) {
        value_choice(info->name, text, info->value, err);
    } else if (strcmp(info->value, "N") == 0) {
        value_whole(info->name, text, 0, INT32_MIN, INT32_MAX, err);
    } else if (strcmp(info->value, "REAL") == 0) {
        value_real(info->name, text, 0, err);
    }
}

static given_option *place_of(command_line *line, const option_info *info)
{
    int file = 0;
    while (info->id == OPTION_FILE && strcmp(modules_file_type(file)->option, info->name) != 0) {
        file++;
    }
    return info->id == OPTION_FILE ? &line->files[file] : &line->given[info->id];
}

/* gmx takes its common options both before and after the command, and the last one stands. */
static void record(command_line *line, const given_option *option, const char *word)
{
    const option_id id = option->info->id;
    if (id >= OPTION_HINT) {
        check_unused_value(option, line->err);
    } else if (place_of(line, option->info)->info && !option_is_common(id)) {
        error_set(line->err, STATUS_BAD_INPUT, "%s is given twice", word);
    } else {
        *place_of(line, option->info) = *option;
    }
}

/* In one piece, since it is read again for each of thousands of directories that it may name. */
static const char *join_words(int argc, char **argv, arena *pool)
{
    const word_list words = {.pool = pool, .words = argv, .count = argc};
    return arena_printf(pool, "sundog mdrun%s%s", argc > 0 ? " " : "", words_join(&words, " "));
}

bool command_line_read(command_line *line, int argc, char **argv, arena *pool, error *err)
{
    *line =
        (command_line){.text = join_words(argc, argv, pool), .hints = "", .pool = pool, .err = err};
    line->files = ARENA_NEW(pool, given_option, modules_count_file_types());
    for (int at = 0; at < argc && err->code == STATUS_OK;) {
        given_option option = {0};
        option.info = identify(argv[at], &option.on, pool);
        if (!option.info) {
            refuse_word(line, argv[at]);
            break;
        }
        take_values(&option, argc - at, argv + at, err);
        record(line, &option, argv[at]);
        for (const int end = at + 1 + option.count; at < end; at++) {
            if (option_is_hint(option.info->id)) {
                line->hints = arena_printf(pool, "%s %s", line->hints, argv[at]);
            }
        }
    }
    return err->code == STATUS_OK;
}

bool command_line_asks_for(option_id id, int argc, char **argv)
{
    arena pool = {0};
    bool asks = false;
    for (int at = 0; at < argc; at++) {
        bool on = false;
        const option_info *info = identify(argv[at], &on, &pool);
        if (info && info->id == id) {
            asks = on && (at + 1 == argc || value_truth(argv[at + 1]) != 0);
        }
    }
    arena_free(&pool);
    return asks;
}

const char *option_text(const command_line *line, option_id id)
{
    return line->given[id].count > 0 ? line->given[id].values[0] : NULL;
}

int64_t option_whole(const command_line *line, option_id id, int64_t absent, int64_t least,
                     int64_t most)
{
    const char *text = option_text(line, id);
    return text ? value_whole(line->given[id].info->name, text, absent, least, most, line->err)
                : absent;
}

double option_real(const command_line *line, option_id id, double absent)
{
    const char *text = option_text(line, id);
    return text ? value_real(line->given[id].info->name, text, absent, line->err) : absent;
}

int option_choice(const command_line *line, option_id id)
{
    const option_info *info = line->given[id].info;
    return info ? value_choice(info->name, option_text(line, id), info->value, line->err) : 0;
}

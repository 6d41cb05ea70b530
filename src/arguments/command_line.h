/* The words after `mdrun`, sorted into options by GROMACS's rules, which getopt cannot follow. */
#ifndef SUNDOG_ARGUMENTS_COMMAND_LINE_H
#define SUNDOG_ARGUMENTS_COMMAND_LINE_H

#include "arguments/option_table.h"
#include "base/error.h"

/* One option as it was given. */
typedef struct {
    const option_info *info; /* NULL if it was not */
    bool on;
    int count;
    char *const *values;
} given_option;

typedef struct {
    given_option given[OPTION_HINT];
    given_option *files; /* instead, for each file type */
    const char *text;    /* the whole command */
    const char *hints;   /* those options that are hints, each after a space */
    arena *pool;
    error *err; /* also takes what the functions below find wrong with a value */
} command_line;

/* Strings in the result live in `argv` or in `pool`. */
bool command_line_read(command_line *line, int argc, char **argv, arena *pool, error *err);

/* Whether a switch such as -version is on, however wrong the other words are. */
bool command_line_asks_for(option_id id, int argc, char **argv);

static inline bool option_is_given(const command_line *line, option_id id)
{
    return line->given[id].info != NULL;
}

/* For a switch that is on by default. */
static inline bool option_is_left_on(const command_line *line, option_id id)
{
    return !option_is_given(line, id) || line->given[id].on;
}

/* Its first value; NULL if it has none. */
const char *option_text(const command_line *line, option_id id);
int64_t option_whole(const command_line *line, option_id id, int64_t absent, int64_t least,
                     int64_t most);
double option_real(const command_line *line, option_id id, double absent);
/* Which of its words in the table was chosen. The first is the default. */
int option_choice(const command_line *line, option_id id);

#endif

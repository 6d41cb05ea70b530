/* Starting other programs. Words go to them as they are, through no shell. */
#ifndef SUNDOG_ELASTIC_PROCESS_H
#define SUNDOG_ELASTIC_PROCESS_H

#include "base/error.h"
#include "base/words.h"

#include <sys/types.h>

enum { EXIT_NO_PROGRAM = 127 };

typedef struct {
    word_list words;
    word_list settings; /* NAME=VALUE, for its environment */
    word_list defaults; /* the same, unless they are set already */
    bool hides_job;     /* from it: Slurm's variables would tie it to the job that this one is in */
} command;

command command_new(arena *pool);

/* The path of this program. */
const char *process_self(arena *pool);

/* Replaces this process. */
_Noreturn void process_become(const command *what);

typedef struct {
    int input, output, errors; /* descriptors; negative: nothing, and this process's two */
    bool outlives;             /* this process; otherwise it gets HUP */
} process_options;

/* In a session of its own, with TERM and INT blocked: Ctrl-C, or a batch system's TERM to every
 * process, must not reach a launcher, which would kill the ranks before their checkpoint is
 * written. Negative on failure. */
pid_t process_start(const command *what, process_options options);

/* Whether it has ended, within so many seconds. *status is as a shell would give it. */
bool process_await(pid_t child, double seconds, int *status);

/* Ends it and its group: by HUP, and then by KILL. */
void process_end(pid_t child);

/* Runs it on that input, and returns its output in the command's pool. NULL if it fails or takes
 * over a minute, with its own last words in the message. */
char *process_output(const command *what, const char *input, error *err);

#endif

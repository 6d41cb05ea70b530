#include "elastic/process.h"

#include "base/clock.h"
#include "process/signals.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const double answer_seconds = 60;
static const double grace_seconds = 3;

command command_new(arena *pool)
{
    return (command){.words.pool = pool, .settings.pool = pool, .defaults.pool = pool};
}

const char *process_self(arena *pool)
{
    char *self = ARENA_NEW(pool, char, PATH_MAX);
    const ssize_t length = readlink("/proc/self/exe", self, PATH_MAX - 1);
    /* Linux adds this once the program has been rebuilt or installed again. */
    static const char mark[] = " (deleted)";
    const ssize_t end = length - (ssize_t)strlen(mark);
    if (end > 0 && strcmp(self + end, mark) == 0) {
        self[end] = '\0';
    }
    return length > 0 ? self : "sundog";
}

/* Those that say where the controller is stay. */
static bool is_job_variable(const char *setting)
{
    static const char *const prefixes[] = {"SLURM_", "SQUEUE_", "SCANCEL_", "SINFO_", "SRUN_"};
    bool is_slurms = false;
    for (int i = 0; i < LENGTH(prefixes); i++) {
        is_slurms |= strncmp(setting, prefixes[i], strlen(prefixes[i])) == 0;
    }
    return is_slurms && strncmp(setting, "SLURM_CONF", strlen("SLURM_CONF")) != 0;
}

static const char *name_in(arena *pool, const char *setting)
{
    return arena_printf(pool, "%.*s", (int)strcspn(setting, "="), setting);
}

static void apply(const word_list *settings, bool replaces)
{
    for (int i = 0; i < settings->count; i++) {
        const char *name = name_in(settings->pool, settings->words[i]);
        setenv(name, settings->words[i] + strlen(name) + 1, replaces);
    }
}

void process_become(const command *what)
{
    word_list hidden = {.pool = what->words.pool};
    for (char **setting = environ; what->hides_job && *setting; setting++) {
        if (is_job_variable(*setting)) {
            words_add(&hidden, name_in(hidden.pool, *setting));
        }
    }
    for (int i = 0; i < hidden.count; i++) {
        unsetenv(hidden.words[i]);
    }
    apply(&what->settings, true);
    apply(&what->defaults, false);
    execvp(what->words.words[0], what->words.words);
    _exit(EXIT_NO_PROGRAM);
}

pid_t process_start(const command *what, process_options options)
{
    const pid_t child = fork();
    if (child != 0) {
        return child;
    }
    setsid();
    signals_block();
    prctl(PR_SET_PDEATHSIG, options.outlives ? 0 : SIGHUP);
    const int streams[] = {options.input < 0 ? open("/dev/null", O_RDONLY | O_CLOEXEC)
                                             : options.input,
                           options.output, options.errors};
    for (int i = 0; i < LENGTH(streams); i++) {
        if (streams[i] >= 0) {
            dup2(streams[i], i);
        }
    }
    process_become(what);
}

bool process_await(pid_t child, double seconds, int *status)
{
    const double deadline = clock_seconds() + seconds;
    int how = 0;
    while (waitpid(child, &how, WNOHANG) == 0) {
        if (clock_seconds() >= deadline) {
            return false;
        }
        clock_sleep_ms(2);
    }
    *status = WIFEXITED(how) ? WEXITSTATUS(how) : 128 + WTERMSIG(how);
    return true;
}

void process_end(pid_t child)
{
    int status = 0;
    kill(child, SIGHUP);
    if (!process_await(child, grace_seconds, &status)) {
        kill(-child, SIGKILL);
        process_await(child, grace_seconds, &status);
    }
}

static char *text_in(int file, arena *pool)
{
    const off_t size = lseek(file, 0, SEEK_END);
    char *text = ARENA_NEW(pool, char, size > 0 ? size + 1 : 1);
    if (size > 0 && pread(file, text, (size_t)size, 0) < 0) {
        text[0] = '\0';
    }
    return text;
}

static void explain(const command *what, int status, int errors, error *err)
{
    const word_list lines = words_split(what->words.pool, text_in(errors, what->words.pool), "\n");
    error_set(err, STATUS_FAILED, "%s failed: %s", what->words.words[0],
              status == EXIT_NO_PROGRAM ? "it cannot be started"
              : status < 0              ? "it gave no answer"
              : lines.count > 0         ? lines.words[lines.count - 1]
                                        : "it gave no reason");
}

/* Files in memory stand in for pipes, which could fill. */
char *process_output(const command *what, const char *input, error *err)
{
    const process_options options = {memfd_create("input", MFD_CLOEXEC),
                                     memfd_create("output", MFD_CLOEXEC),
                                     memfd_create("errors", MFD_CLOEXEC), false};
    const bool is_ready = options.output >= 0 && options.errors >= 0 &&
                          pwrite(options.input, input, strlen(input), 0) == (ssize_t)strlen(input);
    const pid_t child = is_ready ? process_start(what, options) : -1;
    int status = EXIT_NO_PROGRAM;
    if (child > 0 && !process_await(child, answer_seconds, &status)) {
        process_end(child);
        status = -1;
    }
    char *output = status == 0 ? text_in(options.output, what->words.pool) : NULL;
    if (!output) {
        explain(what, status, options.errors, err);
    }
    close(options.input);
    close(options.output);
    close(options.errors);
    return output;
}

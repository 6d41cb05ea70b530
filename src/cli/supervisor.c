#include "cli/supervisor.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/outcome.h"
#include "cli/directories.h"
#include "cli/signals.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const folder_variable = "SUNDOG_SUPERVISOR";
static const char *const stop_file = "stop";
static const char *const outcome_stem = "outcome";

enum { EXIT_NO_LAUNCHER = 127 };

typedef struct {
    char text[PATH_MAX];
} path;

static path path_in(const char *folder, const char *name)
{
    path out;
    snprintf(out.text, sizeof out.text, "%.4000s/%.32s", folder, name);
    return out;
}

static path outcome_path(const char *folder, int run)
{
    char name[32];
    snprintf(name, sizeof name, "%s%d", outcome_stem, run - WHOLE_JOB);
    return path_in(folder, name);
}

void supervisor_speak_for(int run)
{
    const char *folder = getenv(folder_variable);
    if (folder) {
        outcome_expect_in(outcome_path(folder, run).text);
    }
}

bool supervisor_is_present(void)
{
    return getenv(folder_variable) != NULL;
}

bool supervisor_asks_to_stop(void)
{
    const char *folder = getenv(folder_variable);
    return folder && access(path_in(folder, stop_file).text, F_OK) == 0;
}

static void remove_folder(const char *folder)
{
    unlink(path_in(folder, stop_file).text);
    DIR *listing = opendir(folder);
    for (const struct dirent *entry = NULL; listing && (entry = readdir(listing));) {
        if (strncmp(entry->d_name, outcome_stem, strlen(outcome_stem)) == 0) {
            unlink(path_in(folder, entry->d_name).text);
        }
    }
    if (listing) {
        closedir(listing);
    }
    rmdir(folder);
}

bool supervisor_has_gone(void)
{
    const char *folder = getenv(folder_variable);
    if (!folder) {
        return false;
    }
    const int lock = open(folder, O_RDONLY | O_CLOEXEC);
    if (lock < 0) {
        return errno == ENOENT;
    }
    const bool gone = flock(lock, LOCK_SH | LOCK_NB) == 0;
    close(lock);
    if (gone) {
        remove_folder(folder);
    }
    return gone;
}

/* -ntmpi means ranks on this machine, for whoever asks and however many cores it has, and Sundog
 * places its threads itself. Variables suit Open MPI 4 and 5, and other launchers ignore them. */
static void set_launcher_defaults(void)
{
    static const char *const defaults[][2] = {
        {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
        {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
        {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
        {"OMPI_MCA_hwloc_base_binding_policy", "none"},
        {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
        {"PRTE_MCA_hwloc_default_binding_policy", "none"},
        /* Shared memory is all that is needed, so no time goes on looking for networks or ssh. */
        {"OMPI_MCA_pml", "ob1"},
        {"OMPI_MCA_btl", "^openib,ofi,uct,usnic"},
        {"OMPI_MCA_plm", "isolated"},
        /* The supervisor has the one message. */
        {"OMPI_MCA_orte_execute_quiet", "1"},
    };
    for (int i = 0; i < LENGTH(defaults); i++) {
        setenv(defaults[i][0], defaults[i][1], 0);
    }
}

/* In the child. Ctrl-C, or a batch system's TERM to every process, must not reach a launcher: it
 * would kill the ranks before their checkpoint is written. */
static _Noreturn void become_launcher(const char *folder, char **command)
{
    setsid();
    signals_block();
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    const int nothing = open("/dev/null", O_RDONLY);
    if (nothing >= 0) {
        dup2(nothing, STDIN_FILENO);
    }
    setenv(folder_variable, folder, 1);
    supervisor_speak_for(WHOLE_JOB);
    set_launcher_defaults();
    execvp(command[0], command);
    _exit(EXIT_NO_LAUNCHER);
}

static char **launch_command(int ranks, int argc, char **argv, arena *pool)
{
    char *self = ARENA_NEW(pool, char, PATH_MAX);
    if (readlink("/proc/self/exe", self, PATH_MAX - 1) < 0) {
        self = arena_printf(pool, "sundog");
    }
    const char *launcher = getenv("SUNDOG_MPIEXEC");
    if (!launcher) {
        launcher = access(SUNDOG_MPIEXEC, X_OK) == 0 ? SUNDOG_MPIEXEC : "mpiexec";
    }
    char *const start[] = {arena_printf(pool, "%s", launcher), arena_printf(pool, "-n"),
                           arena_printf(pool, "%d", ranks), self, arena_printf(pool, "mdrun")};
    char **command = ARENA_NEW(pool, char *, LENGTH(start) + argc + 1);
    memcpy(command, start, sizeof start);
    memcpy(command + LENGTH(start), argv, (size_t)argc * sizeof *argv);
    return command;
}

static int await_launcher(pid_t child, const char *folder)
{
    int wait_status = 0;
    bool stop_passed_on = false;
    while (waitpid(child, &wait_status, WNOHANG) == 0) {
        if (signals_ask_to_stop() && !stop_passed_on) {
            const int file = open(path_in(folder, stop_file).text, O_WRONLY | O_CREAT, 0600);
            stop_passed_on = file >= 0 && close(file) == 0;
        }
        clock_sleep_ms(10);
    }
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

/* A run leaves an outcome of its own only if it has had to end the whole job. */
static bool collect_outcome(const char *folder, const run_options *options, error *err)
{
    for (int run = WHOLE_JOB; run < options->directory_count; run++) {
        error outcome;
        if (outcome_collect(outcome_path(folder, run).text, &outcome)) {
            if (run != WHOLE_JOB) {
                directories_name_in(&outcome, options->directories[run]);
            }
            *err = outcome;
            return true;
        }
    }
    return false;
}

static void explain_silence(const char *launcher, int launcher_status, error *err)
{
    if (launcher_status == EXIT_NO_LAUNCHER) {
        error_set(err, STATUS_FAILED, "cannot start %s for -ntmpi; SUNDOG_MPIEXEC can name another",
                  launcher);
    } else {
        error_set(err, STATUS_FAILED,
                  "a rank was lost, perhaps killed for lack of memory, and %s ended with status %d",
                  launcher, launcher_status);
    }
}

/* Makes TMPDIR absolute, since ranks may change their directory and Open MPI takes it to be. */
static const char *scratch_folder(void)
{
    const char *given = getenv("TMPDIR");
    path absolute;
    if (given && realpath(given, absolute.text)) {
        setenv("TMPDIR", absolute.text, 1);
        given = getenv("TMPDIR");
    }
    return given && *given ? given : "/tmp";
}

bool supervisor_run(const run_options *options, int argc, char **argv, error *err)
{
    path folder = path_in(scratch_folder(), "sundog.XXXXXX");
    if (!mkdtemp(folder.text)) {
        return error_set(err, STATUS_FAILED, "cannot create %s: %s", folder.text, strerror(errno));
    }
    const int lock = open(folder.text, O_RDONLY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    arena pool = {0};
    char **command = launch_command(options->ranks, argc, argv, &pool);
    const pid_t child = fork();
    if (child == 0) {
        become_launcher(folder.text, command);
    }
    const int launcher_status = child < 0 ? EXIT_NO_LAUNCHER : await_launcher(child, folder.text);
    if (!collect_outcome(folder.text, options, err)) {
        explain_silence(command[0], launcher_status, err);
    }
    remove_folder(folder.text);
    close(lock);
    arena_free(&pool);
    return err->code == STATUS_OK;
}

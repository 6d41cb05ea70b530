#include "cli/supervisor.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/outcome.h"
#include "cli/signals.h"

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
static const char *const outcome_file = "outcome";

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
    unlink(path_in(folder, outcome_file).text);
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
    outcome_expect_in(path_in(folder, outcome_file).text);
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

static void read_outcome(const char *folder, const char *launcher, int launcher_status, error *err)
{
    error outcome;
    if (outcome_collect(path_in(folder, outcome_file).text, &outcome)) {
        *err = outcome;
    } else if (launcher_status == EXIT_NO_LAUNCHER) {
        error_set(err, STATUS_FAILED, "cannot start %s for -ntmpi; SUNDOG_MPIEXEC can name another",
                  launcher);
    } else {
        error_set(err, STATUS_FAILED,
                  "a rank was lost, perhaps killed for lack of memory, and %s ended with status %d",
                  launcher, launcher_status);
    }
}

bool supervisor_run(int ranks, int argc, char **argv, error *err)
{
    const char *scratch = getenv("TMPDIR");
    path folder = path_in(scratch && *scratch ? scratch : "/tmp", "sundog.XXXXXX");
    if (!mkdtemp(folder.text)) {
        return error_set(err, STATUS_FAILED, "cannot create %s: %s", folder.text, strerror(errno));
    }
    const int lock = open(folder.text, O_RDONLY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    arena pool = {0};
    char **command = launch_command(ranks, argc, argv, &pool);
    const pid_t child = fork();
    if (child == 0) {
        become_launcher(folder.text, command);
    }
    read_outcome(folder.text, command[0],
                 child < 0 ? EXIT_NO_LAUNCHER : await_launcher(child, folder.text), err);
    remove_folder(folder.text);
    close(lock);
    arena_free(&pool);
    return err->code == STATUS_OK;
}

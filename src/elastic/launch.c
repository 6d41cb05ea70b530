#include "elastic/launch.h"

#include "base/path.h"
#include "process/outcome.h"
#include "process/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* Makes TMPDIR absolute, since ranks may change their directory and Open MPI takes it to be. */
static const char *scratch_folder(void)
{
    const char *given = getenv("TMPDIR");
    control_path absolute;
    if (given && realpath(given, absolute.text)) {
        setenv("TMPDIR", absolute.text, 1);
        given = getenv("TMPDIR");
    }
    return given && *given ? given : "/tmp";
}

bool launch_open(launch *l, error *err)
{
    *l = (launch){.folder = control_path_in(scratch_folder(), "sundog.XXXXXX")};
    if (!mkdtemp(l->folder.text)) {
        return error_set(err, STATUS_FAILED, "cannot create %s: %s", l->folder.text,
                         strerror(errno));
    }
    l->lock = open(l->folder.text, O_RDONLY | O_CLOEXEC);
    flock(l->lock, LOCK_EX);
    l->is_open = true;
    return true;
}

void launch_start(launch *l, command *what)
{
    arena *pool = what->words.pool;
    const control_path outcome = control_outcome_path(l->folder.text, WHOLE_JOB);
    WORDS_ADD(&what->settings, arena_printf(pool, CONTROL_FOLDER "=%s", l->folder.text),
              arena_printf(pool, OUTCOME_FILE "=%s", outcome.text));
    words_add(&what->settings, arena_printf(pool, TERMINAL_COLUMNS "=%d", terminal_columns()));
    snprintf(l->program, sizeof l->program, "%s", path_name(what->words.words[0]));
    l->status = EXIT_NO_PROGRAM;
    l->child = process_start(what, (process_options){-1, -1, -1, false});
}

bool launch_has_ended(launch *l)
{
    if (l->child > 0 && process_await(l->child, 0, &l->status)) {
        l->child = 0;
    }
    return l->child <= 0;
}

bool launch_outcome(const launch *l, int run, error *outcome)
{
    return outcome_collect(control_outcome_path(l->folder.text, run).text, outcome);
}

void launch_explain_silence(const launch *l, error *err)
{
    if (l->status == EXIT_NO_PROGRAM) {
        error_set(err, STATUS_FAILED, "cannot start %s; SUNDOG_MPIEXEC can name another launcher",
                  l->program);
    } else {
        err->blames_peer |= err->code == STATUS_OK;
        error_set(err, STATUS_FAILED,
                  "a rank was lost, perhaps killed for lack of memory, and %s ended with status %d",
                  l->program, l->status);
    }
}

void launch_close(launch *l)
{
    if (!l->is_open) {
        return;
    }
    if (!launch_has_ended(l)) {
        process_end(l->child);
    }
    control_remove(l->folder.text);
    close(l->lock);
    l->is_open = false;
}

/* Sundog places its threads itself. Variables suit Open MPI 4 and 5, and other launchers ignore
 * them. */
void launch_use_mpiexec(command *what, int ranks)
{
    const char *program = getenv("SUNDOG_MPIEXEC");
    if (!program) {
        program = access(SUNDOG_MPIEXEC, X_OK) == 0 ? SUNDOG_MPIEXEC : "mpiexec";
    }
    WORDS_ADD(&what->words, program, "-n", arena_printf(what->words.pool, "%d", ranks));
    WORDS_ADD(&what->defaults, "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
              "OMPI_MCA_hwloc_base_binding_policy=none",
              "PRTE_MCA_hwloc_default_binding_policy=none");
    /* The supervisor has the one message. */
    words_add(&what->defaults, "OMPI_MCA_orte_execute_quiet=1");
}

/* However many cores there are. Shared memory is all that is needed, so no time goes on looking for
 * networks or ssh. */
void launch_use_local_mpiexec(command *what, int ranks)
{
    launch_use_mpiexec(what, ranks);
    WORDS_ADD(&what->defaults, "OMPI_MCA_rmaps_base_oversubscribe=1",
              "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe", "OMPI_MCA_pml=ob1",
              "OMPI_MCA_btl=^openib,ofi,uct,usnic", "OMPI_MCA_plm=isolated");
}

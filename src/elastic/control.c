#include "elastic/control.h"

#include "base/clock.h"
#include "base/outcome.h"
#include "run/hardware.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static const char *const outcome_stem = "outcome";

control_path control_path_in(const char *folder, const char *name)
{
    control_path out;
    snprintf(out.text, sizeof out.text, "%.4000s/%.32s", folder, name);
    return out;
}

control_path control_path_of(const char *folder, control_file which)
{
    static const char *const names[CONTROL_FILES] = {"stop", "pause", "orders", "ready", "samples"};
    return control_path_in(folder, names[which]);
}

control_path control_outcome_path(const char *folder, int run)
{
    char name[32];
    snprintf(name, sizeof name, "%s%d", outcome_stem, run - WHOLE_JOB);
    return control_path_in(folder, name);
}

bool control_append(const char *folder, control_file which, const void *bytes, size_t size)
{
    const int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC;
    const int file = open(control_path_of(folder, which).text, flags, 0600);
    if (file < 0) {
        return false;
    }
    const bool whole = size == 0 || write(file, bytes, size) == (ssize_t)size;
    return close(file) == 0 && whole;
}

bool control_read(const char *folder, control_file which, size_t offset, void *bytes, size_t size)
{
    const int file = open(control_path_of(folder, which).text, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    const bool whole = size == 0 || pread(file, bytes, size, (off_t)offset) == (ssize_t)size;
    close(file);
    return whole;
}

/* Only what a supervisor or a rank would have put there. */
void control_remove(const char *folder)
{
    for (int which = 0; which < CONTROL_FILES; which++) {
        unlink(control_path_of(folder, (control_file)which).text);
    }
    unlink(control_path_in(folder, CONTROL_AGENT).text);
    DIR *listing = opendir(folder);
    for (const struct dirent *entry = NULL; listing && (entry = readdir(listing));) {
        if (strncmp(entry->d_name, outcome_stem, strlen(outcome_stem)) == 0) {
            unlink(control_path_in(folder, entry->d_name).text);
        }
    }
    if (listing) {
        closedir(listing);
    }
    rmdir(folder);
}

/* NULL without a supervisor on this host. */
static const char *own_folder(void)
{
    const char *host = getenv(CONTROL_HOST);
    char here[HOST_NAME_MAX + 1] = "";
    const bool is_away = host && gethostname(here, sizeof here) == 0 && strcmp(here, host) != 0;
    return is_away ? NULL : getenv(CONTROL_FOLDER);
}

void control_speak_for(int run)
{
    const char *folder = getenv(CONTROL_FOLDER);
    if (folder) {
        outcome_expect_in(control_outcome_path(folder, run).text);
    }
}

bool control_is_present(void)
{
    return getenv(CONTROL_FOLDER) != NULL;
}

static bool has_file(control_file which)
{
    const char *folder = own_folder();
    return folder && control_read(folder, which, 0, NULL, 0);
}

bool control_asks_to_stop(void)
{
    return has_file(CONTROL_STOP);
}

static bool asks_to_pause(void)
{
    return has_file(CONTROL_PAUSE);
}

bool control_has_gone(void)
{
    const char *folder = own_folder();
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
        control_remove(folder);
    }
    return gone;
}

int control_segment_ranks(void)
{
    const char *ranks = control_is_present() ? getenv(CONTROL_RANKS) : NULL;
    return ranks ? (int)strtol(ranks, NULL, 10) : 0;
}

/* Without its samples the supervisor could not tell a pause from the end. */
static void pass_on(const run_sample *sample)
{
    const char *folder = own_folder();
    if (!folder || !control_append(folder, CONTROL_SAMPLES, sample, sizeof *sample)) {
        error failure = {0};
        error_set(&failure, STATUS_FAILED, "cannot write to the supervisor's folder, %s",
                  folder ? folder : "");
        outcome_abandon(&failure);
    }
}

static void fetch_orders(segment_orders *orders, error *err)
{
    const char *folder = own_folder();
    if (!folder || !control_append(folder, CONTROL_READY, NULL, 0)) {
        error_set(err, STATUS_FAILED, "the first rank cannot reach the supervisor's folder");
        return;
    }
    while (!control_read(folder, CONTROL_ORDERS, 0, orders, sizeof *orders)) {
        clock_sleep_ms(5);
    }
}

bool control_await_orders(const rank_set *ranks, run_options *options, run_watcher *watcher,
                          error *err)
{
    segment_orders orders = {0};
    hardware_warm_up(options, ranks);
    ranks_meet(ranks, false);
    if (ranks->rank == 0) {
        fetch_orders(&orders, err);
    }
    ranks_meet_at_leisure(ranks, NULL, NULL);
    ranks_broadcast(ranks, &orders, sizeof orders);
    *watcher = (run_watcher){orders.last_step, orders.pause_step, orders.sample_seconds,
                             asks_to_pause, pass_on};
    options->watcher = watcher;
    options->started = clock_seconds();
    options->max_seconds = orders.max_seconds;
    options->quiet |= orders.quiet;
    options->checkpoint_in = orders.resumes ? options->checkpoint_out : options->checkpoint_in;
    return ranks_agree(ranks, err);
}

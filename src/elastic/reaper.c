#include "elastic/reaper.h"

#include "base/clock.h"
#include "elastic/slurm_queue.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { BEAT_MS = 1000, FEWEST_MISSED_BEATS = 3, MOST_MISSED_BEATS = 30, CANCEL_TRIES = 3 };

/* Short enough to pass through a pipe whole. */
typedef struct {
    char successor[32];
} note;

bool reaper_start(reaper *r, const char *job, const char *heartbeat, error *err)
{
    int ends[2];
    *r = (reaper){.pipe = -1};
    if (pipe2(ends, O_CLOEXEC) == 0) {
        arena pool = {0};
        command what = command_new(&pool);
        WORDS_ADD(&what.words, process_self(&pool), "assist", "reap", job, heartbeat);
        *r = (reaper){process_start(&what, (process_options){ends[0], -1, -1, true}), ends[1]};
        close(ends[0]);
        arena_free(&pool);
    }
    return r->process > 0 ||
           error_set(err, STATUS_FAILED, "cannot start a process: %s", strerror(errno));
}

void reaper_note_successor(const reaper *r, const char *number)
{
    note next = {""};
    snprintf(next.successor, sizeof next.successor, "%s", number);
    while (write(r->pipe, &next, sizeof next) < 0 && errno == EINTR) {
    }
}

void reaper_finish(reaper *r)
{
    int status = 0;
    if (r->process > 0) {
        close(r->pipe);
        process_await(r->process, INFINITY, &status);
    }
}

static void cancel(const char *which)
{
    for (int tries = 1; !slurm_cancel(which) && tries < CANCEL_TRIES; tries++) {
        clock_sleep_ms(BEAT_MS);
    }
}

static void cancel_expanders(const char *job, const char *heartbeat)
{
    char which[96];
    snprintf(which, sizeof which, "--name=" EXPANDER_NAME "%s", job);
    unlink(heartbeat);
    cancel(which);
}

/* Opening the file for each beat is what makes NFS pass it on. */
static void beat(const char *heartbeat, int64_t count)
{
    const int file = open(heartbeat, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file >= 0) {
        while (write(file, &count, sizeof count) < 0 && errno == EINTR) {
        }
        close(file);
    }
}

void reaper_run(const char *job, const char *heartbeat)
{
    signal(SIGHUP, SIG_IGN);
    note last = {""};
    bool supervisor_lives = true;
    for (int64_t count = 1; supervisor_lives; count++) {
        beat(heartbeat, count);
        struct pollfd supervisor = {.fd = STDIN_FILENO, .events = POLLIN};
        supervisor_lives =
            poll(&supervisor, 1, BEAT_MS) <= 0 || read(STDIN_FILENO, &last, sizeof last) > 0;
    }
    last.successor[sizeof last.successor - 1] = '\0';
    if (last.successor[0]) {
        cancel(last.successor);
    }
    cancel_expanders(job, heartbeat);
}

/* 0 if there is none. */
static int64_t read_beat(const char *heartbeat)
{
    int64_t count = 0;
    const int file = open(heartbeat, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        count = read(file, &count, sizeof count) == sizeof count ? count : 0;
        close(file);
    }
    return count;
}

/* It counts beats, not seconds, since the hosts' clocks may differ. */
void reaper_hold_node(const char *job, const char *heartbeat, double deadline)
{
    const double patience = fmax(fmin(deadline, MOST_MISSED_BEATS), FEWEST_MISSED_BEATS);
    int64_t last = 0;
    for (int missed = 0; missed < patience; clock_sleep_ms(BEAT_MS)) {
        const int64_t count = read_beat(heartbeat);
        missed = count == last ? missed + 1 : 0;
        last = count;
    }
    cancel_expanders(job, heartbeat);
}

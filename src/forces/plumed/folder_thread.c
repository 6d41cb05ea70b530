#include "forces/plumed/folder_thread.h"

#include "base/clock.h"
#include "base/path.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* Seconds. To wake a thread takes about as long as a step on a GPU, so a short wait is spent awake.
 */
static const double longest_poll = 2e-4;

static void await(sem_t *news)
{
    for (const double end = clock_seconds() + longest_poll; clock_seconds() < end; sched_yield()) {
        if (sem_trywait(news) == 0) {
            return;
        }
    }
    while (sem_wait(news) != 0) { /* a signal has interrupted it */
    }
}

static void *serve(void *argument)
{
    folder_thread *t = argument;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    uselocale(t->locale);
    for (await(&t->posted); t->job; await(&t->posted)) {
        t->job(t->argument);
        sem_post(&t->done);
    }
    return NULL;
}

void folder_thread_run(folder_thread *t, void (*job)(void *argument), void *argument)
{
    if (!t->is_running) {
        job(argument);
        return;
    }
    t->job = job;
    t->argument = argument;
    sem_post(&t->posted);
    await(&t->done);
}

typedef struct {
    const char *folder;
    int obstacle; /* an errno */
} entrance;

static void enter(void *argument)
{
    entrance *at = argument;
    at->obstacle = unshare(CLONE_FS) == 0 && chdir(at->folder) == 0 ? 0 : errno;
}

bool folder_thread_start(folder_thread *t, const char *folder, error *err)
{
    if (!folder) {
        return true;
    }
    t->locale = uselocale(NULL);
    sem_init(&t->posted, 0, 0);
    sem_init(&t->done, 0, 0);
    t->is_running = pthread_create(&t->thread, NULL, serve, t) == 0;
    if (!t->is_running) {
        return error_set(err, STATUS_FAILED, "out of memory or threads, starting PLUMED's");
    }
    entrance at = {folder, 0};
    folder_thread_run(t, enter, &at);
    return at.obstacle == 0 || paths_are_same(folder, ".") ||
           error_set(err, STATUS_BAD_INPUT,
                     "this system does not let PLUMED work in %s (unshare: %s); start the run from "
                     "inside that folder",
                     folder, strerror(at.obstacle));
}

void folder_thread_stop(folder_thread *t)
{
    if (t->is_running) {
        t->job = NULL;
        sem_post(&t->posted);
        pthread_join(t->thread, NULL);
        sem_destroy(&t->posted);
        sem_destroy(&t->done);
        t->is_running = false;
    }
}

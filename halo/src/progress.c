#include "progress.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

/* The host cannot know when a graph reaches an exchange, so the thread polls: without a break for
 * this long after each message, and then with naps. */
static const uint64_t alert_ns = 20000000;
static const struct timespec nap = {0, 50000};

typedef struct halo_progress {
    pthread_t thread;
    pthread_mutex_t lock; /* for the list */
    atomic_bool wanted;   /* by the context's own thread, which a spinning one would starve */
    halo_mpi_channel *channels;
} halo_progress;

/* A launcher that ties a rank to one core would make its two threads take turns. The kernel keeps
 * the new mask within the job's own cores. */
static void leave_a_single_core(void)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) == 1) {
        for (size_t core = 0; core < CPU_SETSIZE; core++) {
            CPU_SET(core, &cores);
        }
        sched_setaffinity(0, sizeof cores, &cores);
    }
}

/* Until the list is empty. */
static void *drive(void *argument)
{
    halo_progress *progress = argument;
    leave_a_single_core();
    halo_stopwatch idle = {0, 0};
    for (bool needed = true; needed;) {
        pthread_mutex_lock(&progress->lock);
        for (halo_mpi_channel *channel = progress->channels; channel; channel = channel->next) {
            idle = halo_channel_poll(channel) ? (halo_stopwatch){0, 0} : idle;
        }
        needed = progress->channels != NULL;
        pthread_mutex_unlock(&progress->lock);
        if (progress->wanted || halo_stopwatch_read(&idle) > alert_ns) {
            nanosleep(&nap, NULL);
        } else {
            halo_pause();
        }
    }
    return NULL;
}

static halo_status start(halo_context *context, halo_mpi_channel *first)
{
    halo_progress *progress = malloc(sizeof *progress);
    if (!progress) {
        return halo_allocated(false);
    }
    *progress = (halo_progress){.lock = PTHREAD_MUTEX_INITIALIZER, .channels = first};
    /* Signals stay with the caller's threads. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int result = pthread_create(&progress->thread, NULL, drive, progress);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (result != 0) {
        free(progress);
        return HALO_FAIL(HALO_ERROR_MEMORY, "the progress thread could not be started");
    }
    context->progress = progress;
    return HALO_OK;
}

static void take_list(halo_progress *progress)
{
    progress->wanted = true;
    pthread_mutex_lock(&progress->lock);
    progress->wanted = false;
}

halo_status halo_progress_add(halo_mpi_channel *channel)
{
    halo_progress *progress = channel->exchange->context->progress;
    if (!progress) {
        return start(channel->exchange->context, channel);
    }
    take_list(progress);
    channel->next = progress->channels;
    progress->channels = channel;
    pthread_mutex_unlock(&progress->lock);
    return HALO_OK;
}

void halo_progress_remove(halo_mpi_channel *channel)
{
    halo_context *context = channel->exchange->context;
    halo_progress *progress = context->progress;
    if (!progress) {
        return;
    }
    take_list(progress);
    halo_mpi_channel **link = &progress->channels;
    while (*link && *link != channel) {
        link = &(*link)->next;
    }
    *link = *link ? channel->next : NULL;
    const bool was_last = !progress->channels;
    pthread_mutex_unlock(&progress->lock);
    if (was_last) {
        pthread_join(progress->thread, NULL);
        free(progress);
        context->progress = NULL;
    }
}

#include "output/writer.h"

#include "base/memory.h"

#include <locale.h>
#include <pthread.h>
#include <stdlib.h>

typedef struct {
    writer_job job;
    void *work;
} queued_job;

struct writer {
    pthread_t thread;
    memory_owner *memory; /* like the locale, that of the thread that started it */
    locale_t locale;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    queued_job queue[WRITER_QUEUE_LENGTH];
    int64_t posted, done;
    bool stopping;
    error failure;
};

typedef struct {
    queued_job queued;
    error *failure;
} running_job;

static void run_job(void *context)
{
    const running_job *running = context;
    running->queued.job(running->queued.work, running->failure);
}

static void *writer_main(void *argument)
{
    writer *w = argument;
    error failure = {0};
    uselocale(w->locale);
    pthread_mutex_lock(&w->lock);
    while (w->done < w->posted || !w->stopping) {
        if (w->done == w->posted) {
            pthread_cond_wait(&w->changed, &w->lock);
            continue;
        }
        const queued_job next = w->queue[w->done % WRITER_QUEUE_LENGTH];
        pthread_mutex_unlock(&w->lock);
        memory_guard(w->memory, run_job, &(running_job){next, &failure}, &failure);
        pthread_mutex_lock(&w->lock);
        w->failure = failure;
        w->done++;
        pthread_cond_broadcast(&w->changed);
    }
    pthread_mutex_unlock(&w->lock);
    return NULL;
}

static void release(writer *w)
{
    pthread_mutex_destroy(&w->lock);
    pthread_cond_destroy(&w->changed);
    memory_free(w);
}

writer *writer_start(error *err)
{
    writer *w = memory_alloc(1, sizeof *w);
    w->memory = memory_owner_now();
    w->locale = uselocale(NULL);
    pthread_mutex_init(&w->lock, NULL);
    pthread_cond_init(&w->changed, NULL);
    if (pthread_create(&w->thread, NULL, writer_main, w) != 0) {
        error_set(err, STATUS_FAILED,
                  "out of memory or threads, starting the one that writes files");
        release(w);
        return NULL;
    }
    return w;
}

int64_t writer_post(writer *w, writer_job job, void *work)
{
    pthread_mutex_lock(&w->lock);
    while (w->posted - w->done == WRITER_QUEUE_LENGTH) {
        pthread_cond_wait(&w->changed, &w->lock);
    }
    w->queue[w->posted++ % WRITER_QUEUE_LENGTH] = (queued_job){job, work};
    pthread_cond_broadcast(&w->changed);
    pthread_mutex_unlock(&w->lock);
    return writer_last_job(w);
}

int64_t writer_last_job(const writer *w)
{
    return w->posted; /* only this thread changes it */
}

bool writer_has_done(writer *w, int64_t number)
{
    pthread_mutex_lock(&w->lock);
    const bool done = w->done >= number;
    pthread_mutex_unlock(&w->lock);
    return done;
}

bool writer_check(writer *w, error *err)
{
    pthread_mutex_lock(&w->lock);
    const bool ok = error_adopt(err, &w->failure);
    pthread_mutex_unlock(&w->lock);
    return ok;
}

bool writer_stop(writer *w, error *err)
{
    if (!w) {
        return true;
    }
    pthread_mutex_lock(&w->lock);
    w->stopping = true;
    pthread_cond_broadcast(&w->changed);
    pthread_mutex_unlock(&w->lock);
    pthread_join(w->thread, NULL);
    const bool ok = writer_check(w, err);
    release(w);
    return ok;
}

#include "parallel/watchdog.h"

#include "base/memory.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

/* Time is counted in ticks and not read from a clock, so a job that is suspended as a whole does
 * not find its deadline passed when it wakes. */
enum { TICKS_PER_SECOND = 10 };

static const double usual_deadline = 120;
static const double grace_after_failure = 5;

struct watchdog {
    int rank;
    double deadline;
    bool (*is_orphaned)(void);
    void (*abandon)(const error *failure);
    pthread_t thread;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t stop;
    bool stopping, armed, patient;
    double seconds_left;
    error verdict;
};

bool watchdog_read_deadline(double *seconds, error *err)
{
    const char *text = getenv("SUNDOG_DEADLINE");
    char *end = NULL;
    const double given = text && *text ? strtod(text, &end) : usual_deadline;
    const bool valid = given > 0 && given <= 1e8 && !(end && *end);
    *seconds = valid ? given : usual_deadline;
    return valid || error_set(err, STATUS_BAD_INPUT,
                              "SUNDOG_DEADLINE needs a positive number of seconds, not '%s'", text);
}

static void await_tick(watchdog *dog)
{
    const long second = 1000000000;
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += second / TICKS_PER_SECOND;
    until.tv_sec += until.tv_nsec / second;
    until.tv_nsec %= second;
    pthread_cond_timedwait(&dog->stop, &dog->lock, &until);
}

static void *watchdog_main(void *argument)
{
    watchdog *dog = argument;
    pthread_mutex_lock(&dog->lock);
    for (; !dog->stopping; await_tick(dog)) {
        if (dog->is_orphaned()) {
            error gone = {0};
            error_set(&gone, STATUS_FAILED, "the process that started the ranks has ended");
            dog->abandon(&gone);
        }
        dog->seconds_left -= 1.0 / TICKS_PER_SECOND;
        if (dog->armed && dog->seconds_left < 0) {
            dog->verdict.blames_peer |= dog->verdict.code == STATUS_OK;
            error_set(&dog->verdict, STATUS_FAILED,
                      "rank %d waited in vain for the other ranks; SUNDOG_DEADLINE sets the limit "
                      "in seconds",
                      dog->rank);
            dog->abandon(&dog->verdict);
        }
    }
    pthread_mutex_unlock(&dog->lock);
    return NULL;
}

static void release(watchdog *dog)
{
    pthread_mutex_destroy(&dog->lock);
    pthread_cond_destroy(&dog->stop);
    memory_free(dog);
}

watchdog *watchdog_start(int rank, double deadline, bool (*is_orphaned)(void),
                         void (*abandon)(const error *failure), error *err)
{
    watchdog *dog = memory_alloc(1, sizeof *dog);
    *dog = (watchdog){
        .rank = rank, .deadline = deadline, .is_orphaned = is_orphaned, .abandon = abandon};
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&dog->stop, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&dog->lock, NULL);
    if (pthread_create(&dog->thread, NULL, watchdog_main, dog) != 0) {
        error_set(err, STATUS_FAILED, "out of memory or threads, starting the one that keeps time");
        release(dog);
        return NULL;
    }
    return dog;
}

void watchdog_stop(watchdog *dog)
{
    if (dog) {
        pthread_mutex_lock(&dog->lock);
        dog->stopping = true;
        pthread_cond_signal(&dog->stop);
        pthread_mutex_unlock(&dog->lock);
        pthread_join(dog->thread, NULL);
        release(dog);
    }
}

void watchdog_be_patient(watchdog *dog)
{
    if (dog) {
        pthread_mutex_lock(&dog->lock);
        dog->patient = true;
        pthread_mutex_unlock(&dog->lock);
    }
}

void watchdog_arm(watchdog *dog, const error *own)
{
    if (!dog) {
        return;
    }
    const bool has_failed = own && own->code == STATUS_FAILED;
    pthread_mutex_lock(&dog->lock);
    dog->armed = true;
    dog->verdict = (error){0};
    if (has_failed) {
        dog->verdict = *own;
    }
    const double seconds = !has_failed ? dog->deadline
                           : dog->patient && !own->blames_peer
                               ? dog->deadline + grace_after_failure
                               : fmin(grace_after_failure, dog->deadline);
    /* The first ranks go first, so that the launcher ends the rest before they repeat the news. */
    dog->seconds_left = seconds + 2 * fmin(dog->rank, 2);
    pthread_mutex_unlock(&dog->lock);
}

void watchdog_disarm(watchdog *dog)
{
    if (dog) {
        pthread_mutex_lock(&dog->lock);
        dog->armed = false;
        pthread_mutex_unlock(&dog->lock);
    }
}

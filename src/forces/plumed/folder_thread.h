/* PLUMED opens its files in the working directory, which a library may not change. So where a
 * simulation has a folder of its own, PLUMED runs on a thread whose working directory is private.
 */
#ifndef SUNDOG_FORCES_PLUMED_FOLDER_THREAD_H
#define SUNDOG_FORCES_PLUMED_FOLDER_THREAD_H

#include "base/error.h"

#include <locale.h>
#include <pthread.h>
#include <semaphore.h>

/* Starts as {0}, and must stay in place. */
typedef struct {
    bool is_running;
    pthread_t thread;
    locale_t locale;
    sem_t posted, done;
    void (*job)(void *argument); /* NULL ends the thread */
    void *argument;
} folder_thread;

/* With a NULL for `folder` there is no thread. folder_thread_stop must follow even after a failure.
 */
bool folder_thread_start(folder_thread *t, const char *folder, error *err);
void folder_thread_stop(folder_thread *t);

/* Returns when job(argument) has run in the folder. The job may not use base/memory.h. */
void folder_thread_run(folder_thread *t, void (*job)(void *argument), void *argument);

#endif

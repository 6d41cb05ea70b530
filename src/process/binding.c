#include "process/binding.h"

#include <dirent.h>
#include <omp.h>
#include <stdlib.h>

/* Those of MPI, CUDA and libhalo too. */
static void bind_every_thread(const cpu_set_t *cpus)
{
    sched_setaffinity(0, sizeof *cpus, cpus);
    DIR *threads = opendir("/proc/self/task");
    for (const struct dirent *entry = NULL; threads && (entry = readdir(threads));) {
        const pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        if (thread > 0) {
            sched_setaffinity(thread, sizeof *cpus, cpus);
        }
    }
    if (threads) {
        closedir(threads);
    }
}

void binding_apply_to_rank(const rank_place *place)
{
    if (place->binds >= BIND_RANK) {
        bind_every_thread(&place->share);
    }
}

void binding_apply_to_threads(const rank_place *place)
{
    if (place->binds != BIND_THREADS && place->binds != BIND_HELPERS) {
        return;
    }
#pragma omp parallel num_threads(place->threads)
    {
        cpu_set_t own;
        CPU_ZERO(&own);
        if (place->binds == BIND_THREADS) {
            CPU_SET((size_t)place->thread_cpu[omp_get_thread_num()], &own);
        } else {
            sched_getaffinity(0, sizeof own, &own);
        }
#pragma omp barrier
#pragma omp single
        bind_every_thread(&place->helpers);
        sched_setaffinity(0, sizeof own, &own);
    }
}

static bool moves_own_threads(const rank_place *place)
{
    return place->binds >= BIND_RANK || omp_get_proc_bind() != omp_proc_bind_false;
}

void binding_apply_to_own_thread(const rank_place *place)
{
    if (moves_own_threads(place)) {
        sched_setaffinity(0, sizeof place->share, &place->share);
    }
}

void binding_apply_to_own_team(const rank_place *place)
{
    if (!moves_own_threads(place)) {
        return;
    }
#pragma omp parallel num_threads(place->threads)
    {
        cpu_set_t own = place->share;
        if (place->binds == BIND_THREADS) {
            CPU_ZERO(&own);
            CPU_SET((size_t)place->thread_cpu[omp_get_thread_num()], &own);
        }
        sched_setaffinity(0, sizeof own, &own);
    }
}

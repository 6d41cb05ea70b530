#include "cli/common_options.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

/* Linux keeps a niceness for each thread, and MPI or CUDA may have started some already. */
static bool add_niceness(int increment)
{
    const int niceness = getpriority(PRIO_PROCESS, 0) + increment;
    if (setpriority(PRIO_PROCESS, 0, niceness) != 0) {
        return false;
    }
    DIR *threads = opendir("/proc/self/task");
    for (const struct dirent *entry = NULL; threads && (entry = readdir(threads));) {
        const long thread = strtol(entry->d_name, NULL, 10);
        if (thread > 0) {
            setpriority(PRIO_PROCESS, (id_t)thread, niceness);
        }
    }
    if (threads) {
        closedir(threads);
    }
    return true;
}

void common_options_apply(const run_options *options, bool speaks)
{
    if (options->niceness != 0 && !add_niceness(options->niceness) && speaks) {
        fprintf(stderr, "NOTE: -nice %d is not permitted here, so the priority stays as it is.\n",
                options->niceness);
    }
    if (options->shows_copyright && !options->quiet && speaks) {
        fputs("Copyright (c) 2026, the Sundog developers. Sundog is free software, under the BSD "
              "3-Clause License.\n",
              stderr);
    }
    if (options->asks_for_debug_file && speaks) {
        fputs("NOTE: -debug writes no file, as Sundog has no debugging output besides its log.\n",
              stderr);
    }
}

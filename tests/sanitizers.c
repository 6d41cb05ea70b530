/* Settings for the sanitizers, which every program of a build with SUNDOG_SANITIZE links. */
#include <mpi.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
const char *__asan_default_options(void);
const char *__ubsan_default_options(void);
int __lsan_is_turned_off(void);

/* Their usual status of 1 is one of Sundog's own, which a test might expect. Some tests preload a
 * library, and so does the program for PLUMED. */
const char *__asan_default_options(void)
{
    return "exitcode=99:verify_asan_link_order=0";
}

const char *__ubsan_default_options(void)
{
    return "exitcode=99:print_stacktrace=1";
}

/* MPI leaks, from plug-ins that it unloads before a suppression could name them. */
int __lsan_is_turned_off(void)
{
    int started = 0;
    MPI_Initialized(&started);
    return started;
}
// NOLINTEND(bugprone-reserved-identifier)

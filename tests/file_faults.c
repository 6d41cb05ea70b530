/* A library for LD_PRELOAD that makes the file system misbehave, as the variables say:
 *   FAULT_KILL_AT=N  SIGKILL just before the Nth call of fsync, link or rename
 *   FAULT_FULL_AT=N  that call and all later ones fail for lack of space
 *   FAULT_SLOW=S     the first such call takes S seconds
 *   FAULT_PRIMITIVE  there are no locks and no hard links */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static bool has_reached(const char *variable, long calls)
{
    const char *text = getenv(variable);
    return text && calls >= strtol(text, NULL, 10);
}

static bool is_full(void)
{
    static _Atomic long counter;
    const long calls = ++counter;
    if (has_reached("FAULT_KILL_AT", calls)) {
        raise(SIGKILL);
    }
    const char *seconds = getenv("FAULT_SLOW");
    if (seconds && calls == 1) {
        sleep((unsigned)strtol(seconds, NULL, 10));
    }
    return has_reached("FAULT_FULL_AT", calls);
}

static int fail(int cause)
{
    errno = cause;
    return -1;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved
int fsync(int descriptor)
{
    return is_full() ? fail(ENOSPC) : NEXT(fsync)(descriptor);
}

int rename(const char *from, const char *to)
{
    return is_full() ? fail(ENOSPC) : NEXT(rename)(from, to);
}

int link(const char *from, const char *to)
{
    return getenv("FAULT_PRIMITIVE") ? fail(EPERM)
           : is_full()               ? fail(ENOSPC)
                                     : NEXT(link)(from, to);
}

int fcntl(int descriptor, int command, ...)
{
    va_list more;
    va_start(more, command);
    void *argument = va_arg(more, void *);
    va_end(more);
    return command == F_OFD_SETLK && getenv("FAULT_PRIMITIVE")
               ? fail(ENOSYS)
               : NEXT(fcntl)(descriptor, command, argument);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

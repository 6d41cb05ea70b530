#include "process/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

enum { FATAL_REQUEST = 3 };

/* The program's one mutable global: a handler has nowhere else to write. */
static atomic_int stop_requests;

static void on_signal(int number)
{
    if (++stop_requests >= FATAL_REQUEST) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static sigset_t stop_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGINT);
    return set;
}

void signals_watch(void)
{
    const struct sigaction action = {
        .sa_handler = on_signal, .sa_mask = stop_signals(), .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL);
    signal(SIGUSR1, SIG_IGN); /* batch systems send it as a warning, and mdrun goes on */
    /* These two become failed writes: the first is reported, and the second is a reader of the
     * progress line that has gone. */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
}

bool signals_ask_to_stop(void)
{
    return stop_requests > 0;
}

void signals_block(void)
{
    const sigset_t set = stop_signals();
    sigprocmask(SIG_BLOCK, &set, NULL);
}

#include "cli/signals.h"

#include <signal.h>
#include <stddef.h>

/* The program's one mutable global: a handler has nowhere else to write. */
static volatile sig_atomic_t stop_requested;

static void on_signal(int number)
{
    (void)number;
    stop_requested = 1;
}

void signals_watch(void)
{
    struct sigaction action = {.sa_handler = on_signal,
                               .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};
    sigemptyset(&action.sa_mask);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
}

bool signals_ask_to_stop(void)
{
    return stop_requested != 0;
}

#include "process/terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

int terminal_columns(void)
{
    const int descriptor = fileno(stderr);
    const char *kind = getenv("TERM");
    if (kind && strcmp(kind, "dumb") == 0) {
        return 0;
    }
    struct winsize size;
    if (ioctl(descriptor, TIOCGWINSZ, &size) == 0) {
        return size.ws_col > 0 ? size.ws_col : 80;
    }
    const char *relayed = getenv(TERMINAL_COLUMNS);
    return relayed ? (int)strtol(relayed, NULL, 10) : 0;
}

const char *terminal_fresh_line(void)
{
    return terminal_columns() > 0 ? "\r\033[K" : "";
}

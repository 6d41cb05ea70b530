/* A failure on its way up to main, which prints it once. */
#ifndef SUNDOG_BASE_ERROR_H
#define SUNDOG_BASE_ERROR_H

#include "base/portable.h"

/* These are the program's exit statuses. */
typedef enum {
    STATUS_OK = 0,
    STATUS_STOPPED = 1,     /* by a signal */
    STATUS_BAD_INPUT = 2,   /* wrong usage, or a missing or damaged file */
    STATUS_UNSUPPORTED = 3, /* a valid input that needs a feature which Sundog lacks */
    STATUS_FAILED = 4,      /* the run itself */
} exit_status;

enum { ERROR_TEXT_SIZE = 1024 };

/* Starts as {0}. */
typedef struct {
    exit_status code;
    bool blames_peer;           /* if that rank has a failure of its own, it is the one to report */
    bool blames_gpu;            /* for more than lack of memory, so a fresh start may succeed */
    char text[ERROR_TEXT_SIZE]; /* one line */
} error;

/* Records a failure unless one is recorded already, since the first is the cause of the rest.
 * Returns false, for `return error_set(...)`. */
bool error_set(error *err, exit_status code, const char *format, ...) PRINTF_LIKE(3, 4);

/* The same for a failure that was kept elsewhere. Returns true if `kept` holds none. */
bool error_adopt(error *err, const error *kept);

/* Replaces control characters, which a name from a file could carry to a terminal or a log. */
void text_make_printable(char *text);

#endif

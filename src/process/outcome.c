#include "process/outcome.h"

#include "process/terminal.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void outcome_expect_in(const char *path)
{
    setenv(OUTCOME_FILE, path, 1);
}

bool outcome_collect(const char *path, error *outcome)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    const bool whole = read(file, outcome, sizeof *outcome) == sizeof *outcome;
    close(file);
    return whole;
}

static bool leave_in(const char *path, const error *outcome)
{
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) {
        return access(path, F_OK) == 0;
    }
    const bool whole = write(file, outcome, sizeof *outcome) == sizeof *outcome;
    return close(file) == 0 && whole;
}

void outcome_report(const error *outcome)
{
    const char *path = getenv(OUTCOME_FILE);
    if (!(path && leave_in(path, outcome)) && outcome->code != STATUS_OK) {
        fprintf(stderr, "%ssundog: %s\n", terminal_fresh_line(), outcome->text);
    }
}

void outcome_abandon(const error *failure)
{
    outcome_report(failure);
    _exit((int)failure->code);
}

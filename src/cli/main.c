#include "base/outcome.h"
#include "cli/commands.h"
#include "cli/spelling.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const usage =
    "Sundog runs GROMACS inputs, with the whole step on the GPU.\n\n"
    "Usage:\n"
    "  sundog mdrun [options]    run a .tpr; sundog mdrun -h lists the options\n"
    "  sundog inspect FILE       say what a file holds, and whether Sundog can run it\n"
    "  sundog report NAME        write NAME.html from the outputs of -deffnm NAME\n"
    "  sundog --version\n";

static void refuse_command(const char *command, error *err)
{
    static const char *const commands[] = {"mdrun", "inspect", "report", "--version", "--help"};
    suggestion closest = {.word = command};
    for (int i = 0; i < LENGTH(commands); i++) {
        suggestion_consider(&closest, commands[i]);
    }
    error_set(err, STATUS_BAD_INPUT, "'%s' is not a command; %s%s%s", command,
              closest.best ? "did you mean " : "see sundog --help",
              closest.best ? closest.best : "", closest.best ? "?" : "");
}

static void dispatch(const char *command, int argc, char **argv, error *err)
{
    if (strcmp(command, "mdrun") == 0) {
        command_mdrun(argc, argv, err);
    } else if (strcmp(command, "inspect") == 0) {
        command_inspect(argc, argv, err);
    } else if (strcmp(command, "report") == 0) {
        command_report(argc, argv, err);
    } else if (strcmp(command, "--version") == 0 || strcmp(command, "-version") == 0) {
        printf("Sundog %s\n", SUNDOG_VERSION);
    } else if (asks_for_help(command) || strcmp(command, "help") == 0) {
        fputs(usage, stdout);
    } else if (strcmp(command, "elastic") == 0) {
        error_set(err, STATUS_UNSUPPORTED, "Sundog does not support the command %s", command);
    } else {
        refuse_command(command, err);
    }
}

/* OpenMP's runtime calls exit(1) when it runs out of memory, which would read as a clean stop. */
static void check_exit(int status, void *main_has_ended)
{
    if (status != 0 && !*(const bool *)main_has_ended) {
        error failure = {0};
        error_set(&failure, STATUS_FAILED,
                  "a library has ended the run, most likely for lack of memory or threads");
        outcome_abandon(&failure);
    }
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs(usage, stderr);
        return STATUS_BAD_INPUT;
    }
    static bool has_ended;
    on_exit(check_exit, &has_ended);
    error err = {0};
    dispatch(argv[1], argc - 2, argv + 2, &err);
    has_ended = true;
    if (err.code != STATUS_OK) {
        fflush(stdout);
        fprintf(stderr, "sundog: %s\n", err.text);
    }
    return (int)err.code;
}

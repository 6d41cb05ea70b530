#include "cli/commands.h"

#include <stdio.h>

static const char *const usage =
    "Sundog runs GROMACS inputs, with the whole step on the GPU.\n\n"
    "Usage:\n"
    "  sundog mdrun [options]    run a .tpr; sundog mdrun -h lists the options\n"
    "  sundog inspect FILE.tpr   say what an input holds, and whether Sundog can run it\n"
    "  sundog --version\n";

static void dispatch(const char *command, int argc, char **argv, error *err)
{
    if (strcmp(command, "mdrun") == 0) {
        command_mdrun(argc, argv, err);
    } else if (strcmp(command, "inspect") == 0) {
        command_inspect(argc, argv, err);
    } else if (strcmp(command, "--version") == 0 || strcmp(command, "-version") == 0) {
        printf("Sundog %s\n", SUNDOG_VERSION);
    } else if (asks_for_help(command) || strcmp(command, "help") == 0) {
        fputs(usage, stdout);
    } else if (strcmp(command, "elastic") == 0 || strcmp(command, "report") == 0) {
        error_set(err, STATUS_UNSUPPORTED, "Sundog does not support the command %s", command);
    } else {
        error_set(err, STATUS_BAD_INPUT, "'%s' is not a command; see sundog --help", command);
    }
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs(usage, stderr);
        return STATUS_BAD_INPUT;
    }
    error err = {0};
    dispatch(argv[1], argc - 2, argv + 2, &err);
    if (err.code != STATUS_OK) {
        fflush(stdout);
        fprintf(stderr, "sundog: %s\n", err.text);
    }
    return (int)err.code;
}

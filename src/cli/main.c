#include "base/outcome.h"
#include "base/path.h"
#include "cli/commands.h"
#include "cli/spelling.h"
#include "elastic/agent.h"
#include "elastic/control.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const usage =
    "Sundog runs GROMACS inputs, with the whole step on the GPU.\n\n"
    "Usage:\n"
    "  sundog mdrun [options]    run a .tpr; sundog mdrun -h lists the options\n"
    "  sundog elastic [options]  run one whose size changes; sundog elastic -h lists them\n"
    "  sundog inspect FILE       say what a file holds, and whether Sundog can run it\n"
    "  sundog report NAME        write NAME.html from the outputs of -deffnm NAME\n"
    "  sundog --version\n";

static void refuse_command(const char *name, error *err)
{
    static const char *const commands[] = {"mdrun",  "elastic",   "inspect",
                                           "report", "--version", "--help"};
    suggestion closest = {.word = name};
    for (int i = 0; i < LENGTH(commands); i++) {
        suggestion_consider(&closest, commands[i]);
    }
    error_set(err, STATUS_BAD_INPUT, "'%s' is not a command; %s%s%s", name,
              closest.best ? "did you mean " : "see sundog --help",
              closest.best ? closest.best : "", closest.best ? "?" : "");
}

static void dispatch(const char *name, int argc, char **argv, error *err)
{
    if (strcmp(name, "mdrun") == 0) {
        command_mdrun(argc, argv, err);
    } else if (strcmp(name, "elastic") == 0) {
        command_elastic(argc, argv, err);
    } else if (strcmp(name, "assist") == 0) {
        command_assist(argc, argv, err);
    } else if (strcmp(name, "inspect") == 0) {
        command_inspect(argc, argv, err);
    } else if (strcmp(name, "report") == 0) {
        command_report(argc, argv, err);
    } else if (strcmp(name, "--version") == 0 || strcmp(name, "-version") == 0) {
        printf("Sundog %s\n", SUNDOG_VERSION);
    } else if (asks_for_help(name) || strcmp(name, "help") == 0) {
        fputs(usage, stdout);
    } else {
        refuse_command(name, err);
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
    if (strcmp(path_name(argv[0]), CONTROL_AGENT) == 0) {
        agent_reach(argc - 1, argv + 1, &err);
    } else {
        dispatch(argv[1], argc - 2, argv + 2, &err);
    }
    has_ended = true;
    if (err.code != STATUS_OK) {
        fflush(stdout);
        fprintf(stderr, "sundog: %s\n", err.text);
    }
    return (int)err.code;
}

#include "arguments/command_line.h"
#include "base/clock.h"
#include "cli/commands.h"
#include "cli/elastic_arguments.h"
#include "elastic/agent.h"
#include "elastic/reaper.h"
#include "elastic/supervisor.h"
#include "parallel/watchdog.h"
#include "process/signals.h"

static void run(int argc, char **argv, const char *predecessor, error *err)
{
    arena pool = {0};
    elastic_options options;
    const double started = clock_seconds();
    signals_watch();
    if (elastic_arguments_parse(argc, argv, &pool, &options, err)) {
        options.run.started = started;
        elastic_run(&options, predecessor, err);
    }
    arena_free(&pool);
}

void command_elastic(int argc, char **argv, error *err)
{
    if (command_line_asks_for(OPTION_HELP, argc, argv)) {
        elastic_print_help(stdout);
        return;
    }
    if (command_line_asks_for(OPTION_VERSION, argc, argv)) {
        command_version();
        return;
    }
    if (launched_ranks() != 1) {
        error_set(err, STATUS_BAD_INPUT,
                  "sundog elastic starts its ranks itself; run it without srun or mpirun");
        return;
    }
    run(argc, argv, NULL, err);
}

void command_assist(int argc, char **argv, error *err)
{
    const char *role = argc > 0 ? argv[0] : "";
    double deadline = 0;
    if (argc == 2 && strcmp(role, "enter") == 0) {
        agent_enter(argv[1]);
    } else if (argc == 3 && strcmp(role, "reap") == 0) {
        reaper_run(argv[1], argv[2]);
    } else if (argc == 3 && strcmp(role, "hold") == 0) {
        watchdog_read_deadline(&deadline, err);
        reaper_hold_node(argv[1], argv[2], deadline);
    } else if (argc > 2 && strcmp(role, "succeed") == 0) {
        words_unescape(argc - 2, argv + 2);
        run(argc - 2, argv + 2, argv[1], err);
    } else {
        error_set(err, STATUS_BAD_INPUT, "sundog assist is only for sundog elastic's own use");
    }
}

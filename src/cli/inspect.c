#include "cli/commands.h"
#include "formats/frames_summary.h"
#include "formats/tpr.h"
#include "run/log.h"

static void print_verdict(const md_system *sys, bool runnable)
{
    arena pool = {0};
    const feature_list missing = support_find_missing(sys, &pool);
    printf("\nSundog %s run this input%s\n", runnable ? "can" : "cannot",
           missing.count > 0 ? ". It does not support:" : ".");
    for (int i = 0; i < missing.count; i++) {
        printf("  %s\n", missing.names[i]);
    }
    if (!sys->settings.complete) {
        printf("Settings that follow in the file were not read, so there may be more.\n");
    }
    arena_free(&pool);
}

static void inspect_run_input(const char *path, error *err)
{
    md_system sys;
    if (tpr_read(path, &sys, err)) {
        log_describe_system(stdout, &sys);
        print_verdict(&sys, support_check(&sys, path, err));
        arena_free(&sys.memory);
    }
}

void command_inspect(int argc, char **argv, error *err)
{
    static const char *const usage = "sundog inspect FILE";
    if (argc != 1) {
        error_set(err, STATUS_BAD_INPUT, "inspect takes one file: %s", usage);
        return;
    }
    const char *extension = strrchr(argv[0], '.');
    if (asks_for_help(argv[0])) {
        printf("Usage: %s\n\nSays what a .tpr holds, and whether Sundog can run it. Reads an .xtc, "
               ".trr or .gro\nto its end, and says what it holds or where it is damaged.\n",
               usage);
    } else if (extension && strcmp(extension, ".cpt") == 0) {
        error_set(err, STATUS_UNSUPPORTED, "Sundog does not support checkpoints (%s)", argv[0]);
    } else if (frames_know_extension(argv[0])) {
        frames_describe(stdout, argv[0], err);
    } else {
        inspect_run_input(argv[0], err);
    }
}

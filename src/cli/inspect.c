#include "cli/commands.h"
#include "formats/cpt.h"
#include "formats/frames_summary.h"
#include "formats/tpr.h"
#include "modules/table.h"
#include "output/log.h"

#include <inttypes.h>
#include <strings.h>

static void print_verdict(const md_system *sys, bool runnable)
{
    arena pool = {0};
    const feature_list missing = support_find_missing(sys, modules_provide, &pool);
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
        print_verdict(&sys, modules_check_support(&sys, path, err));
        arena_free(&sys.memory);
    }
}

static void print_origin(const checkpoint *cpt)
{
    printf("Written by:     %s%s, on %s\n", cpt->own_version > 0 ? "" : "GROMACS ", cpt->written_by,
           cpt->written_at);
    printf("Format:         version %d, %s precision", cpt->file_version,
           cpt->double_precision ? "double" : "single");
    if (cpt->own_version > 0) {
        printf(", with Sundog's part in version %d", cpt->own_version);
    }
    printf("\n");
}

static void print_checkpoint(const checkpoint *cpt)
{
    const periodic_box box = state_box(&cpt->state);
    print_origin(cpt);
    printf("Step:           %" PRId64 "\nTime:           %.10g ps\n", cpt->state.step, cpt->time);
    printf("Part:           %d\nAtoms:          %d\n", cpt->part, cpt->atom_count);
    frames_print_box(stdout, "Box:", &box);
    for (int i = 0; i < cpt->file_count; i++) {
        char name[ERROR_TEXT_SIZE];
        snprintf(name, sizeof name, "%s", cpt->files[i].path);
        text_make_printable(name);
        printf("%-16s%s, %" PRId64 " bytes\n", i == 0 ? "Files:" : "", name, cpt->files[i].size);
    }
}

static void inspect_checkpoint(const char *path, error *err)
{
    checkpoint cpt;
    if (cpt_read(path, &cpt, err)) {
        print_checkpoint(&cpt);
        arena_free(&cpt.memory);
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
        printf("Usage: %s\n\nSays what a .tpr holds, and whether Sundog can run it. Reads a .cpt, "
               ".xtc, .trr, .gro,\n.pdb or .g96 to its end, and says what it holds or where it is "
               "damaged.\n\n"
               "Examples:\n  sundog inspect md.tpr\n  sundog inspect md.cpt\n",
               usage);
    } else if (extension && strcasecmp(extension, ".cpt") == 0) {
        inspect_checkpoint(argv[0], err);
    } else if (frames_know_extension(argv[0])) {
        frames_describe(stdout, argv[0], err);
    } else {
        inspect_run_input(argv[0], err);
    }
}

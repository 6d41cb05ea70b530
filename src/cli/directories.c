#include "cli/directories.h"

#include "base/path.h"
#include "formats/claim.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Something that one run must have to itself. */
typedef struct {
    const char *key; /* equal for one thing, however it is spelled */
    int run;
} possession;

static int compare_possessions(const void *one, const void *other)
{
    const possession *a = one;
    const possession *b = other;
    const int order = strcmp(a->key, b->key);
    return order != 0 ? order : a->run - b->run;
}

/* Sorts them. Returns the first of two neighbours that are one thing in two runs, or NULL. */
static const possession *find_clash(possession *all, int count)
{
    qsort(all, (size_t)count, sizeof *all, compare_possessions);
    for (int i = 0; i + 1 < count; i++) {
        if (all[i].run != all[i + 1].run && strcmp(all[i].key, all[i + 1].key) == 0) {
            return &all[i];
        }
    }
    return NULL;
}

static bool fail_to_enter(const char *directory, error *err)
{
    return error_set(err, STATUS_BAD_INPUT, "-multidir: cannot enter '%s': %s", directory,
                     strerror(errno));
}

static bool check_distinct(const run_options *options, arena *pool, error *err)
{
    possession *all = ARENA_NEW(pool, possession, options->directory_count);
    for (int run = 0; run < options->directory_count; run++) {
        const char *directory = options->directories[run];
        struct stat info;
        /* The dot makes it fail for a file, and for a directory that may not be searched. */
        if (stat(directory, &info) != 0 ||
            stat(arena_printf(pool, "%s/.", directory), &info) != 0) {
            return fail_to_enter(directory, err);
        }
        all[run] = (possession){
            arena_printf(pool, "%ju %ju", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino), run};
    }
    const possession *clash = find_clash(all, options->directory_count);
    return !clash ||
           error_set(err, STATUS_BAD_INPUT, "-multidir: '%s' and '%s' are the same directory",
                     options->directories[clash[0].run], options->directories[clash[1].run]);
}

/* Where a run in `directory` would write `name`. NULL for a device, which runs may share, and if
 * the folder is missing, which the run itself reports. */
static const char *locate_output(const char *directory, const char *name, arena *pool)
{
    const char *path = name[0] == '/' ? name : arena_printf(pool, "%s/%s", directory, name);
    char real[PATH_MAX];
    if (claim_is_special(path)) {
        return NULL;
    }
    if (realpath(path, real)) {
        return arena_printf(pool, "%s", real);
    }
    return realpath(path_folder(pool, path), real)
               ? arena_printf(pool, "%s/%s", real[1] ? real : "", path_name(path))
               : NULL;
}

static bool check_outputs(const run_options *options, arena *pool, error *err)
{
    const char *const names[] = {options->log,
                                 options->edr,
                                 options->trr,
                                 options->xtc,
                                 options->write_gro ? options->gro : NULL,
                                 options->json,
                                 options->checkpoint_out};
    possession *all = ARENA_NEW(pool, possession, options->directory_count * LENGTH(names));
    int count = 0;
    for (int run = 0; run < options->directory_count; run++) {
        for (int i = 0; i < LENGTH(names); i++) {
            const char *place =
                names[i] ? locate_output(options->directories[run], names[i], pool) : NULL;
            if (place) {
                all[count++] = (possession){place, run};
            }
        }
    }
    const possession *clash = find_clash(all, count);
    return !clash || error_set(err, STATUS_BAD_INPUT,
                               "-multidir: the runs in '%s' and '%s' would both write %s; name "
                               "outputs that lie inside each directory",
                               options->directories[clash[0].run],
                               options->directories[clash[1].run], clash->key);
}

static bool check_shares(const run_options *options, error *err)
{
    if (options->ranks % options->directory_count != 0) {
        return error_set(
            err, STATUS_BAD_INPUT,
            "-multidir: the number of ranks, %d, is not a multiple of the %d directories",
            options->ranks, options->directory_count);
    }
    return options->total_threads % options->ranks == 0 ||
           error_set(err, STATUS_BAD_INPUT,
                     "-multidir: -nt %d is not a multiple of the %d ranks of all the runs",
                     options->total_threads, options->ranks);
}

bool directories_check(const run_options *options, error *err)
{
    arena pool = {0};
    const bool ok = check_distinct(options, &pool, err) && check_shares(options, err) &&
                    check_outputs(options, &pool, err);
    arena_free(&pool);
    return ok;
}

bool directories_enter(const char *directory, error *err)
{
    return chdir(directory) == 0 || fail_to_enter(directory, err);
}

void directories_name_in(error *err, const char *directory)
{
    if (err->code != STATUS_OK) {
        const error plain = *err;
        err->code = STATUS_OK;
        error_set(err, plain.code, "%s: %s", directory, plain.text);
    }
}

#include "cli/directories.h"

#include "base/path.h"
#include "formats/file_lock.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Something that one run must have to itself, or that several may only read. */
typedef struct {
    const char *key; /* equal for one thing, however it is spelled */
    int run;
    bool is_shared; /* an input, which is at stake only if another run writes it */
} possession;

static int compare_possessions(const void *one, const void *other)
{
    const possession *a = one;
    const possession *b = other;
    const int order = strcmp(a->key, b->key);
    return order != 0                     ? order
           : a->is_shared != b->is_shared ? a->is_shared - b->is_shared
                                          : a->run - b->run;
}

/* Sorts them. Finds two that are one thing in two runs, of which the first is not shared. */
static bool find_clash(possession *all, int count, possession clash[2])
{
    qsort(all, (size_t)count, sizeof *all, compare_possessions);
    for (int first = 0, i = 1; i < count; i++) {
        if (strcmp(all[first].key, all[i].key) != 0) {
            first = i;
        } else if (!all[first].is_shared && all[first].run != all[i].run) {
            clash[0] = all[first];
            clash[1] = all[i];
            return true;
        }
    }
    return false;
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
            arena_printf(pool, "%ju %ju", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino), run,
            false};
    }
    possession clash[2];
    return !find_clash(all, options->directory_count, clash) ||
           error_set(err, STATUS_BAD_INPUT, "-multidir: '%s' and '%s' are the same directory",
                     options->directories[clash[0].run], options->directories[clash[1].run]);
}

static bool refuse_file(const run_options *options, const possession clash[2], error *err)
{
    const char *one = options->directories[clash[0].run];
    const char *other = options->directories[clash[1].run];
    if (clash[1].is_shared) {
        return error_set(err, STATUS_BAD_INPUT,
                         "-multidir: the run in '%s' would write over %s, which the run in '%s' "
                         "reads",
                         one, clash[0].key, other);
    }
    return error_set(err, STATUS_BAD_INPUT,
                     "-multidir: the runs in '%s' and '%s' would both write %s; name outputs that "
                     "lie inside each directory",
                     one, other, clash[0].key);
}

/* Runs may share a device. Each run checks its own files against each other. */
static bool check_files(const run_options *options, arena *pool, error *err)
{
    enum { INPUTS = 3 };
    const bool is_rerun = options->rerun != NULL;
    const char *const whole_files[] = {options->input,
                                       options->rerun,
                                       options->checkpoint_in,
                                       options->json,
                                       is_rerun || !options->write_gro ? NULL : options->gro,
                                       is_rerun ? NULL : options->checkpoint_out};
    const int name_count = LENGTH(whole_files) + options->file_count;
    const char **names = arena_extend(pool, whole_files, LENGTH(whole_files),
                                      (size_t)options->file_count, sizeof *names);
    for (int i = 0; i < options->file_count; i++) {
        names[LENGTH(whole_files) + i] =
            is_rerun && i == FILE_XTC ? NULL : options_path(options, i);
    }
    possession *all = ARENA_NEW(pool, possession, options->directory_count * name_count);
    int count = 0;
    for (int run = 0; run < options->directory_count; run++) {
        for (int i = 0; i < name_count; i++) {
            const char *path =
                names[i] ? path_from(pool, options->directories[run], names[i]) : NULL;
            if (path && !file_is_special(path)) {
                all[count++] = (possession){path_resolve(pool, path), run, i < INPUTS};
            }
        }
    }
    possession clash[2];
    return !find_clash(all, count, clash) || refuse_file(options, clash, err);
}

/* PLUMED keeps state for the whole process, and flushes all of its files. */
static bool check_shares(const run_options *options, error *err)
{
    const int ranks = options->ranks;
    const int runs = options->directory_count;
    if ((ranks > runs || options->plumed) && ranks % runs != 0) {
        return error_set(err, STATUS_BAD_INPUT,
                         "-multidir: the number of ranks, %d, is not a multiple of the %d "
                         "directories%s",
                         ranks, runs, ranks < runs ? ", as it must be with -plumed" : "");
    }
    const int total = options->total_threads;
    if (total % ranks != 0) {
        return error_set(err, STATUS_BAD_INPUT,
                         "-multidir: -nt %d is not a multiple of the %d ranks of all the runs",
                         total, ranks);
    }
    return total == 0 || total >= (int64_t)ranks * options->threads ||
           error_set(err, STATUS_BAD_INPUT,
                     "-multidir: -nt %d is too few for %d ranks of -ntomp %d", total, ranks,
                     options->threads);
}

bool directories_check(const run_options *options, error *err)
{
    arena pool = {0};
    const bool ok = check_distinct(options, &pool, err) && check_shares(options, err) &&
                    check_files(options, &pool, err);
    arena_free(&pool);
    return ok;
}

void directories_name_in(error *err, const char *directory)
{
    if (err->code != STATUS_OK) {
        const error plain = *err;
        err->code = STATUS_OK;
        error_set(err, plain.code, "%s: %s", directory, plain.text);
    }
}

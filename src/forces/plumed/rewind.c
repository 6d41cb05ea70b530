#include "forces/plumed/rewind.h"

#include "base/path.h"
#include "formats/file_lock.h"
#include "options/messages.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_BYTES = 4096 };

typedef struct {
    const marks *m;
    const run_options *options;
    arena pool;
    const char *source; /* the file of marks that has the step; NULL if none does */
    mark *tables;
    int count;
    bool is_taken;
    error *err;
} rewinding;

/* Takes the last whole set of that step, unless one has been found already. */
static void find_set(rewinding *r, const char *path, int64_t step)
{
    FILE *in = r->source ? NULL : fopen(path, "re");
    mark *set = NULL;
    int count = 0;
    for (mark one; in && marks_read(in, &one, &r->pool);) {
        if (one.step == step && *one.name) {
            ARENA_APPEND(&r->pool, set, count) = one;
        } else if (one.step == step) {
            r->source = path;
            r->tables = set;
            r->count = count;
            r->is_taken = one.size != 0;
            count = 0;
        }
    }
    if (in) {
        fclose(in);
    }
}

static const char *path_of(rewinding *r, mark table)
{
    return path_from(&r->pool, r->m->folder, table.name);
}

static bool has_later_state(rewinding *r)
{
    bool has_one = false;
    for (int i = 0; i < r->count; i++) {
        const char *path = path_of(r, r->tables[i]);
        has_one |= file_is_rewritten(path) && !mark_is_current(r->tables[i], path);
    }
    return has_one;
}

static bool marks_beyond(rewinding *r, const char *path, mark table, int file)
{
    FILE *in = paths_are_same(path, r->source) ? NULL : fopen(path, "re");
    bool is_beyond = false;
    for (mark one; in && !is_beyond && marks_read(in, &one, &r->pool);) {
        is_beyond =
            strcmp(one.name, table.name) == 0 && one.size > table.size && mark_fits(one, file);
    }
    if (in) {
        fclose(in);
    }
    return is_beyond;
}

/* The marks of another run that has gone on in this table, or NULL. */
static const char *find_successor(rewinding *r, mark table, int file)
{
    const char *folder = path_folder(&r->pool, r->source);
    DIR *entries = opendir(folder);
    const char *found = NULL;
    for (const struct dirent *entry = NULL; entries && !found && (entry = readdir(entries));) {
        const char *path = path_from(&r->pool, folder, entry->d_name);
        found = path_has_extension(entry->d_name, ".plumed") && marks_beyond(r, path, table, file)
                    ? path
                    : NULL;
    }
    if (entries) {
        closedir(entries);
    }
    return found;
}

/* A kill can leave a part of a row. */
static int64_t end_of_last_row(int file, int64_t least, int64_t size)
{
    char last = 0;
    while (size > least && pread(file, &last, 1, size - 1) == 1 && last != '\n') {
        size--;
    }
    return size;
}

static bool copy_end(int file, int64_t from, const char *path)
{
    FILE *out = fopen(path, "ae");
    char bytes[BUFFER_BYTES];
    ssize_t count = 0;
    for (; out && (count = pread(file, bytes, sizeof bytes, from)) > 0; from += count) {
        fwrite(bytes, 1, (size_t)count, out);
    }
    const bool is_copied = out && count == 0 && !ferror(out);
    return out && fclose(out) == 0 && is_copied;
}

static void cut(rewinding *r, mark table, int file, bool keeps_rows)
{
    const char *path = path_of(r, table);
    const int64_t size = lseek(file, 0, SEEK_END);
    const char *successor = size > table.size ? find_successor(r, table, file) : NULL;
    const int64_t kept = successor    ? size
                         : keeps_rows ? end_of_last_row(file, table.size, size)
                                      : table.size;
    const char *end = arena_printf(&r->pool, "%s.after%" PRId64, path, table.step);
    if (kept < size && !copy_end(file, kept, end)) {
        file_lock_fail("write", end, r->err);
    } else if (kept < size && ftruncate(file, kept) != 0) {
        file_lock_fail("shorten", path, r->err);
    } else if (kept > table.size) {
        message_send(r->options, SUNDOG_WARNING,
                     "WARNING: %s keeps its rows from after the checkpoint, since %s.\n",
                     table.name,
                     successor ? arena_printf(&r->pool, "the run of %s has gone on in it",
                                              path_name(successor))
                               : "the grid or state that PLUMED reads has them too");
    } else if (kept < size) {
        message_send(r->options, SUNDOG_NOTE,
                     "NOTE: what followed the checkpoint in %s is now in %s.\n", table.name,
                     path_name(end));
    }
}

/* Returns a descriptor, or -1 for a file that is gone or is no growing table. */
static int open_table(rewinding *r, mark table)
{
    const int file =
        file_is_rewritten(path_of(r, table)) ? -1 : open(path_of(r, table), O_RDWR | O_CLOEXEC);
    if (file >= 0 && !file_is_table(file) && (lseek(file, 0, SEEK_END) > 0 || table.size == 0)) {
        close(file);
        return -1;
    }
    return file;
}

static void check_tables(rewinding *r)
{
    for (int i = 0; i < r->count && r->options->append != APPEND_NEVER; i++) {
        const int file = open_table(r, r->tables[i]);
        if (file >= 0 && !mark_fits(r->tables[i], file)) {
            error_set(r->err, STATUS_BAD_INPUT,
                      "PLUMED's %s has been changed or replaced since the checkpoint; PLUMED may "
                      "have kept it "
                      "as bck.0.%s. -noappend goes on with the file as it is",
                      r->tables[i].name, path_name(r->tables[i].name));
        }
        if (file >= 0) {
            close(file);
        }
    }
}

bool tables_rewind(const marks *m, const run_options *options, int64_t step, bool reads_saved_state,
                   bool *is_taken, error *err)
{
    rewinding r = {m, options, .err = err};
    find_set(&r, marks_path(options->checkpoint_in, &r.pool), step);
    find_set(&r, m->path, step);
    check_tables(&r);
    const bool keeps_rows = reads_saved_state && has_later_state(&r);
    for (int i = 0; i < r.count && err->code == STATUS_OK; i++) {
        const int file = open_table(&r, r.tables[i]);
        if (file >= 0 && mark_fits(r.tables[i], file)) {
            cut(&r, r.tables[i], file, keeps_rows);
        }
        if (file >= 0) {
            close(file);
        }
    }
    *is_taken = r.is_taken;
    arena_free(&r.pool);
    return err->code == STATUS_OK;
}

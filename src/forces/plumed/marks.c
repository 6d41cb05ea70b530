#include "forces/plumed/marks.h"

#include "base/path.h"
#include "formats/file_lock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* So many bytes before a mark identify the file. */
enum { CHECKED_BYTES = 4096 };

typedef struct {
    int64_t step, size;
    uint64_t checksum;
    const char *name; /* empty in the line that every step has, even without tables */
} mark;

void marks_open(marks *m, const run_options *options)
{
    *m = (marks){.keeps_ends = options->append == APPEND_NEVER};
    m->earlier.pool = m->names.pool = &m->pool;
    m->path = arena_printf(&m->pool, "%s.plumed", options->checkpoint_out);
    const char *folder = options->folder ? options->folder : ".";
    char found[PATH_MAX];
    m->folder = arena_printf(&m->pool, "%s", realpath(folder, found) ? found : folder);
}

void marks_close(marks *m)
{
    arena_free(&m->pool);
}

/* Sundog's own files would close in a program that it starts, and PLUMED's would not. */
static bool may_be_plumeds(int descriptor)
{
    struct stat info;
    return fstat(descriptor, &info) == 0 && S_ISREG(info.st_mode) &&
           (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY &&
           !(fcntl(descriptor, F_GETFD) & FD_CLOEXEC);
}

/* Only files within the folder count, since other threads may be starting other simulations. */
static void list_open_files(const marks *m, const word_list *but, word_list *names)
{
    const size_t length = strcmp(m->folder, "/") == 0 ? 0 : strlen(m->folder);
    DIR *open_files = opendir("/proc/self/fd");
    for (const struct dirent *link = NULL; open_files && (link = readdir(open_files));) {
        char path[PATH_MAX] = "";
        const char *name = path + length + 1;
        if (readlinkat(dirfd(open_files), link->d_name, path, sizeof path - 1) > (ssize_t)length &&
            strncmp(path, m->folder, length) == 0 && path[length] == '/' && !strchr(name, '\n') &&
            may_be_plumeds((int)strtol(link->d_name, NULL, 10)) && words_find(but, name) < 0) {
            words_add(names, name);
        }
    }
    if (open_files) {
        closedir(open_files);
    }
}

void marks_look_before(marks *m)
{
    list_open_files(m, &m->names, &m->earlier);
}

void marks_look_after(marks *m)
{
    list_open_files(m, &m->earlier, &m->names);
}

bool marks_forget(const marks *m, error *err)
{
    return unlink(m->path) == 0 || errno == ENOENT || file_lock_fail("remove", m->path, err);
}

/* Returns false unless the file has a line that ends there, or `size` is 0. */
static bool sum_before(int file, int64_t size, uint64_t *checksum)
{
    char bytes[CHECKED_BYTES];
    const ssize_t count = size < CHECKED_BYTES ? size : CHECKED_BYTES;
    if (size < 0 || pread(file, bytes, (size_t)count, size - count) != count) {
        return false;
    }
    *checksum = XXH64(bytes, (size_t)count, 0);
    return count == 0 || bytes[count - 1] == '\n';
}

static void write_mark(FILE *out, mark one)
{
    fprintf(out, "%" PRId64 " %" PRId64 " %016" PRIx64 " %s\n", one.step, one.size, one.checksum,
            one.name);
}

static void mark_table(FILE *out, mark one, const char *path, error *err)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return;
    }
    one.size = lseek(file, 0, SEEK_END);
    if (fsync(file) != 0 && errno != EINVAL) {
        error_set(err, STATUS_FAILED, "cannot write %s: %s", path, strerror(errno));
    } else if (sum_before(file, one.size, &one.checksum)) {
        write_mark(out, one);
    }
    close(file);
}

bool marks_add(const marks *m, int64_t step, error *err)
{
    arena pool = {0};
    FILE *out = fopen(m->path, "ae");
    if (out) {
        for (int i = 0; i < m->names.count; i++) {
            const char *name = m->names.words[i];
            mark_table(out, (mark){step, .name = name}, path_from(&pool, m->folder, name), err);
        }
        write_mark(out, (mark){step, .name = ""});
    }
    if (!out || fflush(out) != 0 || (fsync(fileno(out)) != 0 && errno != EINVAL)) {
        error_set(err, STATUS_FAILED, "cannot write %s: %s", m->path, strerror(errno));
    }
    if (out) {
        fclose(out);
    }
    arena_free(&pool);
    return err->code == STATUS_OK;
}

/* Trajectories and compressed files have no rows to cut between. */
static bool is_table(int file)
{
    static const char start[] = "#! FIELDS";
    char found[sizeof start] = "";
    return pread(file, found, sizeof start - 1, 0) > 0 && strcmp(found, start) == 0;
}

static bool copy_end(int file, int64_t from, const char *path)
{
    FILE *out = fopen(path, "ae");
    char bytes[CHECKED_BYTES];
    ssize_t count = 0;
    for (; out && (count = pread(file, bytes, sizeof bytes, from)) > 0; from += count) {
        fwrite(bytes, 1, (size_t)count, out);
    }
    const bool is_copied = out && count == 0 && !ferror(out);
    return out && fclose(out) == 0 && is_copied;
}

/* PLUMED writes a grid or a state anew each time, and keeps the one before as bck.last.NAME. */
static void cut_table(const marks *m, mark at, error *err)
{
    arena pool = {0};
    const char *path = path_from(&pool, m->folder, at.name);
    const char *end = arena_printf(&pool, "%s.after%" PRId64, path, at.step);
    const int file = open(path, O_RDWR | O_CLOEXEC);
    uint64_t checksum = 0;
    if (file >= 0 && lseek(file, 0, SEEK_END) > at.size && is_table(file) &&
        !path_exists(path_around(&pool, path, "bck.last.", "")) &&
        sum_before(file, at.size, &checksum) && checksum == at.checksum) {
        if (m->keeps_ends && !copy_end(file, at.size, end)) {
            file_lock_fail("write", end, err);
        } else if (ftruncate(file, at.size) != 0) {
            file_lock_fail("shorten", path, err);
        }
    }
    if (file >= 0) {
        close(file);
    }
    arena_free(&pool);
}

/* Returns false for a line that a kill has cut short. */
static bool parse_mark(char *line, mark *one)
{
    char *at = line;
    one->step = strtoll(at, &at, 10);
    one->size = strtoll(at, &at, 10);
    one->checksum = strtoull(at, &at, 16);
    char *end = strchr(at, '\n');
    if (*at != ' ' || !end) {
        return false;
    }
    *end = '\0';
    one->name = at + 1;
    return true;
}

bool marks_go_back(const marks *m, int64_t step, bool *is_marked, error *err)
{
    *is_marked = false;
    FILE *in = fopen(m->path, "r+e");
    if (!in) {
        return errno == ENOENT || file_lock_fail("open", m->path, err);
    }
    char line[PATH_MAX + 64];
    long kept = 0;
    for (mark one; fgets(line, sizeof line, in) && parse_mark(line, &one) && one.step <= step;) {
        kept = ftell(in);
        *is_marked = one.step == step;
        if (*is_marked && *one.name) {
            cut_table(m, one, err);
        }
    }
    if (err->code == STATUS_OK && ftruncate(fileno(in), kept) != 0) {
        file_lock_fail("shorten", m->path, err);
    }
    fclose(in);
    return err->code == STATUS_OK;
}

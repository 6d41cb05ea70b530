#include "forces/plumed/marks.h"

#include "base/path.h"
#include "formats/file_lock.h"
#include "formats/input.h"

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

const char *marks_path(const char *checkpoint, arena *pool)
{
    return arena_printf(pool, "%s.plumed", checkpoint);
}

void marks_open(marks *m, const run_options *options)
{
    *m = (marks){0};
    m->earlier.pool = m->names.pool = &m->pool;
    m->path = marks_path(options->checkpoint_out, &m->pool);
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

bool file_is_rewritten(const char *path)
{
    arena pool = {0};
    const bool has_backup = path_exists(path_around(&pool, path, "bck.last.", ""));
    arena_free(&pool);
    return has_backup;
}

/* The end of a grid is often all zeros. */
static uint64_t sum_whole(const char *path)
{
    input_file file = {0};
    const uint64_t checksum = input_open(&file, path, &(error){0}) ? input_checksum(&file) : 0;
    input_close(&file);
    return checksum;
}

bool mark_is_current(mark at, const char *path)
{
    return sum_whole(path) == at.checksum;
}

bool mark_fits(mark at, int file)
{
    uint64_t checksum = 0;
    return sum_before(file, at.size, &checksum) && checksum == at.checksum;
}

bool file_is_table(int file)
{
    static const char start[] = "#! FIELDS";
    char found[sizeof start] = "";
    return pread(file, found, sizeof start - 1, 0) > 0 && strcmp(found, start) == 0;
}

static void write_mark(FILE *out, mark one)
{
    fprintf(out, "%" PRId64 " %" PRId64 " %016" PRIx64 " %s\n", one.step, one.size, one.checksum,
            one.name);
}

/* PLUMED does not check its writes. */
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
        one.checksum = file_is_rewritten(path) ? sum_whole(path) : one.checksum;
        write_mark(out, one);
    } else if (file_is_table(file)) {
        error_set(err, STATUS_FAILED,
                  "cannot write %s: its last row is incomplete, as on a full disk", path);
    }
    close(file);
}

bool marks_add(const marks *m, int64_t step, bool is_taken, error *err)
{
    arena pool = {0};
    /* PLUMED has no command for this, but writes through stdio. It reaches every stream, so no
     * thread may use the _unlocked calls. */
    fflush(NULL);
    FILE *out = fopen(m->path, "ae");
    if (out) {
        for (int i = 0; i < m->names.count; i++) {
            const char *name = m->names.words[i];
            mark_table(out, (mark){step, .name = name}, path_from(&pool, m->folder, name), err);
        }
    }
    if (out && err->code == STATUS_OK) {
        write_mark(out, (mark){step, is_taken, .name = ""});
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

bool marks_read(FILE *in, mark *one, arena *pool)
{
    char line[PATH_MAX + 64];
    char *at = fgets(line, sizeof line, in);
    if (!at) {
        return false;
    }
    one->step = strtoll(at, &at, 10);
    one->size = strtoll(at, &at, 10);
    one->checksum = strtoull(at, &at, 16);
    const char *end = strchr(at, '\n');
    const bool is_whole = *at == ' ' && end;
    one->name = is_whole ? arena_printf(pool, "%.*s", (int)(end - at - 1), at + 1) : "";
    return is_whole;
}

bool marks_forget(const marks *m, int64_t step, error *err)
{
    FILE *in = fopen(m->path, "r+e");
    if (!in) {
        return errno == ENOENT || file_lock_fail("open", m->path, err);
    }
    arena pool = {0};
    long kept = 0;
    for (mark one; marks_read(in, &one, &pool) && one.step <= step;) {
        kept = *one.name ? kept : ftell(in);
    }
    if (kept > 0 ? ftruncate(fileno(in), kept) != 0 : unlink(m->path) != 0) {
        file_lock_fail("shorten", m->path, err);
    }
    fclose(in);
    arena_free(&pool);
    return err->code == STATUS_OK;
}

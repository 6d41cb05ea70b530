#include "formats/output.h"

#include "base/memory.h"
#include "formats/file_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <md5.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool output_fail(const char *path, error *err)
{
    return error_set(err, STATUS_FAILED, "cannot write %s: %s", path, strerror(errno));
}

bool output_sync(int descriptor, const char *path, error *err)
{
    /* These two mean that the file is of a kind that cannot be synced. */
    return fsync(descriptor) == 0 || errno == EINVAL || errno == ENOSYS || output_fail(path, err);
}

static int64_t size_of(int descriptor)
{
    struct stat info;
    return fstat(descriptor, &info) == 0 ? info.st_size : -1;
}

static bool adopt(output_file *file, int descriptor, const char *verb, error *err)
{
    file->stream = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (!file->stream) {
        file_lock_fail(verb, file->path, err);
    }
    if (!file->stream && descriptor >= 0) {
        close(descriptor);
    }
    return file->stream != NULL;
}

bool output_open(output_file *file, const char *path, int most_backups, error *err)
{
    *file = (output_file){.path = path, .is_special = file_is_special(path)};
    if (file->is_special) {
        return adopt(file, open(path, O_WRONLY | O_CLOEXEC), "create", err);
    }
    /* The old file is locked while it is moved, so of two jobs that start at once, one gets it. */
    for (;;) {
        int descriptor = file_lock_open(path, O_CREAT);
        if (descriptor < 0 && errno == EACCES && file_back_up(path, most_backups, err)) {
            descriptor = file_lock_open(path, O_CREAT); /* the old one was read-only */
        }
        /* The file owns the lock from here on, in case memory runs out. */
        if (!adopt(file, descriptor, "create", err) || size_of(descriptor) <= 0) {
            return file->stream != NULL;
        }
        const bool moved = file_back_up(path, most_backups, err);
        fclose(file->stream);
        file->stream = NULL;
        if (!moved) {
            return false;
        }
    }
}

bool output_flush(output_file *file, error *err)
{
    if (!file->stream) {
        return true;
    }
    if (fflush(file->stream) == 0 && !ferror(file->stream)) {
        file->size = file->is_special ? 0 : ftello(file->stream);
        return true;
    }
    output_fail(file->path, err);
    __fpurge(file->stream);
    if (!file->is_special && ftruncate(fileno(file->stream), file->size) != 0) {
        errno = 0; /* the torn end stays, until a restart cuts it off */
    }
    fclose(file->stream);
    file->stream = NULL;
    return false;
}

bool output_close(output_file *file, error *err)
{
    bool ok = output_flush(file, err);
    if (file->stream && fclose(file->stream) != 0) {
        ok = output_fail(file->path, err);
    }
    file->stream = NULL;
    return ok;
}

static bool compute_digest(int descriptor, const output_mark *mark, uint8_t *digest)
{
    uint8_t bytes[1 << 14];
    MD5_CTX context;
    MD5Init(&context);
    errno = EIO; /* stands if the file is merely short */
    for (int left = mark->checked; left > 0; left -= (int)sizeof bytes) {
        const int size = int_min(left, sizeof bytes);
        if (pread(descriptor, bytes, (size_t)size, mark->size - left) != size) {
            return false;
        }
        MD5Update(&context, bytes, (size_t)size);
    }
    MD5Final(digest, &context);
    return true;
}

pending_sync output_sync_begin(const output_file *file)
{
    const int checked = (int)(file->size < MARK_MOST_CHECKED ? file->size : MARK_MOST_CHECKED);
    return (pending_sync){{file->path, file->size, file->is_special ? -1 : checked, {0}},
                          fcntl(fileno(file->stream), F_DUPFD_CLOEXEC, 0)};
}

bool output_sync_end(pending_sync *pending, error *err)
{
    output_mark *mark = &pending->mark;
    if (err->code == STATUS_OK && mark->checked >= 0 &&
        (compute_digest(pending->descriptor, mark, mark->digest) || output_fail(mark->path, err))) {
        output_sync(pending->descriptor, mark->path, err);
    }
    close(pending->descriptor);
    return err->code == STATUS_OK;
}

static bool check_mark(const output_file *file, const output_mark *mark, error *err)
{
    const int descriptor = fileno(file->stream);
    const int64_t size = size_of(descriptor);
    if (size < mark->size) {
        return error_set(err, STATUS_BAD_INPUT,
                         "%s has %" PRId64 " bytes, but had %" PRId64 " at the checkpoint",
                         file->path, size, mark->size);
    }
    uint8_t digest[MARK_DIGEST_SIZE];
    return mark->checked < 0 ||
           (compute_digest(descriptor, mark, digest) &&
            memcmp(digest, mark->digest, sizeof digest) == 0) ||
           error_set(err, STATUS_BAD_INPUT, "%s has been changed or replaced since the checkpoint",
                     file->path);
}

bool output_reopen(output_file *file, const char *path, const output_mark *mark, error *err)
{
    if (file_is_special(path)) {
        return output_open(file, path, 0, err);
    }
    *file = (output_file){.path = path, .size = mark->size};
    return adopt(file, file_lock_open(path, 0), "open", err) && check_mark(file, mark, err);
}

bool output_cut(output_file *file, error *err)
{
    return !file->stream || file->is_special ||
           (ftruncate(fileno(file->stream), file->size) == 0 &&
            fseeko(file->stream, file->size, SEEK_SET) == 0) ||
           output_fail(file->path, err);
}

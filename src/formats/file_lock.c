#include "formats/file_lock.h"

#include "base/clock.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEFAULT_MAX_BACKUPS = 99 };

/* The ranks of a job that was just killed can take a moment to let go. */
enum { LOCK_PATIENCE_MS = 2000, LOCK_PAUSE_MS = 20 };

static bool has_name(int descriptor, const char *path)
{
    struct stat opened;
    struct stat named;
    return fstat(descriptor, &opened) == 0 && stat(path, &named) == 0 &&
           opened.st_ino == named.st_ino;
}

/* Unlike a process's lock, this kind survives the closing of other descriptors of the file. */
static bool is_held_by_another(int descriptor)
{
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return fcntl(descriptor, F_OFD_SETLK, &whole) != 0 && (errno == EAGAIN || errno == EACCES);
}

int file_lock_open(const char *path, int flags)
{
    for (int waited = 0; waited < LOCK_PATIENCE_MS; waited += LOCK_PAUSE_MS) {
        const int descriptor = open(path, O_RDWR | O_CLOEXEC | flags, 0666);
        /* Its last holder may have renamed it before the lock was ours. */
        if (descriptor < 0 || (!is_held_by_another(descriptor) && has_name(descriptor, path))) {
            return descriptor;
        }
        close(descriptor);
        clock_sleep_ms(LOCK_PAUSE_MS);
    }
    errno = EBUSY;
    return -1;
}

bool file_lock_fail(const char *verb, const char *path, error *err)
{
    if (errno == EBUSY) {
        return error_set(err, STATUS_BAD_INPUT,
                         "%s is in use by another run; stop that one, or choose other names, as "
                         "with -deffnm",
                         path);
    }
    const bool machine_failed = errno == ENOSPC || errno == EDQUOT || errno == EIO;
    return error_set(err, machine_failed ? STATUS_FAILED : STATUS_BAD_INPUT, "cannot %s %s: %s",
                     verb, path, strerror(errno));
}

bool file_is_special(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && !S_ISREG(info.st_mode);
}

static bool is_regular(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

int file_most_backups(void)
{
    const char *setting = getenv("GMX_MAXBACKUP");
    const long limit = setting && *setting ? strtol(setting, NULL, 10) : DEFAULT_MAX_BACKUPS;
    return (int)(limit < 0 ? 0 : limit < INT32_MAX ? limit : INT32_MAX);
}

/* *backup is NULL if none is to be kept. */
static bool name_backup(const char *path, int most, arena *pool, const char **backup, error *err)
{
    *backup = NULL;
    for (long n = 1; n <= most && !*backup; n++) {
        const char *name = path_around(pool, path, "#", arena_printf(pool, ".%ld#", n));
        *backup = path_exists(name) ? NULL : name;
    }
    return *backup || most <= 0 ||
           error_set(err, STATUS_BAD_INPUT,
                     "%s has %d backups already; remove some, or raise GMX_MAXBACKUP", path, most);
}

static bool is_free(const char *path, error *err)
{
    const int descriptor = file_lock_open(path, 0);
    if (descriptor >= 0) {
        close(descriptor);
    }
    return descriptor >= 0 || errno != EBUSY || file_lock_fail("create", path, err);
}

bool file_can_be_created(const char *path, int most_backups, error *err)
{
    struct stat info;
    if (stat(path, &info) == 0 && S_ISDIR(info.st_mode)) {
        errno = EISDIR;
        return file_lock_fail("create", path, err);
    }
    arena pool = {0};
    const char *backup = NULL;
    const bool ok = file_is_special(path) ||
                    ((access(path_folder(&pool, path), W_OK | X_OK) == 0 ||
                      file_lock_fail("create", path, err)) &&
                     (!is_regular(path) || (is_free(path, err) &&
                                            name_backup(path, most_backups, &pool, &backup, err))));
    arena_free(&pool);
    return ok;
}

bool file_lock_name(name_lock *lock, const char *path, int most_backups, error *err)
{
    if (!file_can_be_created(path, most_backups, err) || file_is_special(path)) {
        return err->code == STATUS_OK;
    }
    arena pool = {0};
    const char *lock_path = path_around(&pool, path, ".", ".lock");
    const size_t size = strlen(lock_path) + 1;
    char *kept =
        memcpy(memory_alloc(size, 1), lock_path, size); /* before there is a lock to lose */
    lock->descriptor = file_lock_open(lock_path, O_CREAT);
    const bool ok = lock->descriptor >= 0 || file_lock_fail("create", path, err);
    lock->lock_path = ok ? kept : NULL;
    memory_free(ok ? NULL : kept);
    arena_free(&pool);
    return ok;
}

void file_lock_release(name_lock *lock)
{
    if (lock->lock_path) {
        unlink(lock->lock_path); /* while it is still locked */
        close(lock->descriptor);
        memory_free(lock->lock_path);
        lock->lock_path = NULL;
    }
}

bool file_back_up(const char *path, int most_backups, error *err)
{
    arena pool = {0};
    const char *backup = NULL;
    const bool ok = !is_regular(path) || (name_backup(path, most_backups, &pool, &backup, err) &&
                                          ((backup ? rename(path, backup) : unlink(path)) == 0 ||
                                           file_lock_fail("back up", path, err)));
    arena_free(&pool);
    return ok;
}

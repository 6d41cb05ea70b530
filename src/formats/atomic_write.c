#include "formats/atomic_write.h"

#include "base/path.h"
#include "formats/file_lock.h"
#include "formats/input.h"
#include "formats/output.h"

#include <fcntl.h>
#include <unistd.h>

/* One name for each file, so that a killed run's leftover goes with the next. */
static const char *hidden_name(arena *pool, const char *path)
{
    return path_around(pool, path, ".", ".tmp");
}

/* Messages name `path`. */
static bool write_as(file_content text, const char *name, const char *path, error *err)
{
    output_file file = {.stream = fopen(name, "wbe"), .path = path, .is_special = true};
    if (!file.stream) {
        return output_fail(path, err);
    }
    text.write(file.stream, text.content);
    const bool ok = output_flush(&file, err) && output_sync(fileno(file.stream), path, err);
    return output_close(&file, err) && ok;
}

static bool move(const char *from, const char *to, arena *pool, error *err)
{
    if (rename(from, to) != 0) {
        return output_fail(to, err);
    }
    /* This makes the new name last. Some file systems cannot, and have no need to. */
    const int folder = open(path_folder(pool, to), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return true;
}

static void write_bytes(FILE *out, const void *content)
{
    const input_file *file = content;
    if (file->data) {
        fwrite(file->data, 1, file->size, out);
    }
}

/* By a second link, or by a copy where the file system has no links. */
static bool duplicate(const char *path, const char *twin, arena *pool, error *err)
{
    const char *hidden = hidden_name(pool, twin);
    input_file file = {0};
    unlink(hidden);
    const bool ok = (link(path, hidden) == 0 ||
                     (input_open(&file, path, err) &&
                      write_as((file_content){write_bytes, &file}, hidden, twin, err))) &&
                    move(hidden, twin, pool, err);
    input_close(&file);
    unlink(hidden); /* rename leaves it if `twin` was that link already */
    return ok;
}

static bool replace(file_content text, const char *path, const char *previous, int most_backups,
                    error *err)
{
    if (file_is_special(path)) {
        return write_as(text, path, path, err);
    }
    arena pool = {0};
    const char *hidden = hidden_name(&pool, path);
    unlink(hidden);
    const bool ok = write_as(text, hidden, path, err) &&
                    (previous ? access(path, F_OK) != 0 || duplicate(path, previous, &pool, err)
                              : most_backups == 0 || file_back_up(path, most_backups, err)) &&
                    move(hidden, path, &pool, err);
    if (!ok) {
        unlink(hidden);
    }
    arena_free(&pool);
    return ok;
}

bool atomic_write(file_content text, const char *path, int most_backups, error *err)
{
    return replace(text, path, NULL, most_backups, err);
}

bool atomic_rotate(file_content text, const char *path, const char *previous, error *err)
{
    return replace(text, path, previous, 0, err);
}

bool atomic_rename(const char *from, const char *to, error *err)
{
    arena pool = {0};
    const bool ok = move(from, to, &pool, err);
    arena_free(&pool);
    return ok;
}

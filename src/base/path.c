#include "base/path.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* As many as Linux follows. */
enum { MOST_LINKS = 40 };

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_extension(const char *path)
{
    const char *dot = strrchr(path_name(path), '.');
    return dot ? dot : path + strlen(path);
}

bool path_has_extension(const char *path, const char *extension)
{
    return strcasecmp(path_extension(path), extension) == 0;
}

const char *path_folder(arena *pool, const char *path)
{
    const int length = (int)(path_name(path) - path);
    return length > 0 ? arena_printf(pool, "%.*s", length, path) : ".";
}

const char *path_with_suffix(arena *pool, const char *path, const char *suffix)
{
    const char *extension = path_extension(path);
    return arena_printf(pool, "%.*s%s%s", (int)(extension - path), path, suffix, extension);
}

const char *path_around(arena *pool, const char *path, const char *before, const char *after)
{
    const char *name = path_name(path);
    return arena_printf(pool, "%.*s%s%s%s", (int)(name - path), path, before, name, after);
}

const char *path_from(arena *pool, const char *folder, const char *path)
{
    const size_t length = strlen(folder);
    const bool has_slash = length == 0 || folder[length - 1] == '/';
    return path[0] == '/' ? path : arena_printf(pool, "%s%s%s", folder, has_slash ? "" : "/", path);
}

const char *path_resolve(arena *pool, const char *path)
{
    char found[PATH_MAX];
    for (int links = 0; links < MOST_LINKS; links++) {
        const ssize_t length = readlink(path, found, sizeof found);
        if (length < 0) {
            break;
        }
        const char *target = arena_printf(pool, "%.*s", (int)length, found);
        path = path_from(pool, path_folder(pool, path), target);
    }
    return realpath(path_folder(pool, path), found) ? path_from(pool, found, path_name(path))
                                                    : path;
}

bool path_exists(const char *path)
{
    struct stat info;
    return lstat(path, &info) == 0;
}

bool paths_are_same(const char *one, const char *other)
{
    struct stat a;
    struct stat b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

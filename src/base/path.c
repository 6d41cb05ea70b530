#include "base/path.h"

#include <string.h>
#include <sys/stat.h>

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

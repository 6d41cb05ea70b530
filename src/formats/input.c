#include "formats/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static bool map(int descriptor, const char *path, input_file *file, error *err)
{
    struct stat info;
    if (fstat(descriptor, &info) != 0 || !S_ISREG(info.st_mode)) {
        return error_set(err, STATUS_BAD_INPUT, "cannot read %s: it is not a regular file", path);
    }
    if (info.st_size == 0) {
        return true;
    }
    void *data = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED) { // NOLINT(performance-no-int-to-ptr)
        return error_set(err, errno == ENOMEM ? STATUS_FAILED : STATUS_BAD_INPUT,
                         "cannot read %s: %s", path, strerror(errno));
    }
    *file = (input_file){data, (size_t)info.st_size};
    return true;
}

bool input_open(input_file *file, const char *path, error *err)
{
    *file = (input_file){0};
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) {
        return error_set(err, STATUS_BAD_INPUT, "cannot open %s: %s", path, strerror(errno));
    }
    const bool ok = map(descriptor, path, file, err);
    close(descriptor);
    return ok;
}

void input_release(const input_file *file, size_t begin, size_t end)
{
    const size_t first = begin - begin % (size_t)sysconf(_SC_PAGESIZE);
    if (file->data) {
        madvise((void *)(file->data + first), end - first, MADV_DONTNEED);
    }
}

void input_close(input_file *file)
{
    if (file->data) {
        munmap((void *)file->data, file->size);
    }
    *file = (input_file){0};
}

uint64_t input_checksum(const input_file *file)
{
    return file->data ? XXH64(file->data, file->size, 0) : 0;
}

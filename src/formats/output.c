#include "formats/output.h"

#include "base/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEFAULT_MAX_BACKUPS = 99 };

static bool back_up(const char *path, error *err)
{
    const char *setting = getenv("GMX_MAXBACKUP");
    const long most = setting ? strtol(setting, NULL, 10) : DEFAULT_MAX_BACKUPS;
    struct stat info;
    if (most <= 0 || stat(path, &info) != 0 || !S_ISREG(info.st_mode)) {
        return true;
    }
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    arena pool = {0};
    const char *backup = NULL;
    for (long n = 1; n <= most && !backup; n++) {
        backup = arena_printf(&pool, "%.*s#%s.%ld#", (int)(name - path), path, name, n);
        backup = lstat(backup, &info) == 0 ? NULL : backup;
    }
    bool ok = true;
    if (!backup) {
        ok = error_set(err, STATUS_BAD_INPUT,
                       "%s has %ld backups already; remove some, or raise GMX_MAXBACKUP", path,
                       most);
    } else if (rename(path, backup) != 0) {
        ok = error_set(err, STATUS_FAILED, "cannot back up %s: %s", path, strerror(errno));
    }
    arena_free(&pool);
    return ok;
}

bool output_open(output_file *file, const char *path, error *err)
{
    *file = (output_file){NULL, path};
    if (!back_up(path, err)) {
        return false;
    }
    file->stream = fopen(path, "wbe");
    return file->stream ||
           error_set(err, STATUS_BAD_INPUT, "cannot create %s: %s", path, strerror(errno));
}

bool output_is_possible(const char *path, error *err)
{
    const char *slash = strrchr(path, '/');
    arena pool = {0};
    const char *folder = slash ? arena_printf(&pool, "%.*s", (int)(slash + 1 - path), path) : ".";
    const bool ok = access(folder, W_OK | X_OK) == 0 || access(path, W_OK) == 0 ||
                    error_set(err, STATUS_BAD_INPUT, "cannot create %s: %s", path, strerror(errno));
    arena_free(&pool);
    return ok;
}

static bool report_failure(const output_file *file, error *err)
{
    return error_set(err, STATUS_FAILED, "cannot write %s: %s", file->path, strerror(errno));
}

bool output_flush(output_file *file, error *err)
{
    return !file->stream || (fflush(file->stream) == 0 && !ferror(file->stream)) ||
           report_failure(file, err);
}

bool output_close(output_file *file, error *err)
{
    bool ok = output_flush(file, err);
    if (file->stream && fclose(file->stream) != 0) {
        ok = report_failure(file, err);
    }
    file->stream = NULL;
    return ok;
}

/* Only one thread uses a file at a time. */
void xdr_put_int(FILE *out, int32_t value)
{
    for (int shift = 24; shift >= 0; shift -= 8) {
        putc_unlocked((int)((uint32_t)value >> shift & 0xff), out);
    }
}

void xdr_put_int64(FILE *out, int64_t value)
{
    xdr_put_int(out, (int32_t)((uint64_t)value >> 32));
    xdr_put_int(out, (int32_t)value);
}

void xdr_put_float(FILE *out, double value)
{
    const float single = (float)value;
    int32_t bits = 0;
    memcpy(&bits, &single, sizeof bits);
    xdr_put_int(out, bits);
}

void xdr_put_double(FILE *out, double value)
{
    int64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    xdr_put_int64(out, bits);
}

void xdr_put_vectors(FILE *out, const vec3 *vectors, int count)
{
    for (int i = 0; i < count; i++) {
        xdr_put_float(out, vectors[i].x);
        xdr_put_float(out, vectors[i].y);
        xdr_put_float(out, vectors[i].z);
    }
}

void xdr_put_box(FILE *out, const periodic_box *box)
{
    const vec3 rows[] = {box->a, box->b, box->c};
    xdr_put_vectors(out, rows, 3);
}

void xdr_put_bytes(FILE *out, const void *bytes, size_t size)
{
    static const char padding[3] = {0};
    fwrite(bytes, 1, size, out);
    fwrite(padding, 1, (4 - size % 4) % 4, out);
}

void xdr_put_string(FILE *out, const char *text)
{
    xdr_put_int(out, (int32_t)strlen(text));
    xdr_put_bytes(out, text, strlen(text));
}

/* A file that grows during a run, and that a later run can append to. */
#ifndef SUNDOG_FORMATS_OUTPUT_H
#define SUNDOG_FORMATS_OUTPUT_H

#include "base/error.h"
#include "formats/xdr.h"

typedef struct {
    FILE *stream;     /* NULL when closed */
    const char *path; /* must outlive the file */
    bool is_special;  /* a device or a pipe, which has no size */
    int64_t size;     /* at the last flush */
} output_file;

enum { MARK_DIGEST_SIZE = 16, MARK_MOST_CHECKED = 1 << 20 };

/* What a checkpoint remembers of a file. */
typedef struct {
    const char *path;
    int64_t size;
    int checked;                      /* bytes before `size` that the digest covers; -1: none */
    uint8_t digest[MARK_DIGEST_SIZE]; /* MD5 */
} output_mark;

/* Locks the name against other jobs, and backs up a file that has it. */
bool output_open(output_file *file, const char *path, int most_backups, error *err);

/* Writes are not checked one by one: these report any that failed, and then close the file at its
 * size of the flush before. So flush after each whole frame. Both accept a closed file. */
bool output_flush(output_file *file, error *err);
bool output_close(output_file *file, error *err);

/* Waits until the file is on its disk. */
bool output_sync(int descriptor, const char *path, error *err);
/* Records that a write has failed, with errno as the cause. Returns false. */
bool output_fail(const char *path, error *err);

/* Takes a flushed file's size now, for output_sync_end to complete on any thread. It has a
 * descriptor of its own until then, so the file can go on or fail meanwhile. */
typedef struct {
    output_mark mark;
    int descriptor;
} pending_sync;

/* It shares the file's lock, so nothing may run out of memory before output_sync_end. */
pending_sync output_sync_begin(const output_file *file);
/* Computes the digest and syncs the file to its disk, unless `err` is set already. */
bool output_sync_end(pending_sync *pending, error *err);

/* Opens and locks a file if it still starts with what `mark` says. Changes nothing. */
bool output_reopen(output_file *file, const char *path, const output_mark *mark, error *err);
/* After that: drops what follows the mark. */
bool output_cut(output_file *file, error *err);

#endif

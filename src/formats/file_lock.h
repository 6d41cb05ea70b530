/* Taking a file for one job: a lock that keeps other jobs out, and a backup of what was there. */
#ifndef SUNDOG_FORMATS_FILE_LOCK_H
#define SUNDOG_FORMATS_FILE_LOCK_H

#include "base/error.h"

/* Opens a regular file to read and write, with `flags` such as O_CREAT, and locks it until the
 * descriptor is closed. gmx mdrun honours the same lock. A file system without locks gets none.
 * Returns -1 with errno set, to EBUSY if another job has the file. */
int file_lock_open(const char *path, int flags);

/* Records why file_lock_open failed, or any other call that was to `verb` the file. Returns false.
 */
bool file_lock_fail(const char *verb, const char *path, error *err);

/* Whether a new file could take this name: its folder may be written to, no other job has it, and
 * there is a name for its backup. Changes nothing. */
bool file_can_be_created(const char *path, int most_backups, error *err);

/* The right to a name whose file is written later, or replaced again and again. It is a lock on a
 * hidden file beside it. Starts as {0}. */
typedef struct {
    char *lock_path; /* NULL if there is nothing to release */
    int descriptor;
} name_lock;

/* Fails if file_can_be_created does, or if another job has locked the name. */
bool file_lock_name(name_lock *lock, const char *path, int most_backups, error *err);
void file_lock_release(name_lock *lock);

/* Frees the name of a regular file by renaming it to #name.N#, as GROMACS does, or by removing it
 * if `most_backups` is 0. Anything else stays. */
bool file_back_up(const char *path, int most_backups, error *err);

/* What GMX_MAXBACKUP allows for each file. */
int file_most_backups(void);

/* A device or a pipe, which is written as it is. */
bool file_is_special(const char *path);

#endif

/* Taking a file for one job: a lock that keeps other jobs out, and a backup of what was there. */
#ifndef SUNDOG_FORMATS_CLAIM_H
#define SUNDOG_FORMATS_CLAIM_H

#include "base/error.h"

/* Opens a regular file to read and write, with `flags` such as O_CREAT, and locks it until the
 * descriptor is closed. gmx mdrun honours the same lock. A file system without locks gets none.
 * Returns -1 with errno set, to EBUSY if another job has the file. */
int claim_open(const char *path, int flags);

/* Records why claim_open failed, or any other call that was to `verb` the file. Returns false. */
bool claim_fail(const char *verb, const char *path, error *err);

/* Whether a new file could take this name: its folder may be written to, no other job has it, and
 * there is a name for its backup. Changes nothing. */
bool claim_is_possible(const char *path, error *err);

/* The right to a name whose file is written later, or replaced again and again. It is a lock on a
 * hidden file beside it. Starts as {0}. */
typedef struct {
    char *lock_path; /* NULL if there is nothing to release */
    int descriptor;
} name_claim;

/* Fails if claim_is_possible does, or if another job has claimed the name. */
bool claim_name(name_claim *claim, const char *path, error *err);
void claim_release(name_claim *claim);

/* Frees the name of a regular file by renaming it to #name.N#, as GROMACS does, or by removing it
 * if GMX_MAXBACKUP is -1 or 0. Anything else stays. */
bool claim_back_up(const char *path, error *err);

/* From now on this process acts as if GMX_MAXBACKUP were -1. */
void claim_forgo_backups(void);

/* A device or a pipe, which is written as it is. */
bool claim_is_special(const char *path);

#endif

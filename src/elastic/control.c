#include "elastic/control.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *const outcome_stem = "outcome";

control_path control_path_in(const char *folder, const char *name)
{
    control_path out;
    snprintf(out.text, sizeof out.text, "%.4000s/%.32s", folder, name);
    return out;
}

static control_path control_path_of(const char *folder, control_file which)
{
    static const char *const names[CONTROL_FILES] = {"stop",  "pause",   "roster",      "orders",
                                                     "ready", "samples", "set_samples", "changes"};
    return control_path_in(folder, names[which]);
}

control_path control_outcome_path(const char *folder, int run)
{
    char name[32];
    snprintf(name, sizeof name, "%s%d", outcome_stem, run - WHOLE_JOB);
    return control_path_in(folder, name);
}

bool control_append(const char *folder, control_file which, const void *bytes, size_t size)
{
    const int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC;
    const int file = open(control_path_of(folder, which).text, flags, 0600);
    if (file < 0) {
        return false;
    }
    const bool whole = size == 0 || write(file, bytes, size) == (ssize_t)size;
    return close(file) == 0 && whole;
}

bool control_read(const char *folder, control_file which, size_t offset, void *bytes, size_t size)
{
    const int file = open(control_path_of(folder, which).text, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    const bool whole = size == 0 || pread(file, bytes, size, (off_t)offset) == (ssize_t)size;
    close(file);
    return whole;
}

/* Only what a supervisor or a rank would have put there. */
void control_remove(const char *folder)
{
    for (int which = 0; which < CONTROL_FILES; which++) {
        unlink(control_path_of(folder, (control_file)which).text);
    }
    unlink(control_path_in(folder, CONTROL_AGENT).text);
    DIR *listing = opendir(folder);
    for (const struct dirent *entry = NULL; listing && (entry = readdir(listing));) {
        if (strncmp(entry->d_name, outcome_stem, strlen(outcome_stem)) == 0) {
            unlink(control_path_in(folder, entry->d_name).text);
        }
    }
    if (listing) {
        closedir(listing);
    }
    rmdir(folder);
}

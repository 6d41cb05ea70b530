#include "report/run_files.h"

#include "base/path.h"
#include "formats/ledger.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_PARTS = 100000 };

/* Whether `entry` is `stem` and then `extension`, of which the latter may be in capitals. */
static bool is_named(const char *entry, const char *stem, const char *extension)
{
    const size_t length = strlen(stem);
    return strncmp(entry, stem, length) == 0 && strcasecmp(entry + length, extension) == 0;
}

/* The file with this stem and extension. If there is none, its name in small letters. */
static const char *find_file(arena *pool, const char *stem, const char *extension)
{
    const char *found = arena_printf(pool, "%s%s", stem, extension);
    DIR *folder = path_exists(found) ? NULL : opendir(path_folder(pool, stem));
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));) {
        if (is_named(entry->d_name, path_name(stem), extension)) {
            found = arena_printf(pool, "%s%s", stem, path_extension(entry->d_name));
        }
    }
    if (folder) {
        closedir(folder);
    }
    return found;
}

/* Of md.part0002.log beside the stem md, or 0. */
static int part_number(const char *entry, const char *stem)
{
    const size_t length = strlen(stem);
    if (strncmp(entry, stem, length) != 0 || strncmp(entry + length, ".part", 5) != 0) {
        return 0;
    }
    const long number = strtol(entry + length + 5, NULL, 10);
    char part[32];
    snprintf(part, sizeof part, ".part%04ld", number);
    const bool is_log = is_named(entry + length, part, ".log");
    return number > 0 && number < MOST_PARTS && is_log ? (int)number : 0;
}

/* Marks the parts that have a log, with 0 for the plain name, and counts them. */
static int mark_parts(const char *stem, arena *pool, bool *present)
{
    int count = present[0] = path_exists(find_file(pool, stem, ".log"));
    DIR *folder = opendir(path_folder(pool, stem));
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));) {
        const int number = part_number(entry->d_name, path_name(stem));
        if (number > 0 && !present[number]) {
            present[number] = true;
            count++;
        }
    }
    if (folder) {
        closedir(folder);
    }
    return count;
}

/* The name of one of mdrun's outputs in the folder of `stem`. */
static const char *beside(arena *pool, const char *stem, const char *name)
{
    return arena_printf(pool, "%.*s%s", (int)(path_name(stem) - stem), stem, name);
}

static bool take_stem(const char *stem, arena *pool, run_files *files)
{
    bool *present = ARENA_NEW(pool, bool, MOST_PARTS);
    const int count = mark_parts(stem, pool, present);
    *files = (run_files){.stem = stem,
                         .logs = ARENA_NEW(pool, const char *, count),
                         .edrs = ARENA_NEW(pool, const char *, count)};
    for (int number = 0; files->count < count; number++) {
        if (!present[number]) {
            continue;
        }
        const char *part = number > 0 ? arena_printf(pool, ".part%04d", number) : "";
        const char *part_stem = arena_printf(pool, "%s%s", stem, part);
        const char *edr = find_file(pool, part_stem, ".edr");
        const char *by_default = arena_printf(pool, "%s%s.edr", beside(pool, stem, "ener"), part);
        const bool has_defaults =
            strcmp(path_name(stem), "md") == 0 && !path_exists(edr) && path_exists(by_default);
        files->logs[files->count] = find_file(pool, part_stem, ".log");
        files->edrs[files->count++] = has_defaults ? by_default : edr;
    }
    return count > 0;
}

static const char *without_extension(arena *pool, const char *name)
{
    static const char *const endings[] = {".log",  ".edr",  ".tpr",          ".cpt", ".xtc", ".trr",
                                          ".gro",  ".pdb",  ".brk",          ".ent", ".g96", ".mdp",
                                          ".json", ".html", ".ledger.jsonl", "."};
    const size_t length = strlen(name);
    for (int i = 0; i < LENGTH(endings); i++) {
        const size_t ending = strlen(endings[i]);
        if (strlen(path_name(name)) > ending &&
            strcasecmp(name + length - ending, endings[i]) == 0) {
            return arena_printf(pool, "%.*s", (int)(length - ending), name);
        }
    }
    return name;
}

static const char *if_present(const char *path)
{
    return path_exists(path) ? path : NULL;
}

/* md and md.set both stand for md.set.ledger.jsonl, which may have no line yet. */
static bool take_set(const char *stem, arena *pool, run_files *files)
{
    const char *log = arena_printf(pool, "%s.log", stem);
    const bool is_whole = path_has_extension(stem, ".set");
    *files = (run_files){.stem = is_whole ? stem : arena_printf(pool, "%s.set", stem),
                         .ledger = is_whole ? ledger_path(pool, log) : ledger_set_path(pool, log)};
    return path_exists(files->ledger) || path_exists(ledger_unfinished_path(pool, files->ledger));
}

bool run_files_find(const char *name, arena *pool, run_files *files, error *err)
{
    const char *stem = without_extension(pool, name);
    const bool is_default =
        strcmp(path_name(stem), "ener") == 0 || strcmp(path_name(stem), "topol") == 0;
    const char *within = arena_printf(pool, "%s%smd", name, *path_name(name) ? "/" : "");
    if (!take_stem(name, pool, files) && !take_stem(stem, pool, files) &&
        !(is_default && take_stem(beside(pool, stem, "md"), pool, files)) &&
        !take_stem(within, pool, files)) {
        return take_set(stem, pool, files) ||
               error_set(err, STATUS_BAD_INPUT,
                         "there is no %s.log; give the name that followed -deffnm",
                         *path_name(name) ? stem : within);
    }
    files->ledger = ledger_path(pool, arena_printf(pool, "%s.log", files->stem));
    files->json = if_present(find_file(pool, files->stem, ".json"));
    return true;
}

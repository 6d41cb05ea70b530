#include "restart/recent.h"

#include "base/path.h"
#include "formats/atomic_write.h"
#include "formats/file_lock.h"
#include "formats/input.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

/* The newest of -cpnum's before that step. */
static kept_checkpoint find_numbered(const char *plain, int64_t before, arena *pool)
{
    const char *name = path_name(plain);
    const char *extension = path_extension(name);
    const char *start = arena_printf(pool, "%.*s_step", (int)(extension - name), name);
    const size_t length = strlen(start);
    int64_t newest = -1;
    DIR *folder = opendir(path_folder(pool, plain));
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));) {
        if (strncmp(entry->d_name, start, length) == 0 &&
            strspn(entry->d_name + length, "123456789") > 0) {
            char *end = NULL;
            const int64_t step = strtoll(entry->d_name + length, &end, 10);
            newest = strcmp(end, extension) == 0 && step < before && step > newest ? step : newest;
        }
    }
    if (folder) {
        closedir(folder);
    }
    return (kept_checkpoint){newest < 0 ? NULL : cpt_numbered_path(pool, plain, newest), newest};
}

static kept_checkpoint read_step(const char *path)
{
    checkpoint cpt = {0};
    const bool is_whole = path_exists(path) && cpt_read(path, &cpt, &(error){0});
    const kept_checkpoint found = {is_whole ? path : NULL, is_whole ? cpt.state.step : 0};
    arena_free(&cpt.memory);
    return found;
}

kept_checkpoint recent_find(const run_options *options, int64_t before, arena *pool)
{
    const char *current = arena_printf(pool, "%s", options->checkpoint_out);
    kept_checkpoint found = read_step(current);
    if (found.path && found.step >= before) {
        found = read_step(cpt_previous_path(pool, current));
        found.path = found.step < before ? found.path : NULL;
    }
    const kept_checkpoint numbered =
        options->number_checkpoints ? find_numbered(current, before, pool) : (kept_checkpoint){0};
    return numbered.path && (!found.path || numbered.step > found.step) ? numbered : found;
}

/* The newest go first, so a kill leaves what the run once had. */
static bool put_numbered_aside(const run_options *options, int64_t after, arena *pool, error *err)
{
    for (kept_checkpoint one = {.step = INT64_MAX}; options->number_checkpoints;) {
        one = find_numbered(options->checkpoint_out, one.step, pool);
        if (!one.path || one.step <= after || !file_back_up(one.path, INT32_MAX, err)) {
            break;
        }
    }
    return err->code == STATUS_OK;
}

static bool put_plain_aside(const run_options *options, kept_checkpoint kept, arena *pool,
                            error *err)
{
    const char *current = options->checkpoint_out;
    const char *previous = cpt_previous_path(pool, current);
    if (!kept.path) {
        return file_back_up(previous, options->most_backups, err) &&
               file_back_up(current, options->most_backups, err);
    }
    if (strcmp(kept.path, previous) == 0) {
        return atomic_rename(previous, current, err);
    }
    return strcmp(kept.path, current) == 0 || read_step(current).step <= kept.step ||
           file_back_up(current, INT32_MAX, err);
}

bool recent_go_back(const run_options *options, kept_checkpoint kept, error *err)
{
    arena pool = {0};
    name_lock lock = {0};
    const bool ok = file_lock_name(&lock, options->checkpoint_out, options->most_backups, err) &&
                    put_numbered_aside(options, kept.path ? kept.step : -1, &pool, err) &&
                    put_plain_aside(options, kept, &pool, err);
    file_lock_release(&lock);
    arena_free(&pool);
    return ok;
}

static bool last_line_starts(const input_file *file, const char *words)
{
    size_t start = file->size;
    while (start > 0 && file->data[start - 1] == '\n') {
        start--;
    }
    while (start > 0 && file->data[start - 1] != '\n') {
        start--;
    }
    return file->size - start >= strlen(words) &&
           memcmp(file->data + start, words, strlen(words)) == 0;
}

log_ending recent_log_ending(const run_options *options, const checkpoint *cpt)
{
    arena pool = {0};
    input_file log = {0};
    log_ending ending = LOG_BREAKS_OFF;
    const char *folder = path_folder(&pool, options_path(options, FILE_LOG));
    if (input_open(&log, path_from(&pool, folder, path_name(cpt->files[0].path)), &(error){0})) {
        ending = last_line_starts(&log, "Finished mdrun") ? LOG_FINISHED
                 : last_line_starts(&log, "sundog: ")     ? LOG_FAILED
                                                          : LOG_BREAKS_OFF;
    }
    input_close(&log);
    arena_free(&pool);
    return ending;
}

bool recent_log_is_young(const char *path)
{
    static const char words[] = "Writing checkpoint, step ";
    input_file log = {0};
    const bool exists = input_open(&log, path, &(error){0});
    int count = 0;
    for (const uint8_t *at = log.data; at && count < 2;) {
        at = memmem(at, log.size - (size_t)(at - log.data), words, strlen(words));
        count += at != NULL;
        at = at ? at + 1 : NULL;
    }
    input_close(&log);
    return exists && count < 2;
}

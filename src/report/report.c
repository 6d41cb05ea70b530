#include "report/report.h"

#include "formats/atomic_write.h"
#include "formats/file_lock.h"
#include "formats/input.h"
#include "report/page.h"
#include "report/run_json.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

/* As a stream and not mapped, since a run that is going cuts its log back at each resize. */
static bool read_log(log_summary *log, const char *path, arena *pool, error *err)
{
    struct stat info;
    if (stat(path, &info) == 0 && !S_ISREG(info.st_mode)) {
        return error_set(err, STATUS_BAD_INPUT, "cannot read %s: it is not a regular file", path);
    }
    FILE *in = fopen(path, "rbe");
    if (!in) {
        return error_set(err, STATUS_BAD_INPUT, "cannot open %s: %s", path, strerror(errno));
    }
    const bool ok = log_summary_add(log, in, path, pool, err);
    fclose(in);
    return ok;
}

static bool read_ledger(ledger *history, const char *path, arena *pool, error *err)
{
    ledger_segment last;
    if (ledger_read(path, pool, history, err) && ledger_read_unfinished(path, history, &last)) {
        ledger_segment *all = ARENA_NEW(pool, ledger_segment, history->count + 1);
        for (int i = 0; i < history->count; i++) {
            all[i] = history->segments[i];
        }
        last.ended_by = (ledger_word){""}; /* it may not have */
        all[history->count++] = last;
        history->segments = all;
    }
    return err->code == STATUS_OK;
}

static bool read_run(page_content *run, arena *pool, error *err)
{
    const run_files *files = &run->files;
    ledger history = {0};
    bool ok = true;
    for (int i = 0; i < files->count && ok; i++) {
        ok = read_log(&run->log, files->logs[i], pool, err);
    }
    if (!ok || !curves_read(&run->energies, files->edrs, files->count, err) ||
        (!run->log.is_rerun && !read_ledger(&history, files->ledger, pool, err))) {
        return false;
    }
    run->has_failed = run->log.parts[run->log.part_count - 1].has_failed;
    if (history.count > 0 && !run->log.parts[run->log.part_count - 1].is_finished) {
        run->has_failed |=
            strcmp(history.segments[history.count - 1].ended_by.text, "failure") == 0;
    }
    run->uses_json =
        history.count == 0 && files->json && run_json_refine(&run->log, files->json, err);
    run->used = history.count > 0 ? usage_of_ledger(&history, pool) : usage_of_log(&run->log, pool);
    return err->code == STATUS_OK;
}

static bool read_set(page_content *set, arena *pool, error *err)
{
    ledger history = {0};
    if (!read_ledger(&history, set->files.ledger, pool, err)) {
        return false;
    }
    if (history.count == 0) {
        return error_set(err, STATUS_BAD_INPUT, "%s has no segment", set->files.ledger);
    }
    set->of_set = &history.segments[history.count - 1];
    set->used = usage_of_ledger(&history, pool);
    return true;
}

static bool holds_report(const char *path)
{
    input_file file;
    error ignored = {0};
    const bool found = input_open(&file, path, &ignored) && page_is_ours(file.data, file.size);
    input_close(&file);
    return found;
}

const char *report_make(const char *name, arena *pool, error *err)
{
    page_content *run = ARENA_NEW(pool, page_content, 1);
    if (!run_files_find(name, pool, &run->files, err) ||
        !(run->files.count > 0 ? read_run : read_set)(run, pool, err)) {
        return NULL;
    }
    const char *path = arena_printf(pool, "%s.html", run->files.stem);
    const file_content page = {run->of_set ? page_write_set : page_write, run};
    const bool ok = atomic_write(page, path, holds_report(path) ? 0 : file_most_backups(), err);
    return ok ? path : NULL;
}

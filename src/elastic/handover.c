#include "elastic/handover.h"

#include "base/clock.h"
#include "base/path.h"
#include "elastic/slurm_queue.h"
#include "formats/atomic_write.h"
#include "formats/input.h"
#include "process/signals.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

static const double look_seconds = 5;

typedef struct {
    char version[32];
    handover_state content;
} handover_file;

/* A set's roster follows the rest. */
typedef struct {
    handover_file head;
    const roster *runs;
} handover_text;

static const char *handover_path(arena *pool, const elastic_options *options, const char *successor)
{
    return path_around(pool, elastic_ledger_path(options, pool), ".",
                       arena_printf(pool, ".for%s", successor));
}

static void write_handover(FILE *out, const void *content)
{
    const handover_text *text = content;
    fwrite(&text->head, sizeof text->head, 1, out);
    for (int i = 0; i < text->runs->count; i++) {
        fwrite(&text->runs->entries[i], sizeof(roster_entry), 1, out);
    }
}

bool handover_write(const elastic_options *options, const char *successor,
                    const handover_state *what, const roster *runs, error *err)
{
    arena pool = {0};
    const handover_text text = {{SUNDOG_VERSION, *what}, runs};
    const bool ok =
        atomic_write((file_content){write_handover, &text},
                     handover_path(&pool, options, successor), options->run.most_backups, err);
    arena_free(&pool);
    return ok;
}

/* Listing the folder makes NFS forget that the name was missing. */
static bool has_appeared(const char *path)
{
    arena pool = {0};
    DIR *folder = opendir(path_folder(&pool, path));
    if (folder) {
        closedir(folder);
    }
    arena_free(&pool);
    return path_exists(path);
}

static bool read_handover(const char *path, handover_state *what, roster *runs, error *err)
{
    input_file file = {0};
    if (input_open(&file, path, err)) {
        if (file.size == sizeof(handover_file) + (size_t)runs->count * sizeof(roster_entry) &&
            memcmp(file.data, SUNDOG_VERSION, sizeof SUNDOG_VERSION) == 0) {
            memcpy(what, file.data + offsetof(handover_file, content), sizeof *what);
            const uint8_t *entries = file.data + sizeof(handover_file);
            for (int i = 0; i < runs->count; i++) {
                memcpy(&runs->entries[i], entries + (size_t)i * sizeof(roster_entry),
                       sizeof(roster_entry));
            }
        } else {
            error_set(
                err, STATUS_BAD_INPUT,
                "the job before ran another version of Sundog; submit the run again, with -cpi");
        }
    }
    input_close(&file);
    unlink(path);
    return err->code == STATUS_OK;
}

static bool find_checkpoint(const elastic_options *options, run_position *at, error *err)
{
    if (position_find(&options->run, at, err)) {
        at->resumes = true;
        position_recover(&options->run, at);
    }
    return err->code == STATUS_OK;
}

bool handover_await(const elastic_options *options, const char *predecessor, const char *job,
                    handover_state *what, roster *runs, error *err)
{
    arena pool = {0};
    const char *path = handover_path(&pool, options, job);
    bool has_ended = false;
    for (double next_look = 0; !has_appeared(path) && err->code == STATUS_OK; clock_sleep_ms(50)) {
        if (has_ended && slurm_job_is_requeued()) {
            arena_free(&pool);
            return find_checkpoint(options, &what->at, err);
        }
        if (signals_ask_to_stop()) {
            error_set(err, STATUS_STOPPED, "stopped by a signal, before job %s had handed over",
                      predecessor);
        } else if (has_ended) {
            error_set(err, STATUS_FAILED,
                      "job %s has ended without handing over; submit the run again, with -cpi",
                      predecessor);
        } else if (clock_seconds() >= next_look) {
            has_ended = slurm_job_has_ended(predecessor);
            next_look = clock_seconds() + look_seconds;
        }
    }
    const bool ok = err->code == STATUS_OK && read_handover(path, what, runs, err);
    arena_free(&pool);
    return ok;
}

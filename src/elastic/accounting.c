#include "elastic/accounting.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/timing.h"
#include "formats/atomic_write.h"
#include "formats/output.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

ledger_word accounting_word(const char *text)
{
    ledger_word word;
    snprintf(word.text, sizeof word.text, "%s", text);
    return word;
}

static void write_segment(FILE *out, const void *segment)
{
    ledger_write_segment(out, segment);
}

static bool append_line(const char *path, const ledger_segment *segment, error *err)
{
    output_file file = {.stream = fopen(path, "ae"), .path = path, .is_special = true};
    if (!file.stream) {
        return output_fail(path, err);
    }
    ledger_write_segment(file.stream, segment);
    const bool ok = output_flush(&file, err) && output_sync(fileno(file.stream), path, err);
    return output_close(&file, err) && ok;
}

static bool end_last_line(const char *path, const ledger *old, error *err)
{
    FILE *file = fopen(path, "r+e");
    if (!file) {
        return !path_exists(path) || output_fail(path, err);
    }
    const bool ok =
        ftruncate(fileno(file), (off_t)old->whole_size) == 0 &&
        (old->whole_size == 0 ||
         (fseek(file, -1, SEEK_END) == 0 &&
          (fgetc(file) == '\n' || (fseek(file, 0, SEEK_END) == 0 && fputc('\n', file) > 0))));
    return (fclose(file) == 0 && ok) || output_fail(path, err);
}

/* Makes up for a kill, at whatever moment. */
static bool repair_ledger(accounting *a, error *err)
{
    arena pool = {0};
    ledger old;
    ledger_segment unfinished;
    if (ledger_read(a->path, &pool, &old, err) && end_last_line(a->path, &old, err) &&
        ledger_read_unfinished(a->path, &old, &unfinished)) {
        append_line(a->path, &unfinished, err);
    }
    arena_free(&pool);
    return err->code == STATUS_OK;
}

bool accounting_open(accounting *a, const elastic_options *options, bool continues, double dt,
                     const roster *runs, error *err)
{
    *a = (accounting){.is_foreign = !continues,
                      .most_backups = options->run.most_backups,
                      .dt = dt,
                      .runs = runs};
    a->path = elastic_ledger_path(options, &a->names);
    a->unfinished_path = ledger_unfinished_path(&a->names, a->path);
    a->billed_until = a->last_step_date = clock_date_seconds();
    return file_lock_name(&a->lock, a->path, a->most_backups, err) &&
           (!continues || repair_ledger(a, err));
}

void accounting_close(accounting *a)
{
    file_lock_release(&a->lock);
    arena_free(&a->names);
}

void accounting_bill(accounting *a, int nodes)
{
    const double now = clock_date_seconds();
    const double hours = a->billed_nodes * fmax(now - a->billed_until, 0) / 3600;
    a->segment.node_hours += hours;
    a->total.node_hours += hours;
    a->billed_until = now;
    a->billed_nodes = nodes;
}

void accounting_begin(accounting *a, const ledger_segment *heading)
{
    const double unbilled = a->segment.node_hours;
    a->segment = *heading;
    a->segment.node_hours = unbilled;
    a->segment.ended_by = accounting_word("kill");
    a->useful_seconds = a->longest_useful_seconds = 0;
    a->samples_per_point = a->samples_in_point = 1;
}

static ledger_point merged(double start, ledger_point first, ledger_point second)
{
    const double span = second.seconds - start;
    const double share = span > 0 ? (first.seconds - start) / span : 0;
    return (ledger_point){second.seconds,
                          share * first.communication_efficiency +
                              (1 - share) * second.communication_efficiency,
                          share * first.ns_per_day + (1 - share) * second.ns_per_day};
}

/* When the points run out, neighbours merge, and each later one takes twice as many samples. */
static void trace(accounting *a, ledger_point next)
{
    ledger_point *points = a->segment.points;
    int *count = &a->segment.point_count;
    if (a->samples_in_point < a->samples_per_point) {
        const double start = *count > 1 ? points[*count - 2].seconds : 0;
        points[*count - 1] = merged(start, points[*count - 1], next);
        a->samples_in_point++;
        return;
    }
    if (*count == LEDGER_MOST_POINTS) {
        *count /= 2;
        for (int i = 0; i < *count; i++) {
            points[i] = merged(i > 0 ? points[i - 1].seconds : 0, points[2 * i], points[2 * i + 1]);
        }
        a->samples_per_point *= 2;
    }
    points[(*count)++] = next;
    a->samples_in_point = 1;
}

static double speed_of(const accounting *a, int64_t steps, double seconds)
{
    return timing_ns_per_day(&(timing){.steps = steps, .seconds = seconds}, a->dt);
}

static void add_up(accounting *a, const run_sample *sample)
{
    ledger_segment *sum = &a->segment;
    const efficiency *found = &sample->efficiency;
    sum->steps += sample->steps;
    sum->seconds += sample->seconds;
    sum->waiting_seconds += found->waiting * sample->seconds;
    a->useful_seconds += found->parallel * sample->seconds;
    a->longest_useful_seconds += found->communication * sample->seconds;
    sum->ns_per_day = speed_of(a, sum->steps, sum->seconds);
    sum->communication_efficiency = fmin(a->longest_useful_seconds / sum->seconds, 1);
    sum->load_balance = fmin(a->useful_seconds / a->longest_useful_seconds, 1);
    sum->stage_count = PHASE_COUNT - 1;
    for (int which = PHASE_NONE + 1; which < PHASE_COUNT; which++) {
        sum->stages[which - 1].name = accounting_word(phase_name((phase)which));
        sum->stages[which - 1].seconds += fmax(found->phases[which], 0);
    }
    trace(a, (ledger_point){sum->seconds, found->communication,
                            speed_of(a, sample->steps, sample->seconds)});
}

static double set_speed_of(double nanoseconds, double seconds)
{
    return seconds > 0 ? nanoseconds * 86400 / seconds : 0;
}

/* A set's time goes on while its runs do no steps, as they start or minimise. */
static void add_up_set(accounting *a, const run_sample *sample, const set_sample *of_set)
{
    ledger_segment *sum = &a->segment;
    sum->steps += sample->steps;
    sum->seconds += sample->seconds;
    sum->nanoseconds += of_set->nanoseconds;
    a->useful_seconds += of_set->busy_seconds;
    sum->ns_per_day = set_speed_of(sum->nanoseconds, sum->seconds);
    sum->load_balance = fmin(a->useful_seconds / sum->seconds, 1);
    trace(a, (ledger_point){sum->seconds, 0, set_speed_of(of_set->nanoseconds, sample->seconds)});
}

static void count_runs(accounting *a)
{
    const roster_tally tally = roster_count(a->runs);
    a->segment.runs = a->runs->count;
    a->segment.runs_finished = tally.finished;
    a->segment.runs_failed = tally.failed;
}

void accounting_take(accounting *a, const run_sample *sample, const set_sample *of_set)
{
    count_runs(a);
    if (!a->has_segment) {
        a->has_segment = true;
        a->segment.first_step = sample->step;
        a->segment.started = sample->date;
        a->segment.resize_seconds = fmax(sample->date - a->last_step_date, 0);
        a->is_foreign = a->is_foreign && !file_back_up(a->path, a->most_backups, &a->failure);
    } else if (of_set) {
        add_up_set(a, sample, of_set);
    } else if (sample->steps > 0) {
        add_up(a, sample);
    }
    a->last_step_date = sample->date;
    accounting_bill(a, a->billed_nodes);
    atomic_write((file_content){write_segment, &a->segment}, a->unfinished_path, 0, &(error){0});
}

void accounting_end(accounting *a, const char *ended_by)
{
    if (!a->has_segment) {
        return;
    }
    accounting_bill(a, a->billed_nodes);
    count_runs(a);
    a->segment.ended_by = accounting_word(ended_by);
    error failure = {0};
    if (!a->is_foreign && append_line(a->path, &a->segment, &failure)) {
        unlink(a->unfinished_path);
    } else {
        error_adopt(&a->failure, &failure);
    }
    a->segments++;
    a->total.steps += a->segment.steps;
    a->total.seconds += a->segment.seconds;
    a->total.resize_seconds += a->segment.resize_seconds;
    a->total.nanoseconds += a->segment.nanoseconds;
    const double seconds = a->total.seconds + a->total.resize_seconds;
    a->total.ns_per_day = a->runs->count > 0 ? set_speed_of(a->total.nanoseconds, seconds)
                                             : speed_of(a, a->total.steps, seconds);
    a->segment.node_hours = 0;
    a->has_segment = false;
}

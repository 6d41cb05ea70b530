#include "report/run_json.h"

#include "formats/input.h"

#include <jansson.h>

static double field(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    const double number = json_number_value(value);
    return json_is_number(value) && number >= 0 && number < 1e18 ? number : NAN;
}

static void refine(double *figure, const json_t *object, const char *key)
{
    *figure = isnan(field(object, key)) ? *figure : field(object, key);
}

/* The log rounds seconds to three decimals. */
static bool agree(double logged, double exact)
{
    return fabs(logged - exact) <= 6e-4 + 1e-8 * exact;
}

static bool describes_last_part(const json_t *object, const log_summary *log)
{
    const log_part *p = &log->parts[log->part_count - 1];
    bool same =
        p->is_finished && field(object, "first_step") == p->first_step &&
        (isnan(p->timed_seconds) || agree(p->timed_seconds, field(object, "timed_seconds")));
    for (int i = 0; i < log->times.count; i++) {
        const ledger_stage *stage = &log->times.stages[i];
        same &= agree(stage->seconds,
                      field(json_object_get(object, "stage_seconds"), stage->name.text));
    }
    return same;
}

static void take_figures(const json_t *object, log_summary *log)
{
    log_part *p = &log->parts[log->part_count - 1];
    refine(&p->nodes, object, "nodes");
    refine(&p->ranks, object, "ranks");
    refine(&p->timed_seconds, object, "timed_seconds");
    refine(&p->ns_per_day, object, "ns_per_day");
    refine(&p->communication_efficiency, object, "communication_efficiency");
    refine(&p->load_balance, object, "load_balance");
    log->times = (stage_times){.waiting = fmax(field(object, "waiting_seconds"), 0)};
    json_t *stages = json_object_get(object, "stage_seconds");
    for (void *at = json_object_iter(stages); at; at = json_object_iter_next(stages, at)) {
        const char *name = json_object_iter_key(at);
        stage_times_add(&log->times, name, field(stages, name));
    }
    log->timed_part = log->part_count - 1;
}

bool run_json_refine(log_summary *log, const char *path, error *err)
{
    input_file file;
    json_t *object = NULL;
    if (input_open(&file, path, err)) {
        object = json_loadb((const char *)file.data, file.size, JSON_DECODE_ANY, NULL);
        if (!object) {
            error_set(err, STATUS_BAD_INPUT,
                      "cannot read %s: it is not JSON; the report can do without it", path);
        }
    }
    const bool fits = object && describes_last_part(object, log);
    if (fits) {
        take_figures(object, log);
    }
    json_decref(object);
    input_close(&file);
    return fits;
}

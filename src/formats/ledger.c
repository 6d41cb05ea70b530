#include "formats/ledger.h"

#include "base/path.h"
#include "formats/file_lock.h"
#include "formats/input.h"

#include <float.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { VERSION = 1, MOST_SEGMENTS = 100000 };

typedef enum { WORD, WHOLE, REAL } field_type;

#define FIELD(type, name)                                                                          \
    {                                                                                              \
#name, type, offsetof(ledger_segment, name)                                                \
    }

static const struct field {
    const char *key;
    field_type type;
    size_t offset;
} fields[] = {
    FIELD(WHOLE, nodes),       FIELD(WHOLE, ranks),
    FIELD(WORD, reason),       FIELD(WORD, ended_by),
    FIELD(WHOLE, first_step),  FIELD(WHOLE, steps),
    FIELD(REAL, ns_per_day),   FIELD(REAL, communication_efficiency),
    FIELD(REAL, load_balance), FIELD(REAL, resize_seconds),
    FIELD(REAL, node_hours),   FIELD(REAL, started),
    FIELD(REAL, seconds),      FIELD(WORD, launcher),
    FIELD(WORD, job),          FIELD(REAL, waiting_seconds),
    FIELD(WHOLE, runs),        FIELD(WHOLE, runs_finished),
    FIELD(WHOLE, runs_failed), FIELD(REAL, nanoseconds),
};

/* The last four are a set's. */
static int count_fields(bool is_set)
{
    return LENGTH(fields) - (is_set ? 0 : 4);
}

const char *ledger_path(arena *pool, const char *log)
{
    return arena_printf(pool, "%.*s.ledger.jsonl", (int)(path_extension(log) - log), log);
}

const char *ledger_set_path(arena *pool, const char *log)
{
    return ledger_path(pool, path_with_suffix(pool, log, ".set"));
}

const char *ledger_unfinished_path(arena *pool, const char *path)
{
    return path_around(pool, path, ".", ".unfinished");
}

bool ledger_put_aside(const char *log, int most_backups, error *err)
{
    arena pool = {0};
    const char *path = ledger_path(&pool, log);
    const bool ok = file_back_up(path, most_backups, err);
    if (ok) {
        unlink(ledger_unfinished_path(&pool, path));
    }
    arena_free(&pool);
    return ok;
}

/* Six figures are enough for a measurement, but a date keeps its milliseconds. */
static json_t *rounded(double value)
{
    char text[DBL_MAX_10_EXP + 8];
    snprintf(text, sizeof text, value < 1000 ? "%.6g" : "%.3f", isfinite(value) ? value : 0);
    return json_real(strtod(text, NULL));
}

static json_t *field_value(const ledger_segment *segment, const struct field *field)
{
    const void *at = (const char *)segment + field->offset;
    return field->type == WORD    ? json_string(at)
           : field->type == WHOLE ? json_integer(*(const int64_t *)at)
                                  : rounded(*(const double *)at);
}

void ledger_write_segment(FILE *out, const ledger_segment *segment)
{
    json_t *line = json_pack("{si}", "version", VERSION);
    for (int i = 0; i < count_fields(segment->runs > 0); i++) {
        json_object_set_new(line, fields[i].key, field_value(segment, &fields[i]));
    }
    json_t *stages = json_object();
    for (int i = 0; i < segment->stage_count; i++) {
        const ledger_stage *stage = &segment->stages[i];
        json_object_set_new(stages, stage->name.text, rounded(stage->seconds));
    }
    json_t *trace = json_array();
    for (int i = 0; i < segment->point_count; i++) {
        const ledger_point *point = &segment->points[i];
        json_array_append_new(trace, json_pack("[ooo]", rounded(point->seconds),
                                               rounded(point->communication_efficiency),
                                               rounded(point->ns_per_day)));
    }
    json_object_set_new(line, "stage_seconds", stages);
    json_object_set_new(line, "trace", trace);
    json_dumpf(line, out, JSON_REAL_PRECISION(15));
    fputc('\n', out);
    json_decref(line);
}

static bool take_word(const char *text, ledger_word *word)
{
    return text && snprintf(word->text, sizeof word->text, "%s", text) < (int)sizeof word->text;
}

/* No field is negative but a step, and none so large that sums of them could overflow. */
static bool take_real(const json_t *value, double *into)
{
    *into = json_number_value(value);
    return json_is_number(value) && *into >= 0 && *into < 1e15;
}

static bool take_field(const json_t *value, const struct field *field, ledger_segment *segment)
{
    void *at = (char *)segment + field->offset;
    if (field->type == WHOLE) {
        *(int64_t *)at = json_integer_value(value);
        return json_is_integer(value) &&
               (*(int64_t *)at >= 0 || at == (void *)&segment->first_step);
    }
    return field->type == WORD ? take_word(json_string_value(value), at) : take_real(value, at);
}

static bool take_stages(json_t *stages, ledger_segment *segment)
{
    bool ok = json_is_object(stages) && json_object_size(stages) <= LEDGER_MOST_STAGES;
    for (void *at = json_object_iter(stages); ok && at; at = json_object_iter_next(stages, at)) {
        ledger_stage *stage = &segment->stages[segment->stage_count++];
        ok = take_word(json_object_iter_key(at), &stage->name) &&
             take_real(json_object_iter_value(at), &stage->seconds);
    }
    return ok;
}

static bool take_trace(const json_t *trace, ledger_segment *segment)
{
    bool ok = json_is_array(trace) && json_array_size(trace) <= LEDGER_MOST_POINTS;
    for (size_t i = 0; ok && i < json_array_size(trace); i++) {
        const json_t *values = json_array_get(trace, i);
        ledger_point *point = &segment->points[segment->point_count++];
        ok = take_real(json_array_get(values, 0), &point->seconds) &&
             take_real(json_array_get(values, 1), &point->communication_efficiency) &&
             take_real(json_array_get(values, 2), &point->ns_per_day);
    }
    return ok;
}

/* Returns the key of a field that is missing or wrong, or NULL. Unknown fields are ignored. */
static const char *take_segment(const json_t *line, ledger_segment *segment)
{
    if (json_integer_value(json_object_get(line, "version")) != VERSION) {
        return "version";
    }
    for (int i = 0; i < count_fields(json_object_get(line, "runs") != NULL); i++) {
        if (!take_field(json_object_get(line, fields[i].key), &fields[i], segment)) {
            return fields[i].key;
        }
    }
    return !take_stages(json_object_get(line, "stage_seconds"), segment) ? "stage_seconds"
           : !take_trace(json_object_get(line, "trace"), segment)        ? "trace"
                                                                         : NULL;
}

typedef struct {
    const char *file;
    int number;
    const char *text;
    size_t length;
    bool is_ended;
} text_line;

static void parse_line(const text_line *line, ledger *out, error *err)
{
    json_t *object = json_loadb(line->text, line->length, 0, NULL);
    const char *wrong = object ? take_segment(object, &out->segments[out->count++]) : NULL;
    if (json_integer_value(json_object_get(object, "version")) > VERSION) {
        error_set(err, STATUS_UNSUPPORTED, "%s, line %d: it is from a newer Sundog", line->file,
                  line->number);
    } else if (wrong) {
        error_set(err, STATUS_BAD_INPUT, "%s, line %d: the field %s is missing or wrong",
                  line->file, line->number, wrong);
    } else if (!object && line->is_ended) {
        error_set(err, STATUS_BAD_INPUT, "%s, line %d: this is not JSON", line->file, line->number);
    } else if (!object) {
        out->whole_size -= line->length;
    }
    json_decref(object);
}

static bool is_blank(const text_line *line)
{
    size_t at = 0;
    while (at < line->length && (line->text[at] == ' ' || line->text[at] == '\r')) {
        at++;
    }
    return at == line->length;
}

bool ledger_parse(const uint8_t *data, size_t size, const char *name, arena *pool, ledger *out,
                  error *err)
{
    size_t lines = 1;
    for (size_t i = 0; i < size; i++) {
        lines += data[i] == '\n';
    }
    *out = (ledger){.whole_size = size};
    if (lines > MOST_SEGMENTS + 1) {
        return error_set(err, STATUS_BAD_INPUT, "%s has over %d lines", name, MOST_SEGMENTS);
    }
    out->segments = ARENA_NEW(pool, ledger_segment, lines);
    text_line line = {.file = name};
    const bool has_byte_order_mark = size >= 3 && memcmp(data, "\xEF\xBB\xBF", 3) == 0;
    for (size_t at = has_byte_order_mark ? 3 : 0; at < size && err->code == STATUS_OK;
         at += line.length + 1) {
        const uint8_t *end = memchr(data + at, '\n', size - at);
        line = (text_line){name, line.number + 1, (const char *)data + at,
                           end ? (size_t)(end - data) - at : size - at, end != NULL};
        if (!is_blank(&line)) {
            parse_line(&line, out, err);
        }
    }
    return err->code == STATUS_OK;
}

bool ledger_read(const char *path, arena *pool, ledger *out, error *err)
{
    input_file file = {0};
    *out = (ledger){0};
    const bool ok =
        !path_exists(path) ||
        (input_open(&file, path, err) && ledger_parse(file.data, file.size, path, pool, out, err));
    input_close(&file);
    return ok;
}

bool ledger_read_unfinished(const char *path, const ledger *book, ledger_segment *out)
{
    arena pool = {0};
    ledger found;
    const bool is_new =
        ledger_read(ledger_unfinished_path(&pool, path), &pool, &found, &(error){0}) &&
        found.count == 1 &&
        (book->count == 0 || book->segments[book->count - 1].started != found.segments->started);
    if (is_new) {
        *out = found.segments[0];
    }
    arena_free(&pool);
    return is_new;
}

#include "report/log_summary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { LINE_SIZE = 4096, MOST_PARTS = 100000 };

/* What the lines before have announced. */
typedef enum {
    ANYTHING,
    COMMAND,
    STEP,
    OWN_STAGES,
    GROMACS_STAGES,
    WARNING_TEXT,
    FAILURE_TEXT,
    MINIMUM_TEXT,
} expectation;

typedef struct {
    log_summary *log;
    log_part *part; /* NULL before this file's first */
    expectation next;
    log_text warning;
} scanner;

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

/* The rest of a text that starts so, or NULL. */
static const char *after(const char *text, const char *start)
{
    const size_t length = strlen(start);
    return text && strncmp(text, start, length) == 0 ? skip_blanks(text + length) : NULL;
}

/* The rest of a text that has these words, or NULL. */
static const char *beyond(const char *text, const char *words)
{
    return after(text ? strstr(text, words) : NULL, words);
}

/* The value in GROMACS's "   key    = value". */
static const char *parameter(const char *line, const char *key)
{
    return after(after(after(line, "   "), key), "=");
}

/* No number that is wanted is negative, or large enough to overflow a sum. */
static double number(const char *text)
{
    char *end = NULL;
    const double value = text ? strtod(text, &end) : NAN;
    return end != text && value >= 0 && value < 1e18 ? value : NAN;
}

static void take_number(double *into, const char *text)
{
    *into = isnan(number(text)) ? *into : number(text);
}

static void take_date(double *into, const char *text)
{
    struct tm date = {.tm_isdst = -1};
    if (text && strptime(text, "%a %b %d %H:%M:%S %Y", &date)) {
        *into = (double)mktime(&date);
    }
}

static void append(log_text *into, const char *text)
{
    const size_t used = strlen(into->text);
    const size_t room = sizeof into->text - used;
    if ((size_t)snprintf(into->text + used, room, "%s%s", used > 0 ? " " : "", text) >= room) {
        size_t end = sizeof into->text - sizeof "...";
        while (end > 0 && (into->text[end] & 0xC0) == 0x80) {
            end--;
        }
        memcpy(into->text + end, "...", sizeof "...");
    }
}

static void take_text(log_text *into, const char *text)
{
    if (text) {
        into->text[0] = '\0';
        append(into, text);
    }
}

static void add_warning(log_summary *log, const log_text *warning)
{
    for (int i = 0; i < log->warning_count; i++) {
        if (strcmp(log->warnings[i].text, warning->text) == 0) {
            return;
        }
    }
    if (log->warning_count < LOG_SUMMARY_MOST_WARNINGS) {
        log->warnings[log->warning_count++] = *warning;
    } else {
        log->further_warnings++;
    }
}

static void start_part(scanner *s, arena *pool)
{
    log_summary *log = s->log;
    if (log->part_count == log->part_room) {
        log->part_room = 2 * log->part_room + 4;
        log_part *parts = ARENA_NEW(pool, log_part, log->part_room);
        for (int i = 0; i < log->part_count; i++) {
            parts[i] = log->parts[i];
        }
        log->parts = parts;
    }
    if (log->part_count == 0) {
        log->atoms = log->dt = log->maximum_force = NAN;
    }
    if (log->failure.text[0]) {
        log_text earlier = {"An earlier part failed:"};
        append(&earlier, log->failure.text);
        add_warning(log, &earlier);
        log->failure.text[0] = '\0';
    }
    s->part = &log->parts[log->part_count++];
    log_part *p = s->part;
    p->nodes = p->ranks = p->last_step = p->goal_step = p->checkpoint_step = NAN;
    p->started = p->checkpointed = p->finished = NAN;
    p->timed_seconds = p->ns_per_day = p->communication_efficiency = p->load_balance = NAN;
    p->first_step = log->part_count > 1 ? p[-1].checkpoint_step : NAN;
    s->next = COMMAND;
}

static void scan_system(log_summary *log, const char *line)
{
    const char *integrator = after(line, "Integrator:");
    take_text(&log->integrator, integrator);
    if (integrator) {
        log->integrator.text[strcspn(log->integrator.text, ",")] = '\0';
    }
    take_number(&log->dt, beyond(integrator, " steps of "));
    take_text(&log->title, after(line, "System:"));
    take_text(&log->device, after(line, "Device:"));
    take_text(&log->thermostat, after(line, "Thermostat:"));
    take_text(&log->barostat, after(line, "Barostat:"));
    take_number(&log->atoms, after(line, "Atoms:"));
    take_number(&log->maximum_force, after(after(line, "Maximum force"), "="));

    take_text(&log->integrator, parameter(line, "integrator"));
    take_number(&log->dt, parameter(line, "dt"));
    take_text(&log->thermostat, parameter(line, "tcoupl"));
    take_text(&log->barostat, parameter(line, "pcoupl"));
    take_number(&log->atoms, strstr(line, " Atoms") ? after(line, "There are:") : NULL);
}

static void scan_part(log_part *p, const char *line)
{
    take_number(&p->ranks, after(line, "Ranks:"));
    take_number(&p->nodes, beyond(after(line, "Ranks:"), " on "));
    take_number(&p->ranks, strstr(line, " MPI ") ? after(line, "Using ") : NULL);
    take_number(&p->nodes, after(line, "Running on "));

    const char *steps = after(after(line, "Steps:"), "from");
    if (steps) {
        const char *goal = after(skip_blanks(steps + strspn(steps, "0123456789")), "to ");
        p->first_step = number(steps);
        p->goal_step = goal ? number(goal) : INFINITY;
    }
    const char *checkpoint = after(line, "Writing checkpoint, step ");
    take_number(&p->checkpoint_step, checkpoint);
    take_number(&p->last_step, checkpoint);
    take_date(&p->checkpointed, beyond(checkpoint, " at "));
    take_date(&p->started, beyond(after(line, "Started "), "on rank 0 "));
    take_date(&p->finished, after(line, "Finished mdrun on rank 0 "));
    p->is_finished |= after(line, "Finished mdrun") != NULL;
    p->is_stopped |= after(line, "Stopped by -maxh") || after(line, "Received the ") ||
                     beyond(after(line, "Step "), "Run time exceeded");

    take_number(&p->timed_seconds, beyond(after(skip_blanks(line), "Time:"), " "));
    take_number(&p->ns_per_day, after(line, "Performance:"));
    const char *efficiency = after(line, "Parallel efficiency");
    take_number(&p->communication_efficiency, beyond(efficiency, "communication"));
    take_number(&p->load_balance, beyond(efficiency, "load balance"));
}

/* A row is a name and some numbers, of which the seconds are so many from the end. */
static void scan_stage(stage_times *times, char *line, int from_end)
{
    double seconds = NAN;
    int numbers = 0;
    for (char *blank = NULL; (blank = strrchr(line, ' '));) {
        if (strspn(blank + 1, "0123456789.") != strlen(blank + 1)) {
            break;
        }
        if (blank[1] && ++numbers == from_end) {
            seconds = number(blank + 1);
        }
        *blank = '\0';
    }
    if (strcmp(skip_blanks(line), "only waiting") == 0) {
        times->waiting = fmax(seconds, 0);
    } else {
        stage_times_add(times, skip_blanks(line), seconds);
    }
}

static expectation scan_opening(scanner *s, const char *line)
{
    log_summary *log = s->log;
    const bool has_own_table = after(line, "Time in each stage");
    if (has_own_table || strstr(line, "R E A L   C Y C L E")) {
        log->times = (stage_times){0};
        log->timed_part = log->part_count - 1;
        log->stages_overlap = strstr(line, "overlap");
        return has_own_table ? OWN_STAGES : GROMACS_STAGES;
    }
    if (after(line, "sundog: ") || after(line, "Fatal error:")) {
        s->part->has_failed = true;
        take_text(&log->failure, after(line, "sundog: ") ? after(line, "sundog: ") : "");
        return FAILURE_TEXT;
    }
    if (after(skip_blanks(line), "WARNING") || after(line, "LINCS WARNING") ||
        beyond(after(line, "Step "), "WARNING")) {
        take_text(&s->warning, skip_blanks(line));
        return WARNING_TEXT;
    }
    if (log_summary_minimises(log) && !after(line, "System:") && !after(line, " ") &&
        (strstr(line, " converged to ") || strstr(line, " did not converge to "))) {
        take_text(&log->minimum, line);
        return MINIMUM_TEXT;
    }
    return after(after(skip_blanks(line), "Step"), "Time") ? STEP : ANYTHING;
}

/* Takes a line that was announced, and returns what the next will be. */
static expectation scan_expected(scanner *s, char *line)
{
    log_summary *log = s->log;
    const char *text = skip_blanks(line);
    if (s->next == COMMAND) {
        take_text(&log->command, text);
        log->is_rerun = strstr(line, " -rerun");
        s->part->resets_timers = strstr(line, " -reset");
    } else if (s->next == STEP) {
        take_number(&s->part->last_step, text);
        take_number(&s->part->first_step, isnan(s->part->first_step) ? text : NULL);
    } else if (s->next == OWN_STAGES && (*text ? !after(line, "Finished") : !log->times.count)) {
        scan_stage(&log->times, line, 2);
        return after(text, "Core t") || after(text, "Parallel") ? ANYTHING : OWN_STAGES;
    } else if (s->next == GROMACS_STAGES && !after(text, "Total")) {
        scan_stage(&log->times, line, 3);
        return GROMACS_STAGES;
    } else if (s->next == WARNING_TEXT && !*text) {
        add_warning(log, &s->warning);
    } else if (s->next == WARNING_TEXT || (s->next == FAILURE_TEXT && *text)) {
        append(s->next == WARNING_TEXT ? &s->warning : &log->failure, text);
        return s->next;
    } else if (s->next == MINIMUM_TEXT && after(line, "but ")) {
        append(&log->minimum, line);
    }
    return ANYTHING;
}

static void scan_line(scanner *s, char *line, arena *pool)
{
    const char *version = beyond(after(line, "GROMACS:"), ", version ");
    if (version || (after(line, "Sundog ") && !isnan(number(after(line, "Sundog "))))) {
        take_text(&s->log->program, version ? "GROMACS" : "");
        append(&s->log->program, version ? version : line);
    }
    if (strcmp(line, "Command line:") == 0) {
        start_part(s, pool);
        return;
    }
    if (!s->part) {
        return;
    }
    /* A table may be empty, so what follows one is looked at in any case. */
    if (s->next == ANYTHING || s->next == OWN_STAGES) {
        scan_system(s->log, line);
        scan_part(s->part, line);
    }
    s->next = s->next == ANYTHING ? scan_opening(s, line) : scan_expected(s, line);
}

/* Keeps the start of a long line, and nothing of one that a running run has not ended. */
static bool read_line(FILE *in, char line[LINE_SIZE])
{
    size_t length = 0;
    int c = 0;
    while ((c = getc_unlocked(in)) != EOF && c != '\n') {
        if (length < LINE_SIZE - 1) {
            line[length++] = (char)c;
        }
    }
    while (length > 0 && (line[length - 1] == '\r' || line[length - 1] == ' ')) {
        length--;
    }
    line[length] = '\0';
    return c != EOF;
}

bool log_summary_add(log_summary *log, FILE *in, const char *name, arena *pool, error *err)
{
    scanner s = {.log = log};
    char line[LINE_SIZE];
    while (log->part_count <= MOST_PARTS && read_line(in, line)) {
        scan_line(&s, line, pool);
    }
    if (s.next == WARNING_TEXT) {
        add_warning(log, &s.warning);
    }
    if (ferror(in)) {
        return error_set(err, STATUS_BAD_INPUT, "cannot read %s: %s", name, strerror(errno));
    }
    if (log->part_count > MOST_PARTS) {
        return error_set(err, STATUS_UNSUPPORTED,
                         "cannot read %s: it has more than %d restarts, which is Sundog's limit",
                         name, MOST_PARTS);
    }
    return s.part ||
           error_set(err, STATUS_BAD_INPUT, "cannot read %s: it is not a log of mdrun", name);
}

bool log_summary_minimises(const log_summary *log)
{
    const char *name = log->integrator.text;
    return strcmp(name, "steep") == 0 || strcmp(name, "cg") == 0 || strcmp(name, "l-bfgs") == 0;
}

bool log_summary_conserves_total(const log_summary *log)
{
    return after(log->integrator.text, "md") && strcasecmp(log->thermostat.text, "no") == 0 &&
           strcasecmp(log->barostat.text, "no") == 0;
}

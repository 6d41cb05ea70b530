#include "elastic/slurm_queue.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static command slurm_command(arena *pool, const char *program)
{
    command what = command_new(pool);
    what.hides_job = true;
    words_add(&what.words, program);
    return what;
}

/* Its lines; false if it fails. */
static bool ask(const command *what, word_list *lines, error *err)
{
    const char *answer = process_output(what, "", err);
    *lines = words_split(what->words.pool, answer ? answer : "", "\n");
    return answer != NULL;
}

/* As in 1-02:03:04, 02:03:04 or 3:04. INFINITY for any word. */
static double read_duration(const char *text)
{
    double days = 0;
    double seconds = 0;
    const char *at = text;
    while (isdigit((unsigned char)*at)) {
        char *end = NULL;
        const double value = (double)strtol(at, &end, 10);
        days = *end == '-' ? value : days;
        seconds = *end == '-' ? 0 : 60 * seconds + value;
        at = end + (*end != '\0');
    }
    return at == text ? INFINITY : 86400 * days + seconds;
}

/* A job that is suspended, or on its way out, is of no use. */
static job_state state_of(const char *code)
{
    return strcmp(code, "R") == 0 || strcmp(code, "RS") == 0    ? JOB_RUNNING
           : strcmp(code, "PD") == 0 || strcmp(code, "CF") == 0 ? JOB_QUEUED
                                                                : JOB_GONE;
}

bool slurm_list_jobs(arena *pool, slurm_jobs *found, error *err)
{
    enum { NUMBER, STATE, LEFT, LIMIT, NODES_OR_REASON, FIELDS };
    command what = slurm_command(pool, "squeue");
    WORDS_ADD(&what.words, "--noheader", "--all", "--me", "--format=%A %t %L %l %R");
    word_list lines;
    const bool ok = ask(&what, &lines, err);
    *found = (slurm_jobs){.jobs = ARENA_NEW(pool, slurm_job, lines.count)};
    for (int i = 0; i < lines.count; i++) {
        const word_list line = words_split(pool, lines.words[i], " ");
        if (line.count >= FIELDS) {
            char *const *field = line.words;
            found->jobs[found->count++] =
                (slurm_job){field[NUMBER],
                            state_of(field[STATE]),
                            strcmp(field[NODES_OR_REASON], "(Resources)") == 0,
                            field[NODES_OR_REASON],
                            read_duration(field[LEFT]),
                            read_duration(field[LIMIT])};
        }
    }
    return ok;
}

slurm_job slurm_find_job(const slurm_jobs *found, const char *number)
{
    for (int i = 0; i < found->count; i++) {
        if (strcmp(found->jobs[i].number, number) == 0) {
            return found->jobs[i];
        }
    }
    return (slurm_job){.number = number, .state = JOB_GONE, .nodes = ""};
}

bool slurm_job_has_ended(const char *number)
{
    arena pool = {0};
    slurm_jobs found;
    const bool has_ended = slurm_list_jobs(&pool, &found, &(error){0}) &&
                           slurm_find_job(&found, number).state == JOB_GONE;
    arena_free(&pool);
    return has_ended;
}

word_list slurm_list_hosts(arena *pool, const char *nodes, error *err)
{
    command what = slurm_command(pool, "scontrol");
    WORDS_ADD(&what.words, "show", "hostnames", nodes);
    word_list hosts;
    ask(&what, &hosts, err);
    return hosts;
}

static const char *partition_option(arena *pool)
{
    const char *partition = getenv("SLURM_JOB_PARTITION");
    return partition ? arena_printf(pool, "--partition=%s", partition) : "--all";
}

static int first_waiting(arena *pool, const char *ignored)
{
    enum { NUMBER, NODES, REASON, NAME };
    command what = slurm_command(pool, "squeue");
    WORDS_ADD(&what.words, "--noheader", partition_option(pool), "--states=PD", "--sort=-p,i",
              "--format=%A %D %r %j");
    word_list lines;
    ask(&what, &lines, &(error){0});
    for (int i = 0; i < lines.count; i++) {
        const word_list line = words_split(pool, lines.words[i], " ");
        char *const *field = line.words;
        if (line.count > NAME && strcmp(field[NUMBER], ignored) != 0 &&
            (strcmp(field[REASON], "Resources") == 0 || strcmp(field[REASON], "Priority") == 0) &&
            strncmp(field[NAME], EXPANDER_NAME, strlen(EXPANDER_NAME)) != 0) {
            return (int)strtol(field[NODES], NULL, 10);
        }
    }
    return 0;
}

slurm_demand slurm_read_demand(const char *ignored)
{
    arena pool = {0};
    slurm_demand demand = {.first_job = first_waiting(&pool, ignored)};
    command what = slurm_command(&pool, "sinfo");
    WORDS_ADD(&what.words, "--noheader", partition_option(&pool), "--states=idle,comp",
              "--format=%D");
    word_list counts;
    if (!ask(&what, &counts, &(error){0})) {
        demand.first_job = 0;
    }
    for (int i = 0; i < counts.count; i++) {
        demand.idle += (int)strtol(counts.words[i], NULL, 10);
    }
    arena_free(&pool);
    return demand;
}

static void copy_variables(word_list *options)
{
    static const char *const copied[][2] = {
        {"SLURM_JOB_ACCOUNT", "account"},
        {"SLURM_JOB_PARTITION", "partition"},
        {"SLURM_JOB_QOS", "qos"},
        {"SLURM_JOB_RESERVATION", "reservation"},
        {"SLURM_CPUS_PER_TASK", "cpus-per-task"},
        {"SLURM_CPUS_PER_GPU", "cpus-per-gpu"},
        {"SLURM_MEM_PER_NODE", "mem"},
        {"SLURM_MEM_PER_CPU", "mem-per-cpu"},
        {"SLURM_MEM_PER_GPU", "mem-per-gpu"},
    };
    for (int i = 0; i < LENGTH(copied); i++) {
        const char *value = getenv(copied[i][0]);
        if (value && *value) {
            words_add(options, arena_printf(options->pool, "--%s=%s", copied[i][1], value));
        }
    }
}

/* Slurm shows gpu:2 as gres:gpu:2 or gres/gpu:2, and GPUs for a task or a job not at all. */
static void copy_resources(const char *shown, word_list *options)
{
    const word_list entries = words_split(options->pool, shown, ",");
    word_list resources = {.pool = options->pool};
    for (int i = 0; i < entries.count; i++) {
        if (strncmp(entries.words[i], "gres", 4) == 0 && entries.words[i][4]) {
            words_add(&resources, entries.words[i] + 5);
        }
    }
    const char *gpus = getenv("SLURM_GPUS_ON_NODE");
    if (gpus && !strstr(shown, "gpu")) {
        words_add(&resources, arena_printf(options->pool, "gpu:%s", gpus));
    }
    if (resources.count > 0) {
        words_add(options, arena_printf(options->pool, "--gres=%s", words_join(&resources, ",")));
    }
}

bool slurm_describe_job(const char *number, word_list *options, error *err)
{
    enum { SHARING, RESOURCES, FEATURES, FIELDS };
    arena *pool = options->pool;
    command what = slurm_command(pool, "squeue");
    WORDS_ADD(&what.words, "--noheader", arena_printf(pool, "--jobs=%s", number),
              "--format=%h %b %f");
    word_list lines;
    if (!ask(&what, &lines, err)) {
        return false;
    }
    const word_list line = words_split(pool, lines.count > 0 ? lines.words[0] : "", " ");
    if (line.count < FIELDS) {
        return error_set(err, STATUS_FAILED, "squeue does not describe job %s", number);
    }
    copy_variables(options);
    copy_resources(line.words[RESOURCES], options);
    if (strcmp(line.words[SHARING], "NO") == 0) {
        words_add(options, "--exclusive");
    }
    if (strcmp(line.words[FEATURES], "(null)") != 0) {
        words_add(options, arena_printf(pool, "--constraint=%s", line.words[FEATURES]));
    }
    return true;
}

const char *slurm_submit(const word_list *options, const word_list *program, error *err)
{
    command what = slurm_command(options->pool, "sbatch");
    WORDS_ADD(&what.words, "--parsable", "--export=ALL");
    words_add_all(&what.words, options->count, options->words);
    words_add(&what.words, "/dev/stdin");
    words_add_all(&what.words, program->count, program->words);
    const char *answer = process_output(&what, "#!/bin/sh\nexec \"$@\"\n", err);
    /* A site's filter may print lines of its own first. */
    const word_list lines = words_split(options->pool, answer ? answer : "", "\n");
    const char *last = lines.count > 0 ? lines.words[lines.count - 1] : "";
    const int digits = (int)strspn(last, "0123456789");
    if (digits == 0) {
        error_set(err, STATUS_FAILED, "sbatch gave no job number");
    }
    return digits > 0 ? arena_printf(options->pool, "%.*s", digits, last) : NULL;
}

bool slurm_job_is_requeued(void)
{
    return getenv("SLURM_RESTART_COUNT") != NULL;
}

bool slurm_cancel(const char *which)
{
    arena pool = {0};
    command what = slurm_command(&pool, "scancel");
    WORDS_ADD(&what.words, "--quiet", which);
    if (which[0] == '-') {
        words_add(&what.words, arena_printf(&pool, "--user=%ld", (long)getuid()));
    }
    const bool ok = process_output(&what, "", &(error){0}) != NULL;
    arena_free(&pool);
    return ok;
}

/* The nodes of this job, and those of its one-node expander jobs. */
#include "base/clock.h"
#include "base/path.h"
#include "elastic/agent.h"
#include "elastic/launcher.h"
#include "elastic/notice.h"
#include "elastic/reaper.h"
#include "elastic/slurm_queue.h"
#include "formats/ledger.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* After sbatch has refused one, as at a limit on a user's jobs. */
static const double refusal_seconds = 60;

enum { MOST_EARLY_EXITS = 3 };

typedef struct {
    launcher base;
    const elastic_options *options;
    arena lasting;
    word_list like_this_job; /* options of sbatch */
    const char *heartbeat;
    reaper reaper;
    char *own_nodes; /* as last listed */
    /* First this job's, with this host in front. Then the expanders that run, and then those that
     * are queued, which have no host. */
    held_node *nodes;
    int count;
    bool has_had_expander;
    int early_exits; /* expanders in a row that ended before they were seen to run */
    double next_submission;
} slurm;

static bool is_own(const slurm *s, int index)
{
    return strcmp(s->nodes[index].job, s->base.job) == 0;
}

static int index_of(const slurm *s, const char *host)
{
    int index = 0;
    while (index < s->base.held && strcmp(s->nodes[index].host, host) != 0) {
        index++;
    }
    return index < s->base.held ? index : -1;
}

static void forget(slurm *s, int index)
{
    s->base.own -= is_own(s, index);
    s->base.held -= index < s->base.held;
    s->base.intact = int_min(s->base.intact, index);
    s->count--;
    memmove(s->nodes + index, s->nodes + index + 1, (size_t)(s->count - index) * sizeof *s->nodes);
}

static void give_back(slurm *s, int index)
{
    slurm_cancel(s->nodes[index].job); /* if that fails, the reaper does it at the end */
    forget(s, index);
}

/* A job with --no-kill goes on when one of its nodes fails. */
static void survey_own(slurm *s, const slurm_job *job, arena *pool)
{
    s->base.time_limit = job->time_limit;
    s->base.end = clock_seconds() + job->seconds_left;
    if (strcmp(job->nodes, s->own_nodes) == 0) {
        return;
    }
    const word_list hosts = slurm_list_hosts(pool, job->nodes, &(error){0});
    for (int index = s->base.own - 1; index > 0 && hosts.count > 0; index--) {
        if (words_find(&hosts, s->nodes[index].host) < 0) {
            forget(s, index);
        }
    }
    s->own_nodes = hosts.count > 0 ? arena_printf(&s->lasting, "%s", job->nodes) : s->own_nodes;
}

static void survey_expanders(slurm *s, const slurm_jobs *found)
{
    for (int index = s->count - 1; index >= s->base.own; index--) {
        const job_state state = slurm_find_job(found, s->nodes[index].job).state;
        if (index >= s->base.held && state == JOB_GONE && ++s->early_exits >= MOST_EARLY_EXITS) {
            notice("expander %s has ended before it could be used; is sundog on every node?",
                   s->nodes[index].job);
            s->next_submission = clock_seconds() + refusal_seconds * s->early_exits;
        }
        if (index < s->base.held ? state != JOB_RUNNING : state == JOB_GONE) {
            give_back(s, index);
        }
    }
    for (int index = s->base.held; index < s->count; index++) {
        const slurm_job job = slurm_find_job(found, s->nodes[index].job);
        if (job.state == JOB_RUNNING && index_of(s, job.nodes) >= 0) {
            give_back(s, index--); /* two that were queued together share a node */
        } else if (job.state == JOB_RUNNING) {
            held_node granted = s->nodes[index];
            snprintf(granted.host, sizeof granted.host, "%s", job.nodes);
            s->nodes[index] = s->nodes[s->base.held];
            s->nodes[s->base.held++] = granted;
            s->early_exits = 0;
        }
    }
}

static void note_successor(slurm *s, const char *number, int size)
{
    snprintf(s->base.successor, sizeof s->base.successor, "%s", number);
    s->base.successor_size = size;
    s->base.successor_is_due = false;
    reaper_note_successor(&s->reaper, number);
}

static void survey_successor(slurm *s, const slurm_jobs *found)
{
    const slurm_job job = slurm_find_job(found, s->base.successor);
    s->base.successor_is_due = job.state == JOB_RUNNING;
    if (job.state == JOB_GONE) {
        note_successor(s, "", 0);
    } else if (job.lacks_nodes) {
        const slurm_demand demand = slurm_read_demand(s->base.successor);
        s->base.successor_is_due =
            demand.first_job == 0 && demand.idle + s->base.held >= s->base.successor_size;
    }
}

/* While Slurm does not answer, all stays as it was. */
static void slurm_survey(launcher *self)
{
    slurm *s = (slurm *)self;
    arena pool = {0};
    slurm_jobs found;
    self->intact = self->held;
    self->awaited = 0;
    if (slurm_list_jobs(&pool, &found, &(error){0})) {
        const slurm_job own = slurm_find_job(&found, self->job);
        if (own.state == JOB_RUNNING) {
            survey_own(s, &own, &pool);
        }
        survey_expanders(s, &found);
        if (s->base.successor[0]) {
            survey_successor(s, &found);
        }
        if (s->count > self->own) {
            const slurm_demand demand = slurm_read_demand(s->base.successor);
            self->awaited = int_max(demand.first_job - demand.idle, 0);
        }
    }
    arena_free(&pool);
}

static word_list job_options(const slurm *s, arena *pool, int nodes, double seconds)
{
    word_list options = {.pool = pool};
    words_add_all(&options, s->like_this_job.count, s->like_this_job.words);
    WORDS_ADD(&options, arena_printf(pool, "--nodes=%d", nodes),
              arena_printf(pool, "--ntasks-per-node=%d", s->base.ranks_per_node),
              arena_printf(pool, "--time=%.0f", isfinite(seconds) ? ceil(seconds / 60) : 0));
    return options;
}

/* It outlasts this job, and any job that is not nice goes before it. */
static const char *submit_expander(const slurm *s, arena *pool, error *err)
{
    const double seconds = fmin(s->base.end - clock_seconds() + 60, s->base.time_limit);
    word_list options = job_options(s, pool, 1, fmax(seconds, 60));
    word_list taken = {.pool = pool};
    for (int index = 0; index < s->base.held; index++) {
        words_add(&taken, s->nodes[index].host);
    }
    WORDS_ADD(&options, arena_printf(pool, "--job-name=" EXPANDER_NAME "%s", s->base.job),
              arena_printf(pool, "--exclude=%s", words_join(&taken, ",")), "--nice=10000",
              "--no-requeue", "--output=/dev/null");
    word_list program = {.pool = pool};
    WORDS_ADD(&program, process_self(pool), "assist", "hold", s->base.job, s->heartbeat);
    return slurm_submit(&options, &program, err);
}

static bool slurm_fall_back(launcher *self, const char *why)
{
    if (self->needs_successor) {
        return false;
    }
    notice("%s; from now on it resizes by successor jobs", why);
    self->needs_successor = true;
    return true;
}

static void slurm_hold(launcher *self, int count)
{
    slurm *s = (slurm *)self;
    while (s->count > int_max(count, self->own)) {
        give_back(s, s->count - 1);
    }
    while (s->count < count && !self->needs_successor && clock_seconds() >= s->next_submission) {
        arena pool = {0};
        error refusal = {0};
        const char *number = submit_expander(s, &pool, &refusal);
        if (number) {
            s->nodes[s->count] = (held_node){"", ""};
            snprintf(s->nodes[s->count++].job, sizeof s->nodes->job, "%s", number);
            s->has_had_expander = true;
        } else if (s->has_had_expander) {
            s->next_submission = clock_seconds() + refusal_seconds;
        } else {
            slurm_fall_back(self, refusal.text);
        }
        arena_free(&pool);
    }
}

static void slurm_place(launcher *self, int size, const char *folder, command *what)
{
    const slurm *s = (slurm *)self;
    if (size * self->ranks_per_node == 1) {
        return;
    }
    if (self->needs_successor && size <= self->own) {
        agent_use_srun(what, s->nodes, size, self->ranks_per_node);
    } else {
        agent_use_mpiexec(what, s->nodes, size, self->ranks_per_node, folder);
    }
}

static bool slurm_queue_successor(launcher *self, int size, bool waits, error *err)
{
    slurm *s = (slurm *)self;
    if (s->base.successor[0]) {
        slurm_cancel(s->base.successor);
        note_successor(s, "", 0);
    }
    if (size == 0) {
        return true;
    }
    arena pool = {0};
    const char *name = getenv("SLURM_JOB_NAME");
    word_list options = job_options(s, &pool, size, self->time_limit);
    WORDS_ADD(&options, arena_printf(&pool, "--job-name=%s", name ? name : "sundog"), "--no-kill",
              "--open-mode=append");
    if (waits) {
        words_add(&options, arena_printf(&pool, "--dependency=afterany:%s", self->job));
    }
    word_list program = {.pool = &pool};
    WORDS_ADD(&program, process_self(&pool), "assist", "succeed", self->job);
    words_add_escaped(&program, s->options->words.count, s->options->words.words);
    const char *number = slurm_submit(&options, &program, err);
    if (number) {
        note_successor(s, number, size);
    }
    arena_free(&pool);
    return number != NULL;
}

static void slurm_release_successor(launcher *self)
{
    reaper_note_successor(&((slurm *)self)->reaper, "");
}

static void slurm_close(launcher *self)
{
    slurm *s = (slurm *)self;
    reaper_finish(&s->reaper);
    arena_free(&s->lasting);
    memory_free(s);
}

static int positive_variable(const char *name)
{
    const char *text = getenv(name);
    return text ? (int)fmin(fmax((double)strtol(text, NULL, 10), 0), 4096) : 0;
}

static bool find_own_nodes(slurm *s, error *err)
{
    const char *listed = getenv("SLURM_JOB_NODELIST");
    const char *here = getenv("SLURMD_NODENAME");
    s->own_nodes = arena_printf(&s->lasting, "%s", listed ? listed : "");
    const word_list hosts = slurm_list_hosts(&s->lasting, s->own_nodes, err);
    const int first = here ? words_find(&hosts, here) : -1;
    const int most = s->options->bounds.most;
    if (first < 0) {
        return error_set(err, STATUS_BAD_INPUT,
                         "sundog elastic must run on a node of its job, as in a batch script");
    }
    if (hosts.count > most) {
        return error_set(err, STATUS_BAD_INPUT, "the job has %d nodes, which is more than -max %d",
                         hosts.count, most);
    }
    s->nodes = ARENA_NEW(&s->lasting, held_node, most);
    for (int index = 0; index < hosts.count; index++) {
        held_node *node = &s->nodes[index];
        snprintf(node->host, sizeof node->host, "%s", hosts.words[(first + index) % hosts.count]);
        snprintf(node->job, sizeof node->job, "%s", s->base.job);
    }
    s->count = s->base.own = s->base.held = s->base.intact = hosts.count;
    return true;
}

static const char *heartbeat_path(slurm *s)
{
    arena *pool = &s->lasting;
    char here[PATH_MAX] = ".";
    const char *path = path_around(pool, elastic_ledger_path(s->options, pool), ".",
                                   arena_printf(pool, ".heartbeat%s", s->base.job));
    return path[0] == '/' || !getcwd(here, sizeof here) ? path
                                                        : arena_printf(pool, "%s/%s", here, path);
}

launcher *slurm_launcher_open(const elastic_options *options, error *err)
{
    const char *job = getenv("SLURM_JOB_ID");
    if (!job || !*job || job[strspn(job, "0123456789")]) {
        error_set(err, STATUS_BAD_INPUT, "-launcher slurm needs a job to run in; use sbatch");
        return NULL;
    }
    if (options->start > 0) {
        error_set(err, STATUS_BAD_INPUT,
                  "under Slurm a run starts on its job's nodes, so it cannot take -start");
        return NULL;
    }
    const int tasks = positive_variable("SLURM_NTASKS_PER_NODE");
    slurm *s = memory_alloc(1, sizeof *s);
    s->base = (launcher){
        .name = "slurm",
        .unit = "node",
        .job = job,
        .ranks_per_node = tasks > 0 ? tasks : int_max(positive_variable("SLURM_GPUS_ON_NODE"), 1),
        .needs_successor = !options->uses_expanders,
        .time_limit = INFINITY,
        .end = INFINITY,
        .survey = slurm_survey,
        .hold = slurm_hold,
        .place = slurm_place,
        .close = slurm_close,
        .fall_back = slurm_fall_back,
        .queue_successor = slurm_queue_successor,
        .release_successor = slurm_release_successor};
    s->options = options;
    s->like_this_job.pool = &s->lasting;
    s->heartbeat = heartbeat_path(s);
    if (slurm_job_is_requeued()) { /* its first node may have died with expanders in the queue */
        slurm_cancel(arena_printf(&s->lasting, "--name=" EXPANDER_NAME "%s", job));
    }
    if (!find_own_nodes(s, err) || !slurm_describe_job(job, &s->like_this_job, err) ||
        !reaper_start(&s->reaper, job, s->heartbeat, err)) {
        slurm_close(&s->base);
        return NULL;
    }
    return &s->base;
}

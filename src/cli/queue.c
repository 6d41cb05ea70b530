#include "cli/queue.h"

#include "base/clock.h"
#include "base/condition.h"
#include "cli/partners.h"
#include "plan/schedule.h"
#include "process/outcome.h"

#include <stdlib.h>
#include <sys/resource.h>

/* A GPU takes no further run once it has so many atoms, which fill it, or so many runs. */
enum { ATOMS_ON_A_GPU = 400000, MOST_RUNS_ON_A_GPU = 64 };

/* What a run is expected to need of a GPU's memory, and what is left free for all to grow into. */
static const double bytes_for_an_atom = 1500;
static const double bytes_for_a_run = 16e6;
static const double spare_bytes = 256e6;

/* Open files: a run's locks and passing ones beside its outputs, and those of MPI and CUDA. */
enum { MORE_FILES_FOR_A_RUN = 6, SPARE_FILES = 64, SPARE_FILES_FOR_A_GPU = 64 };

enum { POLL_MS = 20 };

/* A GPU, or cores for one run. */
typedef struct {
    const hardware_choice *hardware;
    int most_runs;
    int allowed_runs; /* fewer, after one could not be set up */
    double free_bytes;
    int runs;
    int64_t atoms;
} share;

typedef enum { RUN_WAITS, RUN_GOES, RUN_HAS_RETURNED, RUN_IS_OVER } run_stage;

typedef struct {
    queue *q;
    member *m;
    run_stage stage;
    share *on;
    bool may_wait, must_wait;
    set_thread thread;
} entry;

struct queue {
    run_set *set;
    bool has_limits;
    share *shares;
    int share_count;
    int running, most_running;
    int files; /* that the runs may have open, in all */
    entry *entries;
    queue_work work;
    void *context;
    pthread_mutex_t lock; /* guards the stages */
    pthread_cond_t returned;
};

static const run_facts *facts_of(const entry *e)
{
    return &e->q->set->facts[e->m->number];
}

static bool has_room(const share *s, int64_t atoms)
{
    const double bytes = bytes_for_an_atom * (double)(s->atoms + atoms) +
                         bytes_for_a_run * (s->runs + 1) + spare_bytes;
    return s->runs < s->allowed_runs &&
           (s->runs == 0 || (s->atoms < ATOMS_ON_A_GPU && bytes <= s->free_bytes));
}

/* The least busy that has room, or NULL. */
static share *find_share(const queue *q, const entry *e)
{
    share *best = NULL;
    for (share *s = q->shares; s < q->shares + q->share_count; s++) {
        const bool fits =
            !q->has_limits || (q->running < q->most_running && has_room(s, facts_of(e)->atoms));
        best = fits && (!best || s->atoms < best->atoms) ? s : best;
    }
    return best;
}

static void count_in(entry *e, int sign)
{
    e->on->runs += sign;
    e->on->atoms += sign * facts_of(e)->atoms;
    e->q->running += sign;
}

/* Raises the limit on open files as far as it goes. */
static int count_files(const queue *q)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max}) == 0) {
        files.rlim_cur = files.rlim_max;
    }
    const int gpus = q->shares[0].hardware->on_gpu ? q->share_count : 0;
    return (int)fmin((double)files.rlim_cur, 1e9) - SPARE_FILES - SPARE_FILES_FOR_A_GPU * gpus;
}

static int files_for_a_run(const queue *q)
{
    return q->set->whole->file_count + MORE_FILES_FOR_A_RUN;
}

int queue_spare_files(const queue *q)
{
    int runs = 0;
    for (const share *s = q->shares; s < q->shares + q->share_count; s++) {
        runs += s->most_runs;
    }
    return int_max(q->files - int_min(runs, q->most_running) * files_for_a_run(q), 0);
}

/* Coupled runs need each other, and no run would ever get its turn after one without an end. */
static bool may_take_turns(const run_facts *run)
{
    return !run->is_coupled && !(run->is_dynamics && run->last_step == ENDLESS);
}

static bool divide_hardware(queue *q, int waiting, error *err)
{
    run_set *set = q->set;
    const int asked = q->has_limits ? set->whole->testing.most_runs : waiting;
    const hardware_choice *parts =
        hardware_divide(&set->rank_options, set->job, &set->hardware, int_max(waiting, 1), asked,
                        &set->pool, &q->share_count, err);
    q->shares = ARENA_NEW(&set->pool, share, q->share_count);
    for (int i = 0; i < q->share_count && err->code == STATUS_OK; i++) {
        const int most = !parts[i].on_gpu ? 1 : asked > 0 ? asked : MOST_RUNS_ON_A_GPU;
        const bool may_fill = q->has_limits && waiting > q->share_count;
        q->shares[i] =
            (share){&parts[i], most, most,
                    .free_bytes = may_fill ? hardware_free_gpu_memory(&parts[i]) : INFINITY};
    }
    return ranks_agree(set->job, err);
}

/* Some runs are repeated or extended by every job, such as minimisations. They must not keep the
 * rest from ever starting. */
static int compare_turns(const void *one, const void *other)
{
    const entry *a = one;
    const entry *b = other;
    const int64_t lead = facts_of(a)->last_turn - facts_of(b)->last_turn;
    return lead != 0 ? (lead > 0) - (lead < 0) : a->m->number - b->m->number;
}

queue *queue_make(run_set *set, error *err)
{
    queue *q = ARENA_NEW(&set->pool, queue, 1);
    *q = (queue){set, true, .entries = ARENA_NEW(&set->pool, entry, set->own_count),
                 .lock = PTHREAD_MUTEX_INITIALIZER};
    int waiting = 0;
    for (int i = 0; i < set->own_count; i++) {
        const run_facts *run = &set->facts[set->own[i].number];
        q->entries[i] =
            (entry){q, &set->own[i], .stage = run->is_complete ? RUN_IS_OVER : RUN_WAITS};
        q->has_limits &= run->is_complete || may_take_turns(run);
        waiting += !run->is_complete;
    }
    qsort(q->entries, (size_t)set->own_count, sizeof *q->entries, compare_turns);
    if (!divide_hardware(q, waiting, err)) {
        return NULL;
    }
    q->files = count_files(q);
    q->most_running = int_max(q->files / files_for_a_run(q), 1);
    return q;
}

bool queue_starts_all_at_once(const queue *q)
{
    arena pool = {0};
    queue trial = {q->set, q->has_limits,
                   arena_extend(&pool, q->shares, (size_t)q->share_count, 0, sizeof *q->shares),
                   q->share_count, .most_running = q->most_running};
    bool all_fit = true;
    for (int i = 0; i < q->set->own_count && all_fit; i++) {
        entry e = {&trial, q->entries[i].m, .stage = q->entries[i].stage};
        if (e.stage == RUN_WAITS && (all_fit = (e.on = find_share(&trial, &e)) != NULL)) {
            count_in(&e, 1);
        }
    }
    arena_free(&pool);
    return all_fit;
}

static void work_on(void *context)
{
    entry *e = context;
    queue *q = e->q;
    e->must_wait = !q->work(q->context, e->m, e->on->hardware, e->may_wait);
    pthread_mutex_lock(&q->lock);
    e->stage = RUN_HAS_RETURNED;
    pthread_cond_signal(&q->returned);
    pthread_mutex_unlock(&q->lock);
}

/* False if it has to wait. One that no share has taken gets a last try, with no other beside it. */
static bool start(queue *q, entry *e)
{
    e->on = find_share(q, e);
    e->may_wait = q->has_limits && e->on;
    e->on = e->on || q->running > 0 ? e->on : q->shares;
    if (!e->on) {
        return false;
    }
    if (set_thread_start(&e->thread, work_on, e)) {
        e->stage = RUN_GOES;
        count_in(e, 1);
    } else if (!e->may_wait || q->running == 0) {
        error failure = {0};
        error_set(&failure, STATUS_FAILED, "out of memory or threads, starting %s", e->m->label);
        outcome_abandon(&failure);
    }
    return e->stage == RUN_GOES;
}

/* Runs in step must not wait for one that waits for them to end. */
static void admit(queue *q)
{
    bool has_room_left = true;
    for (entry *e = q->entries; e < q->entries + q->set->own_count; e++) {
        if (e->stage == RUN_WAITS && !(has_room_left = has_room_left && start(q, e))) {
            partners_leave(e->m);
        }
    }
}

/* A share that has failed a run takes no more than it has. Each run that ends eases that. */
static void adjust_limits(queue *q, const entry *e)
{
    if (e->must_wait) {
        e->on->allowed_runs = e->on->runs;
        return;
    }
    for (share *s = q->shares; s < q->shares + q->share_count; s++) {
        s->allowed_runs = e->may_wait ? int_min(s->allowed_runs + 1, s->most_runs) : s->most_runs;
    }
}

static void collect(queue *q)
{
    for (entry *e = q->entries; e < q->entries + q->set->own_count; e++) {
        if (e->stage == RUN_HAS_RETURNED) {
            pthread_join(e->thread.id, NULL);
            count_in(e, -1);
            adjust_limits(q, e);
            e->stage = e->must_wait ? RUN_WAITS : RUN_IS_OVER;
        }
    }
}

void queue_run(queue *q, monitor *mon, queue_work work, void (*never_started)(void *, member *),
               void *context)
{
    q->work = work;
    q->context = context;
    pthread_cond_init(&q->returned, NULL);
    /* The first start whatever the time, so that a set with too short a -maxh still gets on. */
    for (bool is_first = true; is_first || q->running > 0; is_first = false) {
        monitor_poll(mon);
        pthread_mutex_lock(&q->lock);
        collect(q);
        if (is_first || (!monitor_asks_to_stop(mon) && !monitor_asks_to_pause(mon) &&
                         options_share_of_time_gone(q->set->whole) <= 1)) {
            admit(q);
        }
        if (q->running > 0) {
            condition_wait(&q->returned, &q->lock, clock_seconds() + 1e-3 * POLL_MS);
        }
        pthread_mutex_unlock(&q->lock);
    }
    pthread_cond_destroy(&q->returned);
    for (entry *e = q->entries; e < q->entries + q->set->own_count; e++) {
        if (e->stage == RUN_WAITS) {
            never_started(context, e->m);
        }
    }
}

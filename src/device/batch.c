#include "device/batch.h"

#include "base/clock.h"
#include "base/condition.h"

/* The set's lock guards all but the runner, and the failure while the batch runs. */
typedef struct batch {
    struct batch *next;
    int gpu, size;
    uint64_t likeness;
    batch_member *members;
    pthread_cond_t has_news;
    double last_news; /* when a member last arrived, or the queues were last done */
    bool is_running, has_changed, has_failed;
    void *runner;
    error failure;
} batch;

void batch_set_end(batch_set *set)
{
    memory_owner_end(&set->memory);
    pthread_mutex_destroy(&set->lock);
}

uint64_t batch_new_serial(batch_member *m)
{
    return __atomic_add_fetch(&m->set->serials, 1, __ATOMIC_RELAXED);
}

/* NULL if the member should start another. */
static batch *choose_batch(const batch_member *m)
{
    batch *smallest = NULL;
    int alike = 0;
    for (batch *b = m->set->first; b; b = b->next) {
        if (b->gpu == m->gpu && b->likeness == m->likeness && !b->has_failed) {
            alike++;
            smallest = smallest && smallest->size <= b->size ? smallest : b;
        }
    }
    return alike < m->set->most_alike ? NULL : smallest;
}

/* The next three run under the set's memory guard, since a batch outlives its founder. */

static void start_batch(void *founder)
{
    batch_member *m = founder;
    batch *b = m->batch = memory_alloc(1, sizeof *b);
    *b = (batch){m->set->first, m->gpu, .likeness = m->likeness};
    pthread_cond_init(&b->has_news, NULL);
    m->set->first = b;
}

typedef struct {
    batch *batch;
    const runner_type *runs;
    const batch_member *const *members;
    int count;
    bool has_changed;
} batch_turn;

static void run_turn(void *context)
{
    const batch_turn *turn = context;
    batch *b = turn->batch;
    b->runner = b->runner ? b->runner : turn->runs->create(b->gpu, &b->failure);
    if (b->failure.code == STATUS_OK) {
        tape_queue *queues = memory_alloc((size_t)turn->count, sizeof *queues);
        for (int k = 0; k < turn->count; k++) {
            queues[k] = turn->members[k]->queue;
        }
        turn->runs->run(b->runner, queues, turn->count, turn->has_changed, &b->failure);
        memory_free(queues);
    }
}

static void end_batch(void *context)
{
    const batch_turn *turn = context;
    if (turn->batch->runner) {
        turn->runs->destroy(turn->batch->runner);
    }
    pthread_cond_destroy(&turn->batch->has_news);
    memory_free(turn->batch);
}

static void join(batch_member *m)
{
    m->batch = choose_batch(m);
    if (m->batch || memory_guard(&m->set->memory, start_batch, m, m->failure)) {
        m->next = m->batch->members;
        m->batch->members = m;
        m->batch->size++;
        m->batch->has_changed = true;
    }
}

static void quit(batch_member *m)
{
    batch *b = m->batch;
    if (!b) {
        return;
    }
    pthread_mutex_lock(&m->set->lock);
    batch_member **link = &b->members;
    while (*link != m) {
        link = &(*link)->next;
    }
    *link = m->next;
    m->batch = NULL;
    b->has_changed = true;
    const bool is_last = --b->size == 0;
    for (batch **place = &m->set->first; is_last && *place; place = &(*place)->next) {
        if (*place == b) {
            *place = b->next;
            break;
        }
    }
    pthread_cond_broadcast(&b->has_news);
    pthread_mutex_unlock(&m->set->lock);
    if (is_last) {
        memory_guard(&m->set->memory, end_batch, &(batch_turn){b, .runs = m->runs}, m->failure);
    }
}

void batch_renew(batch_member *m, uint64_t likeness)
{
    if (likeness != m->likeness) {
        quit(m);
        m->likeness = likeness;
    } else if (m->batch) {
        pthread_mutex_lock(&m->set->lock);
        m->batch->has_changed = true;
        pthread_mutex_unlock(&m->set->lock);
    }
}

void batch_queue(batch_member *m, const tape *t)
{
    tape_queue *queue = &m->queue;
    if (queue->count == queue->room) {
        const tape **old = queue->tapes;
        queue->tapes = memory_alloc(2 * (size_t)queue->room + 16, sizeof(const tape *));
        queue->room = 2 * queue->room + 16;
        for (int i = 0; i < queue->count; i++) {
            queue->tapes[i] = old[i];
        }
        memory_free((void *)old);
    }
    queue->tapes[queue->count++] = t;
    if (queue->count == 1) {
        pthread_mutex_lock(&m->set->lock);
        if (!m->batch) {
            join(m);
        }
        m->state = MEMBER_EXPECTED;
        pthread_mutex_unlock(&m->set->lock);
    }
}

static bool expects_anyone(const batch *b)
{
    const batch_member *m = b->members;
    while (m && m->state != MEMBER_EXPECTED) {
        m = m->next;
    }
    return m != NULL;
}

/* With the lock, which it lets go of meanwhile. A member that is too late is not expected until it
 * shows up, so it costs the others their patience only once. */
static void take_turn(const batch_member *leader)
{
    batch *b = leader->batch;
    const batch_member *members[b->size];
    batch_turn turn = {b, leader->runs, members, .has_changed = b->has_changed};
    for (batch_member *m = b->members; m; m = m->next) {
        if (m->state == MEMBER_WAITING) {
            m->state = MEMBER_RUNNING;
            members[turn.count++] = m;
        } else if (m->state == MEMBER_EXPECTED) {
            m->state = MEMBER_LATE;
        }
    }
    b->is_running = true;
    b->has_changed = false;
    pthread_mutex_unlock(&leader->set->lock);
    memory_guard(&leader->set->memory, run_turn, &turn, &b->failure);
    pthread_mutex_lock(&leader->set->lock);
    for (batch_member *m = b->members; m; m = m->next) {
        if (m->state == MEMBER_RUNNING) {
            m->state = MEMBER_EXPECTED;
            error_adopt(m->failure, &b->failure);
        }
    }
    b->is_running = false;
    b->has_failed = b->failure.code != STATUS_OK;
    b->last_news = clock_seconds();
    pthread_cond_broadcast(&b->has_news);
}

void batch_drain(batch_member *m)
{
    batch *b = m->batch;
    if (m->queue.count > 0 && b) {
        pthread_mutex_lock(&m->set->lock);
        m->state = MEMBER_WAITING;
        b->last_news = clock_seconds();
        while (m->state == MEMBER_WAITING || m->state == MEMBER_RUNNING) {
            const double deadline = b->last_news + m->set->patience;
            if (b->is_running) {
                pthread_cond_wait(&b->has_news, &m->set->lock);
            } else if (expects_anyone(b) && clock_seconds() < deadline) {
                condition_wait(&b->has_news, &m->set->lock, deadline);
            } else {
                take_turn(m);
            }
        }
        pthread_mutex_unlock(&m->set->lock);
    }
    m->queue.count = 0;
}

void batch_stand_aside(batch_member *m, bool is_aside)
{
    if (!m->batch) {
        return;
    }
    pthread_mutex_lock(&m->set->lock);
    if (is_aside) {
        m->state = MEMBER_ASIDE;
    } else if (m->state == MEMBER_ASIDE) {
        for (batch_member *other = m->batch->members; other; other = other->next) {
            other->state = other->state == MEMBER_ASIDE ? MEMBER_EXPECTED : other->state;
        }
    }
    if (!expects_anyone(m->batch)) {
        pthread_cond_broadcast(&m->batch->has_news);
    }
    pthread_mutex_unlock(&m->set->lock);
}

void batch_leave(batch_member *m)
{
    quit(m);
    memory_free((void *)m->queue.tapes);
    m->queue = (tape_queue){0};
}

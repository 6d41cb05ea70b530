/* Which runs go at a time, and where, on a described node with three GPUs. The runs only pretend.
 */
#include "check.h"
#include "cli/queue.h"

#include "base/clock.h"
#include "parallel/machine.h"

enum { GPUS = 3, MOST_RUNS = 200 };

typedef struct {
    int runs, atoms;
    bool are_coupled;
    int gpu_count, gpus[GPUS]; /* of -gpu_id */
    int room[GPUS];            /* a run fails to be set up beside so many; 0: never */
    int first_wave;            /* no run ends before so many have been tried */

    pthread_mutex_t lock;
    int tried, going[GPUS], most[GPUS], done[MOST_RUNS], failed;
} campaign;

static bool pretend(void *context, member *m, const hardware_choice *share, bool may_wait)
{
    campaign *c = context;
    const int gpu = share->place.gpu;
    pthread_mutex_lock(&c->lock);
    const bool fits = c->room[gpu] == 0 || c->going[gpu] < c->room[gpu];
    c->tried++;
    c->going[gpu] += fits;
    c->most[gpu] = int_max(c->most[gpu], c->going[gpu]);
    for (const double end = clock_seconds() + 20;
         fits && c->tried < c->first_wave && clock_seconds() < end;) {
        pthread_mutex_unlock(&c->lock);
        clock_sleep_ms(1);
        pthread_mutex_lock(&c->lock);
    }
    pthread_mutex_unlock(&c->lock);
    clock_sleep_ms(fits ? 20 : 0); /* so that any run too many is seen */
    pthread_mutex_lock(&c->lock);
    c->going[gpu] -= fits;
    c->done[m->number] += fits;
    c->failed += !fits && !may_wait;
    pthread_mutex_unlock(&c->lock);
    return fits || !may_wait;
}

static void note_left_out(void *context, member *m)
{
    ((campaign *)context)->done[m->number] = -1;
}

static bool never(void *context)
{
    (void)context;
    return false;
}

static void carry_out(void *context)
{
    campaign *c = context;
    const rank_set job = ranks_alone();
    run_options whole = {.directory_count = c->runs, .gpu_count = c->gpu_count, .quiet = true};
    memcpy(whole.gpus, c->gpus, sizeof c->gpus);
    run_set set = {&whole,
                   .job = &job,
                   .count = c->runs,
                   .has_threads = true,
                   .ranks = job,
                   .rank_options = whole,
                   .hardware = {.on_gpu = true},
                   .own_count = c->runs};
    rank_view *view = ARENA_NEW(&set.pool, rank_view, 1);
    machine_view(0, view);
    for (; view->gpu_count < GPUS; view->gpu_count++) {
        view->gpus[view->gpu_count].name[0] = (char)('a' + view->gpu_count);
    }
    set.rank_options.node = &(node_view){view, .count = 1};
    set.own = ARENA_NEW(&set.pool, member, c->runs);
    set.facts = ARENA_NEW(&set.pool, run_facts, c->runs);
    for (int i = 0; i < c->runs; i++) {
        set.own[i].number = i;
        set.facts[i] = (run_facts){c->atoms, true, .is_coupled = c->are_coupled};
    }
    queue *q = queue_make(&set, &(error){0});
    assert_non_null(q);
    assert_int_equal(queue_starts_all_at_once(q), c->first_wave == c->runs);
    monitor mon;
    monitor_open(&mon, &set, (stop_source){never, NULL});
    queue_run(q, &mon, pretend, note_left_out, c);
    arena_free(&set.pool);
}

static void check(campaign c, const int most[GPUS], int failed)
{
    memory_owner memory = MEMORY_OWNER_START;
    pthread_mutex_init(&c.lock, NULL);
    assert_true(memory_guard(&memory, carry_out, &c, &(error){0}));
    for (int gpu = 0; gpu < GPUS; gpu++) {
        assert_int_equal(c.most[gpu], most[gpu]);
    }
    assert_int_equal(c.failed, failed);
    for (int i = 0; i < c.runs; i++) {
        assert_int_equal(c.done[i], failed == 0);
    }
}

static void runs_spread_over_the_gpus(void **state)
{
    (void)state;
    check((campaign){7, 3000, .first_wave = 7}, (int[]){3, 2, 2}, 0);
    check((campaign){6, 3000, .gpu_count = 2, .gpus = {2, 0}, .first_wave = 6}, (int[]){3, 0, 3},
          0);
}

static void atoms_and_runs_fill_a_gpu(void **state)
{
    (void)state;
    check((campaign){20, 150000, .first_wave = 9}, (int[]){3, 3, 3}, 0);
    check((campaign){5, 2000000, .first_wave = 3}, (int[]){1, 1, 1}, 0);
    check((campaign){70, 100, .gpu_count = 1, .gpus = {1}, .first_wave = 64}, (int[]){0, 64, 0}, 0);
}

static void coupled_runs_all_go_at_once(void **state)
{
    (void)state;
    check((campaign){12, 2000000, true, .first_wave = 12}, (int[]){4, 4, 4}, 0);
}

static void a_run_that_finds_no_memory_waits(void **state)
{
    (void)state;
    check((campaign){30, 100000, .room = {2, -1, 1}, .first_wave = 12}, (int[]){2, 0, 1}, 0);
}

static void one_that_finds_none_even_alone_fails(void **state)
{
    (void)state;
    check((campaign){4, 100, .room = {-1, -1, -1}, .first_wave = 4}, (int[]){0, 0, 0}, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_spread_over_the_gpus),
        cmocka_unit_test(atoms_and_runs_fill_a_gpu),
        cmocka_unit_test(coupled_runs_all_go_at_once),
        cmocka_unit_test(a_run_that_finds_no_memory_waits),
        cmocka_unit_test(one_that_finds_none_even_alone_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

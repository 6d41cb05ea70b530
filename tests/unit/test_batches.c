/* How the tapes of several simulations are joined, and how their threads meet to run them. */
#include "base/clock.h"
#include "check.h"
#include "device/batch.h"

#include <string.h>

enum { MEMBERS = 6, LONGEST = 40, ROUNDS = 50 };

/* A letter is a launch, which says in its own bytes who made it and at what place. */
static tape tape_of(const char *letters, int member)
{
    tape t = {0};
    for (int place = 0; letters[place]; place++) {
        const int own[2] = {member, place};
        tape_add(&t, (tape_launch){0,
                                   STREAM_MAIN,
                                   {&letters[place], 1},
                                   {own, sizeof own},
                                   .blocks = 10 * member + place});
    }
    return t;
}

/* Checks that each member's launches are all there, in order. Returns the joint letters. */
static const char *join_and_check(const char *const *letters, int count, arena *pool)
{
    tape tapes[MEMBERS];
    const tape *list[MEMBERS] = {0};
    for (int k = 0; k < count; k++) {
        tapes[k] = tape_of(letters[k], k);
        list[k] = &tapes[k];
    }
    const joint_tape joint = tapes_join(list, count, pool);
    char *found = ARENA_NEW(pool, char, joint.count + 1);
    int next[MEMBERS] = {0};
    for (int at = 0; at < joint.count; at++) {
        const joint_launch *one = &joint.launches[at];
        const int *own = (const int *)((const char *)joint.own.bytes + one->offset);
        found[at] = *(const char *)one->launch.common.bytes;
        assert_true(one->members > 0 && one->offset % JOINT_ALIGNMENT == 0);
        int most_blocks = 0;
        for (int k = 0; k < one->members; k++, own += 2) {
            assert_true(k == 0 || own[0] > own[-2]);
            assert_int_equal(own[1], next[own[0]]++);
            assert_int_equal(letters[own[0]][own[1]], found[at]);
            most_blocks = int_max(most_blocks, 10 * own[0] + own[1]);
        }
        assert_int_equal(one->launch.blocks, most_blocks);
    }
    for (int k = 0; k < count; k++) {
        assert_int_equal(next[k], strlen(letters[k]));
        arena_free(&tapes[k].pool);
    }
    return found;
}

static void common_launches_are_made_once(void **state)
{
    (void)state;
    arena pool = {0};
    assert_string_equal(join_and_check((const char *[]){"abab", "abab", "abab"}, 3, &pool), "abab");
    assert_string_equal(join_and_check((const char *[]){"adad", "abdabd", "abcdabcd"}, 3, &pool),
                        "abcdabcd");
    assert_string_equal(join_and_check((const char *[]){"pab", "", "abq"}, 3, &pool), "pabq");
    assert_int_equal(strlen(join_and_check((const char *[]){"abcbdab", "bdcaba"}, 2, &pool)), 9);
    arena_free(&pool);
}

static void any_tapes_keep_their_order(void **state)
{
    (void)state;
    unsigned seed = 1;
    for (int round = 0; round < 10 * ROUNDS; round++) {
        arena pool = {0};
        const char *letters[MEMBERS];
        for (int k = 0; k < MEMBERS; k++) {
            char *own = ARENA_NEW(&pool, char, LONGEST + 1);
            for (int place = rand_r(&seed) % LONGEST; place > 0; place--) {
                own[place - 1] = (char)('a' + rand_r(&seed) % 4);
            }
            letters[k] = own;
        }
        join_and_check(letters, 1 + round % MEMBERS, &pool);
        arena_free(&pool);
    }
}

static void launches_on_other_streams_stay_apart(void **state)
{
    (void)state;
    tape one = tape_of("a", 0);
    tape other = tape_of("a", 1);
    other.launches[0].on = STREAM_MESH;
    assert_int_equal(tapes_join((const tape *[]){&one, &other}, 2, &one.pool).count, 2);
    arena_free(&one.pool);
    arena_free(&other.pool);
}

/* A member, with a tape in which the runner notes what became of it. */
typedef struct {
    tape tape;
    batch_member member;
    pthread_barrier_t *meeting;
    error failure;
    int runs, companions, least_companions;
    bool spoils_the_run;
} tenant;

static void *create_runner(int gpu, error *err)
{
    (void)gpu;
    (void)err;
    return memory_alloc(1, 1);
}

static void note_run(void *runner, const tape_queue *queues, int count, bool has_changed,
                     error *err)
{
    (void)runner;
    (void)has_changed;
    for (int k = 0; k < count; k++) {
        tenant *t = (tenant *)queues[k].tapes[0];
        t->runs += queues[k].count;
        t->companions = count - 1;
        if (t->spoils_the_run) {
            error_set(err, STATUS_FAILED, "spoilt");
        }
    }
}

static const runner_type noting_runner = {create_runner, note_run, memory_free};

static void move_in(tenant *all, batch_set *set, int kinds)
{
    set->most_alike = 2;
    for (int k = 0; k < MEMBERS; k++) {
        all[k] = (tenant){.member = {set, &noting_runner, 0, .failure = &all[k].failure},
                          .least_companions = MEMBERS};
        batch_renew(&all[k].member, (uint64_t)(k * kinds / MEMBERS));
        batch_queue(&all[k].member, &all[k].tape);
    }
}

static void *keep_running(void *context)
{
    tenant *t = context;
    for (int round = 0; round < ROUNDS; round++) {
        clock_sleep_ms((round + t->runs + (long)((uintptr_t)t / sizeof *t)) % 2);
        if (t->meeting) {
            batch_stand_aside(&t->member, true);
            pthread_barrier_wait(t->meeting);
            batch_stand_aside(&t->member, false);
        }
        batch_queue(&t->member, &t->tape);
        batch_drain(&t->member);
        t->least_companions = int_min(t->least_companions, t->companions);
    }
    batch_leave(&t->member);
    return NULL;
}

static void run_threads(tenant *all, int count)
{
    pthread_t threads[MEMBERS];
    for (int k = 0; k < count; k++) {
        pthread_create(&threads[k], NULL, keep_running, &all[k]);
    }
    for (int k = 0; k < count; k++) {
        pthread_join(threads[k], NULL);
    }
}

static void check_company(int kinds, pthread_barrier_t *meeting, const int *companions)
{
    batch_set set = BATCH_SET_START;
    set.patience = 1000;
    tenant all[MEMBERS];
    move_in(all, &set, kinds);
    for (int k = 0; k < MEMBERS; k++) {
        all[k].meeting = meeting;
    }
    run_threads(all, MEMBERS);
    for (int k = 0; k < MEMBERS; k++) {
        assert_int_equal(all[k].runs, 1 + ROUNDS);
        assert_int_equal(all[k].least_companions, companions[k]);
    }
    assert_null(set.first);
    batch_set_end(&set);
}

static void alike_members_always_run_together(void **state)
{
    (void)state;
    check_company(1, NULL, (const int[]){2, 2, 2, 2, 2, 2});
    check_company(2, NULL, (const int[]){0, 1, 1, 0, 1, 1});
}

static void they_are_together_again_after_a_meeting(void **state)
{
    (void)state;
    pthread_barrier_t meeting;
    pthread_barrier_init(&meeting, NULL, MEMBERS);
    check_company(1, &meeting, (const int[]){2, 2, 2, 2, 2, 2});
    pthread_barrier_destroy(&meeting);
}

static void a_member_that_does_not_come_holds_up_nobody(void **state)
{
    (void)state;
    batch_set set = BATCH_SET_START;
    tenant all[MEMBERS];
    move_in(all, &set, 1);
    run_threads(all, MEMBERS - 1);
    assert_int_equal(all[MEMBERS - 1].runs, 0);
    keep_running(&all[MEMBERS - 1]);
    for (int k = 0; k < MEMBERS; k++) {
        assert_int_equal(all[k].runs, 1 + ROUNDS);
    }
    batch_set_end(&set);
}

static void a_failure_reaches_its_own_batch(void **state)
{
    (void)state;
    batch_set set = BATCH_SET_START;
    set.patience = 1000;
    tenant all[MEMBERS];
    move_in(all, &set, 1);
    all[0].spoils_the_run = true;
    run_threads(all, MEMBERS);
    int failures = 0;
    for (int k = 0; k < MEMBERS; k++) {
        failures += all[k].failure.code == STATUS_FAILED;
    }
    assert_string_equal(all[0].failure.text, "spoilt");
    assert_int_equal(failures, MEMBERS / 2);
    batch_set_end(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(common_launches_are_made_once),
        cmocka_unit_test(any_tapes_keep_their_order),
        cmocka_unit_test(launches_on_other_streams_stay_apart),
        cmocka_unit_test(alike_members_always_run_together),
        cmocka_unit_test(they_are_together_again_after_a_meeting),
        cmocka_unit_test(a_member_that_does_not_come_holds_up_nobody),
        cmocka_unit_test(a_failure_reaches_its_own_batch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

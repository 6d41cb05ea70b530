/* The size of an elastic set, for runs whose right size can be counted by hand. */
#include "check.h"
#include "elastic/policy.h"

enum { MOST_RUNS = 256, MOST_MOVES = 16 };

/* Alike runs, dealt out evenly. */
static set_load load_of(int count, int64_t atoms, bool are_coupled, set_capacity capacity)
{
    placed_run runs[MOST_RUNS] = {0};
    for (int i = 0; i < count; i++) {
        runs[i] = (placed_run){atoms, i * capacity.ranks / count, are_coupled};
    }
    return set_load_of(runs, count, capacity);
}

static int nodes_for(int count, int64_t atoms, set_capacity capacity, int ranks_per_node)
{
    const set_load load = load_of(count, atoms, false, capacity);
    return set_load_fit(&load, 1000, ranks_per_node);
}

static void many_small_runs_fill_one_gpu(void **state)
{
    (void)state;
    const set_capacity gpu = {1, true, 1};
    assert_int_equal(nodes_for(16, 3000, gpu, 1), 1);
    assert_int_equal(nodes_for(200, 3000, gpu, 1), 6);
    assert_int_equal(nodes_for(200, 3000, gpu, 4), 2);
    assert_int_equal(nodes_for(200, 3000, (set_capacity){1, true, 4}, 1), 2);
    assert_int_equal(nodes_for(3, 1000000, gpu, 1), 3);
    assert_int_equal(nodes_for(0, 3000, gpu, 1), 1);
}

static void cores_are_filled_by_count(void **state)
{
    (void)state;
    assert_int_equal(nodes_for(9, 3000, (set_capacity){1, false, 1}, 1), 9);
    assert_int_equal(nodes_for(9, 3000, (set_capacity){1, false, 9}, 1), 1);
    assert_int_equal(nodes_for(10, 3000, (set_capacity){1, false, 9}, 1), 2);
}

static void coupled_runs_take_no_node_that_leaves_the_fullest_rank_as_full(void **state)
{
    (void)state;
    const set_load load = load_of(8, 3000, true, (set_capacity){1, false, 1});
    const int fitting[] = {1, 2, 3, 4, 4, 4, 4, 8, 8};
    for (int nodes = 1; nodes <= LENGTH(fitting); nodes++) {
        assert_int_equal(set_load_fit(&load, nodes, 1), fitting[nodes - 1]);
    }
}

static void an_even_deal_is_never_found_uneven(void **state)
{
    (void)state;
    for (int ranks = 1; ranks < 20; ranks++) {
        for (int runs = 0; runs < 40; runs++) {
            assert_false(load_of(runs, 3000, false, (set_capacity){ranks, false, 1}).is_uneven);
        }
    }
    const placed_run left[] = {{3000, 1, false}, {3000, 1, false}};
    assert_true(set_load_of(left, 2, (set_capacity){2, false, 1}).is_uneven);
    assert_false(set_load_of(left, 2, (set_capacity){2, true, 1}).is_uneven);
}

/* A set under a supervisor that gets all the nodes that it asks for. */
typedef struct {
    policy policy;
    policy_sample now;
    int runs;
    int fastest_size; /* beyond it there is no gain; 0 for a set without a speed */
    bool is_uneven;
    int moves;
    policy_decision log[MOST_MOVES];
} campaign;

static campaign start(int runs, int least, int most)
{
    return (campaign){policy_start((policy_settings){least, most, 0.8}),
                      {.size = least,
                       .held = least,
                       .seconds = 10,
                       .steps_left = INFINITY,
                       .resize_cost = 2,
                       .ranks_per_node = 1},
                      runs,
                      .fastest_size = most};
}

static void play(campaign *c, int samples)
{
    for (int i = 0; i < samples; i++) {
        set_load load = load_of(c->runs, 3000, false, (set_capacity){c->now.size, false, 1});
        load.is_uneven = c->is_uneven;
        policy_sample sample = c->now;
        sample.set = &load;
        sample.speed = 1000 * int_min(load.busy_ranks, c->fastest_size);
        const policy_decision decision = policy_decide(&c->policy, &sample);
        assert_in_range(decision.size, c->policy.settings.least, c->now.held);
        if (decision.reason != REASON_NONE) {
            assert_true(c->moves < MOST_MOVES);
            c->log[c->moves++] = decision;
            c->is_uneven = false;
        }
        c->now.size = decision.size;
        c->now.held = decision.wanted;
    }
}

static void assert_last_move(const campaign *c, int moves, int size, resize_reason reason)
{
    assert_int_equal(c->moves, moves);
    assert_int_equal(c->log[moves - 1].size, size);
    assert_int_equal(c->log[moves - 1].reason, reason);
    assert_int_equal(c->now.held, size);
}

static void it_doubles_up_to_its_runs_and_shrinks_as_they_end(void **state)
{
    (void)state;
    for (int has_speed = 0; has_speed < 2; has_speed++) {
        campaign c = start(11, 2, 64);
        c.fastest_size *= has_speed;
        play(&c, 1000);
        assert_last_move(&c, 3, 11, REASON_SPREAD);
        c.runs = 5;
        play(&c, 1);
        assert_last_move(&c, 4, 5, REASON_RUNS_ENDED);
        c.runs = 1;
        play(&c, 1000);
        assert_last_move(&c, 5, 2, REASON_RUNS_ENDED);
    }
}

static void a_growth_without_gain_is_undone(void **state)
{
    (void)state;
    campaign c = start(100, 1, 64);
    c.fastest_size = 2;
    play(&c, 100);
    assert_last_move(&c, 3, 2, REASON_NO_GAIN);
}

static void an_uneven_set_is_dealt_out_once(void **state)
{
    (void)state;
    campaign c = start(100, 4, 4);
    c.is_uneven = true;
    play(&c, 100);
    assert_last_move(&c, 1, 4, REASON_REBALANCE);
}

static void a_set_near_its_end_stays(void **state)
{
    (void)state;
    campaign c = start(4, 1, 4);
    play(&c, 100);
    c.runs = 3;
    c.is_uneven = true;
    c.now.steps_left = 4000;
    play(&c, 10);
    assert_last_move(&c, 2, 4, REASON_SPREAD);
}

static void a_set_gives_way_to_a_waiting_job(void **state)
{
    (void)state;
    campaign c = start(100, 1, 8);
    play(&c, 100);
    c.now.awaited = 3;
    play(&c, 2);
    assert_last_move(&c, 4, 5, REASON_OTHERS_WAIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_small_runs_fill_one_gpu),
        cmocka_unit_test(cores_are_filled_by_count),
        cmocka_unit_test(coupled_runs_take_no_node_that_leaves_the_fullest_rank_as_full),
        cmocka_unit_test(an_even_deal_is_never_found_uneven),
        cmocka_unit_test(it_doubles_up_to_its_runs_and_shrinks_as_they_end),
        cmocka_unit_test(a_growth_without_gain_is_undone),
        cmocka_unit_test(an_uneven_set_is_dealt_out_once),
        cmocka_unit_test(a_set_near_its_end_stays),
        cmocka_unit_test(a_set_gives_way_to_a_waiting_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

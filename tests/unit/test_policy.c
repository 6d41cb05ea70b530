/* The resizing policy on given timings. The right sizes are read off the machines' curves. */
#include "check.h"
#include "elastic/policy.h"

#include <stdio.h>
#include <string.h>

enum { SEEDS = 100, HOUR = 360 /* samples */, MOST_MOVES = 256 };

typedef struct {
    double speed, efficiency;
} timing;

typedef timing machine(int size);

/* The work divides and the waiting does not: 0.91 on 4, 0.87 on 6, 0.83 on 8, 0.77 on 12 and
 * 0.71 on 16. */
static timing scalable(int size)
{
    const double step = 1.0 / size + (size > 1 ? 0.025 : 0);
    return (timing){1000 / step, 1.0 / size / step};
}

static timing perfect(int size)
{
    return (timing){1000.0 * size, 1};
}

/* Ranks beyond four gain nothing, and yet seldom wait. */
static timing four_cores(int size)
{
    return (timing){1000.0 * int_min(size, 4), size > 1 ? 0.95 : 1};
}

/* Two nodes are faster than one, but wait too much. */
static timing slow_network(int size)
{
    return (timing){1000 * sqrt(size), 1 / sqrt(size)};
}

/* Ethanol on ranks that share an H100. Those on 1, 2, 4 and 8 are measured. */
static timing one_gpu(int size)
{
    static const double speeds[] = {0, 3018, 2346, 2242, 2138, 1996, 1854, 1712, 1570};
    return (timing){speeds[size], size > 1 ? 0.8 : 1};
}

typedef struct {
    int sample, size;
    resize_reason reason;
} move;

/* A run under a supervisor. Tests change the members between calls of `play`. */
typedef struct {
    policy policy;
    machine *timings;
    policy_sample now;
    policy_decision decision;
    bool local;        /* all the nodes are always held */
    int available;     /* the most that the scheduler grants */
    double efficiency; /* if not 0, in place of the machine's on several nodes */
    double pace;       /* a factor on speed and efficiency */
    double noise;
    bool bursty, in_burst;
    random_stream stream;
    int samples, moves;
    move log[MOST_MOVES];
} run;

static run start(machine *timings, int least, int most, int size)
{
    return (run){.policy = policy_start((policy_settings){least, most, 0.8}),
                 .timings = timings,
                 .now = {.size = size,
                         .held = size,
                         .seconds = 10,
                         .steps_left = INFINITY,
                         .resize_cost = 3},
                 .available = most,
                 .pace = 1};
}

static run start_locally(machine *timings, int most, int size)
{
    run r = start(timings, 1, most, size);
    r.local = true;
    r.now.held = most;
    return r;
}

/* Bursts halve the speed, for two samples on average, in a tenth of all samples. */
static void roughen(run *r, int seed)
{
    r->noise = 0.05;
    r->bursty = true;
    r->stream = random_start(seed, 0, RANDOM_THERMOSTAT, 0);
}

static void measure(run *r)
{
    r->in_burst = r->bursty && random_uniform(&r->stream) < (r->in_burst ? 0.5 : 0.055);
    const bool cold = r->samples == (r->moves ? r->log[r->moves - 1].sample : 0);
    const double pace = r->pace * (r->in_burst ? 0.5 : 1) * (cold ? 0.3 : 1);
    const timing exact = r->timings(r->now.size);
    const double waiting = 1 - pace * (r->efficiency > 0 ? r->efficiency : exact.efficiency);
    r->now.speed = pace * exact.speed * (1 + r->noise * random_normal(&r->stream));
    r->now.efficiency =
        r->now.size > 1 ? 1 - waiting * (1 + r->noise * random_normal(&r->stream)) : 1;
    r->now.steps_left -= r->now.speed * r->now.seconds;
    r->samples++;
}

static policy_decision decide(policy *p, const policy_sample *sample)
{
    const policy_decision decision = policy_decide(p, sample);
    assert_in_range(decision.size, int_min(p->settings.least, int_min(sample->size, sample->held)),
                    sample->held);
    assert_in_range(decision.wanted, int_max(decision.size, p->settings.least), p->settings.most);
    assert_int_equal(decision.reason == REASON_NONE, decision.size == sample->size);
    return decision;
}

static void play(run *r, int samples)
{
    for (int i = 0; i < samples; i++) {
        measure(r);
        r->decision = decide(&r->policy, &r->now);
        if (r->decision.size != r->now.size) {
            assert_true(r->moves < MOST_MOVES);
            r->log[r->moves++] = (move){r->samples, r->decision.size, r->decision.reason};
            r->now.size = r->decision.size;
        }
        if (!r->local) {
            r->now.held = int_min(r->decision.wanted, int_max(r->available, r->now.held));
        }
    }
}

static void assert_moves(const run *r, const char *expected)
{
    char moves[4096] = "";
    for (int i = 0; i < r->moves; i++) {
        const size_t used = strlen(moves);
        snprintf(moves + used, sizeof moves - used, "%s%d %s", i ? ", " : "", r->log[i].size,
                 resize_reason_name(r->log[i].reason));
    }
    assert_string_equal(moves, expected);
}

static void it_grows_into_the_dead_band(void **state)
{
    (void)state;
    run r = start(scalable, 1, 64, 1);
    play(&r, HOUR / 3);
    assert_moves(&r, "2 efficient, 4 efficient, 8 efficient");
    assert_int_equal(r.log[0].sample, 5); /* asked after four, and granted during the next */
    assert_int_equal(r.decision.wanted, 8);
}

static void it_reaches_any_most_in_few_steps(void **state)
{
    (void)state;
    run huge = start(perfect, 1, 65536, 1);
    play(&huge, HOUR / 3);
    assert_int_equal(huge.now.size, 65536);
    assert_int_equal(huge.moves, 16);
    run odd = start(perfect, 5, 13, 5);
    play(&odd, HOUR / 3);
    assert_moves(&odd, "8 efficient, 13 efficient");
}

static void the_target_sets_the_size(void **state)
{
    (void)state;
    const double targets[] = {1, 0.95, 0.9, 0.7, 0};
    const int sizes[] = {1, 2, 4, 16, 32};
    for (int i = 0; i < LENGTH(targets); i++) {
        run r = start(scalable, 1, 32, 1);
        r.policy = policy_start((policy_settings){1, 32, targets[i]});
        play(&r, HOUR / 3);
        assert_int_equal(r.now.size, sizes[i]);
    }
}

static void it_shrinks_when_the_efficiency_falls(void **state)
{
    (void)state;
    run r = start(scalable, 1, 64, 64);
    play(&r, 10);
    assert_moves(&r, "16 inefficient");
    play(&r, HOUR / 4);
    assert_in_range(r.now.size, 8, 12);
    r.timings = slow_network;
    play(&r, HOUR / 4);
    assert_int_equal(r.now.size, 1);
}

static void a_growth_without_gain_is_undone(void **state)
{
    (void)state;
    run r = start(four_cores, 2, 64, 2);
    play(&r, HOUR / 3);
    assert_moves(&r, "4 efficient, 8 efficient, 4 no_gain, 6 efficient, 4 no_gain");
}

static void ranks_on_one_gpu_shrink_to_one(void **state)
{
    (void)state;
    const double efficiencies[] = {0.4, 0.6, 0.8, 0.95};
    for (int i = 0; i < LENGTH(efficiencies); i++) {
        run r = start_locally(one_gpu, 8, 8);
        r.efficiency = efficiencies[i];
        play(&r, 28);
        assert_int_equal(r.now.size, 1);
        play(&r, HOUR / 3);
        assert_in_range(r.moves, 2, 4);
    }
}

static void a_lost_trial_keeps_its_nodes_and_returns(void **state)
{
    (void)state;
    run r = start(scalable, 1, 8, 8);
    r.available = 0;
    play(&r, HOUR / 3);
    assert_moves(&r, "4 trial, 8 trial_lost");
}

static void probes_become_rare(void **state)
{
    (void)state;
    run machines[] = {start(slow_network, 1, 8, 1), start(perfect, 1, 8, 8)};
    for (run *r = machines; r < machines + LENGTH(machines); r++) {
        play(r, 48 * HOUR);
        /* There and back after 0, 0.5, 1.4, 3.3, 7, 14, 22, 29, 37 and 44 hours. One more if the
         * first went further than the next standard size. */
        assert_in_range(r->moves, 20, 22);
    }
}

static void findings_age(void **state)
{
    (void)state;
    run r = start(four_cores, 1, 16, 1);
    play(&r, 24 * HOUR);
    assert_int_equal(r.now.size, 4);
    r.timings = perfect;
    play(&r, 9 * HOUR);
    assert_int_equal(r.now.size, 16);
    r.timings = four_cores;
    play(&r, 9 * HOUR);
    assert_int_equal(r.now.size, 4);
}

static void the_pause_follows_the_cost(void **state)
{
    (void)state;
    run slow = start_locally(perfect, 4, 1);
    slow.now.resize_cost = 50;
    play(&slow, HOUR);
    assert_int_equal(slow.log[0].sample, 50);
    assert_int_equal(slow.log[1].sample, 100);
}

static void no_time_is_absolute(void **state)
{
    (void)state;
    run usual = start(four_cores, 1, 16, 1);
    run quick = usual;
    quick.now.seconds /= 64;
    quick.now.resize_cost /= 64;
    play(&usual, 10 * HOUR);
    play(&quick, 10 * HOUR);
    assert_true(usual.moves > 10);
    assert_int_equal(quick.moves, usual.moves);
    assert_memory_equal(quick.log, usual.log, sizeof usual.log);
}

static void a_run_near_its_end_stays(void **state)
{
    (void)state;
    /* After four samples, 17 s or 117 s are left. Two nodes would save half, at a cost of 3 s. */
    for (int longer = 0; longer < 2; longer++) {
        run r = start_locally(perfect, 2, 1);
        r.now.steps_left = 1000 * (50 + 100 * longer);
        play(&r, 5);
        assert_int_equal(r.moves, longer);
    }
    run untried = start(perfect, 1, 8, 8);
    untried.now.steps_left = 8000 * 200;
    play(&untried, 20);
    assert_moves(&untried, "");
    run r = start(slow_network, 1, 4, 4);
    r.now.steps_left = 2000 * 80;
    play(&r, 8);
    r.now.awaited = 1;
    r.now.steps_left = 2000 * 25;
    play(&r, 2);
    assert_moves(&r, "");
}

static void it_computes_on_while_nodes_queue(void **state)
{
    (void)state;
    run r = start(scalable, 4, 64, 4);
    r.available = 4;
    play(&r, 4);
    assert_int_equal(r.decision.wanted, 8);
    r.efficiency = 0.82; /* in the dead band, where a request stays but none would be made */
    play(&r, 50);
    assert_int_equal(r.decision.wanted, 6);
    r.efficiency = 0.78;
    play(&r, POLICY_WINDOW);
    assert_int_equal(r.decision.wanted, 4);
    assert_moves(&r, "");
}

static void a_dear_resize_waits_longer_for_the_whole_grant(void **state)
{
    (void)state;
    run r = start(perfect, 8, 16, 8);
    r.now.resize_cost = 30;
    r.available = 12;
    play(&r, 50);
    assert_moves(&r, "12 efficient");
    assert_int_equal(r.log[0].sample, 30 + 9); /* the pause, and 4 * 90 s idle = 12 * 30 s */
}

static void part_of_a_grant_is_used_or_given_back(void **state)
{
    (void)state;
    run used = start(perfect, 8, 16, 8);
    used.available = 13;
    play(&used, 8);
    assert_moves(&used, "12 efficient");
    assert_int_equal(used.now.held, 12);

    run unused = start(perfect, 7, 12, 7);
    unused.available = 8;
    play(&unused, 20);
    assert_moves(&unused, "");
    assert_int_equal(unused.now.held, 7);
    unused.available = 16;
    play(&unused, 20);
    assert_moves(&unused, "12 efficient");
}

static void nodes_that_trickle_in_make_one_resize(void **state)
{
    (void)state;
    run r = start(perfect, 4, 8, 4);
    r.available = 4;
    play(&r, 10);
    for (r.available = 6; r.available <= 8; r.available += 2) {
        play(&r, 1);
    }
    play(&r, 10);
    assert_moves(&r, "8 efficient");
}

static void a_waiting_job_gets_nodes_within_the_pause(void **state)
{
    (void)state;
    run r = start(perfect, 1, 4, 4);
    r.now.resize_cost = 100;
    r.now.awaited = 1;
    play(&r, 2);
    assert_moves(&r, "3 others_wait");
    r.now.awaited = 0;
    for (int i = 0; i < 100; i++) {
        play(&r, 1);
        assert_int_equal(r.decision.wanted, 3);
    }
}

static void idle_nodes_go_first_and_are_not_taken_back_at_once(void **state)
{
    (void)state;
    run r = start(perfect, 8, 16, 8);
    r.available = 10;
    play(&r, 5);
    assert_int_equal(r.now.held, 10);
    r.now.awaited = 2;
    play(&r, 2);
    r.now.awaited = 0;
    r.available = 16;
    play(&r, 8);
    assert_int_equal(r.now.held, 8);
    play(&r, 3);
    assert_moves(&r, "16 efficient");
}

static void nodes_are_not_given_in_vain(void **state)
{
    (void)state;
    run r = start(perfect, 2, 4, 2);
    r.now.awaited = 3;
    play(&r, 50);
    for (int i = 0; i < 50; i++) {
        r.now.awaited = i % 2; /* jobs that start by themselves */
        play(&r, 1);
    }
    assert_moves(&r, "4 efficient");
}

static void lost_nodes_are_replaced(void **state)
{
    (void)state;
    run r = start(perfect, 4, 8, 4);
    play(&r, 20);
    r.available = r.now.held = 2;
    play(&r, 20);
    assert_int_equal(r.decision.wanted, 4);
    r.available = 8;
    play(&r, 20);
    assert_moves(&r, "8 efficient, 2 node_lost, 4 node_lost, 8 efficient");
}

static void a_decision_stands_for_a_moment_and_is_then_dropped(void **state)
{
    (void)state;
    run r = start_locally(perfect, 2, 1);
    char sizes[16] = "";
    for (int i = 0; i < 12; i++) {
        measure(&r);
        sizes[i] = (char)('0' + decide(&r.policy, &r.now).size);
    }
    assert_string_equal(sizes, "111222111122");
}

static void a_burst_leaves_a_settled_run_alone(void **state)
{
    (void)state;
    run r = start(scalable, 1, 64, 1);
    play(&r, 40);
    for (int burst = 0; burst < 4; burst++) {
        r.pace = 0.2;
        play(&r, 20);
        r.pace = 1;
        play(&r, 11);
    }
    assert_moves(&r, "2 efficient, 4 efficient, 8 efficient");
}

/* A second day on rough timings. Without noise it has up to six probes, of two resizes each. One
 * wrong finding starts their back-off anew, which adds ten resizes and half an hour on a wrong
 * size; the limits allow for three. A run that oscillated would resize a thousand times. */
static void assert_settles(run first, int low, int high)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        run r = first;
        roughen(&r, seed);
        play(&r, 24 * HOUR);
        const int moves = r.moves;
        int right = 0;
        for (int i = 0; i < 24 * HOUR; i++) {
            play(&r, 1);
            right += r.now.size >= low && r.now.size <= high;
        }
        assert_in_range(r.moves - moves, 0, 42);
        assert_in_range(right, 22 * HOUR, 24 * HOUR);
    }
}

static void it_settles_on_noisy_and_bursty_timings(void **state)
{
    (void)state;
    assert_settles(start(scalable, 1, 64, 1), 8, 12);
    assert_settles(start(four_cores, 1, 64, 1), 4, 4);
    assert_settles(start(slow_network, 1, 64, 1), 1, 1);
    assert_settles(start(perfect, 1, 16, 1), 16, 16);
    assert_settles(start_locally(one_gpu, 8, 8), 1, 1);
}

static void samples_without_figures_are_passed_over(void **state)
{
    (void)state;
    const timing broken[] = {{0, 0}, {NAN, 0}, {-1, 0}, {INFINITY, 0}, {1, NAN}};
    run r = start(scalable, 1, 64, 1);
    play(&r, 40);
    for (int i = 0; i < 100; i++) {
        r.now.speed = broken[i / 20].speed;
        r.now.efficiency = broken[i / 20].efficiency;
        assert_int_equal(decide(&r.policy, &r.now).size, 8);
    }
    play(&r, 40);
    assert_int_equal(r.moves, 3);
}

static int below(random_stream *stream, int count)
{
    return (int)(count * random_uniform(stream));
}

static double perhaps_broken(random_stream *stream, double value)
{
    const double broken[] = {0, -1, NAN, INFINITY};
    const int which = below(stream, 100);
    return which < LENGTH(broken) ? broken[which] : value * random_uniform(stream);
}

/* `decide` asserts the contract. */
static void any_samples_give_possible_decisions(void **state)
{
    (void)state;
    bool seen[REASON_COUNT] = {false};
    for (int seed = 0; seed < SEEDS; seed++) {
        random_stream stream = random_start(seed, 0, RANDOM_THERMOSTAT, 0);
        const int least = 1 + below(&stream, 6);
        const int most = least + below(&stream, 30);
        policy p = policy_start((policy_settings){least, most, random_uniform(&stream)});
        policy_sample sample = {.size = least, .held = least};
        for (int i = 0; i < 2000; i++) {
            sample.seconds = perhaps_broken(&stream, 10);
            sample.speed = perhaps_broken(&stream, 1000);
            sample.efficiency = perhaps_broken(&stream, 1.1);
            sample.steps_left = perhaps_broken(&stream, 1e7);
            sample.resize_cost = perhaps_broken(&stream, 3);
            sample.awaited = below(&stream, 10) ? 0 : below(&stream, most);
            const policy_decision decision = decide(&p, &sample);
            seen[decision.reason] = true;
            sample.size = below(&stream, 4) ? decision.size : sample.size;
            sample.held = below(&stream, 30) ? decision.wanted : 1 + below(&stream, most);
        }
    }
    for (int reason = REASON_EFFICIENT; reason <= REASON_NODE_LOST; reason++) {
        assert_true(seen[reason]);
    }
}

static void the_window_agrees_with_counting(void **state)
{
    (void)state;
    random_stream stream = random_start(1, 0, RANDOM_THERMOSTAT, 0);
    policy_window window = {0};
    double values[500];
    for (int i = 0; i < LENGTH(values); i++) {
        values[i] = below(&stream, 40);
        policy_window_add(&window, values[i]);
        const double typical = policy_window_typical(&window);
        const int count = int_min(i + 1, POLICY_WINDOW);
        int lower = 0;
        int equal = 0;
        for (int j = i + 1 - count; j <= i; j++) {
            lower += values[j] < typical;
            equal += values[j] == typical;
        }
        assert_true(equal > 0);
        assert_in_range(3 * (count - 1) / 4, lower, lower + equal - 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_grows_into_the_dead_band),
        cmocka_unit_test(it_reaches_any_most_in_few_steps),
        cmocka_unit_test(the_target_sets_the_size),
        cmocka_unit_test(it_shrinks_when_the_efficiency_falls),
        cmocka_unit_test(a_growth_without_gain_is_undone),
        cmocka_unit_test(ranks_on_one_gpu_shrink_to_one),
        cmocka_unit_test(a_lost_trial_keeps_its_nodes_and_returns),
        cmocka_unit_test(probes_become_rare),
        cmocka_unit_test(findings_age),
        cmocka_unit_test(the_pause_follows_the_cost),
        cmocka_unit_test(no_time_is_absolute),
        cmocka_unit_test(a_run_near_its_end_stays),
        cmocka_unit_test(it_computes_on_while_nodes_queue),
        cmocka_unit_test(a_dear_resize_waits_longer_for_the_whole_grant),
        cmocka_unit_test(part_of_a_grant_is_used_or_given_back),
        cmocka_unit_test(nodes_that_trickle_in_make_one_resize),
        cmocka_unit_test(a_waiting_job_gets_nodes_within_the_pause),
        cmocka_unit_test(idle_nodes_go_first_and_are_not_taken_back_at_once),
        cmocka_unit_test(nodes_are_not_given_in_vain),
        cmocka_unit_test(lost_nodes_are_replaced),
        cmocka_unit_test(a_decision_stands_for_a_moment_and_is_then_dropped),
        cmocka_unit_test(a_burst_leaves_a_settled_run_alone),
        cmocka_unit_test(it_settles_on_noisy_and_bursty_timings),
        cmocka_unit_test(samples_without_figures_are_passed_over),
        cmocka_unit_test(any_samples_give_possible_decisions),
        cmocka_unit_test(the_window_agrees_with_counting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

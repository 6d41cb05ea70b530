#include "check.h"
#include "physics/lincs.h"

#include <string.h>

static const lincs_settings thorough = {8, 3, 0.75F, false, false, false};

static double distance(vec3 a, vec3 b)
{
    return sqrtf(vec3_norm2(vec3_sub(a, b)));
}

/* Constraint forces are internal and central: they change neither momentum, and they meet the
 * lengths. That fixes the answer. The bounds are a few roundings of 0.1 nm. */
static void check_group(const group_shape *shape, const vec3 *from, random_stream *stream)
{
    vec3 to[GROUP_MAX_ATOMS] = {{0}};
    for (int k = 0; k < shape->atoms; k++) {
        to[k] = vec3_add(from[k], random_vector(stream, 0.003));
    }
    const constraint_output out = group_constrain(shape, &thorough, 0, from, to);
    vec3 momentum = {0};
    vec3 torque = {0};
    for (int k = 0; k < shape->atoms; k++) {
        to[k] = vec3_add(to[k], out.move[k]);
        momentum = vec3_add_scaled(momentum, shape->mass[k], out.move[k]);
        torque = vec3_add_scaled(torque, shape->mass[k], vec3_cross(from[k], out.move[k]));
        assert_near(distance(to[k], to[0]), k ? shape->length[k] : 0, 2e-7);
        assert_near(distance(out.impulse[k], vec3_scale(k ? shape->mass[k] : 0, out.move[k])), 0,
                    1e-8);
    }
    if (shape->form == GROUP_WATER) {
        assert_near(distance(to[1], to[2]), shape->length[0], 2e-7);
    }
    assert_near(sqrtf(vec3_norm2(momentum)), 0, 1e-7);
    assert_near(sqrtf(vec3_norm2(torque)), 0, 5e-8);
    assert_false(out.turned_far);
}

static settle_frame random_axes(random_stream *stream)
{
    const vec3 x = vec3_unit(random_vector(stream, 1));
    const vec3 y = vec3_unit(vec3_cross(x, random_vector(stream, 1)));
    return (settle_frame){x, y, vec3_cross(x, y)};
}

static const group_shape water = {
    GROUP_WATER, 3, {0, 1, 2}, {16, 1, 1}, .length = {0.16F, 0.1F, 0.1F}};

static void place_water(random_stream *stream, vec3 *from)
{
    const settle_frame frame = random_axes(stream);
    from[1] = axes_into(&frame, vec3_of(0.08F, 0.06F, 0));
    from[2] = axes_into(&frame, vec3_of(-0.08F, 0.06F, 0));
}

static group_shape place_cluster(int atoms, random_stream *stream, vec3 *from)
{
    const vec3 corners[] = {{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}};
    const group_shape cluster = {GROUP_HYDROGEN_CLUSTER,
                                 atoms,
                                 {0},
                                 {12, 1, 3, 1, 2},
                                 .length = {0, 0.1F, 0.11F, 0.09F, 0.1F}};
    const settle_frame frame = random_axes(stream);
    for (int k = 1; k < atoms; k++) {
        from[k] = vec3_scale(cluster.length[k], axes_into(&frame, vec3_unit(corners[k - 1])));
    }
    return cluster;
}

static void settle_meets_its_constraints(void **state)
{
    (void)state;
    random_stream stream = random_start(2, 0, RANDOM_THERMOSTAT, 0);
    for (int trial = 0; trial < 1000; trial++) {
        vec3 from[GROUP_MAX_ATOMS] = {{0}};
        place_water(&stream, from);
        check_group(&water, from, &stream);
    }
}

static void lincs_meets_its_constraints(void **state)
{
    (void)state;
    random_stream stream = random_start(3, 0, RANDOM_THERMOSTAT, 0);
    for (int trial = 0; trial < 1000; trial++) {
        vec3 from[GROUP_MAX_ATOMS] = {{0}};
        const group_shape cluster = place_cluster(2 + trial % 4, &stream, from);
        check_group(&cluster, from, &stream);
    }
}

/* Every choice of frozen atoms in a cluster of three hydrogens. Frozen ones couple the others
 * strongly, so the series needs a high order. */
static void frozen_atoms_of_a_hydrogen_cluster_stay_put(void **state)
{
    (void)state;
    const lincs_settings settings = {32, 3, 0.75F, false, false, false};
    random_stream stream = random_start(4, 0, RANDOM_THERMOSTAT, 0);
    for (unsigned trial = 0; trial < 320; trial++) {
        const unsigned frozen = trial % 16;
        vec3 from[GROUP_MAX_ATOMS] = {{0}};
        vec3 to[GROUP_MAX_ATOMS] = {{0}};
        const group_shape cluster = place_cluster(4, &stream, from);
        for (int k = 0; k < cluster.atoms; k++) {
            to[k] = vec3_add(from[k], random_vector(&stream, frozen >> k & 1 ? 0 : 0.002));
        }
        const constraint_output out = group_constrain(&cluster, &settings, frozen, from, to);
        vec3 momentum = vec3_scale(cluster.mass[0], out.move[0]);
        for (int k = 0; k < cluster.atoms; k++) {
            to[k] = vec3_add(to[k], out.move[k]);
            momentum = vec3_add(momentum, out.impulse[k]);
            assert_true(!(frozen >> k & 1) || vec3_norm2(out.move[k]) == 0);
            assert_near(distance(to[k], to[0]), cluster.length[k], 2e-7);
            assert_near(sqrtf(vec3_norm2(vec3_cross(from[k], out.impulse[k]))), 0, 5e-8);
        }
        /* A free anchor takes the reaction to each arm's impulse, even a frozen arm's. */
        assert_true(frozen & 1 || sqrtf(vec3_norm2(momentum)) < 1e-7);
    }
}

static double stretching(const vec3 *from, const vec3 *push, int i, int j)
{
    return vec3_dot(vec3_unit(vec3_sub(from[i], from[j])), vec3_sub(push[i], push[j]));
}

/* What is left stretches no constraint, and what is taken is made of central forces. The bounds are
 * a few roundings of a push of 1. */
static void check_projection(group_shape shape, unsigned frozen, const vec3 *from,
                             random_stream *stream)
{
    vec3 push[GROUP_MAX_ATOMS] = {{0}};
    for (int k = 0; k < shape.atoms; k++) {
        shape.mass[k] = 1;
        push[k] = random_vector(stream, frozen >> k & 1 ? 0 : 1);
    }
    const constraint_output out = group_project(
        &shape, &(lincs_settings){32, 1, 0.75F, false, false, false}, frozen, from, push);
    vec3 force = {0};
    vec3 torque = {0};
    for (int k = 0; k < shape.atoms; k++) {
        push[k] = vec3_add(push[k], out.move[k]);
        force = vec3_add(force, k ? out.impulse[k] : out.move[k]);
        torque = vec3_add(torque, vec3_cross(from[k], out.move[k]));
        assert_near(k ? stretching(from, push, k, 0) : 0, 0, 5e-6);
        assert_true(!(frozen >> k & 1) || vec3_norm2(out.move[k]) == 0);
    }
    if (shape.form == GROUP_WATER) {
        assert_near(stretching(from, push, 1, 2), 0, 5e-6);
    }
    assert_near(sqrtf(vec3_norm2(force)), 0, 5e-6);
    assert_near(sqrtf(vec3_norm2(torque)), 0, 5e-7);
}

static void projection_removes_what_would_stretch(void **state)
{
    (void)state;
    random_stream stream = random_start(5, 0, RANDOM_THERMOSTAT, 0);
    for (int trial = 0; trial < 200; trial++) {
        vec3 from[GROUP_MAX_ATOMS] = {{0}};
        place_water(&stream, from);
        check_projection(water, 0, from, &stream);
        const group_shape cluster = place_cluster(2 + trial % 4, &stream, from);
        check_projection(cluster, 0, from, &stream);
        check_projection(cluster, 2, from, &stream);
    }
}

/* The lengths are those of the old positions. */
typedef struct {
    int bonds;
    int ends[GROUP_MAX_ATOMS][2];
    int sides; /* so many of the first bonds are in a triangle */
    float mass[GROUP_MAX_ATOMS];
    vec3 from[GROUP_MAX_ATOMS];
} chain;

static const chain chains[] = {
    {4,
     {{0, 1}, {1, 2}, {2, 3}, {3, 4}},
     0,
     {12, 14, 12, 16, 1},
     {{0, 0, 0}, {0.12F, 0.08F, 0}, {0.24F, 0, 0}, {0.32F, 0.02F, 0.12F}, {0.4F, 0.07F, 0.1F}}},
    {5,
     {{0, 1}, {1, 2}, {2, 0}, {2, 3}, {3, 4}},
     3,
     {12, 14, 12, 16, 1},
     {{0, 0, 0}, {0, 0.14F, 0}, {0.12F, 0.07F, 0}, {0.22F, 0.07F, 0.1F}, {0.3F, 0.12F, 0.08F}}},
};

static void run_round(const chain *c, const lincs_settings *settings, unsigned round, vec3 *move,
                      float *aims)
{
    vec3 impulse[GROUP_MAX_ATOMS] = {{0}};
    for (int b = 0; b < (round & ROUND_OF_TRIANGLES ? c->sides : c->bonds); b++) {
        const int i = c->ends[b][0];
        const int j = c->ends[b][1];
        const vec3 bond = vec3_sub(c->from[j], c->from[i]);
        const lincs_output out = lincs_correct(settings, round, sqrtf(vec3_norm2(bond)), bond,
                                               vec4_of(move[i], 1 / c->mass[i]),
                                               vec4_of(move[j], 1 / c->mass[j]), &aims[b]);
        assert_false(out.turned_far);
        impulse[i] = vec3_add(impulse[i], out.impulse);
        impulse[j] = vec3_sub(impulse[j], out.impulse);
    }
    for (int k = 0; k < GROUP_MAX_ATOMS; k++) {
        move[k] = vec3_add_scaled(move[k], 1 / c->mass[k], impulse[k]);
    }
}

/* Returns the worst error of length. However few the rounds, both momenta must be kept. */
static double solve_coupled(const chain *c, lincs_settings settings, const vec3 *unconstrained,
                            vec3 *move)
{
    float aims[GROUP_MAX_ATOMS] = {0};
    memcpy(move, unconstrained, GROUP_MAX_ATOMS * sizeof *move);
    for (int round = 0; round < lincs_rounds(&settings, c->sides > 0); round++) {
        run_round(c, &settings, lincs_round(&settings, c->sides > 0, round), move, aims);
    }
    vec3 momentum = {0};
    vec3 torque = {0};
    for (int k = 0; k < GROUP_MAX_ATOMS; k++) {
        const vec3 impulse = vec3_scale(c->mass[k], vec3_sub(move[k], unconstrained[k]));
        momentum = vec3_add(momentum, impulse);
        torque = vec3_add(torque, vec3_cross(c->from[k], impulse));
    }
    assert_near(sqrtf(vec3_norm2(momentum)), 0, 1e-7);
    assert_near(sqrtf(vec3_norm2(torque)), 0, 5e-8);
    double worst = 0;
    for (int b = 0; b < c->bonds; b++) {
        const int i = c->ends[b][0];
        const int j = c->ends[b][1];
        const double length =
            distance(vec3_add(c->from[i], move[i]), vec3_add(c->from[j], move[j]));
        worst = fmax(worst, fabs(length - distance(c->from[i], c->from[j])));
    }
    return worst;
}

/* The default order leaves at most a hundredth of errors that reach 0.01 nm, and a high one only
 * rounding. */
static void rounds_converge_on_a_chain_and_a_triangle(void **state)
{
    (void)state;
    random_stream stream = random_start(6, 0, RANDOM_THERMOSTAT, 0);
    for (int trial = 0; trial < 400; trial++) {
        const chain *c = &chains[trial % LENGTH(chains)];
        vec3 unconstrained[GROUP_MAX_ATOMS];
        vec3 move[GROUP_MAX_ATOMS];
        for (int k = 0; k < GROUP_MAX_ATOMS; k++) {
            unconstrained[k] = random_vector(&stream, 0.002);
        }
        assert_near(solve_coupled(c, (lincs_settings){4, 1, 0.75F, false, false, false},
                                  unconstrained, move),
                    0, 1e-4);
        assert_near(solve_coupled(c, thorough, unconstrained, move), 0, 2e-7);
    }
}

/* At orders too low to converge, so that a round too many or too few would show. */
static void rounds_sum_the_same_series_as_a_hydrogen_cluster(void **state)
{
    (void)state;
    random_stream stream = random_start(7, 0, RANDOM_THERMOSTAT, 0);
    for (int trial = 0; trial < 60; trial++) {
        const lincs_settings settings = {trial % 3, trial % 2, 0.75F, false, false, false};
        chain c = {.bonds = 4, .ends = {{0, 1}, {0, 2}, {0, 3}, {0, 4}}};
        const group_shape cluster = place_cluster(GROUP_MAX_ATOMS, &stream, c.from);
        vec3 unconstrained[GROUP_MAX_ATOMS];
        vec3 to[GROUP_MAX_ATOMS];
        vec3 move[GROUP_MAX_ATOMS];
        for (int k = 0; k < GROUP_MAX_ATOMS; k++) {
            c.mass[k] = cluster.mass[k];
            unconstrained[k] = random_vector(&stream, 0.003);
            to[k] = vec3_add(c.from[k], unconstrained[k]);
        }
        solve_coupled(&c, settings, unconstrained, move);
        const constraint_output out = group_constrain(&cluster, &settings, 0, c.from, to);
        for (int k = 0; k < GROUP_MAX_ATOMS; k++) {
            assert_near(distance(move[k], vec3_add(unconstrained[k], out.move[k])), 0, 5e-8);
        }
    }
}

static void rounds_project_a_push(void **state)
{
    (void)state;
    random_stream stream = random_start(8, 0, RANDOM_THERMOSTAT, 0);
    for (const chain *c = chains; c < chains + LENGTH(chains); c++) {
        float aims[GROUP_MAX_ATOMS] = {1, 1, 1, 1, 1}; /* left by an earlier step */
        vec3 push[GROUP_MAX_ATOMS];
        for (int k = 0; k < GROUP_MAX_ATOMS; k++) {
            push[k] = random_vector(&stream, 1);
        }
        for (int round = 0; round < 60; round++) {
            run_round(c, &thorough, round ? 0 : ROUND_AIMS_AT_REST, push, aims);
        }
        for (int b = 0; b < c->bonds; b++) {
            assert_near(stretching(c->from, push, c->ends[b][0], c->ends[b][1]), 0, 5e-6);
        }
    }
}

static void impossible_steps_are_not_hidden(void **state)
{
    (void)state;
    const group_shape bond = {GROUP_HYDROGEN_CLUSTER, 2, {0}, {12, 1}, .length = {0, 0.1F}};
    const vec3 from[GROUP_MAX_ATOMS] = {{0}, {0.08F, 0.06F, 0}, {-0.08F, 0.06F, 0}};
    vec3 to[GROUP_MAX_ATOMS] = {{0}, {0.08F, 0.06F, 0.06F}, {-0.08F, 0.06F, 0}};
    assert_true(group_constrain(&bond, &thorough, 0, from, to).turned_far);
    to[1].z = 0.3F;
    assert_true(isnan(group_constrain(&bond, &thorough, 0, from, to).move[1].x));
    assert_true(isnan(group_constrain(&water, &thorough, 0, from, to).move[1].x));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settle_meets_its_constraints),
        cmocka_unit_test(lincs_meets_its_constraints),
        cmocka_unit_test(frozen_atoms_of_a_hydrogen_cluster_stay_put),
        cmocka_unit_test(projection_removes_what_would_stretch),
        cmocka_unit_test(rounds_converge_on_a_chain_and_a_triangle),
        cmocka_unit_test(rounds_sum_the_same_series_as_a_hydrogen_cluster),
        cmocka_unit_test(rounds_project_a_push),
        cmocka_unit_test(impossible_steps_are_not_hidden),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

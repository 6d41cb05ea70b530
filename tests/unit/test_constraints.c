#include "check.h"
#include "physics/constraints.h"

static const lincs_settings thorough = {8, 3, 0.75F};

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
    const constraint_output out = group_constrain(shape, &thorough, from, to);
    vec3 momentum = {0};
    vec3 torque = {0};
    for (int k = 0; k < shape->atoms; k++) {
        to[k] = vec3_add(to[k], out.move[k]);
        momentum = vec3_add_scaled(momentum, shape->mass[k], out.move[k]);
        torque = vec3_add_scaled(torque, shape->mass[k], vec3_cross(from[k], out.move[k]));
        assert_near(distance(to[k], to[0]), k ? shape->length[k] : 0, 2e-7);
    }
    if (shape->form == GROUP_WATER) {
        assert_near(distance(to[1], to[2]), shape->length[0], 2e-7);
    }
    assert_near(sqrtf(vec3_norm2(momentum)), 0, 1e-7);
    assert_near(sqrtf(vec3_norm2(torque)), 0, 5e-8);
    assert_false(out.turned_far);
}

static axes random_axes(random_stream *stream)
{
    const vec3 x = vec3_unit(random_vector(stream, 1));
    const vec3 y = vec3_unit(vec3_cross(x, random_vector(stream, 1)));
    return (axes){x, y, vec3_cross(x, y)};
}

static const group_shape water = {GROUP_WATER, 3, {0, 1, 2}, {16, 1, 1}, {0.16F, 0.1F, 0.1F}};

static void settle_meets_its_constraints(void **state)
{
    (void)state;
    random_stream stream = random_start(2, 0, RANDOM_THERMOSTAT, 0);
    for (int trial = 0; trial < 1000; trial++) {
        const axes frame = random_axes(&stream);
        const vec3 from[GROUP_MAX_ATOMS] = {{0},
                                            axes_into(&frame, vec3_of(0.08F, 0.06F, 0)),
                                            axes_into(&frame, vec3_of(-0.08F, 0.06F, 0))};
        check_group(&water, from, &stream);
    }
}

static void lincs_meets_its_constraints(void **state)
{
    (void)state;
    const vec3 corners[] = {{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}};
    random_stream stream = random_start(3, 0, RANDOM_THERMOSTAT, 0);
    for (int trial = 0; trial < 1000; trial++) {
        const group_shape star = {
            GROUP_STAR, 2 + trial % 4, {0}, {12, 1, 3, 1, 2}, {0, 0.1F, 0.11F, 0.09F, 0.1F}};
        const axes frame = random_axes(&stream);
        vec3 from[GROUP_MAX_ATOMS] = {{0}};
        for (int k = 1; k < star.atoms; k++) {
            from[k] = vec3_scale(star.length[k], axes_into(&frame, vec3_unit(corners[k - 1])));
        }
        check_group(&star, from, &stream);
    }
}

static void impossible_steps_are_not_hidden(void **state)
{
    (void)state;
    const group_shape bond = {GROUP_STAR, 2, {0}, {12, 1}, {0, 0.1F}};
    const vec3 from[GROUP_MAX_ATOMS] = {{0}, {0.08F, 0.06F, 0}, {-0.08F, 0.06F, 0}};
    vec3 to[GROUP_MAX_ATOMS] = {{0}, {0.08F, 0.06F, 0.06F}, {-0.08F, 0.06F, 0}};
    assert_true(group_constrain(&bond, &thorough, from, to).turned_far);
    to[1].z = 0.3F;
    assert_true(isnan(group_constrain(&bond, &thorough, from, to).move[1].x));
    assert_true(isnan(group_constrain(&water, &thorough, from, to).move[1].x));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settle_meets_its_constraints),
        cmocka_unit_test(lincs_meets_its_constraints),
        cmocka_unit_test(impossible_steps_are_not_hidden),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

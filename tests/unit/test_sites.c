#include "check.h"
#include "physics/sites.h"

/* Each with its position for the arms below. */
static const struct {
    term_parameters p;
    vec3 worked;
} sites[] = {
    {{.site = {FUNCTION_SITE_1, 0, 0, 0}}, {0, 0, 0}},
    {{.site = {FUNCTION_SITE_2, 0.3F, 0, 0}}, {0.03F, 0, 0}},
    {{.site = {FUNCTION_SITE_2FD, -0.07F, 0, 0}}, {-0.07F, 0, 0}},
    {{.site = {FUNCTION_SITE_3, 0.3F, 0.5F, 0}}, {0.055F, 0.05F, 0}},
    {{.site = {FUNCTION_SITE_3FD, 0.8F, 0.05F, 0}}, {0.03F, 0.04F, 0}},
    {{.site = {FUNCTION_SITE_3FAD, -0.06F, 0.08F, 0}}, {-0.06F, 0.08F, 0}},
    {{.site = {FUNCTION_SITE_3OUT, 0.3F, 0.5F, -4}}, {0.055F, 0.05F, -0.04F}},
    {{.site = {FUNCTION_SITE_4FD, 0.4F, 0.4F, -0.06F}}, {-0.04F, -0.04F, -0.02F}},
    {{.site = {FUNCTION_SITE_4FDN, 1, 2, 0.09F}}, {0.06F, 0.03F, 0.06F}},
    {{.site = {FUNCTION_SITE_N, 0, 0.25F, 0}}, {0, 0, 0}},
};

static const vec3 arms[3] = {{0.1F, 0, 0}, {0.05F, 0.1F, 0}, {0, 0, 0.05F}};

static double distance(vec3 a, vec3 b)
{
    return sqrtf(vec3_norm2(vec3_sub(a, b)));
}

/* A weighted site makes only its share of the move. The bound is a few roundings of 0.1 nm. */
static void positions_match_worked_values(void **state)
{
    (void)state;
    const vec3 now = {0.02F, -0.01F, 0.03F};
    const vec3 links[] = {vec3_scale(-1, now), arms[0], vec3_sub(arms[1], arms[0]),
                          vec3_sub(arms[2], arms[1])};
    for (int i = 0; i < LENGTH(sites); i++) {
        const term_parameters *p = &sites[i].p;
        const float share = p->site.function == FUNCTION_SITE_N ? 0.25F : 1;
        assert_near(distance(site_evaluate(p, arms, now).position, sites[i].worked), 0, 5e-8);
        assert_near(
            distance(site_move(p, links), vec3_scale(share, vec3_sub(sites[i].worked, now))), 0,
            5e-8);
    }
}

/* The spread forces must do the work that the force on the site does, in any move of an atom. A
 * central difference in single precision is good to about a part in a thousand. */
static void spread_forces_match_finite_differences(void **state)
{
    (void)state;
    random_stream stream = random_start(1, 0, RANDOM_THERMOSTAT, 0);
    const float h = 2e-4F;
    for (int trial = 0; trial < 100 * LENGTH(sites); trial++) {
        const term_parameters *p = &sites[trial % LENGTH(sites)].p;
        const vec3 f = vec3_unit(random_vector(&stream, 1));
        vec3 r[3];
        for (int k = 0; k < 3; k++) {
            r[k] = vec3_add(arms[k], random_vector(&stream, 0.015));
        }
        const site_output out = site_evaluate(p, r, f);
        vec3 torque = {0};
        for (int k = 0; k < 3; k++) {
            const vec3 along = vec3_unit(random_vector(&stream, 1));
            const vec3 arm = r[k];
            r[k] = vec3_add_scaled(arm, h, along);
            const vec3 above = site_evaluate(p, r, f).position;
            r[k] = vec3_add_scaled(arm, -h, along);
            const vec3 travel = vec3_sub(above, site_evaluate(p, r, f).position);
            r[k] = arm;
            assert_near(vec3_dot(out.force[k], along), vec3_dot(f, travel) / (2 * h), 1e-3);
            torque = vec3_add(torque, vec3_cross(arm, out.force[k]));
        }
        assert_near(distance(torque, vec3_cross(out.position, f)), 0, 2e-7);
    }
}

/* This site is linear, so a difference of any size is exact but for rounding. */
static void a_water_site_spreads_as_it_moves(void **state)
{
    (void)state;
    const group_shape water = {.form = GROUP_WATER, .atoms = 4, .site_weight = {0.1F, 0.2F}};
    vec3 x[] = {{1, 2, 3}, {1.1F, 2, 3}, {1, 2.1F, 3}};
    assert_near(distance(water_site_of(&water, x), vec3_of(1.01F, 2.02F, 3)), 0, 5e-7);
    const vec3 before[] = {{1, 0, 2}, {0, -1, 1}, {2, 1, 0}, {0.5F, -2, 1}};
    vec3 f[] = {before[0], before[1], before[2], before[WATER_SITE]};
    water_site_spread(&water, f);
    assert_true(vec3_norm2(f[WATER_SITE]) == 0);
    random_stream stream = random_start(2, 0, RANDOM_THERMOSTAT, 0);
    for (int trial = 0; trial < 30; trial++) {
        const int k = trial % 3;
        const vec3 site = water_site_of(&water, x);
        const vec3 move = random_vector(&stream, 0.1);
        x[k] = vec3_add(x[k], move);
        assert_near(vec3_dot(vec3_sub(f[k], before[k]), move),
                    vec3_dot(before[WATER_SITE], vec3_sub(water_site_of(&water, x), site)), 2e-6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(positions_match_worked_values),
        cmocka_unit_test(spread_forces_match_finite_differences),
        cmocka_unit_test(a_water_site_spreads_as_it_moves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

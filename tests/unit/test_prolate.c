#include "check.h"
#include "physics/nonbonded.h"
#include "physics/pair.h"
#include "physics/pme.h"
#include "physics/prolate.h"
#include "plan/mesh_choice.h"

static run_settings pme_settings(double cutoff, int size, int order, double rtol)
{
    run_settings s = {.rcoulomb = cutoff,
                      .rvdw = cutoff,
                      .epsilon_r = 1,
                      .grid = {size, size, size},
                      .pme_order = order,
                      .ewald_rtol = rtol};
    s.choices[CHOICE_COULOMB] = COULOMB_PME;
    return s;
}

/* By the integral that defines I0, which the trapezoidal rule gives to all digits. */
static double profile(double c, double x)
{
    const int points = 24;
    double sum = 0;
    for (int i = 0; i < points; i++) {
        sum += exp(c * sqrt(1 - x * x) * cos(PI * (i + 0.5) / points));
    }
    return sum / points - 1;
}

/* Of x^power cos(k x) times the profile, from 0 to `end`, by Simpson's rule. */
static double integral(double c, double end, int power, double k)
{
    const int steps = 200;
    double sum = 0;
    for (int i = 0; i <= steps; i++) {
        const double x = end * i / steps;
        sum += (i == 0 || i == steps ? 1 : 2 + 2 * (i % 2)) * profile(c, x) * pow(x, power) *
               cos(k * x);
    }
    return sum * end / (3 * steps);
}

/* With a bandwidth of so many quarters. The cut-offs take turns. */
static run_settings split_settings(int quarters)
{
    run_settings s = pme_settings(quarters % 2 ? 0.8 : 1.5, 20, 5, 1e-5);
    s.prolate.bandwidth = quarters / 4.0;
    return s;
}

/* For every bandwidth that can be chosen. The tolerances are a few roundings of the largest values,
 * and far below what each bandwidth leaves out. */
static void the_fits_match_the_integrals_of_the_profile(void **state)
{
    (void)state;
    for (int n = 4 * PROLATE_LEAST_BANDWIDTH; n <= 4 * PROLATE_MOST_BANDWIDTH; n++) {
        const run_settings s = split_settings(n);
        const double c = s.prolate.bandwidth;
        const double rc = s.rcoulomb;
        const pair_model model = pair_model_of(&s);
        const double whole = integral(c, 1, 0, 0);
        for (int i = 1; i <= 40; i++) {
            const double x = i / 40.0;
            const double r = x * rc;
            const double screen = integral(c, x, 0, 0) / whole / r;
            const double force = (screen - profile(c, x) / whole / rc) / (r * r);
            assert_near(rational_at(&model.screen, (float)(r * r)), screen, 1e-6 * screen);
            assert_near(rational_at(&model.screen_force, (float)(r * r)), force, 2e-6 * force);
            const double k = x * prolate_band_limit(c);
            const float m2 = (float)pow(k / (2 * PI * rc), 2);
            const double amplitude = integral(c, 1, 0, k) / whole;
            assert_near(spectrum_mode_at(&model.spectrum, m2).amplitude, amplitude,
                        1e-7 + 2e-6 * amplitude);
        }
        const coulomb_shape shape = coulomb_shape_of(&s, &model);
        assert_near(shape.screen_at_zero, profile(c, 0) / whole / rc, 1e-7);
        assert_near(shape.volume_integral, 2 * PI * rc * rc * integral(c, 1, 2, 0) / whole, 1e-7);
        assert_near(shape.curvature, c * c / 2 / whole / pow(rc, 3), 1e-6 * shape.curvature);
    }
}

/* Both are volume integrals of the squared error of the force between unit charges. */
static void the_pairs_force_errs_by_a_fifth_of_the_missing_modes(void **state)
{
    (void)state;
    enum { SHELLS = 200 };
    for (int n = 4 * PROLATE_LEAST_BANDWIDTH; n <= 4 * PROLATE_MOST_BANDWIDTH; n++) {
        const run_settings s = split_settings(n);
        const double c = s.prolate.bandwidth;
        const double rc = s.rcoulomb;
        const pair_model model = pair_model_of(&s);
        const prolate_cloud cloud = prolate_of(c);
        double error2 = 0;
        for (int i = 0; i < SHELLS; i++) {
            const double x = (i + 0.5) / SHELLS;
            const double used = screen_force_at(&model, model.screening, (float)pow(x * rc, 2));
            const double miss = x * (used * pow(rc, 3) - prolate_screen_force(&cloud, x * x));
            error2 += 4 * PI * x * x * miss * miss / SHELLS;
        }
        assert_int_equal(model.screening, c <= 12 ? SCREEN_POLYNOMIAL : SCREEN_RATIONAL);
        assert_true(error2 < 0.2 * 0.2 * prolate_truncation_error(c));
    }
}

/* The first keeps the charge on the grid, and the second keeps the forces continuous. */
static void a_widened_window_sums_to_one_and_is_smooth(void **state)
{
    (void)state;
    for (int order = 5; order <= PME_MOST_ORDER; order++) {
        const spline before = spline_at(1, order, 0.05F);
        const spline after = spline_at(0, order, 0.05F);
        for (int k = 0; k < order; k++) {
            const int next = (k + 1) % order;
            assert_near(before.weight[next], after.weight[k], 1e-7);
            assert_near(before.slope[next], after.slope[k], 2e-7);
        }
        assert_near(before.weight[0], 0, 1e-7);
        assert_near(before.slope[0], 0, 1e-7);
        for (int i = 0; i < 10; i++) {
            const spline s = spline_at((float)i / 10, order, 0.05F);
            double sum = 0;
            for (int k = 0; k < order; k++) {
                sum += s.weight[k];
                assert_true(s.weight[k] < 2.0F / 3); /* which a GPU's spreading relies on */
            }
            assert_near(sum, 1, 2e-7);
        }
    }
}

static const charge_spectrum no_order = {.volume = 1000};

static periodic_box cube(float edge)
{
    return box_of(vec3_of(edge, 0, 0), vec3_of(0, edge, 0), vec3_of(0, 0, edge));
}

static void the_grid_shrinks_alike_for_any_size_of_box(void **state)
{
    (void)state;
    for (int size = 25; size <= 800; size *= 2) {
        run_settings s = pme_settings(1, size, 4, 1e-5);
        const periodic_box box = cube(0.12F * (float)size);
        assert_true(mesh_choose_prolate(&s, &box, &no_order));
        assert_near(s.prolate.spacing, 0.26, 0.03);
        for (int axis = 0; axis < 3; axis++) {
            assert_true(s.grid[axis] * s.prolate.spacing >= box.a.x && s.grid[axis] <= size / 2);
        }
    }
}

static void an_input_too_accurate_to_match_is_kept(void **state)
{
    (void)state;
    run_settings s = pme_settings(1, 150, 6, 1e-9);
    const run_settings before = s;
    const periodic_box box = cube(3);
    assert_false(mesh_choose_prolate(&s, &box, &no_order));
    assert_memory_equal(s.grid, before.grid, sizeof s.grid);
    assert_false(settings_use_prolate(&s));
}

static void the_grid_follows_a_growing_box_up_to_the_inputs(void **state)
{
    (void)state;
    run_settings s = pme_settings(1, 50, 4, 1e-5);
    periodic_box box = cube(6);
    assert_true(mesh_choose_prolate(&s, &box, &no_order));
    const int first = s.grid[0];
    assert_false(mesh_follow_box(&s, &box));
    box = box_of(vec3_of(5, 0, 0), vec3_of(0, 9, 0), vec3_of(0, 0, 1000));
    assert_true(mesh_follow_box(&s, &box));
    assert_int_equal(s.grid[0], first);
    assert_true(s.grid[1] * s.prolate.spacing >= 9 && s.grid[1] < 40);
    assert_int_equal(s.grid[2], 50);
    assert_false(mesh_follow_box(&s, &box));
}

static void rows_are_multiples_of_four_where_that_costs_little(void **state)
{
    (void)state;
    const int sizes[][2] = {{69, 72}, {97, 100}, {17, 18}, {49, 50}, {63, 64}};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        run_settings s = pme_settings(1, 6, 5, 1e-5);
        s.prolate = (prolate_settings){11, .spacing = 1, .finest = {200, 200, 200}};
        const periodic_box box = cube((float)sizes[i][0]);
        assert_true(mesh_follow_box(&s, &box));
        assert_int_equal(s.grid[2], sizes[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fits_match_the_integrals_of_the_profile),
        cmocka_unit_test(the_pairs_force_errs_by_a_fifth_of_the_missing_modes),
        cmocka_unit_test(a_widened_window_sums_to_one_and_is_smooth),
        cmocka_unit_test(the_grid_shrinks_alike_for_any_size_of_box),
        cmocka_unit_test(an_input_too_accurate_to_match_is_kept),
        cmocka_unit_test(the_grid_follows_a_growing_box_up_to_the_inputs),
        cmocka_unit_test(rows_are_multiples_of_four_where_that_costs_little),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

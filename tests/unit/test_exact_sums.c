/* The order of the terms must not change a bit of a sum, and the sum must be right. */
#include "base/team.h"
#include "check.h"

enum { TERMS = 4000, ORDERS = 8, SLOTS = 2 * EXACT_FORCE_RUN };

/* Of both signs, and spread evenly over the powers of ten from `least` to `most`. */
static void draw_terms(float terms[TERMS], double least, double most)
{
    random_stream stream = random_start(1, 0, RANDOM_FRICTION, 0);
    for (int i = 0; i < TERMS; i++) {
        const double size = least * pow(most / least, random_uniform(&stream));
        terms[i] = (float)(random_uniform(&stream) < 0.5 ? -size : size);
    }
}

static void shuffle(float terms[TERMS], int seed)
{
    random_stream stream = random_start(2, seed, RANDOM_FRICTION, 0);
    for (int i = TERMS - 1; i > 0; i--) {
        const int other = int_min((int)(random_uniform(&stream) * (i + 1)), i);
        const float kept = terms[i];
        terms[i] = terms[other];
        terms[other] = kept;
    }
}

/* Returns how many other orders give another result than the first, which is left in `first`. */
static int count_differences(double (*sum)(const float *), float terms[TERMS], double *first)
{
    int count = 0;
    *first = sum(terms);
    for (int order = 0; order < ORDERS; order++) {
        shuffle(terms, order);
        count += sum(terms) != *first;
    }
    return count;
}

static double true_sum(const float *terms)
{
    long double total = 0;
    for (int i = 0; i < TERMS; i++) {
        total += terms[i];
    }
    return (double)total;
}

static double sum_in_a_double(const float *terms)
{
    double total = 0;
    for (int i = 0; i < TERMS; i++) {
        total += terms[i];
    }
    return total;
}

static double sum_as_forces(const float *terms)
{
    double forces[3 * SLOTS] = {0};
    for (int i = 0; i < TERMS; i++) {
        force_add_exact(forces, 0, vec3_of(0, terms[i], 0));
    }
    return *exact_force_at(forces, 0, 1);
}

static double sum_on_a_grid(const float *terms)
{
    float point = 0;
    for (int i = 0; i < TERMS; i++) {
        grid_add(&point, terms[i], exact_quantum_for(1.5F));
    }
    return point;
}

/* The second of two sums. A term's copy depends on its turn. */
static double sum_in_bins(const float *terms)
{
    enum { COPIES = EXACT_SUM_COPIES, STRIDE = 2 };
    double values[EXACT_SUM_BINS * COPIES * STRIDE] = {0};
    const sum_table sums = {values, STRIDE, COPIES, EXACT_SUM_BINS};
    for (int i = 0; i < TERMS; i++) {
        sum_add(sums_copy(sums, i % COPIES), 1, terms[i]);
    }
    const double total = sums_take(sums, 1);
    for (int i = 0; i < LENGTH(values); i++) {
        assert_true(values[i] == 0);
    }
    return total;
}

static void rounding_matches_worked_values(void **state)
{
    assert_true(exact_round(0.3F, 0.25F) == 0.25F);
    assert_true(exact_round(-0.4F, 0.25F) == -0.5F);
    assert_true(exact_round(0.375F, 0.25F) == 0.5F && exact_round(0.625F, 0.25F) == 0.5F);
    assert_true(exact_round(3e30F, 0.25F) == 3e30F);
    assert_true(exact_round(-1e-30F, 0) == -1e-30F);
    assert_true(isnan(exact_round(NAN, 0.25F)) && exact_round(INFINITY, 0.25F) == INFINITY);
    assert_true(exact_quantum_for(1.5F) == 0x1p-23F && exact_quantum_for(5) == 0x1p-21F);
    (void)state;
}

/* A term is off by half a quantum or by one unit in its last place, at random. */
static void forces_do_not_depend_on_the_order(void **state)
{
    float terms[TERMS];
    double got = 0;
    draw_terms(terms, 1e-9, 1e5);
    assert_true(count_differences(sum_in_a_double, terms, &got) > 0);
    assert_int_equal(count_differences(sum_as_forces, terms, &got), 0);
    assert_near(got, true_sum(terms), 1e5 * 0x1p-23);
    draw_terms(terms, 1e-9, 1e-3);
    assert_near(sum_as_forces(terms), true_sum(terms), 2 * sqrt(TERMS) * EXACT_FORCE_QUANTUM);
    (void)state;
}

static double sum_as_home_forces(const float *terms)
{
    vec4 plain = {0};
    double exact[3 * EXACT_FORCE_RUN] = {0};
    for (int i = 0; i < TERMS; i++) {
        force_add_repeatably((force_target){&plain, exact, 1}, 0, vec3_of(terms[i], 0, 0));
    }
    return plain.x + *exact_force_at(exact, 0, 0);
}

/* Most of these go to the plain force, and each is off by up to half a quantum. */
static void coarse_forces_do_not_depend_on_the_order(void **state)
{
    float terms[TERMS];
    double got = 0;
    draw_terms(terms, 1e-5, 1e5);
    assert_int_equal(count_differences(sum_as_home_forces, terms, &got), 0);
    assert_near(got, true_sum(terms), 2 * sqrt(TERMS) * COARSE_FORCE_QUANTUM);
    (void)state;
}

/* As in a minimisation whose atoms overlap. */
static void forces_beyond_the_exact_range_stay_right(void **state)
{
    float terms[TERMS];
    draw_terms(terms, 1, 1e30);
    assert_near(sum_as_forces(terms), true_sum(terms), 1e30 * TERMS * 0x1p-53);
    (void)state;
}

static void each_slot_and_axis_has_a_place_of_its_own(void **state)
{
    double forces[3 * SLOTS] = {0};
    for (int slot = 0; slot < SLOTS; slot++) {
        force_add_exact(forces, slot, vec3_scale((float)slot + 1, vec3_of(1, 100, -1)));
    }
    for (int slot = 0; slot < SLOTS; slot++) {
        const vec3 f = exact_force(forces, slot);
        exact_force_clear(forces, slot);
        assert_true(f.x == (float)slot + 1 && f.y == 100 * f.x && f.z == -f.x);
    }
    for (int i = 0; i < LENGTH(forces); i++) {
        assert_true(forces[i] == 0);
    }
    (void)state;
}

static void charges_do_not_depend_on_the_order(void **state)
{
    float terms[TERMS];
    double got = 0;
    draw_terms(terms, 1e-9, 1e-2);
    assert_int_equal(count_differences(sum_on_a_grid, terms, &got), 0);
    assert_near(got, true_sum(terms), 2 * sqrt(TERMS) * exact_quantum_for(1.5F));
    (void)state;
}

/* Only the sum over the bins rounds. */
static void binned_sums_do_not_depend_on_the_order_at_any_scale(void **state)
{
    const double ranges[][2] = {{1e-20, 1e-10}, {1e-6, 1e6}, {1e-30, 1e30}};
    for (int k = 0; k < LENGTH(ranges); k++) {
        float terms[TERMS];
        double got = 0;
        draw_terms(terms, ranges[k][0], ranges[k][1]);
        assert_true(count_differences(sum_in_a_double, terms, &got) > 0);
        assert_int_equal(count_differences(sum_in_bins, terms, &got), 0);
        assert_near(got, true_sum(terms), 1e-13 * ranges[k][1]);
    }
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rounding_matches_worked_values),
        cmocka_unit_test(forces_do_not_depend_on_the_order),
        cmocka_unit_test(coarse_forces_do_not_depend_on_the_order),
        cmocka_unit_test(forces_beyond_the_exact_range_stay_right),
        cmocka_unit_test(each_slot_and_axis_has_a_place_of_its_own),
        cmocka_unit_test(charges_do_not_depend_on_the_order),
        cmocka_unit_test(binned_sums_do_not_depend_on_the_order_at_any_scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

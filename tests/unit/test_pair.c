#include "check.h"
#include "physics/pair.h"

static pair_model model_for(int coulomb, double cutoff, double rtol)
{
    run_settings s = {.rcoulomb = cutoff, .rvdw = cutoff, .epsilon_r = 1, .ewald_rtol = rtol};
    s.choices[CHOICE_COULOMB] = coulomb;
    s.choices[CHOICE_COULOMB_MODIFIER] = s.choices[CHOICE_VDW_MODIFIER] = MODIFIER_SHIFT;
    return pair_model_of(&s);
}

static pair_output at(const pair_model *model, double r, float counts, float c6, float c12)
{
    return pair_interact_any(
        model, (pair_input){1, 6 * c6, 12 * c12, (float)(r * r) + PAIR_LEAST_R2, counts});
}

/* The bound is the fit's own error, plus a few roundings. */
static void ewald_fit_matches_the_error_function(void **state)
{
    (void)state;
    for (int digits = 4; digits <= 36; digits++) {
        const double rtol = pow(10, -digits / 4.0);
        const double cutoff = 0.7 + 0.06 * digits;
        const double bound = 3e-6;
        const pair_model model = model_for(COULOMB_PME, cutoff, rtol);
        const double beta = model.beta;
        assert_near(erfc(beta * cutoff), rtol, 1e-5 * rtol);
        for (int k = 1; k <= 4000; k++) {
            const double r = cutoff * k / 4000;
            const double screen = erf(beta * r) / r;
            const double force = (screen - 2 * beta / sqrt(PI) * exp(-pow(beta * r, 2))) / (r * r);
            const pair_output excluded = at(&model, r, 0, 0, 0);
            assert_near(excluded.coulomb, -screen, bound * screen);
            assert_near(excluded.f_over_r, -force, bound * force);
        }
    }
}

static void potentials_vanish_at_the_cutoff_and_give_the_forces(void **state)
{
    (void)state;
    const int methods[] = {COULOMB_CUTOFF, COULOMB_FIELD, COULOMB_PME};
    const float c6 = 2.6e-3F;
    const float c12 = 2.6e-6F;
    for (int m = 0; m < LENGTH(methods); m++) {
        const pair_model model = model_for(methods[m], 1.1, 1e-5);
        assert_near(at(&model, 1.1, 1, c6, c12).coulomb, 0, 1e-6);
        assert_near(at(&model, 1.1, 1, c6, c12).lj, 0, 1e-8);
        assert_near(at(&model, 0.3, 1, c6, c12).lj,
                    c12 * (pow(0.3, -12) - pow(1.1, -12)) - c6 * (pow(0.3, -6) - pow(1.1, -6)),
                    1e-5);
        for (int k = 0; k < 160; k++) {
            const double r = 0.28 + 0.005 * k;
            const double h = 1e-3 * r;
            const float counts = (float)(k % 2);
            const pair_output above = at(&model, r + h, counts, c6, c12);
            const pair_output below = at(&model, r - h, counts, c6, c12);
            const double force =
                ((double)below.coulomb - above.coulomb + below.lj - above.lj) / (2 * h);
            assert_near(at(&model, r, counts, c6, c12).f_over_r * r, force,
                        3e-3 * (1 + fabs(force)));
        }
    }
}

static void atoms_may_coincide_unless_they_repel(void **state)
{
    (void)state;
    const pair_model model = model_for(COULOMB_PME, 1, 1e-5);
    const pair_output excluded = at(&model, 0, 0, 1e-3F, 1e-6F);
    assert_near(excluded.coulomb, -2 * model.beta / sqrt(PI), 1e-5);
    assert_true(excluded.lj == 0 && isfinite(excluded.f_over_r));
    const pair_output inert = pair_interact_any(&model, (pair_input){0, 0, 0, PAIR_LEAST_R2, 1});
    assert_true(inert.f_over_r == 0 && inert.coulomb == 0 && inert.lj == 0);
    assert_true(!isfinite(at(&model, 0, 1, 1e-3F, 1e-6F).f_over_r));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ewald_fit_matches_the_error_function),
        cmocka_unit_test(potentials_vanish_at_the_cutoff_and_give_the_forces),
        cmocka_unit_test(atoms_may_coincide_unless_they_repel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

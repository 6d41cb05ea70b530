#include "check.h"
#include "physics/nonbonded.h"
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

static md_system switched(int modifier, double rcoulomb)
{
    md_system sys = {.settings = {.rcoulomb = rcoulomb,
                                  .rvdw = 1.2,
                                  .rvdw_switch = 1,
                                  .epsilon_r = 1,
                                  .ewald_rtol = 1e-5}};
    sys.settings.choices[CHOICE_COULOMB] = COULOMB_PME;
    sys.settings.choices[CHOICE_VDW_MODIFIER] = modifier;
    return sys;
}

static pair_model switched_model(int modifier, double rcoulomb)
{
    const md_system sys = switched(modifier, rcoulomb);
    return pair_model_of(&sys.settings);
}

/* For the potential r^-n, without charges. */
static pair_output power_at(const pair_model *model, int n, double r)
{
    return pair_interact_any(model,
                             (pair_input){0, n == 6 ? -6 : 0, n == 12 ? 12 : 0, (float)(r * r), 1});
}

/* The force switch's values come from solving for its two coefficients and integrating the force
 * numerically. Halfway, the potential switch is 1/2 and has the slope -15/8 over its width. */
static void switches_have_their_worked_values(void **state)
{
    (void)state;
    const pair_model force = switched_model(MODIFIER_FORCE_SWITCH, 1.2);
    assert_near(power_at(&force, 6, 0.5).lj, 63.465094, 5e-5);
    assert_near(power_at(&force, 12, 0.5).lj, 4095.7352, 5e-3);
    assert_near(power_at(&force, 6, 1.1).lj, 0.07113898, 1e-6);
    assert_near(power_at(&force, 12, 1.1).lj, 0.08750243, 1e-6);
    assert_near(power_at(&force, 6, 1.1).f_over_r * 1.1, 1.9975073, 1e-5);
    assert_near(power_at(&force, 12, 1.1).f_over_r * 1.1, 2.6114317, 1e-5);
    const pair_model potential = switched_model(MODIFIER_POTENTIAL_SWITCH, 1.2);
    assert_near(power_at(&potential, 6, 0.5).lj, 64, 5e-5);
    assert_near(power_at(&potential, 6, 1.1).lj, pow(1.1, -6) / 2, 2e-6);
    assert_near(power_at(&potential, 6, 1.1).f_over_r * 1.1,
                3 * pow(1.1, -7) + pow(1.1, -6) * 15 / 8 / 0.2, 2e-5);
}

static const int modifiers[] = {MODIFIER_SHIFT, MODIFIER_FORCE_SWITCH, MODIFIER_POTENTIAL_SWITCH};

/* The tolerance is the rounding of the energies over the step, plus the step's own error. */
static void switches_give_their_forces_and_end_at_their_own_cutoff(void **state)
{
    (void)state;
    for (int trial = 0; trial < 4 * LENGTH(modifiers); trial++) {
        const int n = trial % 2 ? 6 : 12;
        const bool twin = trial / 2 % 2;
        const pair_model model = switched_model(modifiers[trial / 4], twin ? 1.4 : 1.2);
        for (int k = 0; k < 90; k++) {
            const double r = 0.305 + 0.01 * k;
            const double h = 5e-4 * r;
            const double force =
                ((double)power_at(&model, n, r - h).lj - power_at(&model, n, r + h).lj) / (2 * h);
            assert_near(power_at(&model, n, r).f_over_r * r, force, 2e-3 * (1 + fabs(force)));
        }
        assert_near(power_at(&model, n, 1.1999999).lj, 0, 1e-6);
        const pair_output excluded = at(&model, 1.1, 0, 1, 1);
        assert_true(excluded.lj == 0 && excluded.f_over_r == at(&model, 1.1, 0, 0, 0).f_over_r);
        const pair_output inert =
            pair_interact_any(&model, (pair_input){0, 0, 0, PAIR_LEAST_R2, 1});
        assert_true(inert.f_over_r == 0 && inert.lj == 0);
        if (twin) {
            const pair_output beyond = at(&model, 1.3, 1, 1, 1);
            assert_true(model.cutoff2 == (float)(1.4 * 1.4) && beyond.lj == 0 &&
                        beyond.coulomb > 0);
            assert_true(beyond.f_over_r == at(&model, 1.3, 1, 0, 0).f_over_r);
        }
    }
}

/* For two atoms with the potential -r^-6. Before r = 0.8 only the shift is missing. */
static void the_dispersion_correction_restores_the_whole_potential(void **state)
{
    (void)state;
    topology_atom atom = {.mass = 1};
    molecule_type type = {
        .copies = 2, .atom_count = 1, .atoms = &atom, .excluded_start = (int[]){0, 0}};
    parameter_set lj = {FUNCTION_LENNARD_JONES, .values = {1, 0}};
    for (int m = 0; m < LENGTH(modifiers); m++) {
        md_system sys = switched(modifiers[m], 1.4);
        sys.settings.choices[CHOICE_DISPERSION] = DISPERSION_ENERGY_PRESSURE;
        sys.top = (topology){.atom_count = 2,
                             .lj_type_count = 1,
                             .parameters = &lj,
                             .type_count = 1,
                             .types = &type};
        const pair_model model = pair_model_of(&sys.settings);
        const double shift = pow(0.8, -6) - power_at(&model, 6, 0.8).lj;
        double energy = shift * pow(0.8, 3) / 3 + pow(1.2, -3) / 3;
        double virial = 2 * pow(1.2, -3);
        for (int k = 0; k < 4000; k++) {
            const double r = 0.8 + 1e-4 * (k + 0.5);
            const pair_output kept = power_at(&model, 6, r);
            energy += 1e-4 * r * r * (pow(r, -6) - kept.lj);
            virial += 1e-4 * pow(r, 4) * (6 * pow(r, -8) - kept.f_over_r);
        }
        const uniform_terms terms = uniform_terms_of(&sys, &model, END_A);
        assert_near(terms.dispersion_energy, -2 * 4 * PI * energy, 1e-4);
        assert_near(terms.dispersion_virial, 2 * 4 * PI * virial / 6, 1e-4);
        assert_near(terms.dispersion_offset, shift, 5e-6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ewald_fit_matches_the_error_function),
        cmocka_unit_test(potentials_vanish_at_the_cutoff_and_give_the_forces),
        cmocka_unit_test(atoms_may_coincide_unless_they_repel),
        cmocka_unit_test(switches_have_their_worked_values),
        cmocka_unit_test(switches_give_their_forces_and_end_at_their_own_cutoff),
        cmocka_unit_test(the_dispersion_correction_restores_the_whole_potential),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

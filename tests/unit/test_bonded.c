#include "check.h"
#include "physics/bonded.h"

/* Phases of 30 and 100 degrees. */
static const term_parameters parameters[TERM_TYPES] = {
    [TERM_BOND] = {.harmonic = {0.15F, 2e5F}},
    [TERM_ANGLE] = {.harmonic = {1.9F, 400}},
    [TERM_PROPER] = {.torsion = {0.8660254F, 0.5F, 5, 3}},
    [TERM_RYCKAERT_BELLEMANS] = {.ryckaert = {9, 12, -13, -3, 26, -31}},
    [TERM_IMPROPER] = {.torsion = {-0.1736482F, 0.9848078F, 160, 1}},
    [TERM_PERIODIC_IMPROPER] = {.torsion = {-1, 0, 4, 2}},
    [TERM_PAIR_14] = {.pair = {6e-5F, 12e-10F, 69.5F}},
};

static double energy_of(int type, const vec3 *links)
{
    const term_output out = term_evaluate(type, &parameters[type], links, -0.3F);
    return (double)out.energy + out.coulomb;
}

/* Right angles, and a dihedral angle of +60 degrees. */
static void energies_match_worked_values(void **state)
{
    (void)state;
    const vec3 links[] = {{-0.2F, 0, 0}, {0, 0, 0.15F}, {0.05F, 0.08660254F, 0}};
    const double degree = PI / 180;
    const double worked[TERM_TYPES] = {
        [TERM_BOND] = 1e5 * 0.05 * 0.05,
        [TERM_ANGLE] = 200 * pow(PI / 2 - 1.9, 2),
        [TERM_PROPER] = 5 * (1 + cos(150 * degree)),
        [TERM_RYCKAERT_BELLEMANS] = 9 - 12 / 2.0 - 13 / 4.0 + 3 / 8.0 + 26 / 16.0 + 31 / 32.0,
        [TERM_IMPROPER] = 80 * pow(40 * degree, 2),
        [TERM_PERIODIC_IMPROPER] = 4 * (1 + cos(-60 * degree)),
        [TERM_PAIR_14] = 1e-10 / pow(0.2, 12) - 1e-5 / pow(0.2, 6) - 69.5 * 0.3 / 0.2,
    };
    for (int type = 0; type < TERM_TYPES; type++) {
        assert_near(energy_of(type, links), worked[type], 1e-5 * (1 + fabs(worked[type])));
    }
}

static vec3 random_link(random_stream *stream)
{
    return vec3_scale(0.14F + 0.04F * (float)random_uniform(stream),
                      vec3_unit(random_vector(stream, 1)));
}

/* A central difference in single precision is good to about a part in a thousand. */
static void gradients_match_finite_differences(void **state)
{
    (void)state;
    random_stream stream = random_start(1, 0, RANDOM_THERMOSTAT, 0);
    const float h = 2e-4F;
    for (int trial = 0; trial < 100 * TERM_TYPES; trial++) {
        const int type = trial % TERM_TYPES;
        vec3 links[3];
        for (int k = 0; k < 3; k++) {
            do { /* not nearly straight, where a dihedral angle changes too fast to difference */
                links[k] = random_link(&stream);
            } while (k > 0 && fabsf(vec3_dot(vec3_unit(links[k]), vec3_unit(links[k - 1]))) > 0.8F);
        }
        const term_output out = term_evaluate(type, &parameters[type], links, -0.3F);
        if (type == TERM_IMPROPER && out.energy > 80 * 3.1 * 3.1) {
            continue; /* its cusp */
        }
        for (int k = 0; k < 3; k++) {
            const vec3 along = vec3_unit(random_vector(&stream, 1));
            const vec3 link = links[k];
            links[k] = vec3_add_scaled(link, h, along);
            const double above = energy_of(type, links);
            links[k] = vec3_add_scaled(link, -h, along);
            const double slope = (above - energy_of(type, links)) / (2 * h);
            links[k] = link;
            assert_near(vec3_dot(out.gradient[k], along), slope,
                        1e-3 * (sqrtf(vec3_norm2(out.gradient[k])) + 2 * fabs(above) + 100));
        }
    }
}

static void degenerate_shapes_give_finite_forces(void **state)
{
    (void)state;
    const vec3 shapes[][3] = {{{0.1F, 0, 0}, {0.1F, 0, 0}, {0.1F, 0, 0}}, {{0, 0, 0}}};
    for (int type = 0; type < TERM_PAIR_14; type++) {
        for (int shape = 0; shape < LENGTH(shapes); shape++) {
            const term_output out = term_evaluate(type, &parameters[type], shapes[shape], 0);
            assert_true(
                isfinite(out.energy + vec3_norm2(out.gradient[0]) + vec3_norm2(out.gradient[1])));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(energies_match_worked_values),
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(degenerate_shapes_give_finite_forces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

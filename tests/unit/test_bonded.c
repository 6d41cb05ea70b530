#include "check.h"
#include "forces/field/formula.h"
#include "physics/bonded.h"

enum { LINKS = TERM_MAX_ATOMS - 1, MAP_FIRST = 7, MAP_SIDE = 24 };

/* Phases of 30 and 100 degrees. */
static const term_parameters parameters[TERM_FORCE_TYPES] = {
    [TERM_BOND] = {.harmonic = {0.15F, 2e5F, 0, 0}},
    [TERM_GROMOS_BOND] = {.harmonic = {0.0225F, 4e6F, 0, 0}},
    [TERM_HARMONIC] = {.harmonic = {0.3F, 1000, 0, 0}},
    [TERM_RESTRAINT_POTENTIAL] = {.series = {0.1F, 0.12F, 0.17F, 800}},
    [TERM_ANGLE] = {.harmonic = {1.9F, 400, 0, 0}},
    [TERM_GROMOS_ANGLE] = {.harmonic = {-0.3F, 500, 0, 0}},
    [TERM_RESTRICTED_ANGLE] = {.harmonic = {-0.6F, 50, 0, 0}},
    [TERM_UREY_BRADLEY] = {.harmonic = {1.9F, 400, 0.22F, 2e4F}},
    [TERM_PROPER] = {.torsion = {0.8660254F, 0.5F, 5, 3, 0}},
    [TERM_RYCKAERT_BELLEMANS] = {.series = {9, 12, -13, -3, 26, -31}},
    [TERM_BENDING_TORSION] = {.series = {20, 8, -12, 16, 32, 0}},
    [TERM_FOURIER] = {.series = {3, -2, 8, 4, -16, 0}},
    [TERM_IMPROPER] = {.torsion = {-0.1736482F, 0.9848078F, 160, 1, 0}},
    [TERM_PERIODIC_IMPROPER] = {.torsion = {-1, 0, 4, 2, 0}},
    [TERM_CMAP] = {.map = {MAP_FIRST, MAP_SIDE}},
    [TERM_PAIR_14] = {.pair = {6e-5F, 12e-10F, 69.5F, 0}},
    [TERM_POSITION_RESTRAINT] = {.restraint = {{1000, 300, 2000}, 0}},
    [TERM_FLAT_BOTTOM] = {.restraint = {{1000, 1000, 1000}, 0.05F}},
    [TERM_DIHEDRAL_RESTRAINT] = {.torsion = {-0.1736482F, 0.9848078F, 160, 1, 0.3F}},
};

static vec4 maps[MAP_FIRST + MAP_SIDE * MAP_SIDE];

/* The energy that the map samples, and its derivatives per degree. */
static vec4 surface(double phi, double psi)
{
    const double d = RADIANS_PER_DEGREE;
    return (vec4){(float)(3 * sin(phi) + 2 * cos(psi) + 4 * sin(phi - 2 * psi)),
                  (float)(d * (3 * cos(phi) + 4 * cos(phi - 2 * psi))),
                  (float)(d * (-2 * sin(psi) - 8 * cos(phi - 2 * psi))),
                  (float)(d * d * 8 * sin(phi - 2 * psi))};
}

static int fill_map(void **state)
{
    (void)state;
    for (int i = 0; i < MAP_SIDE; i++) {
        for (int j = 0; j < MAP_SIDE; j++) {
            maps[MAP_FIRST + i * MAP_SIDE + j] =
                surface(2 * PI * i / MAP_SIDE - PI, 2 * PI * j / MAP_SIDE - PI);
        }
    }
    return 0;
}

static term_output evaluate(int type, const term_parameters *p, const vec3 *links)
{
    return term_evaluate(type, p, maps, links, -0.3F);
}

static double energy_of(int type, const term_parameters *p, const vec3 *links)
{
    const term_output out = evaluate(type, p, links);
    return (double)out.energy + out.coulomb;
}

static void check_energy(int type, const vec3 *links, double worked)
{
    assert_near(energy_of(type, &parameters[type], links), worked, 1e-5 * (1 + fabs(worked)));
}

/* Right angles, and dihedral angles of +60 and +90 degrees. */
static void energies_match_worked_values(void **state)
{
    (void)state;
    const vec3 links[LINKS] = {
        {-0.2F, 0, 0}, {0, 0, 0.15F}, {0.05F, 0.08660254F, 0}, {-0.08660254F, 0.05F, 0}};
    const double degree = PI / 180;
    const double worked[TERM_FORCE_TYPES] = {
        [TERM_BOND] = 1e5 * 0.05 * 0.05,
        [TERM_GROMOS_BOND] = 1e6 * 0.0175 * 0.0175,
        [TERM_HARMONIC] = 500 * 0.1 * 0.1,
        [TERM_RESTRAINT_POTENTIAL] = 400 * 0.05 * 0.05 + 800 * 0.05 * 0.03,
        [TERM_ANGLE] = 200 * pow(PI / 2 - 1.9, 2),
        [TERM_GROMOS_ANGLE] = 250 * 0.3 * 0.3,
        [TERM_RESTRICTED_ANGLE] = 25 * 0.6 * 0.6,
        [TERM_UREY_BRADLEY] = 200 * pow(PI / 2 - 1.9, 2) + 1e4 * 0.03 * 0.03,
        [TERM_PROPER] = 5 * (1 + cos(150 * degree)),
        [TERM_RYCKAERT_BELLEMANS] = 9 - 12 / 2.0 - 13 / 4.0 + 3 / 8.0 + 26 / 16.0 + 31 / 32.0,
        [TERM_BENDING_TORSION] = 20 - 4 - 3 - 2 + 2,
        [TERM_FOURIER] = 3 + 1 + 2 - 0.5 - 1,
        [TERM_IMPROPER] = 80 * pow(40 * degree, 2),
        [TERM_PERIODIC_IMPROPER] = 4 * (1 + cos(-60 * degree)),
        [TERM_CMAP] = -sin(60 * degree),
        [TERM_PAIR_14] = 1e-10 / pow(0.2, 12) - 1e-5 / pow(0.2, 6) - 69.5 * 0.3 / 0.2,
        [TERM_POSITION_RESTRAINT] = 500 * 0.2 * 0.2,
        [TERM_FLAT_BOTTOM] = 500 * 0.15 * 0.15,
        [TERM_DIHEDRAL_RESTRAINT] = 80 * pow(40 * degree - 0.3, 2),
    };
    for (int type = 0; type < TERM_FORCE_TYPES; type++) {
        check_energy(type, links, worked[type]);
    }
}

/* Right angles hide the powers of a sine. These are 120 and 150 degrees, with a twist of +90. */
static void oblique_energies_match_worked_values(void **state)
{
    (void)state;
    const vec3 links[LINKS] = {{-0.17320508F, 0, 0.1F}, {0, 0, 0.15F}, {0, 0.05F, 0.08660254F}};
    check_energy(TERM_GROMOS_ANGLE, links, 250 * 0.2 * 0.2);
    check_energy(TERM_RESTRICTED_ANGLE, links, 25 * 0.1 * 0.1 / 0.75);
    check_energy(TERM_BENDING_TORSION, links, 20 * pow(0.75, 1.5) / 8);
    check_energy(TERM_DIHEDRAL_RESTRAINT, links, 0);
}

/* A cubic is off by at most h^4 / 384 of the fourth derivative, which makes 9e-4 over both axes,
 * and its slope by h^3 / 125 of it. The samples include both ends of each axis. */
static void cmap_interpolates_its_surface(void **state)
{
    (void)state;
    for (int i = 0; i <= 50; i++) {
        for (int j = 0; j <= 70; j++) {
            const double phi = PI * (i - 25) / 25;
            const double psi = PI * (j - 35) / 35;
            const vec3 found = cmap_at(maps + MAP_FIRST, MAP_SIDE, (float)phi, (float)psi);
            const vec4 exact = surface(phi, psi);
            assert_near(found.x, exact.x, 1e-3);
            assert_near(found.y, exact.y / RADIANS_PER_DEGREE, 2e-3);
            assert_near(found.z, exact.z / RADIANS_PER_DEGREE, 1e-2);
        }
    }
}

static vec3 random_link(random_stream *stream)
{
    return vec3_scale(0.14F + 0.04F * (float)random_uniform(stream),
                      vec3_unit(random_vector(stream, 1)));
}

static void random_links(random_stream *stream, vec3 *links)
{
    for (int k = 0; k < LINKS; k++) {
        do { /* not nearly straight, where a dihedral angle changes too fast to difference */
            links[k] = random_link(stream);
        } while (k > 0 && fabsf(vec3_dot(vec3_unit(links[k]), vec3_unit(links[k - 1]))) > 0.8F);
    }
}

/* The slope of the energy as each link moves along its own vector. */
static double slope_along(int type, const term_parameters *p, const vec3 *links, const vec3 *along,
                          float h)
{
    vec3 above[LINKS];
    vec3 below[LINKS];
    for (int k = 0; k < LINKS; k++) {
        above[k] = vec3_add_scaled(links[k], h, along[k]);
        below[k] = vec3_add_scaled(links[k], -h, along[k]);
    }
    return (energy_of(type, p, above) - energy_of(type, p, below)) / (2 * h);
}

/* A central difference in single precision is good to about a part in a thousand. */
static void check_gradients(int type, const term_parameters *p, const vec3 *links,
                            random_stream *stream)
{
    const term_output out = evaluate(type, p, links);
    const double energy = fabs(energy_of(type, p, links));
    for (int k = 0; k < LINKS; k++) {
        vec3 along[LINKS] = {{0}};
        along[k] = vec3_unit(random_vector(stream, 1));
        assert_near(vec3_dot(out.gradient[k], along[k]), slope_along(type, p, links, along, 2e-4F),
                    1e-3 * (sqrtf(vec3_norm2(out.gradient[k])) + 2 * energy + 100));
    }
}

/* An element of the virial is half the energy's slope in that strain. The bound is that of the
 * gradients, times half a link. */
static void check_virial(int type, const term_parameters *p, const vec3 *links)
{
    const vec3 units[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const int elements[TENSOR_SIZE][2] = {
        [XX] = {0, 0}, [YY] = {1, 1}, [ZZ] = {2, 2}, [XY] = {0, 1}, [XZ] = {0, 2}, [YZ] = {1, 2}};
    const term_output out = evaluate(type, p, links);
    float virial[TENSOR_SIZE] = {0};
    double size = 2 * fabs(energy_of(type, p, links)) + 100;
    for (int k = 0; k < LINKS; k++) {
        tensor_add_outer(virial, 0.5F, links[k], out.gradient[k]);
        size += sqrtf(vec3_norm2(out.gradient[k]));
    }
    for (int e = 0; e < TENSOR_SIZE; e++) {
        vec3 along[LINKS];
        for (int k = 0; k < LINKS; k++) {
            along[k] = vec3_scale(vec3_at(links[k], elements[e][0]), units[elements[e][1]]);
        }
        assert_near(virial[e], slope_along(type, p, links, along, 1e-3F) / 2, 8e-5 * size);
    }
}

/* A harmonic torsion has a cusp opposite its rest angle, and no second derivative where its slack
 * ends. */
static bool is_near_a_kink(int type, const vec3 *links)
{
    if (type != TERM_IMPROPER && type != TERM_DIHEDRAL_RESTRAINT) {
        return false;
    }
    const double twist = sqrt(energy_of(TERM_IMPROPER, &parameters[TERM_IMPROPER], links) / 80);
    return twist > 3.1 || (type == TERM_DIHEDRAL_RESTRAINT && fabs(twist - 0.3) < 0.01);
}

static void gradients_and_virials_match_finite_differences(void **state)
{
    (void)state;
    random_stream stream = random_start(1, 0, RANDOM_THERMOSTAT, 0);
    for (int trial = 0; trial < 100 * TERM_FORCE_TYPES; trial++) {
        const int type = trial % TERM_FORCE_TYPES;
        vec3 links[LINKS];
        do {
            random_links(&stream, links);
        } while (is_near_a_kink(type, links));
        check_gradients(type, &parameters[type], links, &stream);
        check_virial(type, &parameters[type], links);
    }
}

/* A sphere, a cylinder and a layer, from which the atom is 0.13, 0.05 and 0.12 nm away. */
static void flat_bottoms_keep_an_atom_in_or_out(void **state)
{
    (void)state;
    const vec3 links[LINKS] = {{0.03F, -0.04F, -0.12F}};
    const vec3 shapes[] = {{800, 800, 800}, {800, 800, 0}, {0, 0, 800}};
    const double distances[] = {0.13, 0.05, 0.12};
    const float radii[] = {0.02F, 0.2F, -0.02F, -0.2F};
    random_stream stream = random_start(2, 0, RANDOM_THERMOSTAT, 0);
    for (int shape = 0; shape < LENGTH(shapes); shape++) {
        const double excess[] = {distances[shape] - 0.02, 0, 0, 0.2 - distances[shape]};
        for (int r = 0; r < LENGTH(radii); r++) {
            const term_parameters p = {.restraint = {shapes[shape], radii[r]}};
            assert_near(energy_of(TERM_FLAT_BOTTOM, &p, links), 400 * excess[r] * excess[r], 1e-5);
            check_gradients(TERM_FLAT_BOTTOM, &p, links, &stream);
            check_virial(TERM_FLAT_BOTTOM, &p, links);
        }
    }
}

static void fields_match_worked_values(void **state)
{
    (void)state;
    const double faraday = 96.485332; /* kJ/mol/V */
    assert_near(field_force(&(electric_field){2, 0, 0, 0}, 7), 2 * faraday, 1e-5);
    assert_near(field_force(&(electric_field){2, PI / 3, 5, 0}, 1), faraday, 1e-5);
    assert_near(field_force(&(electric_field){2, PI / 3, 5, 0.5}, 6), faraday * exp(-2), 1e-5);
}

static void degenerate_shapes_give_finite_forces(void **state)
{
    (void)state;
    const vec3 shapes[][LINKS] = {{{0.1F, 0, 0}, {0.1F, 0, 0}, {0.1F, 0, 0}, {0.1F, 0, 0}},
                                  {{0, 0, 0}}};
    for (int type = 0; type < TERM_FORCE_TYPES; type++) {
        if (type == TERM_PAIR_14 || type == TERM_RESTRICTED_ANGLE) {
            continue; /* their energies diverge */
        }
        for (int shape = 0; shape < LENGTH(shapes); shape++) {
            const term_output out = evaluate(type, &parameters[type], shapes[shape]);
            for (int k = 0; k < LINKS; k++) {
                assert_true(isfinite(out.energy + vec3_norm2(out.gradient[k])));
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(energies_match_worked_values),
        cmocka_unit_test(oblique_energies_match_worked_values),
        cmocka_unit_test(cmap_interpolates_its_surface),
        cmocka_unit_test(gradients_and_virials_match_finite_differences),
        cmocka_unit_test(flat_bottoms_keep_an_atom_in_or_out),
        cmocka_unit_test(fields_match_worked_values),
        cmocka_unit_test(degenerate_shapes_give_finite_forces),
    };
    return cmocka_run_group_tests(tests, fill_map, NULL);
}

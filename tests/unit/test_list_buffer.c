#include "check.h"
#include "physics/list_buffer.h"
#include "physics/pair.h"
#include "physics/site_mobility.h"

#include <string.h>

/* Beads as in Martini. */
static const double bead_mass = 64, density = 8.3, temperature = 310, c6 = 0.2156, c12 = 2.324e-3;
enum { STEPS = 10, BEADS = 1000 };

static run_settings bead_settings(int modifier, double rcoulomb)
{
    run_settings s = {.dt = 0.02,
                      .rvdw = 1.1,
                      .rvdw_switch = 0.9,
                      .rcoulomb = rcoulomb,
                      .epsilon_r = 15,
                      .ewald_rtol = 1e-5,
                      .drift_tolerance = 2e-5};
    s.choices[CHOICE_COULOMB] = rcoulomb > s.rvdw ? COULOMB_PME : COULOMB_FIELD;
    s.choices[CHOICE_COULOMB_MODIFIER] = MODIFIER_SHIFT;
    s.choices[CHOICE_VDW_MODIFIER] = modifier;
    return s;
}

static double radius_for(run_settings s, float charge)
{
    topology_atom atom = {.mass = (float)bead_mass, .charge = charge};
    molecule_type type = {.copies = BEADS, .atom_count = 1, .atoms = &atom};
    parameter_set lj = {FUNCTION_LENNARD_JONES, .values = {c6, c12}};
    const md_system sys = {.settings = s,
                           .top = {.atom_count = BEADS,
                                   .lj_type_count = 1,
                                   .parameters = &lj,
                                   .type_count = 1,
                                   .types = &type}};
    arena pool = {0};
    const buffer_model buffer = buffer_model_of(&sys, temperature, density, &pool);
    const double radius = buffer_list_radius(&buffer, LIST_CLUSTER_BY_ATOM, STEPS);
    arena_free(&pool);
    return radius;
}

/* Integrates the real potential over the pairs that a list of single atoms misses at its end. */
static double drift_at(run_settings s, float charge, double radius)
{
    const pair_model model = pair_model_of(&s);
    const double sigma = sqrt(2 * BOLTZMANN * temperature / bead_mass) * (STEPS - 1) * s.dt;
    double energy = 0;
    for (int k = 0; k < 600; k++) {
        const double r = settings_cutoff(&s) - 1e-3 * (k + 0.5);
        const pair_output out =
            pair_interact_any(&model, (pair_input){model.coulomb * charge * charge, (float)(6 * c6),
                                                   (float)(12 * c12), (float)(r * r), 1});
        const double missed = erfc((radius - r) / sigma / sqrt(2)) / 2;
        energy += 1e-3 * 2 * PI * r * r * density * missed * (fabsf(out.lj) + fabsf(out.coulomb));
    }
    return energy / (STEPS * s.dt);
}

/* A list of clusters lacks under a third of those pairs, and gets half of the tolerance. The lower
 * bound is against waste. */
static void each_potential_gets_the_buffer_that_it_needs(void **state)
{
    (void)state;
    const int modifiers[] = {MODIFIER_SHIFT, MODIFIER_FORCE_SWITCH, MODIFIER_POTENTIAL_SWITCH};
    const double rcoulombs[] = {1.1, 1.12, 1.3};
    for (int trial = 0; trial < 18; trial++) {
        const run_settings s = bead_settings(modifiers[trial % 3], rcoulombs[trial / 3 % 3]);
        const float charge = trial < 9 ? 0 : 1;
        const double radius = radius_for(s, charge);
        const double drift = drift_at(s, charge, radius) / s.drift_tolerance;
        assert_true(radius >= settings_cutoff(&s));
        assert_near(drift, 0, 1.5);
        assert_true(drift > 0.3 || radius == settings_cutoff(&s));
    }
}

enum { PARENTS = 4, FIRST_CONSTRUCTION = 65, CONSTRUCTIONS = 10 };

static const float parent_masses[PARENTS] = {14, 12, 1, 16};
static const float site_parameters[CONSTRUCTIONS][3] = {{0},
                                                        {1.4F},
                                                        {0.1F},
                                                        {-0.6F, 0.9F},
                                                        {0.4F, -0.1F},
                                                        {-0.05F, 0.09F},
                                                        {-0.3F, -0.4F, 6},
                                                        {0.3F, 0.4F, -0.1F},
                                                        {0.9F, 1.2F, 0.1F},
                                                        {1, 1}};

/* The constructions, as GROMACS's manual gives them. */
static vec3 construct(int kind, const vec3 *x)
{
    const float *p = site_parameters[kind];
    const vec3 j = vec3_sub(x[1], x[0]);
    const vec3 k = vec3_sub(x[2], x[0]);
    const vec3 l = vec3_sub(x[3], x[0]);
    const vec3 in_plane = vec3_add_scaled(vec3_scale(p[0], j), p[1], k);
    const vec3 on_line = vec3_add_scaled(j, p[0], vec3_sub(k, j));
    const vec3 across = vec3_unit(vec3_cross(vec3_cross(j, k), j));
    const vec3 normal =
        vec3_cross(vec3_sub(vec3_scale(p[0], k), j), vec3_sub(vec3_scale(p[1], l), j));
    switch (kind) {
    case 1:
        return vec3_add_scaled(x[0], p[0], j);
    case 2:
        return vec3_add_scaled(x[0], p[0], vec3_unit(j));
    case 3:
        return vec3_add(x[0], in_plane);
    case 4:
        return vec3_add_scaled(x[0], p[1], vec3_unit(on_line));
    case 5:
        return vec3_add_scaled(vec3_add_scaled(x[0], p[0], vec3_unit(j)), p[1], across);
    case 6:
        return vec3_add_scaled(vec3_add(x[0], in_plane), p[2], vec3_cross(j, k));
    case 7:
        return vec3_add_scaled(x[0], p[2],
                               vec3_unit(vec3_add_scaled(on_line, p[1], vec3_sub(l, j))));
    case 8:
        return vec3_add_scaled(x[0], p[2], vec3_unit(normal));
    default:
        return x[0];
    }
}

/* Along one axis, in units of kT, by finite differences. */
static double velocity_variance(int kind, const vec3 *x)
{
    const float h = 1e-4F;
    double variance = 0;
    for (int k = 0; k < 3 * PARENTS; k++) {
        vec3 moved[PARENTS];
        memcpy(moved, x, sizeof moved);
        moved[k / 3] =
            vec3_add(x[k / 3], vec3_of(k % 3 == 0 ? h : 0, k % 3 == 1 ? h : 0, k % 3 == 2 ? h : 0));
        variance += vec3_norm2(vec3_sub(construct(kind, moved), construct(kind, x))) /
                    (3 * h * h * parent_masses[k / 3]);
    }
    return variance;
}

static void no_site_is_faster_than_its_mobility(void **state)
{
    (void)state;
    random_stream stream = random_start(2, 0, RANDOM_THERMOSTAT, 0);
    for (int trial = 0; trial < 20 * CONSTRUCTIONS; trial++) {
        const int kind = trial % CONSTRUCTIONS;
        topology_atom atoms[PARENTS + 1] = {0};
        vec3 x[PARENTS + 1] = {0};
        for (int k = 0; k < PARENTS; k++) {
            atoms[k].mass = parent_masses[k];
            x[k] = random_vector(&stream, 0.1);
        }
        const float *p = site_parameters[kind];
        parameter_set set = {FIRST_CONSTRUCTION + kind, .values = {p[0], p[1], p[2]}};
        molecule_type type = {.copies = 1, .atom_count = PARENTS + 1, .atoms = atoms};
        type.lists[set.function] = (interaction_list){1, 1 + function_describe(set.function)->atoms,
                                                      (int[]){0, PARENTS, 0, 1, 2, 3}};
        molecule_block block = {.type = &type, .molecules = 1};
        const md_system sys = {.top = {.parameters = &set, .block_count = 1, .blocks = &block},
                               .box = box_of(vec3_of(5, 0, 0), vec3_of(0, 5, 0), vec3_of(0, 0, 5)),
                               .x = x};
        arena pool = {0};
        const mobility site = site_mobilities(&sys, &type, &pool)[PARENTS];
        arena_free(&pool);
        const double bound = 1 / site.flight_mass + (site.rotor_mass > 0 ? 1 / site.rotor_mass : 0);
        const double variance = velocity_variance(kind, x);
        if (site.rotor_mass > 0) {
            assert_true(variance <= bound);
            assert_true(vec3_norm2(vec3_sub(construct(kind, x), x[0])) <=
                        1.001 * pow(site.rotor_radius, 2));
        } else {
            assert_near(bound, variance, 1e-2 * variance);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_potential_gets_the_buffer_that_it_needs),
        cmocka_unit_test(no_site_is_faster_than_its_mobility),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

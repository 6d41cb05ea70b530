/* The samples are seeded. Each bound is about four standard errors. */
#include "check.h"
#include "physics/barostats.h"
#include "physics/thermostats.h"

enum { SAMPLES = 400000 };

typedef struct {
    double sum, squares;
} moments;

static void sample(moments *m, double value)
{
    m->sum += value / SAMPLES;
    m->squares += value * value / SAMPLES;
}

static double variance(const moments *m)
{
    return m->squares - m->sum * m->sum;
}

/* Alone, the thermostat must give the kinetic energy its canonical gamma distribution. */
static void v_rescale_samples_the_canonical_distribution(void **state)
{
    (void)state;
    const double freedoms[] = {1, 2.5, 9, 3000.25};
    for (int i = 0; i < LENGTH(freedoms); i++) {
        const thermostat_group group = {
            .degrees_of_freedom = freedoms[i], .temperature = 300, .tau = 0.1};
        const double kt = BOLTZMANN * 300;
        const double mean = freedoms[i] * kt / 2;
        double kinetic = mean;
        moments m = {0};
        for (int step = 0; step < SAMPLES; step++) {
            random_stream noise = random_start(7, step, RANDOM_THERMOSTAT, i);
            kinetic *= pow(thermostat_v_rescale(&group, kinetic, 0.05, &noise), 2);
            sample(&m, kinetic);
        }
        assert_near(m.sum, mean, 0.013 * sqrt(mean * kt));
        assert_near(variance(&m), mean * kt, (0.015 + 0.03 / freedoms[i]) * mean * kt);
    }
}

/* From rest, the kicks alone must give each component the variance k T / m, and no correlation. */
static void langevin_kicks_reach_the_temperature(void **state)
{
    (void)state;
    const double thermal = BOLTZMANN * 300 / 16;
    vec3 v = {0};
    moments components[3] = {{0}};
    moments products[3] = {{0}};
    moments lagged = {0};
    for (int step = 0; step < SAMPLES; step++) {
        random_stream noise = random_start(9, step, RANDOM_FRICTION, 0);
        const vec3 before = v;
        v = langevin_kick(v, 0.6F, 300, 16, &noise);
        sample(&lagged, vec3_dot(before, v) / 3);
        for (int axis = 0; axis < 3; axis++) {
            sample(&components[axis], vec3_at(v, axis));
            sample(&products[axis], vec3_at(v, axis) * vec3_at(v, (axis + 1) % 3));
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        assert_near(components[axis].sum, 0, 0.013 * sqrt(thermal));
        assert_near(variance(&components[axis]), thermal, 0.013 * thermal);
        assert_near(products[axis].sum, 0, 0.01 * thermal);
    }
    assert_near(lagged.sum, 0.6 * thermal, 0.007 * thermal);
}

/* A gas that starts 30 K too hot swings about as far to the cold side. Leap-frog's error is of the
 * order of (2 pi dt / tau)^2 of the energy that is exchanged. */
static void nose_hoover_conserves_its_energy(void **state)
{
    (void)state;
    const thermostat_group group = {.degrees_of_freedom = 100, .temperature = 300, .tau = 1};
    const double per_kelvin = 50 * BOLTZMANN;
    const double dt = 0.002;
    const double mobility = nose_hoover_mobility(&group);
    assert_near(mobility, 4 * PI * PI / 300, 1e-12);
    double kinetic = 330 * per_kelvin;
    double least = kinetic;
    double friction = 0;
    double integral = 0;
    double first = 0;
    for (int step = 0; step < 20000; step++) {
        nose_hoover_advance(&group, mobility, kinetic, dt, &friction, &integral);
        const double before = kinetic;
        kinetic *= pow((1 - dt * friction / 2) / (1 + dt * friction / 2), 2);
        const double energy =
            (before + kinetic) / 2 + nose_hoover_energy(&group, mobility, friction, integral);
        first = step ? first : energy;
        assert_near(energy, first, 2e-4 * 30 * per_kelvin);
        least = fmin(least, kinetic);
    }
    /* It turns where T - T0 ln T is as at the start. */
    assert_near(least / per_kelvin, 271.876, 0.01);
}

static void annealing_follows_its_points(void **state)
{
    (void)state;
    const annealing_point points[] = {{0, 999}, {0, 300}, {2, 400}, {2, 200}, {6, 100}, {9, 999}};
    const struct {
        int annealing;
        double time, temperature;
    } cases[] = {
        {ANNEALING_NONE, 1, 250},      {ANNEALING_SINGLE, 0, 300},   {ANNEALING_SINGLE, 0.5, 325},
        {ANNEALING_SINGLE, 2, 400},    {ANNEALING_SINGLE, 3, 175},   {ANNEALING_SINGLE, 6, 100},
        {ANNEALING_SINGLE, 50, 100},   {ANNEALING_PERIODIC, 3, 175}, {ANNEALING_PERIODIC, 6, 300},
        {ANNEALING_PERIODIC, 13, 350},
    };
    thermostat_group group = {.temperature = 250, .first_point = 1, .point_count = 4};
    for (int i = 0; i < LENGTH(cases); i++) {
        group.annealing = cases[i].annealing;
        assert_near(annealed(group, points, cases[i].time).temperature, cases[i].temperature, 1e-9);
    }
    assert_near(annealed((thermostat_group){.temperature = -1}, NULL, 0).temperature, 0, 0);
}

static matrix on_all_axes(double value)
{
    return matrix_diagonal(value, value, value);
}

static barostat_settings barostat_of(int method, int shape, double pressure, double compressibility,
                                     double period)
{
    return (barostat_settings){method, shape,   on_all_axes(pressure), on_all_axes(compressibility),
                               period, .tau = 1};
}

static double volume_of(const matrix *box)
{
    return box->m[0][0] * box->m[1][1] * box->m[2][2];
}

/* An ideal gas at the pressure N k T / V has the mean volume (N + 1) k T / P. Returns the share of
 * the length in the steps of the logarithm of the volume. */
static double check_ideal_gas(int shape)
{
    const double atoms = 20;
    const barostat_settings barostat = barostat_of(BAROSTAT_C_RESCALE, shape, 100, 0.01, 0.02);
    const double unit = BOLTZMANN * 300 * BAR_PER_UNIT / 100;
    matrix box = matrix_diagonal(1, 1, atoms * unit);
    moments m = {0};
    moments length = {0};
    moments volume = {0};
    for (int step = 0; step < SAMPLES; step++) {
        random_stream noise = random_start(8, step, RANDOM_BAROSTAT, 0);
        const matrix pressure = on_all_axes(100 * atoms * unit / volume_of(&box));
        const matrix scaling = barostat_c_rescale(&barostat, &pressure, &box, 300, &noise);
        assert_true(scaling.m[0][0] == scaling.m[1][1]);
        box = matrix_product(&box, &scaling);
        sample(&m, volume_of(&box) / unit);
        sample(&length, log(scaling.m[2][2]));
        sample(&volume, log(volume_of(&scaling)));
    }
    assert_near(m.sum, atoms + 1, 0.3);
    assert_near(variance(&m), atoms + 1, 0.08 * atoms);
    return variance(&length) / variance(&volume);
}

static void c_rescale_samples_an_ideal_gas(void **state)
{
    (void)state;
    assert_near(check_ideal_gas(PRESSURE_ISOTROPIC), 1.0 / 9, 1e-9);
}

/* The length has its own noise. */
static void semi_isotropic_c_rescale_samples_an_ideal_gas(void **state)
{
    (void)state;
    assert_near(check_ideal_gas(PRESSURE_SEMI_ISOTROPIC), 1.0 / 3, 0.004);
}

/* A solid with the barostat's own compressibility, at rest in the box `rest`. Returns its energy.
 */
static double elastic_solid(const matrix *rest, const matrix *box, double compressibility,
                            matrix *pressure)
{
    const double stiffness = 3 * volume_of(rest) / compressibility;
    double energy = 0;
    *pressure = on_all_axes(0);
    for (int axis = 0; axis < 3; axis++) {
        const double strain = log(box->m[axis][axis] / rest->m[axis][axis]);
        pressure->m[axis][axis] = -stiffness * strain / volume_of(box);
        energy += stiffness * strain * strain / 2;
    }
    return energy / BAR_PER_UNIT;
}

/* The box's mass follows the longest edge, as in GROMACS. So energy is conserved only to about
 * the strain, here 3e-3, times what is exchanged. Returns when the volume first stops falling. */
static double check_parrinello_rahman(int shape, matrix rest)
{
    const double dt = 0.002;
    const barostat_settings barostat =
        barostat_of(BAROSTAT_PARRINELLO_RAHMAN, shape, 100, 4.5e-5, dt);
    const double exchanged = 100 * 100 * 4.5e-5 * volume_of(&rest) / BAR_PER_UNIT;
    matrix box = rest;
    matrix velocity = on_all_axes(0);
    double first = 0;
    double turned = 0;
    for (int step = 0; step < 10000; step++) {
        matrix pressure;
        const double stored = elastic_solid(&rest, &box, 4.5e-5, &pressure);
        const double before = parrinello_rahman_energy(&barostat, &box, &velocity);
        const matrix rate = parrinello_rahman_push(&barostat, &pressure, &box, &velocity);
        const double energy =
            stored + (before + parrinello_rahman_energy(&barostat, &box, &velocity)) / 2;
        first = step ? first : energy;
        assert_near(energy, first, 3e-3 * exchanged);
        for (int axis = 0; axis < 3; axis++) {
            assert_near(rate.m[axis][axis] * box.m[axis][axis], velocity.m[axis][axis], 1e-12);
        }
        turned = turned == 0 && matrix_trace(&rate) > 0 ? step * dt : turned;
        box = matrix_add_scaled(box, dt, &velocity);
    }
    assert_true(turned > 0);
    return turned;
}

/* Axes that move together must be equally long for there to be a conserved energy. In a cube the
 * period is tau-p. */
static void parrinello_rahman_conserves_its_energy(void **state)
{
    (void)state;
    for (int shape = PRESSURE_ISOTROPIC; shape <= PRESSURE_ANISOTROPIC; shape++) {
        assert_near(check_parrinello_rahman(shape, on_all_axes(3)), 0.5, 0.005);
    }
    check_parrinello_rahman(PRESSURE_SEMI_ISOTROPIC, matrix_diagonal(3, 3, 5));
    check_parrinello_rahman(PRESSURE_ANISOTROPIC, matrix_diagonal(3, 4, 5));
}

static void berendsen_matches_worked_values(void **state)
{
    (void)state;
    const thermostat_group group = {.degrees_of_freedom = 100, .temperature = 300, .tau = 0.1};
    const double per_kelvin = 50 * BOLTZMANN;
    assert_near(thermostat_berendsen(&group, 250 * per_kelvin, 0.01), sqrt(1.02), 1e-12);
    assert_near(thermostat_berendsen(&group, per_kelvin, 0.01), 1.25, 1e-12);
    assert_near(thermostat_berendsen(&group, 0, 0.01), 1, 0);
    const matrix pressure = matrix_diagonal(41, 61, 201);
    const matrix box = on_all_axes(2);
    const double strains[][3] = {[PRESSURE_ISOTROPIC] = {100, 100, 100},
                                 [PRESSURE_SEMI_ISOTROPIC] = {50, 50, 200},
                                 [PRESSURE_ANISOTROPIC] = {40, 60, 200}};
    for (int shape = 0; shape < LENGTH(strains); shape++) {
        const barostat_settings barostat = barostat_of(BAROSTAT_BERENDSEN, shape, 1, 3e-5, 0.1);
        const matrix scaling = barostat_berendsen(&barostat, &pressure, &box);
        for (int k = 0; k < 9; k++) {
            assert_near(scaling.m[k / 3][k % 3], k % 4 ? 0 : 1 + 1e-6 * strains[shape][k / 3],
                        1e-12);
        }
    }
}

static void every_part_of_the_counter_changes_the_stream(void **state)
{
    (void)state;
    random_stream streams[] = {
        random_start(1, 5, RANDOM_THERMOSTAT, 0),
        random_start(1, 5 + (1LL << 31), RANDOM_THERMOSTAT, 0),
        random_start(1, 5 + (1LL << 32), RANDOM_THERMOSTAT, 0),
        random_start(1 + (1LL << 32), 5, RANDOM_THERMOSTAT, 0),
        random_start(1, 5, RANDOM_BAROSTAT, 0),
        random_start(1, 5, RANDOM_FRICTION, 0),
        random_start(1, 5, RANDOM_THERMOSTAT, 1),
    };
    double draws[2 * LENGTH(streams)];
    for (int i = 0; i < LENGTH(draws); i++) {
        draws[i] = random_uniform(&streams[i / 2]);
        for (int j = 0; j < i; j++) {
            assert_true(draws[i] != draws[j]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(v_rescale_samples_the_canonical_distribution),
        cmocka_unit_test(langevin_kicks_reach_the_temperature),
        cmocka_unit_test(nose_hoover_conserves_its_energy),
        cmocka_unit_test(annealing_follows_its_points),
        cmocka_unit_test(c_rescale_samples_an_ideal_gas),
        cmocka_unit_test(semi_isotropic_c_rescale_samples_an_ideal_gas),
        cmocka_unit_test(parrinello_rahman_conserves_its_energy),
        cmocka_unit_test(berendsen_matches_worked_values),
        cmocka_unit_test(every_part_of_the_counter_changes_the_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

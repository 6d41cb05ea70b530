/* The samples are seeded. Each bound is about four standard errors. */
#include "check.h"
#include "physics/coupling.h"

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
        const thermostat_group group = {freedoms[i], 300, 0.1};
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

/* An ideal gas at the pressure N k T / V has the mean volume (N + 1) k T / P. */
static void c_rescale_samples_an_ideal_gas(void **state)
{
    (void)state;
    const double atoms = 20;
    const barostat_settings barostat = {BAROSTAT_C_RESCALE, 100, 0.02 / 100, 300};
    const double unit = BOLTZMANN * 300 * BAR_PER_UNIT / 100;
    double volume = atoms * unit;
    moments m = {0};
    for (int step = 0; step < SAMPLES; step++) {
        random_stream noise = random_start(8, step, RANDOM_BAROSTAT, 0);
        volume *= pow(barostat_scale(&barostat, 100 * atoms * unit / volume, volume, &noise), 3);
        sample(&m, volume / unit);
    }
    assert_near(m.sum, atoms + 1, 0.3);
    assert_near(variance(&m), atoms + 1, 0.08 * atoms);
}

static void berendsen_matches_worked_values(void **state)
{
    (void)state;
    const thermostat_group group = {100, 300, 0.1};
    const double per_kelvin = 50 * BOLTZMANN;
    assert_near(thermostat_berendsen(&group, 250 * per_kelvin, 0.01), sqrt(1.02), 1e-12);
    assert_near(thermostat_berendsen(&group, per_kelvin, 0.01), 1.25, 1e-12);
    assert_near(thermostat_berendsen(&group, 0, 0.01), 1, 0);
    const barostat_settings barostat = {BAROSTAT_BERENDSEN, 1, 3e-6, 0};
    assert_near(barostat_scale(&barostat, 101, 10, NULL), 1.0001, 1e-12);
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
        cmocka_unit_test(c_rescale_samples_an_ideal_gas),
        cmocka_unit_test(berendsen_matches_worked_values),
        cmocka_unit_test(every_part_of_the_counter_changes_the_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

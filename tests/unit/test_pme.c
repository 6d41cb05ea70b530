#include "check.h"
#include "forces/mesh/cpu.h"
#include "forces/mesh/cpu_fft.h"
#include "forces/mesh/stencil.h"

static void splines_have_their_worked_values(void **state)
{
    (void)state;
    const double halfway[][PME_MOST_ORDER + 1] = {
        {1, 23, 23, 1, 0, 0, 48}, {1, 76, 230, 76, 1, 0, 384}, {1, 237, 1682, 1682, 237, 1, 3840}};
    /* At a quarter of the grid's frequency. */
    const double corrections[] = {9.0 / 4, 72.0 / 25, 225.0 / 64};
    for (int order = PME_LEAST_ORDER; order <= PME_MOST_ORDER; order++) {
        const double *want = halfway[order - PME_LEAST_ORDER];
        for (int k = 0; k < PME_MOST_ORDER; k++) {
            assert_near(spline_at(0.5F, order, 0).weight[k], want[k] / want[PME_MOST_ORDER], 2e-7);
        }
        assert_near(spline_correction(3, 12, order), corrections[order - PME_LEAST_ORDER], 2e-6);
        assert_near(spline_correction(9, 12, order), corrections[order - PME_LEAST_ORDER], 2e-6);
    }
    assert_near(spline_correction(6, 12, 5), spline_correction(7, 12, 5), 1e-3);
}

enum { ATOMS = CLUSTER_SIZE };

typedef struct {
    periodic_box box;
    vec4 xq[ATOMS];
} charges;

typedef struct {
    vec4 f[ATOMS];
    double sums[SUM_VIRIAL + TENSOR_SIZE];
} mesh_result;

static const pair_model model = {.ewald = true, .coulomb = 1, .beta = 2};

static charges some_charges(void)
{
    random_stream stream = random_start(1, 0, RANDOM_THERMOSTAT, 0);
    charges c = {.box =
                     box_of(vec3_of(2.1F, 0, 0), vec3_of(0.5F, 2, 0), vec3_of(-0.4F, 0.7F, 1.9F))};
    for (int i = 0; i < ATOMS; i++) {
        c.xq[i] = vec4_of(random_vector(&stream, 1), i % 2 ? 1 : -1);
    }
    return c;
}

static mesh_result run_mesh(charges c, int order, const int size[3])
{
    arena pool = {0};
    mesh_result result = {0};
    run_state *state = ARENA_NEW(&pool, run_state, 1);
    state->box = c.box;
    state->search.clusters = 1;
    local_system s = {.model = model, .state = state, .xq = c.xq, .f = result.f};
    s.mesh.brick =
        (grid_brick){{size[0], size[1], size[2]}, {0}, {size[0], size[1], size[2]}, order};
    s.mesh.slab = (grid_slab){{0, 0}, {size[0], size[1]}};
    s.mesh.slab_charges = s.mesh.charges = ARENA_NEW(&pool, float, brick_points(&s.mesh.brick));
    s.mesh.slab_potential = s.mesh.potential = ARENA_NEW(&pool, float, brick_points(&s.mesh.brick));
    s.mesh.modes = ARENA_NEW(&pool, mode_amplitude, mesh_mode_count(&s.mesh));
    float *corrections = ARENA_NEW(&pool, float, size[0] + size[1] + size[2]);
    s.mesh.corrections = corrections;
    for (int axis = 0; axis < 3; axis++) {
        for (int m = 0; m < size[axis]; m++) {
            *corrections++ = (float)spline_correction(m, size[axis], order);
        }
    }
    cpu_threads one = {.count = 1};
    assert_true(instruction_set_choose(NULL, &one.instructions, &(error){0}));
    void *fft = cpu_fft_create(&s.mesh, &(backend){.sum_copies = 1});
    const cpu_spreading spreading = {.first_planes = ARENA_NEW(&pool, int, ATOMS + MOST_LANES)};
    const mesh_arguments a = {&s, fft, &spreading, ENERGY_MESH};
    stage_launch launch = {
        .context = {STEP_VIRIAL, FORWARD_PLANES, .sums = {result.sums, .copies = 1, .bins = 1}}};
    spread_on_cpu(&a, &launch, &one);
    transform_on_cpu(&a, &launch, &one);
    solve_on_cpu(&a, &launch, &one);
    launch.context.detail = INVERSE_PLANES;
    transform_on_cpu(&a, &launch, &one);
    gather_on_cpu(&a, &launch, &one);
    cpu_fft_destroy(fft);
    arena_free(&pool);
    return result;
}

static double ewald_sum(const charges *c)
{
    double energy = 0;
    for (int index = 0; index < 17 * 17 * 17; index++) {
        const int k[3] = {index % 17 - 8, index / 17 % 17 - 8, index / (17 * 17) - 8};
        const vec3 m =
            box_combine_reciprocal(&c->box, vec3_of((float)k[0], (float)k[1], (float)k[2]));
        double re = 0;
        double im = 0;
        for (int i = 0; i < ATOMS; i++) {
            re += c->xq[i].w * cos(2 * PI * vec3_dot(m, vec4_xyz(c->xq[i])));
            im += c->xq[i].w * sin(2 * PI * vec3_dot(m, vec4_xyz(c->xq[i])));
        }
        const double m2 = vec3_norm2(m);
        energy += m2 > 0 ? exp(-pow(PI / model.beta, 2) * m2) / m2 * (re * re + im * im) : 0;
    }
    return energy / (2 * PI * box_volume(&c->box));
}

/* The error goes as a power of beta times the spacing, which is about 0.2 here. */
static void each_order_comes_closer_to_the_ewald_sum(void **state)
{
    (void)state;
    const charges c = some_charges();
    const double want = ewald_sum(&c);
    const double errors[] = {3e-4, 3e-5, 5e-6};
    for (int order = PME_LEAST_ORDER; order <= PME_MOST_ORDER; order++) {
        assert_near(run_mesh(c, order, (int[]){20, 21, 18}).sums[ENERGY_MESH], want,
                    errors[order - PME_LEAST_ORDER] * want);
    }
}

/* Adds h times each vector's component `from` to its component `to`. */
static charges strained(charges c, int to, int from, float h)
{
    const vec3 along = vec3_of(to == 0 ? h : 0, to == 1 ? h : 0, to == 2 ? h : 0);
    for (int i = 0; i < ATOMS; i++) {
        const vec3 x = vec4_xyz(c.xq[i]);
        c.xq[i] = vec4_of(vec3_add_scaled(x, vec3_at(x, from), along), c.xq[i].w);
    }
    c.box = box_of(vec3_add_scaled(c.box.a, vec3_at(c.box.a, from), along),
                   vec3_add_scaled(c.box.b, vec3_at(c.box.b, from), along),
                   vec3_add_scaled(c.box.c, vec3_at(c.box.c, from), along));
    return c;
}

static double slope_between(charges above, charges below, int order, const int size[3], double h)
{
    return (run_mesh(above, order, size).sums[ENERGY_MESH] -
            run_mesh(below, order, size).sums[ENERGY_MESH]) /
           (2 * h);
}

/* Also on the smallest grid, where nearly every row wraps. The tolerance is the rounding of
 * energies of about 5, over the step. */
static void forces_and_virial_are_derivatives_of_the_energy(void **state)
{
    (void)state;
    const charges c = some_charges();
    const float h = 2e-3F;
    const int pairs[TENSOR_SIZE][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
    for (int trial = 0; trial < 6; trial++) {
        const int order = PME_LEAST_ORDER + trial / 2;
        const int size[3] = {trial % 2 ? order : 12, trial % 2 ? order : 15,
                             trial % 2 ? order : 14};
        const mesh_result result = run_mesh(c, order, size);
        for (int k = 0; k < 3 * ATOMS; k++) {
            const vec3 step = vec3_of(k % 3 == 0 ? h : 0, k % 3 == 1 ? h : 0, k % 3 == 2 ? h : 0);
            const vec4 xq = c.xq[k / 3];
            charges above = c;
            charges below = c;
            above.xq[k / 3] = vec4_of(vec3_add(vec4_xyz(xq), step), xq.w);
            below.xq[k / 3] = vec4_of(vec3_sub(vec4_xyz(xq), step), xq.w);
            assert_near(vec3_at(vec4_xyz(result.f[k / 3]), k % 3),
                        -slope_between(above, below, order, size, h), 1e-3);
        }
        for (int k = 0; k < TENSOR_SIZE; k++) {
            const charges above = strained(c, pairs[k][0], pairs[k][1], h);
            const charges below = strained(c, pairs[k][0], pairs[k][1], -h);
            assert_near(result.sums[SUM_VIRIAL + k],
                        slope_between(above, below, order, size, h) / 2, 1e-3);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splines_have_their_worked_values),
        cmocka_unit_test(each_order_comes_closer_to_the_ewald_sum),
        cmocka_unit_test(forces_and_virial_are_derivatives_of_the_energy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The geometry of the decomposition, on more ranks than a test machine can start. */
#include "check.h"
#include "domain/balance.h"
#include "domain/grid.h"
#include "domain/slabs.h"

static const int grids[][3] = {{2, 1, 1}, {1, 7, 1}, {4, 3, 2}, {2, 2, 6}, {5, 4, 3}, {6, 4, 3}};

static int ranks_of(const int cells[3])
{
    return cells[0] * cells[1] * cells[2];
}

static periodic_box cube(float edge)
{
    return box_of(vec3_of(edge, 0, 0), vec3_of(0, edge, 0), vec3_of(0, 0, edge));
}

static void neighbours_and_zones_are_distinct_ranks(void **state)
{
    (void)state;
    for (int trial = 0; trial < 40 * LENGTH(grids); trial++) {
        const int *cells = grids[trial % LENGTH(grids)];
        const int range[3] = {1 + trial % 2, 1 + trial / 7 % 2, 1 + trial / 5 % 3};
        domain_layout layout = layout_of(cells, trial % ranks_of(cells));
        layout.by_pulses = true;
        assert_true(layout_widen(&layout, range, range));
        for (int n = 0; n < layout.neighbour_count; n++) {
            const int rank = layout_neighbour_rank(&layout, n);
            assert_int_equal(layout_neighbour_at(&layout, layout_hops_to(&layout, rank)), n);
        }
        bool seen[72] = {false};
        for (int zone = 0; zone < layout.zone_count; zone++) {
            const int rank = layout_rank_towards(&layout, layout_zone_offset(&layout, zone), 1);
            assert_false(seen[rank]);
            seen[rank] = true;
            const zone_route route = layout_zone_route(&layout, zone);
            const domain_layout via = layout_of(cells, layout_rank_towards(&layout, route.hop, 1));
            assert_int_equal(
                layout_rank_towards(&via, layout_zone_offset(&layout, route.source), 1), rank);
            assert_true(route.source == 0 ||
                        layout_zone_route(&layout, route.source).pulse < route.pulse);
        }
    }
}

static void all_ranks_are_used_until_the_zones_run_out(void **state)
{
    (void)state;
    const periodic_box small = cube(2.5F);
    const periodic_box large = cube(20);
    for (int ranks = 1; ranks <= 200; ranks++) {
        int cells[3];
        grid_choose_cells(&large, ranks, 1.5, cells);
        assert_int_equal(ranks_of(cells), ranks);
        grid_choose_cells(&small, ranks, 1.5, cells);
        assert_true(ranks <= MAX_ZONES ? ranks_of(cells) == ranks : ranks_of(cells) >= MAX_ZONES);
        assert_true(grid_zones_of(cells, &small, 1.5).count <= MAX_ZONES);
    }
    domain_layout layout = layout_of((int[]){5, 5, 5}, 0);
    assert_false(layout_widen(&layout, (int[]){4, 3, 3}, layout.hops));
    assert_int_equal(layout.zone_count, 8);
}

/* A slab from 0.1 to 0.4 of the box. Every layer has a little load of its own, and each reading is
 * up to `noise` off. Returns the true balance. */
static double weigh_slab(const float *planes, int layers, double noise, random_stream *stream,
                         double *loads)
{
    for (int i = 0; i < layers; i++) {
        loads[i] = 0.005 + fmax(fmin(planes[i + 1], 0.4) - fmax(planes[i], 0.1), 0);
    }
    const double balance = balance_of(loads, layers);
    for (int i = 0; i < layers; i++) {
        loads[i] *= 1 + noise * (2 * random_uniform(stream) - 1);
    }
    return balance;
}

static void planes_settle_on_a_slab_from_equal_distances(void **state)
{
    (void)state;
    random_stream stream = random_start(1, 0, RANDOM_THERMOSTAT, 0);
    for (int trial = 0; trial < 12; trial++) {
        const int cells[3] = {3 + trial / 2, 1, 1};
        const double noise = 0.05 * (trial % 2);
        const float least = balance_least_width(cells[0], 0.06F, cells[0]);
        float *planes = grid_equal_planes(cells);
        for (int round = 0; round < 200; round++) {
            double loads[8];
            const double balance = weigh_slab(planes, cells[0], noise, &stream, loads);
            assert_true(round == 0 ? balance < 0.6 : round < 100 || balance > 0.99 - 2 * noise);
            balance_move(planes, cells[0], loads, least);
            for (int i = 0; i < cells[0]; i++) {
                assert_true(planes[i + 1] - planes[i] > 0.999F * least);
            }
        }
        memory_free(planes);
    }
}

static void no_layer_gets_thinner_than_the_limit(void **state)
{
    (void)state;
    float planes[] = {0, 0.25F, 0.5F, 0.75F, 1};
    for (int round = 0; round < 100; round++) {
        balance_move(planes, 4, (double[]){0, 1, 0, 0}, 0.1F);
        balance_move(planes, 4, (double[]){0, 0, 0, 0}, 0.1F);
    }
    assert_near(planes[2] - planes[1], 0.1, 1e-5);
}

static void a_droplet_on_many_ranks_keeps_within_the_zones(void **state)
{
    (void)state;
    const periodic_box box = cube(6);
    random_stream stream = random_start(1, 0, RANDOM_THERMOSTAT, 0);
    vec3 x[1000];
    for (int i = 0; i < LENGTH(x); i++) {
        x[i] = vec3_add(vec3_of(2, 2, 2), random_vector(&stream, 0.3));
    }
    for (int ranks = 60; ranks <= 300; ranks += 4) {
        int cells[3];
        int depth[3];
        grid_choose_cells(&box, ranks, 1.4, cells);
        float *planes = grid_equal_planes(cells);
        grid_share_atoms(cells, planes, &box, 1.4, x, LENGTH(x));
        for (int axis = 0; axis < 3; axis++) {
            depth[axis] = planes_depth(cells, planes, axis, 1.4F / 6);
        }
        domain_layout layout = layout_of(cells, 0);
        assert_true(layout_widen(&layout, depth, layout.hops));
        memory_free(planes);
    }
}

/* The nth export of `from` to `to`. */
static const halo_export *export_of(const halo_pattern *from, int to, int nth)
{
    for (int i = 0; i < from->export_count; i++) {
        if (from->exports[i].rank == to && nth-- == 0) {
            return &from->exports[i];
        }
    }
    fail_msg("an import has no export");
    return from->exports;
}

/* Each point of the brick must be the ghost of the slab's point with the same place in the grid. */
static void check_brick(const mesh_split *split, int rank, arena *pool)
{
    int start = 0;
    const halo_pattern own = slabs_link_bricks(split, rank, &start, pool);
    const grid_brick b = slabs_brick_of(split, rank);
    const int entry = slabs_entry_points(split);
    int covered = 0;
    for (int i = 0; i < own.import_count; i++) {
        const halo_import *import = &own.imports[i];
        const halo_pattern other = slabs_link_bricks(split, import->rank, &(int){0}, pool);
        const bool is_second = i > 0 && own.imports[i - 1].rank == import->rank;
        const halo_list *list = &export_of(&other, rank, is_second)->entries;
        assert_int_equal(list->count, import->ghosts.count);
        for (int k = 0; k < list->count; k++, covered += entry) {
            const int at = (import->ghosts.first + k) * entry - start;
            const int x = (b.origin[0] + at / b.extent[2] / b.extent[1]) % b.size[0];
            const int y = (b.origin[1] + at / b.extent[2] % b.extent[1]) % b.size[1];
            const int plane = x - slabs_slab_of(split, import->rank).first[0];
            assert_int_equal(list->indices[k] * entry,
                             (plane * b.size[1] + y) * b.size[2] +
                                 (b.origin[2] + at % b.extent[2]) % b.size[2]);
        }
    }
    assert_int_equal(covered, split->fft_ranks == 1 && rank == 0 ? 0 : brick_points(&b));
}

static void bricks_are_ghosts_of_the_slabs(void **state)
{
    (void)state;
    const int cells[3] = {4, 3, 2};
    float *planes = grid_equal_planes(cells);
    for (int fft_ranks = 1; fft_ranks <= 19; fft_ranks += 3) {
        const mesh_split split = {
            {4, 3, 2}, {21, 19, 39 + fft_ranks}, 4, fft_ranks, planes, cube(6), .margin = 0.3F};
        for (int rank = 0; rank < ranks_of(cells); rank++) {
            arena pool = {0};
            check_brick(&split, rank, &pool);
            arena_free(&pool);
        }
    }
    memory_free(planes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neighbours_and_zones_are_distinct_ranks),
        cmocka_unit_test(all_ranks_are_used_until_the_zones_run_out),
        cmocka_unit_test(planes_settle_on_a_slab_from_equal_distances),
        cmocka_unit_test(no_layer_gets_thinner_than_the_limit),
        cmocka_unit_test(a_droplet_on_many_ranks_keeps_within_the_zones),
        cmocka_unit_test(bricks_are_ghosts_of_the_slabs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The bytes that an engine asks of its back end, with the plan of a large domain on a GPU. */
#include "check.h"
#include "formats/tpr.h"
#include "loop/step.h"
#include "modules/table.h"
#include "parallel/hardware.h"
#include "plan/planner.h"
#include "sim/start.h"

/* With so many, what does not grow with the atoms takes few bytes for each. */
enum { LEAST_ATOMS = 200000 };

static void *(*uncounted_alloc)(backend *self, size_t bytes);
static size_t allocated;

static void *counted_alloc(backend *self, size_t bytes)
{
    allocated += bytes;
    return uncounted_alloc(self, bytes);
}

static void repeat_topology(md_system *sys, int copies)
{
    topology *top = &sys->top;
    molecule_block *blocks = ARENA_NEW(&sys->memory, molecule_block, copies * top->block_count);
    for (int b = 0; b < copies * top->block_count; b++) {
        blocks[b] = top->blocks[b % top->block_count];
        blocks[b].first_atom += b / top->block_count * top->atom_count;
    }
    top->blocks = blocks;
    top->block_count *= copies;
    top->atom_count *= copies;
    for (int t = 0; t < top->type_count; t++) {
        top->types[t].copies *= copies;
    }
    for (int g = 0; g < GROUPING_COUNT; g++) {
        top->groupings[g].of_atom = NULL;
    }
    for (int g = 0; g < sys->settings.thermostat_group_count; g++) {
        sys->settings.thermostat_groups[g].degrees_of_freedom *= copies;
    }
}

/* With `side` copies along each edge. The molecules must be whole. */
static void tile(md_system *sys, int side)
{
    const int atoms = sys->top.atom_count;
    const int copies = side * side * side;
    vec3 *x = ARENA_NEW(&sys->memory, vec3, copies * atoms);
    vec3 *v = ARENA_NEW(&sys->memory, vec3, copies * atoms);
    for (int i = 0; i < copies * atoms; i++) {
        const int at[3] = {i / atoms % side, i / atoms / side % side, i / atoms / side / side};
        const vec3 cell = vec3_of((float)at[0], (float)at[1], (float)at[2]);
        x[i] = vec3_add(sys->x[i % atoms], box_combine(&sys->box, cell));
        v[i] = sys->v[i % atoms];
    }
    sys->x = x;
    sys->v = v;
    sys->box = box_scaled(&sys->box, side);
    repeat_topology(sys, copies);
}

static void a_large_domain_takes_under_800_bytes_an_atom(void **state)
{
    md_system sys = {0};
    error err = {0};
    assert_true(tpr_read(*state, &sys, &err));
    tile(&sys, (int)ceil(cbrt((double)LEAST_ATOMS / sys.top.atom_count)));
    const pair_model model = pair_model_of(&sys.settings);
    const host_tables tables = tables_of(&sys, &model, &sys.memory);
    const run_options options = {.search_interval = 100, .testing.trims_lists = true};
    start_summary summary;
    run_plan plan;
    assert_true(start_prepare(&sys, &tables, true, &summary, &err));
    assert_true(plan_make(&sys, &summary, &options, 1, 1, &plan, &err));
    backend *device = hardware_open(&(hardware_choice){.place.threads = 2}, &options, false, &err);
    assert_non_null(device);
    uncounted_alloc = device->alloc;
    device->alloc = counted_alloc;

    const md_state start = start_state(&sys, &summary);
    const engine_input in = {&sys, &tables, &start, &plan, &options};
    rank_set ranks = ranks_alone();
    stepper s = {0};
    assert_true(
        stepper_create(&s, device, &ranks, &in, modules_for(&sys.settings, &sys.memory), &err));
    stepper_search(&s);
    run_state searched;
    device->download(device, &searched, s.e.s.state, sizeof searched);
    const double bytes = (double)allocated / sys.top.atom_count;
    print_message("%.0f bytes an atom, with lists of %.3f nm\n", bytes, plan.outer_radius);
    assert_false(searched.search.halted); /* or the arrays would have to grow */
    assert_true(plan.search_interval == 100 && bytes < 800);
    stepper_destroy(&s, false);
    device->destroy(device);
    arena_free(&sys.memory);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        return 2;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(a_large_domain_takes_under_800_bytes_an_atom, argv[1]),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "run/engine.h"

#include "domain/grid.h"
#include "run/capacities.h"
#include "run/constants.h"
#include "run/exchanges.h"
#include "run/redistribute.h"
#include "run/storage.h"

#include <stdlib.h>
#include <string.h>

/* nm. Bricks that the box or the planes have outgrown are likely to be outgrown again, so each time
 * they get this much more, up to a limit. */
static const float brick_slack_step = 0.2F;
static const float most_brick_slack = 1;

/* The zones start as deep as the first search will find that they must be, if they can. */
static void lay_out_zones(engine *e, const periodic_box *box)
{
    const int *cells = e->plan->cells;
    const double reach = plan_anchor_reach(e->plan);
    int depth[3];
    for (int axis = 0; axis < 3; axis++) {
        depth[axis] = planes_depth(cells, e->planes, axis, (float)reach / box_height(box, axis));
    }
    e->s.deepest = grid_deepest(cells, box, reach);
    e->s.layout = layout_of(cells, e->ranks->rank);
    layout_widen(&e->s.layout, depth, e->s.layout.hops);
}

static void cut_box(engine *e, const engine_input *in)
{
    const periodic_box box = state_box(in->state);
    e->planes = grid_equal_planes(in->plan->cells);
    if (in->plan->balance != BALANCE_NO) {
        grid_share_atoms(in->plan->cells, e->planes, &box, plan_anchor_reach(in->plan),
                         in->state->x, in->sys->top.atom_count);
    }
    lay_out_zones(e, &box);
}

static void upload_state(engine *e, const md_state *from, double clock_offset)
{
    const run_state state = {.step = from->step - 1,
                             .box = state_box(from),
                             .clock_offset = clock_offset,
                             .reach = e->reach,
                             .coupling = from->coupling};
    e->device->upload(e->device, e->s.state, &state, sizeof state);
    e->searched = state;
}

static void upload_atoms(engine *e, const atom_record *atoms, int count)
{
    atom_record *records = memory_alloc((size_t)e->s.home_slots, sizeof *records);
    for (int i = 0; i < e->s.home_slots; i++) {
        records[i] = i < count ? atoms[i] : (atom_record){.id = -1};
    }
    e->device->upload(e->device, e->s.sort.records, records,
                      (size_t)e->s.home_slots * sizeof *records);
    free(records);
    e->atoms_placed = false;
}

/* Collective. Allocates for the present capacities, and loads the atoms into their records. */
static bool load_atoms(engine *e, const atom_record *atoms, int count, error *err)
{
    if (!capacities_lay_out(&e->s, err)) {
        return false;
    }
    storage_create_sized(e);
    if (engine_check(e, err)) {
        upload_atoms(e, atoms, count);
        e->device->bind(e->device, &e->s);
        engine_check(e, err);
    }
    return ranks_agree(e->ranks, err);
}

/* Collective. The same for a new grid, with capacities that are estimated afresh. */
static bool load_into_cells(engine *e, const periodic_box *box, const atom_record *atoms, int count,
                            error *err)
{
    e->device->upload(e->device, e->s.planes, e->planes,
                      (size_t)planes_start(e->s.layout.cells, 3) * sizeof *e->planes);
    const column_grid grid = columns_of(
        planes_zone_bounds(&e->s.layout, e->planes, box, (cell_offset){{0}}), e->s.sort.rule);
    domain_size most = {count, columns_count(&grid), (int64_t)columns_count(&grid) * grid.count[2]};
    ranks_max(e->ranks, (int64_t *)&most, sizeof most / sizeof(int64_t), NULL);
    capacities_estimate(e, box, &most);
    return load_atoms(e, atoms, count, err);
}

static bool open_exchanges(engine *e, error *err)
{
    const bool ok = exchanges_open(e, err);
    e->replays = !getenv("SUNDOG_NO_GRAPHS") &&
                 (!e->halo.context || halo_context_can_capture(e->halo.context));
    return ok;
}

bool engine_create(engine *e, backend *device, rank_set *ranks, const engine_input *in, error *err)
{
    *e = (engine){.device = device,
                  .ranks = ranks,
                  .halo = {.options = in->transport, .route = in->route},
                  .plan = in->plan,
                  .reach = (float)in->plan->reach,
                  .forgets_reach = in->reproducible};
    cut_box(e, in);
    constants_set(e, in);
    if (!open_exchanges(e, err)) {
        return false;
    }
    storage_create_lasting(e, in);
    upload_state(e, in->state, 0);
    meter_start(&e->meter, device, e->s.clocks, ranks);
    int count = 0;
    atom_record *atoms =
        start_own_atoms(in->sys, in->tables, in->state, &e->s.layout, e->planes, &count);
    const periodic_box box = state_box(in->state);
    const bool ok = load_into_cells(e, &box, atoms, count, err);
    free(atoms);
    return ok;
}

static void release_sized(engine *e)
{
    exchanges_destroy_sized(e);
    storage_release(e, &e->sized);
}

static bool load_into_more(engine *e, const int64_t needed[CAPACITY_KINDS],
                           const atom_record *atoms, int count, error *err)
{
    release_sized(e);
    e->growths++;
    if (needed[CAPACITY_BRICK]) {
        e->brick_slack = float_min(e->brick_slack + brick_slack_step, most_brick_slack);
    }
    capacities_grow(&e->s, needed, e->balancings > 0 && !e->planes_rest);
    return load_atoms(e, atoms, count, err);
}

atom_record *engine_read_records(engine *e)
{
    const size_t count = (size_t)e->s.home_slots;
    atom_record *atoms = memory_alloc(count, sizeof *atoms);
    e->device->download(e->device, atoms, e->s.sort.records, count * sizeof *atoms);
    return atoms;
}

bool engine_grow(engine *e, const int64_t needed[CAPACITY_KINDS], error *err)
{
    atom_record *atoms = engine_read_records(e);
    const bool ok = load_into_more(e, needed, atoms, e->s.home_slots, err);
    free(atoms);
    return ok;
}

/* Collective. Leaves the ranks that have a cell, with exchanges among themselves. */
static bool drop_ranks(engine *e, error *err)
{
    exchanges_close(e);
    const rank_set kept = ranks_first(e->ranks, e->plan->domains);
    ranks_free(e->ranks);
    *e->ranks = kept;
    return kept.count > 0 && open_exchanges(e, err);
}

bool engine_regrid(engine *e, error *err)
{
    periodic_box box;
    e->device->download(e->device, &box, &e->s.state->box, sizeof box);
    atom_record *held = engine_read_records(e);
    engine_check(e, err);
    bool ok = ranks_agree(e->ranks, err);
    if (ok) {
        release_sized(e);
        free(e->planes);
        e->planes = grid_equal_planes(e->plan->cells);
        e->balancings = e->spare_searches = 0;
        e->brick_slack = 0;
        int count = e->s.home_slots;
        held = redistribute_atoms(e->ranks, e->plan->cells, e->planes, &box, held, &count);
        ok = e->plan->domains == e->ranks->count || drop_ranks(e, err);
        if (ok) {
            lay_out_zones(e, &box);
            constants_follow_plan(e);
            engine_set_reach(e, (float)e->plan->reach);
            ok = load_into_cells(e, &box, held, count, err);
        }
    }
    free(held);
    return ok;
}

bool engine_follow_plan(engine *e, error *err)
{
    if (memcmp(e->s.layout.cells, e->plan->cells, sizeof e->plan->cells) != 0) {
        return engine_regrid(e, err);
    }
    constants_follow_plan(e);
    e->s.deepest =
        grid_deepest(e->plan->cells, &e->plan->conditions.box, plan_anchor_reach(e->plan));
    engine_set_reach(e, (float)e->plan->reach);
    e->device->bind(e->device, &e->s);
    e->atoms_placed = false;
    return true;
}

bool engine_load(engine *e, const md_system *sys, const host_tables *tables, const md_state *state,
                 double time, error *err)
{
    upload_state(e, state, time - settings_time(&sys->settings, state->step));
    int count = 0;
    atom_record *atoms = start_own_atoms(sys, tables, state, &e->s.layout, e->planes, &count);
    int64_t needed[CAPACITY_KINDS] = {[CAPACITY_ZONE] = int_ceil_div(count, CLUSTER_SIZE)};
    ranks_max(e->ranks, &needed[CAPACITY_ZONE], 1, NULL);
    for (int axis = 0; axis < 3; axis++) {
        needed[CAPACITY_DEPTH + axis] = e->s.layout.depth[axis];
    }
    bool ok = true;
    if (needed[CAPACITY_ZONE] > e->s.capacity[CAPACITY_ZONE]) {
        ok = load_into_more(e, needed, atoms, count, err);
    } else {
        upload_atoms(e, atoms, count);
    }
    free(atoms);
    return ok;
}

void engine_set_reach(engine *e, float reach)
{
    e->reach = reach;
    e->device->upload(e->device, &e->s.state->reach, &reach, sizeof reach);
}

void engine_read_planes(engine *e)
{
    e->device->download(e->device, e->planes, e->s.planes,
                        (size_t)planes_start(e->s.layout.cells, 3) * sizeof *e->planes);
}

bool engine_check(engine *e, error *err)
{
    return e->device->check(e->device, err) && exchanges_check(e, err);
}

void engine_destroy(engine *e)
{
    release_sized(e);
    exchanges_close(e);
    storage_release(e, &e->lasting);
    free(e->planes);
}

#include "core/partition.h"

#include "core/capacities.h"
#include "core/constants.h"
#include "core/exchanges.h"
#include "core/mesh_section.h"
#include "core/own_atoms.h"
#include "core/redistribute.h"
#include "core/storage.h"
#include "domain/grid.h"

#include <string.h>

/* nm. Bricks that the box or the planes have outgrown are likely to be outgrown again, so each time
 * they get this much more, up to a limit. */
static const float brick_slack_step = 0.2F;
static const float most_brick_slack = 1;

/* They place a plane to a few thousandths of the box. */
enum { MOST_ATOMS_TO_PLACE_PLANES = 1 << 16 };

/* The zones start as deep as the first search will find that they must be, if they can. */
static void lay_out_zones(engine *e, const periodic_box *box)
{
    const int *cells = e->plan->cells;
    const double comm_cutoff = plan_anchor_cutoff(e->plan);
    int depth[3];
    for (int axis = 0; axis < 3; axis++) {
        depth[axis] =
            planes_depth(cells, e->planes, axis, (float)comm_cutoff / box_height(box, axis));
    }
    e->s.deepest = grid_deepest(cells, box, comm_cutoff);
    e->s.layout = layout_of(cells, e->ranks->rank);
    layout_widen(&e->s.layout, depth, e->s.layout.hops);
}

static void cut_box(engine *e, const engine_input *in)
{
    const periodic_box box = state_box(in->state);
    e->planes = grid_equal_planes(in->plan->cells);
    if (in->plan->balance != BALANCE_NO) {
        grid_share_atoms(in->plan->cells, e->planes, &box, plan_anchor_cutoff(in->plan),
                         in->state->x, in->sys->top.atom_count);
    }
    lay_out_zones(e, &box);
}

/* What the state does not hold stays as it is. */
static void upload_state(engine *e, const run_settings *settings, const md_state *from, double time)
{
    const bool has_time = !settings_minimise(settings);
    run_state *state = &e->searched;
    e->device->download(e->device, state, e->s.state, sizeof *state);
    state->clock =
        (step_clock){from->step, has_time ? settings->start_time : 0, has_time ? settings->dt : 0,
                     time - settings_time(settings, from->step)};
    state->box = state_box(from);
    state->comm_cutoff = e->comm_cutoff;
    state->coupling = from->coupling;
    e->device->upload(e->device, e->s.state, state, sizeof *state);
}

static void upload_atoms(engine *e, atom_list atoms)
{
    const size_t stride = atom_list_stride(atoms);
    const atom_list padded = {memory_alloc((size_t)e->s.home_slots, stride), e->s.home_slots,
                              atoms.arrays};
    memcpy(padded.bytes, atoms.bytes, (size_t)int_min(atoms.count, padded.count) * stride);
    for (int i = atoms.count; i < padded.count; i++) {
        atom_list_at(padded, i)->id = -1;
    }
    e->device->upload(e->device, e->s.sort.records.bytes, padded.bytes,
                      (size_t)padded.count * stride);
    memory_free(padded.bytes);
    e->atoms_placed = e->has_stepped = false;
}

/* Collective. Allocates for the present capacities, and loads the atoms into their records. */
static bool load_atoms(engine *e, atom_list atoms, error *err)
{
    if (!capacities_lay_out(&e->s, err)) {
        return false;
    }
    storage_create_sized(e);
    if (engine_check(e, err)) {
        upload_atoms(e, atoms);
        engine_note_change(e);
        engine_check(e, err);
    }
    return ranks_agree(e->ranks, err);
}

/* Collective. The same for a new grid, with capacities that are estimated afresh. */
static bool load_into_cells(engine *e, const periodic_box *box, atom_list atoms, error *err)
{
    e->device->upload(e->device, e->s.planes, e->planes,
                      (size_t)planes_start(e->s.layout.cells, 3) * sizeof *e->planes);
    const column_grid grid = columns_of(
        planes_zone_bounds(&e->s.layout, e->planes, box, (cell_offset){{0}}), e->s.sort.rule);
    domain_size most = {atoms.count, columns_count(&grid),
                        (int64_t)columns_count(&grid) * grid.count[2]};
    ranks_max(e->ranks, (int64_t *)&most, sizeof most / sizeof(int64_t), NULL);
    capacities_estimate(e, box, &most);
    return load_atoms(e, atoms, err);
}

static bool open_exchanges(engine *e, error *err)
{
    const bool ok = exchanges_open(e, err);
    e->captures =
        !e->testing.no_graphs && (!e->halo.context || halo_context_can_capture(e->halo.context));
    return ok;
}

void engine_open(engine *e, backend *device, rank_set *ranks, const engine_input *in)
{
    *e = (engine){.device = device,
                  .ranks = ranks,
                  .halo = {.options = in->options->transport, .route = in->options->route},
                  .testing = in->options->testing,
                  .sums_exactly = in->options->reproducible && device->on_gpu,
                  .gives_forces = in->sys->settings.every.forces > 0 || in->options->is_stepped ||
                                  !in->plan->is_dynamics,
                  .plan = in->plan,
                  .comm_cutoff = (float)in->plan->comm_cutoff,
                  .resets_comm_cutoff = in->options->reproducible};
    cut_box(e, in);
    constants_set(e, in->sys, in->tables);
    storage_create_lasting(e, in->sys, in->tables);
}

bool engine_populate(engine *e, const engine_input *in, error *err)
{
    e->s.sort.records.arrays = e->declared.array_count;
    storage_create_sums(e);
    if (!open_exchanges(e, err)) {
        return false;
    }
    const run_settings *settings = &in->sys->settings;
    upload_state(e, settings, in->state, settings_time(settings, in->state->step));
    timers_start(&e->timers, e->device, e->s.timers, &e->testing, e->ranks);
    const atom_list atoms =
        own_atoms_of(in->sys, in->tables, in->state, &e->s.layout, e->planes, &e->declared);
    const periodic_box box = state_box(in->state);
    const bool ok = load_into_cells(e, &box, atoms, err);
    memory_free(atoms.bytes);
    return ok;
}

static void release_sized(engine *e)
{
    exchanges_destroy_sized(e);
    engine_release(e, &e->sized);
}

static bool load_into_more(engine *e, const int64_t needed[CAPACITY_KINDS], atom_list atoms,
                           error *err)
{
    release_sized(e);
    e->growths++;
    if (needed[CAPACITY_BRICK]) {
        e->brick_slack = float_min(e->brick_slack + brick_slack_step, most_brick_slack);
    }
    capacities_grow(&e->s, needed, e->balancings > 0 && !e->planes_rest);
    return load_atoms(e, atoms, err);
}

bool engine_grow(engine *e, const int64_t needed[CAPACITY_KINDS], error *err)
{
    const atom_list atoms = engine_read_records(e);
    const bool ok = load_into_more(e, needed, atoms, err);
    memory_free(atoms.bytes);
    return ok;
}

/* Collective. With the same capacities. */
static bool allocate_again(engine *e, error *err)
{
    const atom_list atoms = engine_read_records(e);
    release_sized(e);
    const bool ok = load_atoms(e, atoms, err);
    memory_free(atoms.bytes);
    return ok;
}

bool engine_resize_mesh(engine *e, const run_settings *settings, error *err)
{
    storage_describe_mesh(e, settings);
    mesh_section_update(e, settings);
    return allocate_again(e, err);
}

/* Collective. Leaves the ranks that have a cell, with exchanges among themselves. */
static bool drop_ranks(engine *e, error *err)
{
    exchanges_close(e);
    const rank_set kept = ranks_those(e->ranks, e->ranks->rank < e->plan->domains);
    ranks_free(e->ranks);
    *e->ranks = kept;
    return kept.count > 0 && open_exchanges(e, err);
}

/* Collective. As cut_box does, but from a sample of the atoms that the ranks hold. */
static void share_atoms(engine *e, const periodic_box *box, atom_list held)
{
    const int stride = int_ceil_div(e->atom_count, MOST_ATOMS_TO_PLACE_PLANES);
    const int count = int_ceil_div(e->atom_count, stride);
    vec3 *x = memory_alloc((size_t)count, sizeof *x);
    for (int i = 0; i < held.count; i++) {
        const atom_record *atom = atom_list_at(held, i);
        if (atom->id >= 0 && atom->id % stride == 0) {
            x[atom->id / stride] = atom->x;
        }
    }
    ranks_add_to_first(e->ranks, &x->x, 3 * count);
    const int *cells = e->plan->cells;
    if (e->ranks->rank == 0) {
        grid_share_atoms(cells, e->planes, box, plan_anchor_cutoff(e->plan), x, count);
    }
    ranks_broadcast(e->ranks, e->planes, (size_t)planes_start(cells, 3) * sizeof *e->planes);
    memory_free(x);
}

static bool regrid(engine *e, bool shares_atoms, error *err)
{
    periodic_box box;
    e->device->download(e->device, &box, &e->s.state->box, sizeof box);
    atom_list held = engine_read_records(e);
    engine_check(e, err);
    bool ok = ranks_agree(e->ranks, err);
    if (ok) {
        release_sized(e);
        memory_free(e->planes);
        e->planes = grid_equal_planes(e->plan->cells);
        if (shares_atoms) {
            share_atoms(e, &box, held);
        }
        e->balancings = e->spare_searches = 0;
        e->brick_slack = 0;

        held = redistribute_atoms(e->ranks, e->plan->cells, e->planes, &box, held);
        ok = e->plan->domains == e->ranks->count || drop_ranks(e, err);
        if (ok) {
            lay_out_zones(e, &box);
            constants_follow_plan(e);
            engine_set_comm_cutoff(e, (float)e->plan->comm_cutoff);
            ok = load_into_cells(e, &box, held, err);
        }
    }
    memory_free(held.bytes);
    return ok;
}

bool engine_regrid(engine *e, error *err)
{
    return regrid(e, false, err);
}

static bool has_other_grid(const engine *e)
{
    return memcmp(e->s.layout.cells, e->plan->cells, sizeof e->plan->cells) != 0;
}

bool engine_decompose(engine *e, halo_route route, error *err)
{
    e->halo.route = route;
    return has_other_grid(e) ? regrid(e, e->plan->balance != BALANCE_NO, err)
                             : allocate_again(e, err);
}

bool engine_follow_plan(engine *e, error *err)
{
    if (has_other_grid(e)) {
        return engine_regrid(e, err);
    }
    constants_follow_plan(e);
    e->s.deepest =
        grid_deepest(e->plan->cells, &e->plan->conditions.box, plan_anchor_cutoff(e->plan));
    engine_set_comm_cutoff(e, (float)e->plan->comm_cutoff);
    engine_note_change(e);
    e->atoms_placed = false;
    return true;
}

bool engine_load(engine *e, const md_system *sys, const host_tables *tables, const md_state *state,
                 double time, error *err)
{
    upload_state(e, &sys->settings, state, time);
    const atom_list atoms = own_atoms_of(sys, tables, state, &e->s.layout, e->planes, &e->declared);
    int64_t needed[CAPACITY_KINDS] = {[CAPACITY_ZONE] = int_ceil_div(atoms.count, CLUSTER_SIZE)};
    ranks_max(e->ranks, &needed[CAPACITY_ZONE], 1, NULL);
    for (int axis = 0; axis < 3; axis++) {
        needed[CAPACITY_DEPTH + axis] = e->s.layout.depth[axis];
    }
    bool ok = true;
    if (needed[CAPACITY_ZONE] > e->s.capacity[CAPACITY_ZONE]) {
        ok = load_into_more(e, needed, atoms, err);
    } else {
        upload_atoms(e, atoms);
    }
    memory_free(atoms.bytes);
    return ok;
}

void engine_destroy(engine *e, bool is_stranded)
{
    if (!is_stranded) {
        exchanges_destroy_sized(e);
        exchanges_close(e);
    }
    engine_release(e, &e->sized);
    engine_release(e, &e->lasting);
    timers_free(&e->timers);
    arena_free(&e->declared.pool);
    memory_free(e->planes);
}

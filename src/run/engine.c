#include "run/engine.h"

#include "domain/grid.h"
#include "run/capacities.h"
#include "run/exchanges.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* nm. Bricks that the box or the planes have outgrown are likely to be outgrown again, so each time
 * they get this much more, up to a limit. */
static const float brick_slack_step = 0.2F;
static const float most_brick_slack = 1;

void *engine_alloc(engine *e, block_list *list, size_t count, size_t size)
{
    assert(list->count < LENGTH(list->blocks));
    return list->blocks[list->count++] = e->device->alloc(e->device, count * size);
}

static void release(engine *e, block_list *list)
{
    while (list->count > 0) {
        e->device->release(e->device, list->blocks[--list->count]);
    }
}

static void *upload(engine *e, const void *items, int count, size_t size)
{
    if (!items) {
        return NULL;
    }
    void *copy = engine_alloc(e, &e->lasting, (size_t)count, size);
    e->device->upload(e->device, copy, items, (size_t)count * size);
    return copy;
}

#define UPLOAD(e, items, count) upload(e, items, count, sizeof *(items))
#define ALLOC(e, list, array, count)                                                               \
    ((array) = engine_alloc(e, list, (size_t)(count), sizeof *(array)))

static void upload_tables(engine *e, const host_tables *host, const md_system *sys)
{
    const local_tables *from = &host->tables;
    const topology *top = &sys->top;
    const run_settings *s = &sys->settings;
    e->s.tables = (local_tables){
        .kinds = UPLOAD(e, from->kinds, host->kind_count),
        .shapes = UPLOAD(e, from->shapes, host->kind_count),
        .exclusion_offsets = UPLOAD(e, from->exclusion_offsets, host->exclusion_count),
        .terms = UPLOAD(e, from->terms, host->term_count),
        .parameters = UPLOAD(e, from->parameters, host->parameter_count),
        .lj = UPLOAD(e, from->lj, from->lj_type_count * from->lj_type_count),
        .lj_type_count = from->lj_type_count,
        .maps = UPLOAD(e, from->maps, top->map_count * top->map_side * top->map_side),
        .thermostat_groups = UPLOAD(e, from->thermostat_groups, s->thermostat_group_count),
        .annealing_points = UPLOAD(e, from->annealing_points, s->annealing_point_count),
        .drift_masses = UPLOAD(e, from->drift_masses, MAX_DRIFT_GROUPS),
        .reference_centres = UPLOAD(e, from->reference_centres, s->reference_centre_count),
    };
}

static local_dynamics dynamics_of(const md_system *sys)
{
    const run_settings *s = &sys->settings;
    const grouping *groupings = sys->top.groupings;
    local_dynamics dynamics = {
        .integrator = s->choices[CHOICE_INTEGRATOR],
        .dt = settings_minimise(s) ? 1 : (float)s->dt,
        .start_time = settings_minimise(s) ? 0 : s->start_time,
        .time_step = settings_minimise(s) ? 0 : s->dt,
        .seed = s->seed,
        .lincs = lincs_settings_of(s),
        .thermostat = settings_have_thermostat(s) ? s->choices[CHOICE_THERMOSTAT] : THERMOSTAT_NONE,
        .thermostat_group_count = s->thermostat_group_count,
        .thermostat_period = s->every.thermostat * s->dt,
        .ensemble_temperature = s->ensemble_temperature,
        .drift_group_count = settings_stop_drift(s) ? groupings[GROUPING_CENTRE_OF_MASS].count : 0,
        .energy_group_count = groupings[GROUPING_ENERGY].count,
        .reference_scaling = s->choices[CHOICE_REFERENCES],
        .fields = {s->fields[0], s->fields[1], s->fields[2]},
    };
    if (settings_have_barostat(s)) {
        dynamics.barostat = (barostat_settings){
            s->choices[CHOICE_BAROSTAT], s->choices[CHOICE_PRESSURE_SHAPE], s->pressure,
            s->compressibility,          s->every.barostat * s->dt,         s->tau_p};
    }
    return dynamics;
}

static void lay_out_sums(local_system *s)
{
    const int cache_line = 16; /* doubles */
    s->sum_momentum = SUM_GROUP_KINETIC + 2 * s->dynamics.thermostat_group_count;
    s->sum_group_energies = s->sum_momentum + 3 * s->dynamics.drift_group_count;
    s->sum_count = s->sum_group_energies + group_energy_count(s->dynamics.energy_group_count);
    s->sum_stride = (int_ceil_div(s->sum_count, cache_line) + 1) * cache_line;
}

static void set_constants(engine *e, const engine_input *in)
{
    local_system *s = &e->s;
    s->model = pair_model_of(&in->sys->settings);
    s->uniform = uniform_terms_of(in->sys, &s->model);
    s->dynamics = dynamics_of(in->sys);
    s->outer_radius = (float)in->plan->outer_radius;
    s->inner_radius = (float)in->plan->inner_radius;
    s->sort.rule =
        (column_rule){(float)in->plan->cluster_edge,
                      4 * (float)in->sys->top.atom_count / (float)e->ranks->count + 4096};
    s->always_balances = in->plan->balance == BALANCE_YES;
    s->group_radius = (float)in->plan->group_radius;
    s->has_water_sites = in->tables->has_water_sites;
    s->sum_copies = e->device->sum_copies;
    lay_out_sums(s);
    for (int type = 0; type < TERM_TYPES; type++) {
        s->term_types[s->types_before[type]] = (uint8_t)type;
        s->types_before[type + 1] =
            (uint8_t)(s->types_before[type] + (in->tables->term_totals[type] > 0));
    }
    e->term_count = tables_count_terms(in->tables, 0, TERM_TYPES);
}

/* The zones start as deep as the first search will find that they must be, if they can. */
static void cut_box(engine *e, const engine_input *in)
{
    const int *cells = in->plan->cells;
    const periodic_box box = state_box(in->state);
    const double reach = plan_anchor_reach(in->plan);
    e->planes = grid_equal_planes(cells);
    if (in->plan->balance != BALANCE_NO) {
        grid_share_atoms(cells, e->planes, &box, reach, in->state->x, in->sys->top.atom_count);
    }
    int depth[3];
    for (int axis = 0; axis < 3; axis++) {
        depth[axis] = planes_depth(cells, e->planes, axis, (float)reach / box_height(&box, axis));
    }
    e->s.deepest = grid_deepest(cells, &box, reach);
    e->s.layout = layout_of(cells, e->ranks->rank);
    layout_widen(&e->s.layout, depth, e->s.layout.hops);
}

static void allocate_state(engine *e)
{
    local_system *s = &e->s;
    ALLOC(e, &e->lasting, s->state, 1);
    ALLOC(e, &e->lasting, s->clocks, 1);
    s->planes = UPLOAD(e, e->planes, planes_start(s->layout.cells, 3));
    ALLOC(e, &e->lasting, s->shifts, SHIFT_COUNT);
    ALLOC(e, &e->lasting, s->sums, s->sum_copies * s->sum_stride);
    ALLOC(e, &e->lasting, s->records, RECORD_CAPACITY);
    ALLOC(e, &e->lasting, s->group_records,
          RECORD_CAPACITY * (s->sum_count - s->sum_group_energies));
}

static void upload_state(engine *e, const md_state *from, double clock_offset)
{
    const run_state state = {.step = from->step - 1,
                             .box = state_box(from),
                             .clock_offset = clock_offset,
                             .reach = e->reach,
                             .coupling = from->coupling};
    e->device->upload(e->device, e->s.state, &state, sizeof state);
}

static void describe_mesh(engine *e, const run_settings *settings)
{
    local_mesh *mesh = &e->s.mesh;
    const int *size = settings->grid;
    mesh->brick = (grid_brick){{size[0], size[1], size[2]}, .order = settings->pme_order};
    mesh->margin = 0.95F * (float)e->plan->stray; /* so that the box can shrink a little */
    const int count = size[0] + size[1] + size[2];
    float *corrections = memory_alloc((size_t)count, sizeof *corrections);
    for (int axis = 0, at = 0; axis < 3; axis++) {
        for (int m = 0; m < size[axis]; m++) {
            corrections[at++] = (float)spline_correction(m, size[axis], mesh->brick.order);
        }
    }
    mesh->corrections = UPLOAD(e, corrections, count);
    free(corrections);
}

/* For the planes and the box as they are now. */
static void allocate_mesh(engine *e)
{
    const int *cells = e->s.layout.cells;
    const grid_brick *grid = &e->s.mesh.brick;
    mesh_split split = {{cells[0], cells[1], cells[2]},
                        {grid->size[0], grid->size[1], grid->size[2]},
                        grid->order,
                        e->plan->fft_ranks,
                        e->planes,
                        box_of(vec3_of(1, 0, 0), vec3_of(0, 1, 0), vec3_of(0, 0, 1)),
                        (float)e->plan->stray + e->brick_slack};
    engine_read_planes(e);
    e->device->download(e->device, &split.box, &e->s.state->box, sizeof split.box);
    exchanges_create_mesh(e, &split);
}

static void allocate_sort(engine *e)
{
    local_sort *sort = &e->s.sort;
    ALLOC(e, &e->sized, sort->record_bin, sort->record_count);
    ALLOC(e, &e->sized, sort->record_turn, sort->record_count);
    ALLOC(e, &e->sized, sort->bin_members, sort->record_count);
    ALLOC(e, &e->sized, sort->bin_start, e->s.capacity[CAPACITY_BINS] + 1);
    ALLOC(e, &e->sized, sort->column_start, e->s.capacity[CAPACITY_COLUMNS] + 1);
}

static void allocate_pair_lists(engine *e)
{
    local_system *s = &e->s;
    const size_t clusters = (size_t)s->slots / CLUSTER_SIZE;
    const size_t marked = clusters * (size_t)s->capacity[CAPACITY_MARKED];
    ALLOC(e, &e->sized, s->pairs.headers, clusters);
    ALLOC(e, &e->sized, s->pairs.plain, clusters * (size_t)s->capacity[CAPACITY_PLAIN]);
    ALLOC(e, &e->sized, s->pairs.marked, marked);
    ALLOC(e, &e->sized, s->pairs.masks, marked * CLUSTER_SIZE + LIST_OVERREAD);
    ALLOC(e, &e->sized, s->pairs.excluded_clusters, marked);
    ALLOC(e, &e->sized, s->pairs.excluded_bits, marked);
    ALLOC(e, &e->sized, s->pairs.atoms,
          (size_t)s->capacity[CAPACITY_PARTNERS] * CLUSTER_SIZE + LIST_OVERREAD);
}

static void allocate_sized(engine *e)
{
    local_system *s = &e->s;
    exchanges_create_sized(e);
    if (s->model.ewald) {
        allocate_mesh(e);
    }
    ALLOC(e, &e->sized, s->lj_type, s->slots + 1);
    ALLOC(e, &e->sized, s->v, s->home_slots);
    ALLOC(e, &e->sized, s->snapshot, s->home_slots);
    ALLOC(e, &e->sized, s->kept, s->home_slots);
    ALLOC(e, &e->sized, s->slot_table, 1 << s->slot_table_bits);
    ALLOC(e, &e->sized, s->cluster_bounds, s->slots / CLUSTER_SIZE);
    ALLOC(e, &e->sized, s->column_clusters, s->layout.zone_count * s->capacity[CAPACITY_COLUMNS]);
    ALLOC(e, &e->sized, s->offsets, stage_longest_scan(s) + 1);
    ALLOC(e, &e->sized, s->export_places, stage_items(s, STAGE_LIST_EXPORTS));
    ALLOC(e, &e->sized, s->groups, s->capacity[CAPACITY_GROUPS]);
    ALLOC(e, &e->sized, s->terms, s->capacity[CAPACITY_TERMS]);
    if (has_terms(s, TERM_POSITION_RESTRAINT, TERM_FLAT_BOTTOM + 1)) {
        ALLOC(e, &e->sized, s->references, s->home_slots);
    }
    if (has_terms(s, TERM_CONSTRAINT, TERM_SITE)) {
        ALLOC(e, &e->sized, s->aims, s->capacity[CAPACITY_TERMS]);
        ALLOC(e, &e->sized, s->kicked, s->home_slots);
    }
    allocate_sort(e);
    allocate_pair_lists(e);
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
    allocate_sized(e);
    if (engine_check(e, err)) {
        upload_atoms(e, atoms, count);
        e->device->bind(e->device, &e->s);
        engine_check(e, err);
    }
    return ranks_agree(e->ranks, err);
}

bool engine_create(engine *e, backend *device, const rank_set *ranks, const engine_input *in,
                   error *err)
{
    *e = (engine){.device = device,
                  .ranks = ranks,
                  .plan = in->plan,
                  .reach = (float)in->plan->reach,
                  .forgets_reach = in->reproducible};
    cut_box(e, in);
    set_constants(e, in);
    if (!exchanges_open(e, in, err)) {
        return false;
    }
    e->replays = !getenv("SUNDOG_NO_GRAPHS") &&
                 (!e->halo.context || halo_context_can_capture(e->halo.context));
    upload_tables(e, in->tables, in->sys);
    allocate_state(e);
    upload_state(e, in->state, 0);
    if (e->s.model.ewald) {
        describe_mesh(e, &in->sys->settings);
    }
    meter_start(&e->meter, device, e->s.clocks, ranks);
    int count = 0;
    atom_record *atoms =
        start_own_atoms(in->sys, in->tables, in->state, &e->s.layout, e->planes, &count);
    const periodic_box box = state_box(in->state);
    const column_grid grid = columns_of(
        planes_zone_bounds(&e->s.layout, e->planes, &box, (cell_offset){{0}}), e->s.sort.rule);
    domain_size most = {count, columns_count(&grid), (int64_t)columns_count(&grid) * grid.count[2]};
    ranks_max(ranks, (int64_t *)&most, sizeof most / sizeof(int64_t), NULL);
    capacities_estimate(&e->s, in, &most, e->term_count);
    const bool ok = load_atoms(e, atoms, count, err);
    free(atoms);
    return ok;
}

static bool load_into_more(engine *e, const int64_t needed[CAPACITY_KINDS],
                           const atom_record *atoms, int count, error *err)
{
    exchanges_destroy_sized(e);
    release(e, &e->sized);
    e->growths++;
    if (needed[CAPACITY_BRICK]) {
        e->brick_slack = float_min(e->brick_slack + brick_slack_step, most_brick_slack);
    }
    return capacities_grow(&e->s, needed, e->balancings > 0 && !e->planes_rest, err) &&
           load_atoms(e, atoms, count, err);
}

bool engine_grow(engine *e, const int64_t needed[CAPACITY_KINDS], error *err)
{
    const int count = e->s.home_slots;
    atom_record *atoms = memory_alloc((size_t)count, sizeof *atoms);
    e->device->download(e->device, atoms, e->s.sort.records, (size_t)count * sizeof *atoms);
    const bool ok = load_into_more(e, needed, atoms, count, err);
    free(atoms);
    return ok;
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
    exchanges_destroy_sized(e);
    exchanges_close(e);
    release(e, &e->sized);
    release(e, &e->lasting);
    free(e->planes);
}

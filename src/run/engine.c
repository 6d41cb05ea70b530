#include "run/engine.h"

#include "run/capacities.h"
#include "run/exchanges.h"
#include "stages/mesh.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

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
    void *copy = engine_alloc(e, &e->lasting, (size_t)count, size);
    e->device->upload(e->device, copy, items, (size_t)count * size);
    return copy;
}

#define UPLOAD(e, items, count) upload(e, items, count, sizeof *(items))
#define ALLOC(e, list, array, count)                                                               \
    ((array) = engine_alloc(e, list, (size_t)(count), sizeof *(array)))

static void upload_tables(engine *e, const host_tables *host)
{
    const local_tables *from = &host->tables;
    e->s.tables = (local_tables){
        .kinds = UPLOAD(e, from->kinds, host->kind_count),
        .shapes = UPLOAD(e, from->shapes, host->kind_count),
        .exclusion_offsets = UPLOAD(e, from->exclusion_offsets, host->exclusion_count),
        .terms = UPLOAD(e, from->terms, host->term_count),
        .parameters = UPLOAD(e, from->parameters, host->parameter_count),
        .lj = UPLOAD(e, from->lj, from->lj_type_count * from->lj_type_count),
        .lj_type_count = from->lj_type_count,
        .thermostat_groups =
            UPLOAD(e, from->thermostat_groups, e->s.dynamics.thermostat_group_count),
    };
}

static local_dynamics dynamics_of(const md_system *sys, const md_state *state)
{
    const run_settings *s = &sys->settings;
    local_dynamics dynamics = {
        .dt = (float)s->dt,
        .seed = s->seed,
        .lincs = lincs_settings_of(s),
        .thermostat = s->choices[CHOICE_THERMOSTAT],
        .thermostat_group_count = s->thermostat_group_count,
        .thermostat_period = s->every.thermostat * s->dt,
        .total_mass = topology_sum(&sys->top).mass,
        .start_box = state->first_box,
    };
    if (settings_have_barostat(s)) {
        dynamics.barostat =
            (barostat_settings){s->choices[CHOICE_BAROSTAT], s->pressure,
                                s->compressibility * s->every.barostat * s->dt / s->tau_p,
                                fmax(s->ensemble_temperature, 0)};
    }
    return dynamics;
}

static void set_constants(engine *e, const engine_input *in)
{
    local_system *s = &e->s;
    s->layout = layout_of(in->plan->cells, e->ranks->rank);
    s->model = pair_model_of(&in->sys->settings);
    s->uniform = uniform_terms_of(in->sys, &s->model);
    s->dynamics = dynamics_of(in->sys, in->state);
    s->outer_radius = (float)in->plan->outer_radius;
    s->inner_radius = (float)in->plan->inner_radius;
    s->reach = (float)(s->layout.ranks > 1 ? in->plan->reach : in->plan->outer_radius);
    s->group_radius = (float)in->plan->group_radius;
    s->sum_copies = e->device->sum_copies;
    s->sum_count = SUM_GROUP_KINETIC + 2 * s->dynamics.thermostat_group_count;
    for (int type = 0; type < TERM_TYPES; type++) {
        e->term_count += topology_count(&in->sys->top, term_function(type));
    }
}

static void upload_state(engine *e, const engine_input *in)
{
    run_state state = {.step = in->state->step - 1,
                       .box = state_box(in->state),
                       .box_scale = in->state->box_scale,
                       .coupling_work = in->state->coupling_work};
    memcpy(state.half_kinetic, in->state->half_kinetic, sizeof state.half_kinetic);
    e->s.state = UPLOAD(e, &state, 1);
    ALLOC(e, &e->lasting, e->s.shifts, SHIFT_COUNT);
    ALLOC(e, &e->lasting, e->s.sums, e->s.sum_copies * SUM_MOST);
    ALLOC(e, &e->lasting, e->s.records, RECORD_CAPACITY);
}

static void create_mesh(engine *e, const engine_input *in)
{
    local_mesh *mesh = &e->s.mesh;
    const int *size = in->sys->settings.grid;
    mesh->brick =
        brick_of(&e->s.layout, &in->sys->box, size, in->sys->settings.pme_order, in->plan->stray);
    if (e->ranks->rank == FFT_RANK) {
        const int count = size[0] + size[1] + size[2];
        float *corrections = memory_alloc((size_t)count, sizeof *corrections);
        for (int axis = 0, at = 0; axis < 3; axis++) {
            for (int m = 0; m < size[axis]; m++) {
                corrections[at++] = (float)spline_correction(m, size[axis], mesh->brick.order);
            }
        }
        mesh->corrections = UPLOAD(e, corrections, count);
        free(corrections);
        ALLOC(e, &e->lasting, mesh->modes, mesh_mode_count(&mesh->brick));
    }
    exchanges_create_mesh(e, &in->sys->box, in->plan->stray);
}

static void allocate_sort(engine *e)
{
    local_sort *sort = &e->s.sort;
    ALLOC(e, &e->sized, sort->record_bin, sort->record_count);
    ALLOC(e, &e->sized, sort->record_turn, sort->record_count);
    ALLOC(e, &e->sized, sort->bin_members, sort->record_count);
    ALLOC(e, &e->sized, sort->bin_start, sort->bin_count + 1);
    ALLOC(e, &e->sized, sort->column_start, sort->column_count + 1);
}

static void allocate_pair_lists(engine *e)
{
    local_system *s = &e->s;
    const size_t clusters = (size_t)s->slots / CLUSTER_SIZE;
    const size_t marked = clusters * (size_t)s->capacity[CAPACITY_MARKED];
    ALLOC(e, &e->sized, s->pairs.headers, clusters);
    ALLOC(e, &e->sized, s->pairs.plain, clusters * (size_t)s->capacity[CAPACITY_PLAIN]);
    ALLOC(e, &e->sized, s->pairs.marked, marked);
    ALLOC(e, &e->sized, s->pairs.masks, marked * CLUSTER_SIZE);
    ALLOC(e, &e->sized, s->pairs.excluded_clusters, marked);
    ALLOC(e, &e->sized, s->pairs.excluded_bits, marked);
    ALLOC(e, &e->sized, s->pairs.atoms, (size_t)s->capacity[CAPACITY_PARTNERS] * CLUSTER_SIZE);
}

static void allocate_sized(engine *e)
{
    local_system *s = &e->s;
    exchanges_create_sized(e);
    ALLOC(e, &e->sized, s->lj_type, s->slots + 1);
    ALLOC(e, &e->sized, s->v, s->home_slots);
    ALLOC(e, &e->sized, s->snapshot, s->home_slots);
    ALLOC(e, &e->sized, s->kept, s->home_slots);
    ALLOC(e, &e->sized, s->slot_table, 1 << s->slot_table_bits);
    ALLOC(e, &e->sized, s->cluster_bounds, s->slots / CLUSTER_SIZE);
    ALLOC(e, &e->sized, s->column_clusters, s->layout.zone_count * s->sort.column_count);
    ALLOC(e, &e->sized, s->offsets, stage_items(s, STAGE_COUNT_TERMS) + 1); /* its longest use */
    ALLOC(e, &e->sized, s->groups, s->capacity[CAPACITY_GROUPS]);
    ALLOC(e, &e->sized, s->terms, s->capacity[CAPACITY_TERMS]);
    allocate_sort(e);
    allocate_pair_lists(e);
}

/* Collective. Allocates for the present capacities, and loads the atoms into their records. */
static bool load_atoms(engine *e, const atom_record *atoms, int count, error *err)
{
    if (!capacities_lay_out(&e->s, err)) {
        return false;
    }
    allocate_sized(e);
    if (engine_check(e, err)) {
        atom_record *records = memory_alloc((size_t)e->s.home_slots, sizeof *records);
        for (int i = 0; i < e->s.home_slots; i++) {
            records[i] = i < count ? atoms[i] : (atom_record){.id = -1};
        }
        e->device->upload(e->device, e->s.sort.records, records,
                          (size_t)e->s.home_slots * sizeof *records);
        free(records);
        e->device->bind(e->device, &e->s);
        engine_check(e, err);
    }
    e->atoms_placed = false;
    return ranks_agree(e->ranks, err);
}

bool engine_create(engine *e, backend *device, const rank_set *ranks, const engine_input *in,
                   error *err)
{
    *e = (engine){.device = device, .ranks = ranks};
    set_constants(e, in);
    if (!exchanges_open(e, in, err)) {
        return false;
    }
    e->replays = !getenv("SUNDOG_NO_GRAPHS") &&
                 (!e->halo.context || halo_context_can_capture(e->halo.context));
    upload_tables(e, in->tables);
    upload_state(e, in);
    if (e->s.model.ewald) {
        create_mesh(e, in);
    }
    int count = 0;
    atom_record *atoms =
        start_own_atoms(&in->sys->top, in->tables, in->state, &e->s.layout, &count);
    int64_t most_atoms = count;
    ranks_max(ranks, &most_atoms, 1, NULL);
    capacities_estimate(&e->s, in, (int)most_atoms, e->term_count);
    const bool ok = load_atoms(e, atoms, count, err);
    free(atoms);
    return ok;
}

bool engine_grow(engine *e, const int64_t needed[CAPACITY_KINDS], error *err)
{
    const int count = e->s.home_slots;
    atom_record *atoms = memory_alloc((size_t)count, sizeof *atoms);
    e->device->download(e->device, atoms, e->s.sort.records, (size_t)count * sizeof *atoms);
    exchanges_destroy_sized(e);
    release(e, &e->sized);
    capacities_grow(&e->s, needed);
    e->growths++;
    const bool ok = load_atoms(e, atoms, count, err);
    free(atoms);
    return ok;
}

md_state engine_state(const engine *e, const run_state *read)
{
    md_state state = {.step = read->step + 1,
                      .first_box = e->s.dynamics.start_box,
                      .box_scale = read->box_scale,
                      .coupling_work = read->coupling_work};
    memcpy(state.half_kinetic, read->half_kinetic, sizeof state.half_kinetic);
    return state;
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
}

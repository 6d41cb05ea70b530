#include "core/storage.h"

#include "core/exchanges.h"
#include "core/mesh_exchanges.h"
#include "physics/pme.h"
#include "physics/window.h"

#define UPLOAD(e, items, count) engine_upload(e, items, (size_t)(count) * sizeof *(items))
#define ALLOC(e, list, array, count)                                                               \
    ((array) = engine_alloc(e, list, (size_t)(count), sizeof *(array)))

static void upload_tables(engine *e, const host_tables *host, const md_system *sys)
{
    const local_tables *from = &host->tables;
    const topology *top = &sys->top;

    e->s.tables = (local_tables){
        .kinds = UPLOAD(e, from->kinds, host->kind_count),
        .shapes = UPLOAD(e, from->shapes, host->kind_count),
        .exclusion_offsets = UPLOAD(e, from->exclusion_offsets, host->exclusion_count),
        .terms = UPLOAD(e, from->terms, host->term_count),
        .dependencies = UPLOAD(e, from->dependencies, host->dependencies.count),
        .parameters = UPLOAD(e, from->parameters, host->parameter_count),
        .lj = UPLOAD(e, from->lj, from->lj_type_count * from->lj_type_count),
        .lj_type_count = from->lj_type_count,
        .maps = UPLOAD(e, from->maps, top->map_count * top->map_side * top->map_side),
    };
}

static void allocate_state(engine *e)
{
    local_system *s = &e->s;
    ALLOC(e, &e->lasting, s->state, 1);
    ALLOC(e, &e->lasting, s->timers, 1);
    ALLOC(e, &e->lasting, s->planes, planes_most(s->layout.ranks));
    ALLOC(e, &e->lasting, s->origins.planes, planes_most(s->layout.ranks));
    ALLOC(e, &e->lasting, s->shifts, SHIFT_COUNT);
}

void storage_create_sums(engine *e)
{
    const int cache_line = 16; /* doubles */
    local_system *s = &e->s;
    s->sums.stride = (int_ceil_div(s->sum_count, cache_line) + 1) * cache_line;
    ALLOC(e, &e->lasting, s->sums.values, s->sums.bins * s->sums.copies * s->sums.stride);
    s->records.stride = (int)(sizeof(record_head) + (size_t)s->sum_count * sizeof(double));
    s->records.bytes = engine_alloc(e, &e->lasting, RECORD_CAPACITY, (size_t)s->records.stride);
}

static const mode_amplitude *upload_roots_of_unity(engine *e, int size)
{
    mode_amplitude roots[DFT_MOST_POINTS];
    for (int k = 0; k < size; k++) {
        roots[k] = (mode_amplitude){(float)cos(2 * PI * k / size), (float)-sin(2 * PI * k / size)};
    }
    return UPLOAD(e, roots, size);
}

void storage_describe_mesh(engine *e, const run_settings *settings)
{
    local_mesh *mesh = &e->s.mesh;
    const int *size = settings->grid;
    mesh->brick = (grid_brick){{size[0], size[1], size[2]}, .order = settings->pme_order};
    mesh->widening = (float)settings->prolate.widening;
    const int count = size[0] + size[1] + size[2];
    float *corrections = memory_alloc((size_t)count, sizeof *corrections);
    for (int axis = 0, at = 0; axis < 3; axis++) {
        for (int m = 0; m < size[axis]; m++) {
            corrections[at++] = (float)window_correction(settings, m, size[axis]);
        }
    }
    mesh->corrections = UPLOAD(e, corrections, count);
    memory_free(corrections);
    for (int axis = 0; axis < 3 && size[axis] <= DFT_MOST_POINTS; axis++) {
        mesh->dft.roots[axis] = upload_roots_of_unity(e, size[axis]);
    }
}

void storage_create_lasting(engine *e, const md_system *sys, const host_tables *tables)
{
    upload_tables(e, tables, sys);
    allocate_state(e);
    if (e->s.model.ewald) {
        storage_describe_mesh(e, &sys->settings);
    }
}

/* For the planes and the box as they are now. A run that resumes may so get other bricks, and a
 * replicated mesh rounds by where they start along y and z, unless they have whole planes. */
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
                        (float)e->plan->stray + e->brick_slack,
                        e->sums_exactly && e->plan->fft_ranks == 0};
    engine_read_planes(e);
    e->device->download(e->device, &split.box, &e->s.state->box, sizeof split.box);
    mesh_exchanges_create(e, &split);
}

/* A block that is being divided into arrays. Without `memory` it only counts their bytes. */
typedef struct {
    char *memory;
    size_t used;
} divided_block;

static void *take_part(divided_block *block, size_t bytes)
{
    const size_t alignment = 256;
    char *part = block->memory ? block->memory + block->used : NULL;
    block->used += (bytes + alignment - 1) / alignment * alignment;
    return part;
}

#define TAKE(block, array, count) ((array) = take_part(block, (size_t)(count) * sizeof *(array)))

static void place_search_arrays(local_system *s, divided_block *block)
{
    local_sort *sort = &s->sort;
    const size_t clusters = (size_t)s->slots / CLUSTER_SIZE;
    const size_t plain = clusters * (size_t)s->capacity[CAPACITY_PLAIN];
    const size_t marked = clusters * (size_t)s->capacity[CAPACITY_MARKED];
    TAKE(block, sort->record_bin, sort->records.count);
    TAKE(block, sort->record_turn, sort->records.count);
    TAKE(block, sort->bin_members, sort->records.count);
    TAKE(block, sort->bin_start, s->capacity[CAPACITY_BINS] + 1);
    TAKE(block, sort->column_start, s->capacity[CAPACITY_COLUMNS] + 1);
    TAKE(block, s->offsets, local_longest_scan(s) + 1);
    TAKE(block, s->found.counts, clusters);
    TAKE(block, s->found.plain, plain);
    TAKE(block, s->found.marked, marked);
    TAKE(block, s->found.held, s->pairs.held ? plain + marked : 0);
    TAKE(block, s->found.excluded_clusters, marked);
    TAKE(block, s->found.excluded_bits, marked);
}

/* The inner lists take turns in it with the arrays that only a search uses. */
static void allocate_shared_block(engine *e)
{
    local_system *s = &e->s;
    divided_block inner = {0};
    divided_block search = {0};
    TAKE(&inner, s->pairs.atoms,
         (size_t)s->capacity[CAPACITY_INNER] * CLUSTER_SIZE + LIST_OVERREAD);
    place_search_arrays(s, &search);
    void *memory =
        engine_alloc(e, &e->sized, inner.used > search.used ? inner.used : search.used, 1);
    s->pairs.atoms = memory;
    place_search_arrays(s, &(divided_block){.memory = memory});
}

static void allocate_pair_lists(engine *e)
{
    local_system *s = &e->s;
    const size_t clusters = (size_t)s->slots / CLUSTER_SIZE;
    const size_t plain = (size_t)s->capacity[CAPACITY_ALL_PLAIN];
    const size_t marked = (size_t)s->capacity[CAPACITY_ALL_MARKED];
    ALLOC(e, &e->sized, s->pairs.headers, clusters);
    ALLOC(e, &e->sized, s->pairs.plain, plain);
    ALLOC(e, &e->sized, s->pairs.marked, marked);
    ALLOC(e, &e->sized, s->pairs.masks, marked * CLUSTER_SIZE + LIST_OVERREAD);
    if (e->plan->trims_lists) {
        ALLOC(e, &e->sized, s->pairs.held, plain + marked);
    }
    if (s->perturbed.atoms > 0) {
        ALLOC(e, &e->sized, s->perturbed.members, clusters);
        ALLOC(e, &e->sized, s->perturbed.pairs, s->capacity[CAPACITY_PERTURBED]);
    }
}

/* A minimisation has other kinds of round. */
static bool solves_chains_whole(const engine *e)
{
    const local_system *s = &e->s;
    return s->coupled.most_ends <= SHORT_CHAIN_ENDS && e->plan->is_dynamics &&
           s->coupled.longest_chain > 0 && s->coupled.longest_chain <= SHORT_CHAIN_ATOMS &&
           (s->remote.slots == 0 || s->remote.has_whole_chains);
}

static void allocate_constraints_and_sites(engine *e)
{
    local_system *s = &e->s;
    if (has_terms(s, TERM_CONSTRAINT, TERM_SITE)) {
        ALLOC(e, &e->sized, s->coupled.atoms, s->capacity[CAPACITY_COUPLED]);
        ALLOC(e, &e->sized, s->coupled.ends, s->capacity[CAPACITY_CONSTRAINT_ENDS]);
        ALLOC(e, &e->sized, s->coupled.moves, local_all_slots(s));
    }
    s->coupled.members = NULL;
    if (solves_chains_whole(e)) {
        ALLOC(e, &e->sized, s->coupled.members, s->capacity[CAPACITY_COUPLED]);
        ALLOC(e, &e->sized, s->coupled.steps, s->capacity[CAPACITY_CONSTRAINT_ENDS]);
    }
    if (has_terms(s, TERM_SITE, TERM_TYPES)) {
        ALLOC(e, &e->sized, s->corrections, local_all_slots(s));
    }
    if (s->remote.slots > 0) {
        ALLOC(e, &e->sized, s->remote.table, 1 << s->remote.table_bits);
    }
}

void storage_create_sized(engine *e)
{
    local_system *s = &e->s;
    exchanges_create_sized(e);
    if (s->model.ewald) {
        allocate_mesh(e);
    }
    ALLOC(e, &e->sized, s->lj_type, s->slots + 1);
    ALLOC(e, &e->sized, s->v, s->home_slots);
    if (e->gives_forces) {
        ALLOC(e, &e->sized, s->snapshot, s->home_slots);
    } else {
        ALLOC(e, &e->sized, s->snapshot_without_forces, s->home_slots);
    }
    ALLOC(e, &e->sized, s->kept, s->home_slots);
    ALLOC(e, &e->sized, s->slot_table, 1 << s->slot_table_bits);
    ALLOC(e, &e->sized, s->cluster_bounds, s->slots / CLUSTER_SIZE);
    ALLOC(e, &e->sized, s->column_clusters, s->layout.zone_count * s->capacity[CAPACITY_COLUMNS]);
    ALLOC(e, &e->sized, s->groups, s->capacity[CAPACITY_GROUPS]);
    ALLOC(e, &e->sized, s->terms, s->capacity[CAPACITY_TERMS]);
    const size_t array_slots = (size_t)e->declared.array_count * (size_t)s->home_slots;
    ALLOC(e, &e->sized, s->arrays, array_slots);
    allocate_constraints_and_sites(e);
    if (e->plan->is_dynamics) {
        ALLOC(e, &e->sized, s->origins.x, s->home_slots);
        ALLOC(e, &e->sized, s->origins.v, s->home_slots);
        ALLOC(e, &e->sized, s->origins.arrays, array_slots);
        ALLOC(e, &e->sized, s->origins.pruned, s->home_slots);
    }
    allocate_pair_lists(e);
    allocate_shared_block(e);
}

#include "run/exchanges.h"

#include <stdlib.h>

static bool usable(const engine *e)
{
    return e->halo.context && e->halo.failure == HALO_OK;
}

static void make_plan(engine *e, const halo_pattern *pattern, halo_plan **plan)
{
    if (usable(e)) {
        watchdog_arm(e->ranks->dog, NULL);
        e->halo.failure = halo_plan_create(e->halo.context, pattern, plan);
        watchdog_disarm(e->ranks->dog);
    }
}

typedef struct {
    int entries;
    size_t entry_bytes;
    halo_field_kind kind;
} field_shape;

static void *make_field(engine *e, block_list *list, halo_plan *plan, field_shape shape,
                        halo_field **field)
{
    if (!e->halo.context) {
        return engine_alloc(e, list, (size_t)shape.entries, shape.entry_bytes);
    }
    if (usable(e)) {
        watchdog_arm(e->ranks->dog, NULL);
        e->halo.failure =
            halo_field_create(plan, (size_t)shape.entries, shape.entry_bytes, shape.kind, field);
        watchdog_disarm(e->ranks->dog);
    }
    return *field ? halo_field_data(*field) : NULL;
}

static exchange_lists lists_of(const halo_plan *plan)
{
    const halo_lists lists = plan ? halo_plan_lists(plan) : (halo_lists){0};
    return (exchange_lists){lists.export_indices, lists.export_counts, lists.import_counts};
}

/* Every rank, this one too, gets a copy of row 0 in the row after its number. */
static void create_totals(engine *e)
{
    static const int first_row = 0;
    const int ranks = e->ranks->count;
    halo_export *exports = memory_alloc((size_t)ranks, sizeof *exports);
    halo_import *imports = memory_alloc((size_t)ranks, sizeof *imports);
    for (int rank = 0; rank < ranks; rank++) {
        exports[rank] = (halo_export){rank, 1, 1, &first_row};
        imports[rank] = (halo_import){rank, 1, 1 + rank};
    }
    make_plan(e, &(halo_pattern){ranks, ranks, exports, imports}, &e->halo.totals_plan);
    const field_shape rows = {1 + ranks, (size_t)e->s.sum_count * sizeof(double), HALO_FIELD_FILL};
    e->s.totals = make_field(e, &e->lasting, e->halo.totals_plan, rows, &e->halo.totals);
    free(exports);
    free(imports);
}

bool exchanges_open(engine *e, halo_transport transport, error *err)
{
    if (e->ranks->count > 1) {
        const halo_options options = {e->device->on_gpu ? HALO_MEMORY_DEVICE : HALO_MEMORY_HOST,
                                      transport, e->ranks->deadline};
        watchdog_arm(e->ranks->dog, NULL);
        const halo_status status = halo_context_create(e->ranks->comm, &options, &e->halo.context);
        watchdog_disarm(e->ranks->dog);
        if (status == HALO_ERROR_UNAVAILABLE && transport == HALO_TRANSPORT_DIRECT) {
            return error_set(err, STATUS_BAD_INPUT,
                             "-halo direct needs ranks that can map each other's memory, on one "
                             "node; use -halo auto");
        }
        if (status != HALO_OK) {
            return error_set(err, STATUS_FAILED, "cannot set up the halo exchange: %s",
                             halo_status_text(status));
        }
    }
    create_totals(e);
    return true;
}

/* The FFT rank owns the grid, and the other ranks' bricks are ghosts of it. */
void exchanges_create_mesh(engine *e, const periodic_box *box, double margin)
{
    local_mesh *mesh = &e->s.mesh;
    const bool owns_grid = e->ranks->rank == FFT_RANK;
    arena pool = {0};
    halo_export *exports = ARENA_NEW(&pool, halo_export, e->ranks->count);
    int export_count = 0;
    for (int rank = 0; rank < e->ranks->count && owns_grid; rank++) {
        if (rank != FFT_RANK) {
            const domain_layout layout = layout_of(e->s.layout.cells, rank);
            const grid_brick brick = brick_of(&layout, box, mesh->brick.size, margin);
            int *points = ARENA_NEW(&pool, int, brick_points(&brick));
            brick_list_points(&brick, points);
            exports[export_count++] =
                (halo_export){rank, brick_points(&brick), brick_points(&brick), points};
        }
    }
    const halo_import import = {FFT_RANK, brick_points(&mesh->brick), 0};
    make_plan(e, &(halo_pattern){export_count, !owns_grid, exports, &import}, &e->halo.mesh_plan);
    arena_free(&pool);
    field_shape shape = {brick_points(&mesh->brick), sizeof(float), HALO_FIELD_SUM_FLOAT};
    mesh->charges = make_field(e, &e->lasting, e->halo.mesh_plan, shape, &e->halo.charges);
    shape.kind = HALO_FIELD_FILL;
    mesh->potential = make_field(e, &e->lasting, e->halo.mesh_plan, shape, &e->halo.potential);
}

/* An entry is a whole cluster. One more follows the last, for the padding slot. */
static void create_ghosts(engine *e)
{
    local_system *s = &e->s;
    exchanges *halo = &e->halo;
    halo_export exports[MAX_ZONES];
    halo_import imports[MAX_ZONES];
    const int links = s->layout.zone_count - 1;
    for (int zone = 1; zone <= links; zone++) {
        const int bits = s->layout.zone_bits[zone];
        const int capacity = s->capacity[CAPACITY_ZONE + zone];
        exports[zone - 1] =
            (halo_export){layout_rank_towards(&s->layout, bits, -1), capacity, 0, NULL};
        imports[zone - 1] =
            (halo_import){layout_rank_towards(&s->layout, bits, 1), capacity, s->zone_start[zone]};
    }
    make_plan(e, &(halo_pattern){links, links, exports, imports}, &halo->ghost_plan);
    s->ghosts = lists_of(halo->ghost_plan);
    _Static_assert(sizeof(atom_tag) == sizeof(vec4), "the three fields share a shape");
    field_shape shape = {s->slots / CLUSTER_SIZE + 1, CLUSTER_SIZE * sizeof(vec4), HALO_FIELD_FILL};
    s->xq = make_field(e, &e->sized, halo->ghost_plan, shape, &halo->xq);
    s->tags = make_field(e, &e->sized, halo->ghost_plan, shape, &halo->tags);
    shape.kind = HALO_FIELD_SUM_FLOAT;
    s->f = make_field(e, &e->sized, halo->ghost_plan, shape, &halo->f);
}

/* Migration is a fill whose lists are the atoms that leave. */
static void create_migration(engine *e)
{
    local_system *s = &e->s;
    halo_export exports[MAX_NEIGHBOURS];
    halo_import imports[MAX_NEIGHBOURS];
    const int links = s->layout.neighbour_count;
    const int capacity = s->capacity[CAPACITY_MIGRANTS];
    for (int n = 0; n < links; n++) {
        exports[n] = (halo_export){s->layout.neighbours[n], capacity, 0, NULL};
        imports[n] = (halo_import){s->layout.neighbours[n], capacity, s->home_slots + n * capacity};
    }
    make_plan(e, &(halo_pattern){links, links, exports, imports}, &e->halo.migration_plan);
    s->sort.migration = lists_of(e->halo.migration_plan);
    const field_shape shape = {s->sort.record_count, sizeof(atom_record), HALO_FIELD_FILL};
    s->sort.records = make_field(e, &e->sized, e->halo.migration_plan, shape, &e->halo.records);
}

void exchanges_create_sized(engine *e)
{
    create_ghosts(e);
    create_migration(e);
}

void exchanges_destroy_sized(engine *e)
{
    exchanges *halo = &e->halo;
    halo_field **fields[] = {&halo->xq, &halo->f, &halo->tags, &halo->records};
    watchdog_arm(e->ranks->dog, NULL);
    for (int i = 0; i < LENGTH(fields); i++) {
        halo_field_destroy(*fields[i]);
        *fields[i] = NULL;
    }
    halo_plan_destroy(halo->ghost_plan);
    halo_plan_destroy(halo->migration_plan);
    watchdog_disarm(e->ranks->dog);
    halo->ghost_plan = halo->migration_plan = NULL;
}

void exchanges_close(engine *e)
{
    watchdog_arm(e->ranks->dog, NULL);
    halo_field_destroy(e->halo.charges);
    halo_field_destroy(e->halo.potential);
    halo_field_destroy(e->halo.totals);
    halo_plan_destroy(e->halo.mesh_plan);
    halo_plan_destroy(e->halo.totals_plan);
    halo_context_destroy(e->halo.context);
    watchdog_disarm(e->ranks->dog);
    e->halo = (exchanges){0};
}

void exchange(engine *e, lane on, exchange_call call, halo_field *field)
{
    if (usable(e)) {
        e->halo.failure = call(field, e->device->stream(e->device, on));
    }
}

void exchange_fill(engine *e, lane on, halo_field *field)
{
    exchange(e, on, halo_fill_begin, field);
    exchange(e, on, halo_fill_end, field);
}

void exchange_reduce(engine *e, lane on, halo_field *field)
{
    exchange(e, on, halo_reduce_begin, field);
    exchange(e, on, halo_reduce_end, field);
}

bool exchanges_check(const engine *e, error *err)
{
    int peer = 0;
    if (e->halo.context && halo_context_check(e->halo.context, &peer) != HALO_OK) {
        err->blames_peer |= err->code == STATUS_OK;
        return error_set(
            err, STATUS_FAILED,
            "rank %d waited in vain for rank %d; SUNDOG_DEADLINE sets the limit in seconds",
            e->ranks->rank, peer);
    }
    const bool shares_memory = e->halo.failure == HALO_ERROR_MEMORY && !e->device->on_gpu &&
                               halo_context_transport(e->halo.context) == HALO_TRANSPORT_DIRECT;
    return e->halo.failure == HALO_OK ||
           error_set(err, STATUS_FAILED, "the halo exchange failed on rank %d: %s%s",
                     e->ranks->rank, halo_status_text(e->halo.failure),
                     shares_memory ? "; if /dev/shm is small, use -halo mpi" : "");
}

#include "run/exchanges.h"

#include <stdio.h>

static bool usable(const engine *e)
{
    return e->halo.context && !e->halo.failure[0];
}

static void note(engine *e, halo_status status)
{
    if (status != HALO_OK) {
        snprintf(e->halo.failure, sizeof e->halo.failure, "%s", halo_error_text());
    }
}

/* Makes a collective call under the watchdog, unless an earlier one has failed. */
#define SET_UP(e, call)                                                                            \
    do {                                                                                           \
        if (usable(e)) {                                                                           \
            watchdog_arm((e)->ranks->dog, NULL);                                                   \
            note(e, call);                                                                         \
            watchdog_disarm((e)->ranks->dog);                                                      \
        }                                                                                          \
    } while (0)

static void *make_field(engine *e, block_list *list, halo_array array, halo_field **field)
{
    if (!e->halo.context) {
        return engine_alloc(e, list, array.entries, array.entry_bytes);
    }
    SET_UP(e, halo_field_create(e->halo.context, &array, field));
    return *field ? halo_field_data(*field) : NULL;
}

static exchange_lists lists_of(const halo_plan *plan)
{
    const halo_lists lists = plan ? halo_plan_lists(plan) : (halo_lists){0};
    return (exchange_lists){lists.export_indices, lists.export_counts, lists.import_counts};
}

bool exchanges_open(engine *e, const engine_input *in, error *err)
{
    exchanges *halo = &e->halo;
    halo->route = in->route;
    if (e->ranks->count == 1) {
        e->s.totals = engine_alloc(e, &e->lasting, (size_t)e->s.sum_count, sizeof(double));
        return true;
    }
    halo_options options = in->transport;
    options.memory = e->device->on_gpu ? HALO_MEMORY_DEVICE : HALO_MEMORY_HOST;
    options.deadline_seconds = e->ranks->deadline;
    watchdog_arm(e->ranks->dog, NULL);
    const halo_status status = halo_context_create(e->ranks->comm, &options, &halo->context);
    watchdog_disarm(e->ranks->dog);
    if (status == HALO_ERROR_UNAVAILABLE) {
        return error_set(err, STATUS_BAD_INPUT, "cannot use that -halo: %s", halo_error_text());
    }
    if (status != HALO_OK) {
        return error_set(err, STATUS_FAILED, "cannot set up the halo exchange: %s",
                         halo_error_text());
    }
    SET_UP(e, halo_allreduce_create(halo->context, e->s.sum_count, HALO_DOUBLE, HALO_SUM,
                                    &halo->totals));
    e->s.totals = halo->totals ? halo_allreduce_data(halo->totals) : NULL;
    return true;
}

/* The FFT rank owns the grid, and the other ranks' bricks are ghosts of it. */
void exchanges_create_mesh(engine *e, const periodic_box *box, double margin)
{
    local_mesh *mesh = &e->s.mesh;
    exchanges *halo = &e->halo;
    const bool owns_grid = e->ranks->rank == FFT_RANK;
    arena pool = {0};
    halo_export *exports = ARENA_NEW(&pool, halo_export, e->ranks->count);
    int export_count = 0;
    for (int rank = 0; rank < e->ranks->count && owns_grid; rank++) {
        if (rank != FFT_RANK) {
            const domain_layout layout = layout_of(e->s.layout.cells, rank);
            const grid_brick brick =
                brick_of(&layout, box, mesh->brick.size, mesh->brick.order, margin);
            int *points = ARENA_NEW(&pool, int, brick_points(&brick));
            brick_list_points(&brick, points);
            exports[export_count++] = (halo_export){
                .rank = rank, .entries = {.count = brick_points(&brick), .indices = points}};
        }
    }
    const int points = brick_points(&mesh->brick);
    const halo_import import = {.rank = FFT_RANK, .ghosts = {.count = points}};
    const halo_pattern pattern = {points, export_count, !owns_grid, exports, &import};
    SET_UP(e, halo_plan_create(halo->context, &pattern, &halo->mesh_plan));
    arena_free(&pool);
    const halo_array array = {(size_t)points, sizeof(float), .type = HALO_FLOAT};
    mesh->charges = make_field(e, &e->lasting, array, &halo->charges);
    mesh->potential = make_field(e, &e->lasting, array, &halo->potential);
    SET_UP(e, halo_exchange_create(halo->mesh_plan, 1, &halo->charges, HALO_REDUCE,
                                   &halo->reduce_charges));
    SET_UP(e, halo_exchange_create(halo->mesh_plan, 1, &halo->potential, HALO_FILL,
                                   &halo->fill_potential));
}

typedef struct {
    halo_export exports[MAX_ZONES];
    halo_import imports[MAX_ZONES];
    halo_pattern pattern;
} ghost_links;

/* An entry is a whole cluster. One more follows the last, for the padding slot. The lists start
 * full, so that the routes can be timed before a search has written them. */
static void link_ghosts(const local_system *s, const domain_layout *layout, ghost_links *links)
{
    for (int zone = 1; zone < layout->zone_count; zone++) {
        const zone_route route = layout_zone_route(layout, zone);
        const int capacity = s->capacity[CAPACITY_ZONE + zone];
        links->exports[zone - 1] = (halo_export){
            .rank = layout_rank_towards(layout, route.hop, -1),
            .pulse = route.pulse,
            .entries = {.count = int_min(capacity, s->capacity[CAPACITY_ZONE + route.source]),
                        .first = s->zone_start[route.source]},
            .capacity = capacity};
        links->imports[zone - 1] =
            (halo_import){.rank = layout_rank_towards(layout, route.hop, 1),
                          .pulse = route.pulse,
                          .ghosts = {.count = capacity, .first = s->zone_start[zone]}};
    }
    const int count = layout->zone_count - 1;
    links->pattern =
        (halo_pattern){s->slots / CLUSTER_SIZE + 1, count, count, links->exports, links->imports};
}

/* Once, and only where the routes differ. */
static void choose_route(engine *e, size_t entry_bytes)
{
    exchanges *halo = &e->halo;
    if (e->s.layout.zone_count <= 2) {
        halo->route = HALO_ROUTE_NEIGHBOURS;
    } else if (halo->route == HALO_ROUTE_AUTO) {
        domain_layout layout = e->s.layout;
        ghost_links links[2];
        for (int pulses = 0; pulses < 2; pulses++) {
            layout.by_pulses = pulses;
            link_ghosts(&e->s, &layout, &links[pulses]);
        }
        SET_UP(e, halo_route_choose(halo->context, &links[0].pattern, &links[1].pattern,
                                    entry_bytes, &halo->route));
    }
    e->s.layout.by_pulses = halo->route == HALO_ROUTE_PULSES;
}

static void create_ghosts(engine *e)
{
    local_system *s = &e->s;
    exchanges *halo = &e->halo;
    _Static_assert(sizeof(atom_tag) == sizeof(vec4), "the fields share a shape");
    halo_array array = {.entry_bytes = CLUSTER_SIZE * sizeof(vec4)};
    choose_route(e, array.entry_bytes);
    ghost_links links;
    link_ghosts(s, &s->layout, &links);
    SET_UP(e, halo_plan_create(halo->context, &links.pattern, &halo->ghost_plan));
    s->ghosts = lists_of(halo->ghost_plan);
    array.entries = (size_t)links.pattern.entries;
    s->xq = make_field(e, &e->sized, array, &halo->xq);
    s->tags = make_field(e, &e->sized, array, &halo->tags);
    array.type = HALO_FLOAT;
    s->f = make_field(e, &e->sized, array, &halo->f);
    halo_field *const atoms[] = {halo->xq, halo->tags};
    SET_UP(e, halo_exchange_create(halo->ghost_plan, 2, atoms, HALO_FILL, &halo->fill_atoms));
    SET_UP(e, halo_exchange_create(halo->ghost_plan, 1, &halo->xq, HALO_FILL, &halo->fill_xq));
    SET_UP(e, halo_exchange_create(halo->ghost_plan, 1, &halo->f, HALO_REDUCE, &halo->reduce_f));
    if (has_terms(s, TERM_CONSTRAINT, TERM_TYPES)) {
        s->work = make_field(e, &e->sized, array, &halo->work);
        SET_UP(e,
               halo_exchange_create(halo->ghost_plan, 1, &halo->work, HALO_FILL, &halo->fill_work));
    }
}

/* A fill whose lists are the atoms that leave. The sort then takes the arrivals from the ghosts, so
 * there are no gaps for halo_migrate to close. */
static void create_migration(engine *e)
{
    local_system *s = &e->s;
    exchanges *halo = &e->halo;
    halo_export exports[MAX_NEIGHBOURS];
    halo_import imports[MAX_NEIGHBOURS];
    const int links = s->layout.neighbour_count;
    const int capacity = s->capacity[CAPACITY_MIGRANTS];
    for (int n = 0; n < links; n++) {
        const int rank = s->layout.neighbours[n];
        exports[n] = (halo_export){.rank = rank, .capacity = capacity};
        imports[n] = (halo_import){
            .rank = rank, .ghosts = {.count = capacity, .first = s->home_slots + n * capacity}};
    }
    const halo_pattern pattern = {s->sort.record_count, links, links, exports, imports};
    SET_UP(e, halo_plan_create(halo->context, &pattern, &halo->migration_plan));
    s->sort.migration = lists_of(halo->migration_plan);
    const halo_array array = {(size_t)pattern.entries, .entry_bytes = sizeof(atom_record)};
    s->sort.records = make_field(e, &e->sized, array, &halo->records);
    SET_UP(e, halo_exchange_create(halo->migration_plan, 1, &halo->records, HALO_FILL,
                                   &halo->fill_records));
}

void exchanges_create_sized(engine *e)
{
    create_ghosts(e);
    create_migration(e);
}

void exchanges_destroy_sized(engine *e)
{
    exchanges *halo = &e->halo;
    halo_exchange **made[] = {&halo->fill_atoms, &halo->fill_xq, &halo->reduce_f,
                              &halo->fill_records, &halo->fill_work};
    halo_field **fields[] = {&halo->xq, &halo->f, &halo->tags, &halo->records, &halo->work};
    watchdog_arm(e->ranks->dog, NULL);
    for (int i = 0; i < LENGTH(made); i++) {
        halo_exchange_destroy(*made[i]);
        *made[i] = NULL;
    }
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
    halo_exchange_destroy(e->halo.reduce_charges);
    halo_exchange_destroy(e->halo.fill_potential);
    halo_field_destroy(e->halo.charges);
    halo_field_destroy(e->halo.potential);
    halo_plan_destroy(e->halo.mesh_plan);
    halo_allreduce_destroy(e->halo.totals);
    halo_context_destroy(e->halo.context);
    watchdog_disarm(e->ranks->dog);
    e->halo = (exchanges){0};
}

void exchange(engine *e, lane on, exchange_call call, halo_exchange *which)
{
    if (usable(e)) {
        note(e, call(which, e->device->stream(e->device, on)));
    }
}

void exchange_totals(engine *e, lane on)
{
    if (usable(e)) {
        note(e, halo_allreduce_run(e->halo.totals, e->device->stream(e->device, on)));
    }
}

bool exchanges_check(const engine *e, error *err)
{
    int peer = 0;
    const halo_status found =
        e->halo.context ? halo_context_check(e->halo.context, &peer) : HALO_OK;
    if (found == HALO_ERROR_TIMEOUT) {
        err->blames_peer |= err->code == STATUS_OK;
        return error_set(
            err, STATUS_FAILED,
            "rank %d waited in vain for rank %d; SUNDOG_DEADLINE sets the limit in seconds",
            e->ranks->rank, peer);
    }
    return (found == HALO_OK && !e->halo.failure[0]) ||
           error_set(err, STATUS_FAILED, "the halo exchange failed: %s",
                     e->halo.failure[0] ? e->halo.failure : halo_error_text());
}

#include "core/exchanges.h"

#include "core/exchange_calls.h"

#include <stdlib.h>

static exchange_lists lists_of(const halo_plan *plan)
{
    const halo_lists lists = plan ? halo_plan_lists(plan) : (halo_lists){0};
    return (exchange_lists){lists.export_indices, lists.export_counts, lists.import_counts};
}

/* Returns where its numbers are. */
static double *make_reduction(engine *e, int count, halo_allreduce **made)
{
    if (!e->halo.context) {
        return engine_alloc(e, &e->lasting, (size_t)count, sizeof(double));
    }
    SET_UP(e, halo_allreduce_create(e->halo.context, count, HALO_DOUBLE, HALO_SUM, made));
    return *made ? halo_allreduce_data(*made) : NULL;
}

static void create_reductions(engine *e)
{
    e->s.totals = make_reduction(e, e->s.sum_count, &e->halo.totals);
    e->s.loads = make_reduction(e, planes_most(e->ranks->count), &e->halo.loads);
    for (int i = 0; i < e->declared.reduction_count; i++) {
        declared_reduction *one = &e->declared.reductions[i];
        one->values = make_reduction(e, one->count, &one->across_ranks);
    }
}

bool exchanges_open(engine *e, error *err)
{
    exchanges *halo = &e->halo;
    if (e->ranks->count == 1) {
        create_reductions(e);
        return true;
    }
    halo_options options = halo->options;
    options.memory = e->device->on_gpu ? HALO_MEMORY_DEVICE : HALO_MEMORY_HOST;
    options.deadline_seconds = e->ranks->deadline;
    watchdog_arm(e->ranks->dog, NULL);
    const halo_status status = halo_context_create(e->ranks->comm, &options, &halo->context);
    watchdog_disarm(e->ranks->dog);
    if (status == HALO_ERROR_UNAVAILABLE) {
        return error_set(err, STATUS_BAD_INPUT, "cannot use that -halo: %s", halo_error_text());
    }
    if (!engine_adopt_status(status, "cannot set up the halo exchange", err)) {
        return false;
    }
    create_reductions(e);
    return true;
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
    const bool routes_differ = layout_has_routes(&e->s.layout);
    if (routes_differ && halo->route == HALO_ROUTE_AUTO) {
        domain_layout layout = e->s.layout;
        ghost_links links[2];
        for (int pulses = 0; pulses < 2; pulses++) {
            layout.by_pulses = pulses;
            link_ghosts(&e->s, &layout, &links[pulses]);
        }
        SET_UP(e, halo_route_choose(halo->context, &links[0].pattern, &links[1].pattern,
                                    entry_bytes, &halo->route));
    }
    e->s.layout.by_pulses = routes_differ && halo->route == HALO_ROUTE_PULSES;
}

/* Those that stages add to are the ones that travel. */
static void create_forces(engine *e, halo_array plain)
{
    _Static_assert((int)EXACT_FORCE_RUN == (int)CLUSTER_SIZE, "an entry is a cluster");
    if (!e->sums_exactly) {
        e->s.f = exchange_field(e, &e->sized, plain, &e->halo.f);
        return;
    }
    const halo_array exact = {plain.entries, sizeof(double[3][CLUSTER_SIZE]), .type = HALO_DOUBLE};
    e->s.f = engine_alloc(e, &e->sized, plain.entries, plain.entry_bytes);
    e->s.exact_f = exchange_field(e, &e->sized, exact, &e->halo.f);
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
    array.entries = (size_t)local_all_slots(s) / CLUSTER_SIZE;
    s->xq = exchange_field(e, &e->sized, array, &halo->xq);
    s->tags = exchange_field(e, &e->sized, array, &halo->tags);
    array.type = HALO_FLOAT;
    create_forces(e, array);
    halo_field *const atoms[] = {halo->xq, halo->tags};
    SET_UP(e, halo_exchange_create(halo->ghost_plan, 2, atoms, HALO_FILL, &halo->fill_atoms));
    SET_UP(e, halo_exchange_create(halo->ghost_plan, 1, &halo->xq, HALO_FILL, &halo->fill_xq));
    SET_UP(e, halo_exchange_create(halo->ghost_plan, 1, &halo->f, HALO_REDUCE, &halo->reduce_f));
    if (has_terms(s, TERM_CONSTRAINT, TERM_TYPES)) {
        s->work = exchange_field(e, &e->sized, array, &halo->work);
    }
}

/* A plan with a list for each neighbour, which starts as the first `count` entries. The inboxes are
 * the last of the `entries`. */
static exchange_lists link_neighbours(engine *e, int entries, int count, int capacity,
                                      halo_plan **plan)
{
    halo_export exports[MAX_NEIGHBOURS];
    halo_import imports[MAX_NEIGHBOURS];
    const int links = e->s.layout.neighbour_count;
    for (int n = 0; n < links; n++) {
        const int rank = layout_neighbour_rank(&e->s.layout, n);
        exports[n] = (halo_export){.rank = rank, .entries.count = count, .capacity = capacity};
        imports[n] = (halo_import){
            .rank = rank, .ghosts = {.count = capacity, .first = entries - (links - n) * capacity}};
    }
    const halo_pattern pattern = {entries, links, links, exports, imports};
    SET_UP(e, halo_plan_create(e->halo.context, &pattern, plan));
    return lists_of(*plan);
}

/* A fill whose lists are the atoms that leave. The sort then takes the arrivals from the ghosts, so
 * there are no gaps for halo_migrate to close. */
static void create_migration(engine *e)
{
    local_system *s = &e->s;
    exchanges *halo = &e->halo;
    s->sort.migration = link_neighbours(e, s->sort.records.count, 0, s->capacity[CAPACITY_MIGRANTS],
                                        &halo->migration_plan);
    const halo_array array = {(size_t)s->sort.records.count,
                              .entry_bytes = atom_list_stride(s->sort.records)};
    s->sort.records.bytes = exchange_field(e, &e->sized, array, &halo->records);
    SET_UP(e, halo_exchange_create(halo->migration_plan, 1, &halo->records, HALO_FILL,
                                   &halo->fill_records));
}

static void create_requests(engine *e)
{
    remote_atoms *remote = &e->s.remote;
    exchanges *halo = &e->halo;
    const int capacity = e->s.capacity[CAPACITY_REQUESTS];
    const int entries = (1 + e->s.layout.neighbour_count) * capacity;
    remote->asking = link_neighbours(e, entries, capacity, capacity, &halo->request_plan);
    const halo_array array = {(size_t)entries, .entry_bytes = sizeof *remote->requests};
    remote->requests = exchange_field(e, &e->sized, array, &halo->requests);
    SET_UP(e, halo_exchange_create(halo->request_plan, 1, &halo->requests, HALO_FILL,
                                   &halo->fill_requests));
}

/* They share the fields of the ghosts. */
static void create_remote_atoms(engine *e)
{
    local_system *s = &e->s;
    exchanges *halo = &e->halo;
    s->remote.answering = link_neighbours(e, local_all_slots(s) / CLUSTER_SIZE, 0,
                                          s->capacity[CAPACITY_ANSWERS], &halo->remote_plan);
    halo_plan *plan = halo->remote_plan;
    halo_field *const atoms[] = {halo->xq, halo->tags};
    halo_field *const moves[] = {halo->xq, halo->work};
    SET_UP(e, halo_exchange_create(plan, 2, atoms, HALO_FILL, &halo->fill_remote_atoms));
    if (s->remote.chain_passes > 0) {
        SET_UP(e, halo_exchange_create(plan, 2, moves, HALO_FILL, &halo->fill_remote_moves));
    }
    if (s->remote.site_passes > 0) {
        SET_UP(e, halo_exchange_create(plan, 1, &halo->xq, HALO_FILL, &halo->fill_remote_xq));
        SET_UP(e, halo_exchange_create(plan, 1, &halo->f, HALO_REDUCE, &halo->reduce_remote_f));
    }
}

void exchanges_create_sized(engine *e)
{
    create_ghosts(e);
    create_migration(e);
    if (e->s.remote.slots > 0) {
        create_requests(e);
        create_remote_atoms(e);
    }
}

void exchanges_destroy_sized(engine *e)
{
    exchanges *halo = &e->halo;
    halo_exchange **made[] = {
        &halo->fill_atoms,        &halo->fill_xq,           &halo->reduce_f,
        &halo->fill_records,      &halo->fill_requests,     &halo->reduce_charges,
        &halo->fill_potential,    &halo->fill_lines,        &halo->fill_planes,
        &halo->fill_remote_atoms, &halo->fill_remote_moves, &halo->fill_remote_xq,
        &halo->reduce_remote_f};
    halo_field **fields[] = {&halo->xq,        &halo->f,     &halo->tags,
                             &halo->records,   &halo->work,  &halo->charges,
                             &halo->potential, &halo->modes, &halo->requests};
    halo_plan **plans[] = {&halo->ghost_plan, &halo->migration_plan, &halo->brick_plan,
                           &halo->lines_plan, &halo->planes_plan,    &halo->request_plan,
                           &halo->remote_plan};
    e->traffic = (traffic_counter){0};
    watchdog_arm(e->ranks->dog, NULL);
    for (int i = 0; i < LENGTH(made); i++) {
        halo_exchange_destroy(*made[i]);
        *made[i] = NULL;
    }
    for (int i = 0; i < LENGTH(fields); i++) {
        halo_field_destroy(*fields[i]);
        *fields[i] = NULL;
    }
    for (int i = 0; i < LENGTH(plans); i++) {
        halo_plan_destroy(*plans[i]);
        *plans[i] = NULL;
    }
    watchdog_disarm(e->ranks->dog);
}

void exchanges_close(engine *e)
{
    watchdog_arm(e->ranks->dog, NULL);
    for (int i = 0; i < e->declared.reduction_count; i++) {
        halo_allreduce_destroy(e->declared.reductions[i].across_ranks);
        e->declared.reductions[i].across_ranks = NULL;
    }
    halo_allreduce_destroy(e->halo.loads);
    halo_allreduce_destroy(e->halo.totals);
    halo_context_destroy(e->halo.context);
    watchdog_disarm(e->ranks->dog);
    e->halo = (exchanges){.options = e->halo.options, .route = e->halo.route};
}

/* Those of the forces are beside the main stream, and those of constraints and sites on it. */
static traffic_kind kind_of(const engine *e, stream_id on, const halo_exchange *which)
{
    return on == STREAM_MAIN           ? TRAFFIC_CONSTRAINTS
           : which == e->halo.fill_xq  ? TRAFFIC_POSITIONS
           : which == e->halo.reduce_f ? TRAFFIC_FORCES
                                       : TRAFFIC_MESH;
}

static void count_exchange(engine *e, stream_id on, exchange_call call, const halo_exchange *which)
{
    const bool reduces =
        call == halo_reduce || call == halo_reduce_begin || call == halo_reduce_end;
    const bool only_sends = call == halo_fill_begin || call == halo_reduce_begin;
    const exchange_use what = {which, reduces ? HALO_REDUCE : HALO_FILL, kind_of(e, on, which)};
    (only_sends ? traffic_note_send : traffic_note_wait)(&e->traffic, on, what);
}

void exchange(engine *e, stream_id on, exchange_call call, halo_exchange *which)
{
    if (exchanges_are_usable(e)) {
        timers_enter(&e->timers, on, PHASE_EXCHANGE);
        count_exchange(e, on, call, which);
        exchange_note(e, call(which, e->device->stream(e->device, on)));
    }
}

static void sum_over_ranks(engine *e, stream_id on, halo_allreduce *which, int count)
{
    if (exchanges_are_usable(e)) {
        timers_enter(&e->timers, on, PHASE_EXCHANGE);
        const size_t peers = (size_t)e->ranks->count - 1;
        traffic_note_sum(&e->traffic, on, peers * (size_t)count * sizeof(double));
        exchange_note(e, halo_allreduce_run(which, e->device->stream(e->device, on)));
    }
}

void exchange_sums(engine *e, halo_allreduce *which)
{
    const int count = which == e->halo.totals ? e->s.sum_count : planes_most(e->ranks->count);
    sum_over_ranks(e, STREAM_MAIN, which, count);
}

void exchange_reduction(engine *e, int reduction)
{
    const declared_reduction *one = &e->declared.reductions[reduction];
    sum_over_ranks(e, STREAM_MAIN, one->across_ranks, one->count);
}

void exchange_reduction_beside(engine *e, stream_id on, int reduction)
{
    if (e->ranks->count > 1) {
        const declared_reduction *one = &e->declared.reductions[reduction];
        engine_order(e, on, STREAM_HALO);
        sum_over_ranks(e, STREAM_HALO, one->across_ranks, one->count);
        engine_order(e, STREAM_HALO, on);
    }
}

/* What is refused, and what happens when a list or a peer fails. */
#include "tests.h"

#include <math.h>
#include <unistd.h>

/* Each rank sends its entries 8 and 9 to the next one's 0 and 1. */
typedef struct {
    int indices[4];
    halo_export export;
    halo_import import;
    halo_pattern pattern;
} ring;

static void make_ring(ring *r, const harness *h)
{
    *r = (ring){.indices = {8, 9},
                .export = {.rank = (h->rank + 1) % h->ranks,
                           .entries = {.count = 2, .indices = r->indices},
                           .capacity = 4},
                .import = {.rank = (h->rank + h->ranks - 1) % h->ranks, .ghosts = {.count = 4}},
                .pattern = {10, 1, 1, &r->export, &r->import}};
}

static fixture open_ring(const harness *h, halo_context *context, int operations)
{
    ring r;
    make_ring(&r, h);
    halo_plan *plan = NULL;
    assert_ok(halo_plan_create(context, &r.pattern, &plan));
    return fixture_open(context, plan, (halo_array){10, sizeof(int), .type = HALO_INT32},
                        operations);
}

void bad_patterns_are_refused_on_every_rank(void **state)
{
    const setting *with = *state;
    ring r;
    const struct {
        int *number, wrong;
        const char *words;
    } cases[] = {
        {&r.indices[1], 10, "index 10, among 10"},
        {&r.indices[1], -1, "index -1"},
        {&r.indices[1], 3, "has not come"},
        {&r.export.rank, with->h->ranks, "names rank"},
        {&r.export.capacity, 1, "capacity of 1"},
        {&r.export.capacity, 5, "exports 5"},
        {&r.export.capacity, INT32_MAX, "2^31"},
        {&r.export.pulse, 1, "in pulse 1"},
        {&r.export.pulse, HALO_MOST_PULSES, "pulse 64"},
        {&r.import.ghosts.first, INT32_MAX, "index 2147483647"},
        {&r.import.ghosts.run, 2, "a ghost twice"},
        {&r.import.ghosts.count, -1, "negative"},
        {&r.pattern.import_count, 0, "0 imports"},
        {&r.pattern.export_count, -1, "negative"},
    };
    halo_plan *plan = NULL;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        make_ring(&r, with->h);
        if (with->h->rank == with->h->ranks / 2) {
            *cases[i].number = cases[i].wrong;
        }
        assert_fails(halo_plan_create(with->context, &r.pattern, &plan), HALO_ERROR_ARGUMENT,
                     cases[i].words);
        assert_null(plan);
    }
    make_ring(&r, with->h);
    r.export.shift[2] = NAN;
    assert_fails(halo_plan_create(with->context, &r.pattern, &plan), HALO_ERROR_ARGUMENT, "finite");
}

static void refuse_field(const setting *with, halo_array wrong, halo_status status,
                         const char *words)
{
    halo_field *field = NULL;
    assert_fails(halo_field_create(with->context, &wrong, &field), status, words);
    assert_null(field);
}

void bad_fields_and_exchanges_are_refused_on_every_rank(void **state)
{
    const setting *with = *state;
    const harness *h = with->h;
    const bool odd = h->rank == h->ranks - 1;
    const halo_status bad = HALO_ERROR_ARGUMENT;
    refuse_field(with, (halo_array){10, .entry_bytes = 0}, bad, "1 to 2^27 bytes");
    refuse_field(with, (halo_array){odd ? SIZE_MAX : 1, .entry_bytes = 4}, bad, "2^31 entries");
    refuse_field(with, (halo_array){10, 12, .type = HALO_DOUBLE}, bad, "whole");
    refuse_field(with, (halo_array){10, 12, HALO_INT32, .coordinates = 1}, bad, "coordinates");
    if (h->ranks > 1) {
        refuse_field(with, (halo_array){10, .entry_bytes = odd ? 4 : 8}, bad, "differ");
    }
    fixture f = open_ring(h, with->context, HALO_FILL);
    halo_field *other = NULL;
    halo_exchange *exchange = NULL;
    assert_ok(
        halo_field_create(with->context, &(halo_array){odd ? 9 : 10, .entry_bytes = 4}, &other));
    assert_fails(halo_exchange_create(f.plan, 1, &other, HALO_FILL, &exchange), bad, "9 entries");
    halo_field_destroy(other);
    assert_ok(halo_field_create(with->context, &(halo_array){10, .entry_bytes = 4}, &other));
    halo_field *const fields[] = {other, f.field, f.field};
    assert_fails(halo_exchange_create(f.plan, 1, fields, HALO_REDUCE, &exchange), bad, "a type");
    assert_fails(halo_exchange_create(f.plan, 3, fields, HALO_FILL, &exchange), bad, "the same");
    assert_fails(halo_exchange_create(f.plan, 0, fields, HALO_FILL, &exchange), bad, "1 to 8");
    assert_fails(halo_exchange_create(f.plan, 1, fields, 0, &exchange), bad, "operations");
    if (h->ranks > 1) {
        assert_fails(halo_exchange_create(f.plan, 1, fields + odd, HALO_FILL, &exchange), bad,
                     "differ");
    }
    fixture twin = open_ring(h, with->context, HALO_FILL);
    if (h->ranks > 1) {
        assert_fails(
            halo_exchange_create(odd ? twin.plan : f.plan, 1, fields, HALO_FILL, &exchange), bad,
            "differ");
    }
    assert_null(exchange);
    fixture_close(&twin);
    halo_field_destroy(other);
    fixture_close(&f);
}

void bad_options_and_grids_are_refused_on_every_rank(void **state)
{
    const setting *with = *state;
    const harness *h = with->h;
    const halo_status bad = HALO_ERROR_ARGUMENT;
    static const char *const texts[] = {
        "",        "Direct",        "direct+",     "direct+auto",
        "mpi+mpi", "direct,",       "mpi,put+mpi", "direct,bulk,no-bulk",
        "mpi ",    "direct+nvshmem"};
    halo_options options = with->options;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        assert_int_equal(halo_options_parse(texts[i], &options), bad);
        assert_int_equal(options.transport, with->options.transport);
    }
    halo_context *context = NULL;
    options.deadline_seconds = h->rank == 0 ? -1 : 1;
    assert_fails(halo_context_create(MPI_COMM_WORLD, &options, &context), bad, "deadline");
    assert_fails(halo_context_create(MPI_COMM_NULL, &with->options, &context), bad, "communicator");
    halo_transport beyond = HALO_TRANSPORT_AUTO;
    while (halo_transport_name(beyond)) {
        beyond++;
    }
    options = (halo_options){.transport = beyond};
    assert_fails(halo_context_create(MPI_COMM_WORLD, &options, &context), bad, "unknown");
    options = (halo_options){.transport = HALO_TRANSPORT_DIRECT, .fallback = beyond};
    assert_fails(halo_context_create(MPI_COMM_WORLD, &options, &context), bad, "has a fallback");
    options = (halo_options){.transport = h->rank == 0 ? HALO_TRANSPORT_MPI : HALO_TRANSPORT_AUTO};
    if (h->ranks > 1) {
        assert_fails(halo_context_create(MPI_COMM_WORLD, &options, &context), bad, "differ");
    }
    assert_null(context);
    halo_plan *plan = NULL;
    halo_grid grid = {.ranks = {h->ranks + 1}, .size = {1, 1, 1}};
    assert_fails(halo_plan_create_grid(with->context, &grid, &plan), bad, "blocks, for");
    grid = (halo_grid){.ranks = {h->ranks}, .size = {2000, 2000, 2000}};
    assert_fails(halo_plan_create_grid(with->context, &grid, &plan), bad, "2^31 cells");
    grid = (halo_grid){.ranks = {h->ranks}, .size = {0, 1, 1}, .width = {1}, .periodic = {1}};
    assert_fails(halo_plan_create_grid(with->context, &grid, &plan), bad, "reach over");
    grid = (halo_grid){.ranks = {h->ranks}, .size = {1, 1 + h->rank, 1}};
    if (h->ranks > 1) {
        assert_fails(halo_plan_create_grid(with->context, &grid, &plan), bad, "beside it");
    }
    halo_allreduce *all = NULL;
    assert_fails(halo_allreduce_create(with->context, 1, HALO_BYTES, HALO_SUM, &all), bad,
                 "numbers");
}

void calls_out_of_order_are_refused(void **state)
{
    const setting *with = *state;
    const halo_status bad = HALO_ERROR_ARGUMENT;
    halo_stream stream = with->h->stream;
    fixture f = open_ring(with->h, with->context, HALO_FILL);
    const halo_port *port = NULL;
    assert_fails(halo_fill_end(f.exchange, stream), bad, "not been begun");
    assert_fails(halo_reduce(f.exchange, stream), bad, "not created for");
    assert_fails(halo_migrate(f.exchange, f.data, stream), bad, "not created for");
    assert_fails(halo_migrate(f.exchange, NULL, stream), bad, "kind of memory");
    assert_fails(halo_exchange_port(f.exchange, HALO_REDUCE, &port), bad, "not created for");
    assert_ok(halo_fill_begin(f.exchange, stream));
    assert_fails(halo_fill_begin(f.exchange, stream), bad, "not yet ended");
    assert_fails(halo_reduce_end(f.exchange, stream), bad, "not been begun");
    assert_ok(halo_fill_end(f.exchange, stream));
    fixture_close(&f);
}

void rewritten_lists_out_of_range_are_reported(void **state)
{
    const setting *with = *state;
    const harness *h = with->h;
    enum { WILD_INDEX, OWN_GHOST, TOO_LONG, REDUCE_BEFORE_FILL };
    const int wrong[] = {INT32_MAX, 3, INT32_MAX, 1};
    for (int fault = WILD_INDEX; fault <= REDUCE_BEFORE_FILL; fault++) {
        fixture f = open_ring(h, with->context, HALO_FILL | HALO_REDUCE);
        const halo_lists lists = halo_plan_lists(f.plan);
        if (h->rank == 0) {
            harness_copy(h, fault <= OWN_GHOST ? lists.export_indices : lists.export_counts,
                         &wrong[fault], sizeof(int));
        }
        int peer = 0;
        const halo_status call =
            (fault == REDUCE_BEFORE_FILL ? halo_reduce : halo_fill)(f.exchange, h->stream);
        assert_int_equal(outcome_of(h, with->context, call, &peer),
                         h->rank == 0 ? HALO_ERROR_LIST : HALO_OK);
        assert_int_equal(peer, h->rank == 0 ? 1 % h->ranks : -1);
        fixture_close(&f);
        halo_context_clear(with->context);
    }
}

/* Here the ghosts are entries 6 to 9. */
void consecutive_entries_that_run_into_ghosts_are_reported(void **state)
{
    const setting *with = *state;
    const harness *h = with->h;
    ring r;
    make_ring(&r, h);
    r.export.entries.count = 0;
    r.import.ghosts.first = 6;
    halo_plan *plan = NULL;
    assert_ok(halo_plan_create(with->context, &r.pattern, &plan));
    fixture f = fixture_open(with->context, plan, (halo_array){10, .entry_bytes = 4}, HALO_FILL);
    for (int first = 2; first <= 3; first++) {
        const int indices[] = {first, first + 1, first + 2, first + 3};
        harness_copy(h, halo_plan_lists(plan).export_indices, indices, sizeof indices);
        harness_copy(h, halo_plan_lists(plan).export_counts, &r.export.capacity, sizeof(int));
        assert_int_equal(outcome_of(h, with->context, halo_fill(f.exchange, h->stream), NULL),
                         indices[3] < 6 ? HALO_OK : HALO_ERROR_LIST);
    }
    fixture_close(&f);
    halo_context_clear(with->context);
}

/* Rank 0 needs the last rank's entry, and forwards it to itself. The last rank never calls. */
void a_silent_peer_is_named_at_the_deadline(void **state)
{
    const setting *with = *state;
    const harness *h = with->h;
    const int last = h->ranks - 1;
    if (last == 0) {
        skip();
    }
    halo_options options = with->options;
    options.deadline_seconds = 0.2;
    halo_context *context = NULL;
    assert_ok(halo_context_create(MPI_COMM_WORLD, &options, &context));
    const halo_export export = {.pulse = h->rank == 0, .entries = {.count = 1}};
    const halo_import imports[] = {{last, 0, {.count = 1}}, {0, 1, {.count = 1, .first = 1}}};
    const halo_pattern pattern = {2, h->rank == 0 || h->rank == last, h->rank == 0 ? 2 : 0, &export,
                                  imports};
    halo_plan *plan = NULL;
    assert_ok(halo_plan_create(context, &pattern, &plan));
    fixture f = fixture_open(context, plan, (halo_array){2, .entry_bytes = 4}, HALO_FILL);
    for (int call = 0; h->rank == 0 && call < 2; call++) {
        int peer = 0;
        const double start = MPI_Wtime();
        assert_fails(outcome_of(h, context, halo_fill(f.exchange, h->stream), &peer),
                     HALO_ERROR_TIMEOUT, "rank 0 waited 0.2 s in vain");
        assert_int_equal(peer, last);
        assert_true(call > 0 || MPI_Wtime() - start >= options.deadline_seconds);
    }
    /* It is too late even for the destructors, which must end on every rank all the same. */
    usleep(h->rank == last ? 600000 : 0);
    fixture_close(&f);
    halo_context_destroy(context);
}

/* Rank 0 gives up on the last rank, and goes on to fill with other values. */
void a_late_peer_gets_the_right_data_or_an_error(void **state)
{
    const setting *with = *state;
    const harness *h = with->h;
    const int last = h->ranks - 1;
    const int count = 50000; /* too many for MPI to send before they are asked for */
    if (last == 0) {
        skip();
    }
    halo_options options = with->options;
    options.deadline_seconds = 0.1;
    halo_context *context = NULL;
    assert_ok(halo_context_create(MPI_COMM_WORLD, &options, &context));
    const halo_export export = {.rank = last, .entries = {.count = count}};
    const halo_import import = {.ghosts = {.count = count}};
    const halo_pattern pattern = {count, h->rank == 0, h->rank == last, &export, &import};
    halo_plan *plan = NULL;
    assert_ok(halo_plan_create(context, &pattern, &plan));
    fixture f =
        fixture_open(context, plan, (halo_array){(size_t)count, .entry_bytes = 4}, HALO_FILL);
    int *final = (int *)f.data + count - 1;
    for (int value = 1; h->rank == 0 && value <= 3; value++) {
        harness_copy(h, final, &value, sizeof value);
        outcome_of(h, context, halo_fill(f.exchange, h->stream), NULL);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (h->rank == last) {
        int value = 0;
        const halo_status status = outcome_of(h, context, halo_fill(f.exchange, h->stream), NULL);
        harness_copy(h, &value, final, sizeof value);
        assert_true(status == HALO_ERROR_TIMEOUT || (status == HALO_OK && value == 1));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    fixture_close(&f);
    halo_context_destroy(context);
}

/* Each cell holds its own global position, so a ghost's value is known without any exchange. */
#include "crowd.h"
#include "tests.h"

enum { UNTOUCHED = -77 };

typedef struct {
    double position[3];
} cell;

typedef struct {
    int sizes[8]; /* of the blocks along each axis */
    int width[3], periodic[3];
} grid_case;

/* Uneven blocks; empty ones and ghosts that reach over several, or round the box; closed ends. */
static const grid_case cases[] = {
    {{19, 14, 5, 7, 4, 3, 6, 4}, {2, 1, 3}, {1, 1, 1}},
    {{2, 0, 1, 3, 1, 0, 2, 1}, {3, 5, 0}, {1, 1, 0}},
    {{3, 1, 0, 4, 2, 2, 1, 5}, {4, 2, 2}, {0, 1, 0}},
};

typedef struct {
    halo_grid grid;
    int start[3], total[3], length[3];
    int cells;
} block;

static block block_of(const grid_case *c, MPI_Comm comm, halo_route route)
{
    block b = {.grid = {.route = route, .entry_bytes = sizeof(cell)}, .cells = 1};
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    MPI_Dims_create(ranks, 3, b.grid.ranks);
    for (int k = 2, rest = rank; k >= 0; rest /= b.grid.ranks[k--]) {
        for (int i = 0; i < b.grid.ranks[k]; i++) {
            b.start[k] += i < rest % b.grid.ranks[k] ? c->sizes[i] : 0;
            b.total[k] += c->sizes[i];
        }
        b.grid.size[k] = c->sizes[rest % b.grid.ranks[k]];
        b.grid.width[k] = c->width[k];
        b.grid.padding[k] = (rank + k) % 3 == 2;
        b.grid.periodic[k] = c->periodic[k];
        b.grid.period[k] = b.total[k];
        b.length[k] = b.grid.size[k] + 2 * c->width[k] + b.grid.padding[k];
        b.cells *= b.length[k];
    }
    return b;
}

/* With the periodic shift, a ghost's position goes on beyond the box. */
static cell expected_at(const block *b, int index, bool filled)
{
    cell here;
    for (int k = 2; k >= 0; index /= b->length[k--]) {
        const int local = index % b->length[k] - b->grid.width[k];
        const int global = b->start[k] + local;
        const int reach = filled ? b->grid.width[k] : 0;
        if (local < -reach || local >= b->grid.size[k] + reach ||
            (!b->grid.periodic[k] && (global < 0 || global >= b->total[k]))) {
            return (cell){{UNTOUCHED, UNTOUCHED, UNTOUCHED}};
        }
        here.position[k] = global;
    }
    return here;
}

static fixture open_grid(halo_context *context, const block *b)
{
    halo_plan *plan = NULL;
    assert_ok(halo_plan_create_grid(context, &b->grid, &plan));
    assert_int_equal(halo_plan_entries(plan), b->cells);
    return fixture_open(context, plan,
                        (halo_array){(size_t)b->cells, sizeof(cell), HALO_DOUBLE, 3, NULL},
                        HALO_FILL);
}

typedef struct {
    halo_exchange *exchange;
    halo_stream stream;
} fill_call;

static void enqueue_fill(void *argument)
{
    const fill_call *call = argument;
    assert_ok(halo_fill(call->exchange, call->stream));
}

typedef struct {
    const harness *h;
    const recording *fill;
} replay_call;

static void replay_and_wait(const void *argument)
{
    const replay_call *call = argument;
    harness_replay(call->h, call->fill);
    harness_wait(call->h);
}

static void replay_in_crowd(const void *argument)
{
#ifdef HALO_TEST_CUDA
    assert_true(crowd_during(replay_and_wait, argument));
#else
    replay_and_wait(argument);
#endif
}

/* Returns how many kernels the fill's graph has, if it has one. */
static int check_grid(const harness *h, halo_context *context, const block *b,
                      void (*replay)(const void *))
{
    fixture f = open_grid(context, b);
    const size_t bytes = (size_t)b->cells * sizeof(cell);
    cell *cells = harness_host_alloc(bytes, 1);
    for (int i = 0; i < b->cells; i++) {
        cells[i] = expected_at(b, i, false);
    }
    harness_copy(h, f.data, cells, bytes);
    fill_call call = {f.exchange, h->stream};
    recording fill = harness_record(h, context, enqueue_fill, &call);
    replay(&(replay_call){h, &fill});
    harness_copy(h, cells, f.data, bytes);
    for (int i = 0; i < 3 * b->cells; i++) {
        assert_true(cells[i / 3].position[i % 3] == expected_at(b, i / 3, true).position[i % 3]);
    }
    /* With closed ends, only one axis may have anything to send. */
    assert_true(!b->grid.route || !b->grid.periodic[0] || halo_plan_route(f.plan) == b->grid.route);
    free(cells);
    harness_forget(&fill);
    fixture_close(&f);
    return fill.kernels;
}

void grids_get_their_faces_edges_and_corners(void **state)
{
    const setting *with = *state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        for (halo_route route = i > 0; route <= HALO_ROUTE_PULSES; route++) {
            const block b = block_of(&cases[i], MPI_COMM_WORLD, route);
            check_grid(with->h, with->context, &b, replay_and_wait);
        }
    }
}

void a_fill_over_three_axes_is_one_kernel(void **state)
{
    const setting *with = *state;
    /* The ops of a fallback that needs a relay come between the pulses. */
    halo_options used = {0};
    assert_ok(halo_options_parse(halo_context_transport(with->context), &used));
    const int traits = halo_transport_traits(used.fallback ? used.fallback : used.transport);
    if (with->h->memory == HALO_MEMORY_HOST ||
        (traits & HALO_TRAIT_FALLBACK && halo_context_needs_relay(with->context))) {
        skip();
    }
    const block b = block_of(&cases[0], MPI_COMM_WORLD, HALO_ROUTE_PULSES);
    assert_int_equal(check_grid(with->h, with->context, &b, replay_and_wait), 1);
}

/* Each pulse has a task for every block, and the later ones wait for all of the earlier ones. */
void a_fill_ends_although_few_of_its_blocks_find_room(void **state)
{
    const setting *with = *state;
    /* Under MPS the crowd would hold up other programs too. */
    if (with->h->memory == HALO_MEMORY_HOST || with->h->ranks > 1 ||
        getenv("CUDA_MPS_PIPE_DIRECTORY")) {
        skip();
    }
    const grid_case large = {{64}, {2, 2, 2}, {1, 1, 1}};
    const block b = block_of(&large, MPI_COMM_WORLD, HALO_ROUTE_PULSES);
    check_grid(with->h, with->context, &b, replay_in_crowd);
}

void halves_of_the_ranks_exchange_apart(void **state)
{
    const setting *with = *state;
    const harness *h = with->h;
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, h->rank % 2, -h->rank, &half);
    halo_context *context = NULL;
    if (with->options.transport == HALO_TRANSPORT_NVSHMEM && h->ranks > 1) {
        assert_fails(halo_context_create(half, &with->options, &context), HALO_ERROR_UNAVAILABLE,
                     "one group of ranks");
    } else {
        assert_ok(halo_context_create(half, &with->options, &context));
        const block b = block_of(&cases[h->rank % 2], half, HALO_ROUTE_PULSES);
        check_grid(h, context, &b, replay_and_wait);
    }
    halo_context_destroy(context);
    MPI_Comm_free(&half);
}

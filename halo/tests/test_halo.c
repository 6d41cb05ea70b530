/* Usage: mpiexec -n RANKS test_halo cpu|gpu RANKS
 *
 * Every rank can work out any other's lists and values from a seed, and so the serial answer. */
#include <halo.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#ifdef HALO_TEST_CUDA
#include <cuda_runtime_api.h>
#endif

enum { OWNED = 3000, CAPACITY = 2500, MOST_RANKS = 8, LINKS_PER_PEER = 2, ROUNDS = 12 };
enum { MOST_LINKS = MOST_RANKS * LINKS_PER_PEER };

typedef struct {
    halo_options options;
    int rank, ranks;
} setting;

static void copy(const setting *with, void *to, const void *from, size_t bytes)
{
#ifdef HALO_TEST_CUDA
    if (with->options.memory == HALO_MEMORY_DEVICE) {
        assert_int_equal(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), cudaSuccess);
        return;
    }
#endif
    (void)with;
    memcpy(to, from, bytes);
}

static unsigned scramble(int a, int b, int c, int d)
{
    uint64_t x = (((uint64_t)a * 1009 + (uint64_t)b) * 1013 + (uint64_t)c) * 100003 + (uint64_t)d;
    x = (x ^ x >> 31) * 0x9e3779b97f4a7c15U;
    return (unsigned)((x ^ x >> 29) * 0xbf58476d1ce4e5b9U >> 33);
}

/* `link` is the owner's: LINKS_PER_PEER times the holder, and so on. A third of the lists are
 * empty, and the last of three or more ranks exports nothing. */
static int list_length(const setting *with, int version, int owner, int link)
{
    const unsigned draw = scramble(version, owner, link, -1);
    const bool empty = draw % 3 == 0 || (with->ranks > 2 && owner == with->ranks - 1);
    return empty ? 0 : (int)(draw / 3 % (CAPACITY + 1));
}

static int list_entry(int version, int owner, int link, int k)
{
    return (int)(scramble(version, owner, link, k) % OWNED);
}

/* Small whole numbers, whose sums are exact in any order. */
static float value_of(int round, int owner, int entry, int part)
{
    return (float)(scramble(round, owner, entry, part) % 1000);
}

static halo_plan *make_plan(const setting *with, halo_context *context)
{
    static int lists[MOST_LINKS][CAPACITY];
    halo_export exports[MOST_LINKS];
    halo_import imports[MOST_LINKS];
    const int links = with->ranks * LINKS_PER_PEER;
    for (int link = 0; link < links; link++) {
        for (int k = 0; k < CAPACITY; k++) {
            lists[link][k] = list_entry(0, with->rank, link, k);
        }
        exports[link] = (halo_export){link / LINKS_PER_PEER, CAPACITY,
                                      list_length(with, 0, with->rank, link), lists[link]};
        imports[link] = (halo_import){link / LINKS_PER_PEER, CAPACITY, OWNED + link * CAPACITY};
    }
    halo_plan *plan = NULL;
    assert_int_equal(
        halo_plan_create(context, &(halo_pattern){links, links, exports, imports}, &plan), HALO_OK);
    return plan;
}

static void rewrite_lists(const setting *with, const halo_plan *plan, int version)
{
    const halo_lists lists = halo_plan_lists(plan);
    for (int link = 0; link < with->ranks * LINKS_PER_PEER; link++) {
        int entries[CAPACITY];
        const int count = list_length(with, version, with->rank, link);
        for (int k = 0; k < CAPACITY; k++) {
            entries[k] = list_entry(version, with->rank, link, k);
        }
        copy(with, lists.export_indices + link * CAPACITY, entries, sizeof entries);
        copy(with, lists.export_counts + link, &count, sizeof count);
    }
}

typedef struct {
    const setting *with;
    halo_field *field;
    int width, version;
    size_t bytes;
    float *host;
} trial;

static void check_fill(const trial *t, int round)
{
    const setting *with = t->with;
    for (int i = 0; i < OWNED * t->width; i++) {
        t->host[i] = value_of(round, with->rank, i / t->width, i % t->width);
    }
    copy(with, halo_field_data(t->field), t->host,
         (size_t)OWNED * (size_t)t->width * sizeof(float));
    usleep(scramble(round, with->rank, 0, 0) % 2000);
    assert_int_equal(halo_fill_begin(t->field, NULL), HALO_OK);
    assert_int_equal(halo_fill_end(t->field, NULL), HALO_OK);
    /* A peer that is already in its next fill must not overwrite the ghosts meanwhile. */
    usleep(scramble(round, with->rank, 0, 1) % 2000);
    copy(with, t->host, halo_field_data(t->field), t->bytes);
    for (int import = 0; import < with->ranks * LINKS_PER_PEER; import++) {
        const int owner = import / LINKS_PER_PEER;
        const int link = with->rank * LINKS_PER_PEER + import % LINKS_PER_PEER;
        const float *ghosts = t->host + (OWNED + import * CAPACITY) * t->width;
        for (int i = 0; i < list_length(with, t->version, owner, link) * t->width; i++) {
            const int entry = list_entry(t->version, owner, link, i / t->width);
            assert_true(ghosts[i] == value_of(round, owner, entry, i % t->width));
        }
    }
}

/* After a fill, a reduce multiplies each entry by one more than the number of its ghosts. A second
 * reduce adds nothing, since the first has cleared them. */
static void check_reduce(const trial *t, int round)
{
    const setting *with = t->with;
    for (int repeat = 0; repeat < 2; repeat++) {
        assert_int_equal(halo_reduce_begin(t->field, NULL), HALO_OK);
        assert_int_equal(halo_reduce_end(t->field, NULL), HALO_OK);
    }
    copy(with, t->host, halo_field_data(t->field), t->bytes);
    int ghosts[OWNED] = {0};
    for (int link = 0; link < with->ranks * LINKS_PER_PEER; link++) {
        for (int k = 0; k < list_length(with, t->version, with->rank, link); k++) {
            ghosts[list_entry(t->version, with->rank, link, k)]++;
        }
    }
    for (int i = 0; i < OWNED * t->width; i++) {
        const int entry = i / t->width;
        assert_true(t->host[i] ==
                    (float)(1 + ghosts[entry]) * value_of(round, with->rank, entry, i % t->width));
    }
}

static void exchanges_match_the_serial_answer(void **state)
{
    const setting *with = *state;
    halo_context *context = NULL;
    assert_int_equal(halo_context_create(MPI_COMM_WORLD, &with->options, &context), HALO_OK);
    assert_int_equal(halo_context_transport(context), with->options.transport);
    for (int width = 3; width <= 8; width += 5) {
        halo_plan *plan = make_plan(with, context);
        const size_t entries = OWNED + (size_t)with->ranks * LINKS_PER_PEER * CAPACITY;
        const size_t entry_bytes = (size_t)width * sizeof(float);
        trial t = {with, NULL, width, 0, entries * entry_bytes, calloc(entries, entry_bytes)};
        assert_int_equal(
            halo_field_create(plan, entries, entry_bytes, HALO_FIELD_SUM_FLOAT, &t.field), HALO_OK);
        for (int round = 0; round < ROUNDS; round++) {
            if (round % 4 == 3) {
                rewrite_lists(with, plan, ++t.version);
            }
            check_fill(&t, round);
            if (round % 3 == 0) {
                check_reduce(&t, round);
            }
        }
        free(t.host);
        halo_field_destroy(t.field);
        halo_plan_destroy(plan);
    }
    halo_context_destroy(context);
}

static void bad_patterns_are_refused_on_every_rank(void **state)
{
    const setting *with = *state;
    halo_context *context = NULL;
    assert_int_equal(halo_context_create(MPI_COMM_WORLD, &with->options, &context), HALO_OK);
    const int index = 9;
    const int wrong = with->rank == 0;
    const halo_export export = {(with->rank + 1) % with->ranks, 4, 1, &index};
    const halo_export astray = {wrong ? with->ranks : export.rank, 4, 1, &index};
    const halo_import import = {(with->rank + with->ranks - 1) % with->ranks, 4, 0};
    const halo_import larger = {import.rank, 4 + wrong, 0};
    const halo_pattern patterns[] = {
        {1, 1 - wrong, &export, &import}, {1, 1, &astray, &import}, {1, 1, &export, &larger}};
    halo_plan *plan = NULL;
    for (int i = 0; i < 3; i++) {
        assert_int_equal(halo_plan_create(context, &patterns[i], &plan), HALO_ERROR_ARGUMENT);
        assert_null(plan);
    }
    assert_int_equal(halo_plan_create(context, &(halo_pattern){1, 1, &export, &import}, &plan),
                     HALO_OK);
    halo_field *field = NULL;
    assert_int_equal(halo_field_create(plan, wrong ? 9 : 10, 4, HALO_FIELD_FILL, &field),
                     HALO_ERROR_ARGUMENT);
    assert_int_equal(halo_field_create(plan, 10, 6, HALO_FIELD_FILL, &field), HALO_ERROR_ARGUMENT);
    halo_plan_destroy(plan);
    halo_context_destroy(context);
}

static void a_silent_peer_is_named_at_the_deadline(void **state)
{
    setting with = *(setting *)*state;
    with.options.deadline_seconds = 0.2;
    halo_context *context = NULL;
    assert_int_equal(halo_context_create(MPI_COMM_WORLD, &with.options, &context), HALO_OK);
    const halo_export export = {0, 1, 0, NULL};
    const halo_import import = {with.ranks - 1, 1, 0};
    const halo_pattern pattern = {with.rank == with.ranks - 1, with.rank == 0, &export, &import};
    halo_plan *plan = NULL;
    halo_field *field = NULL;
    assert_int_equal(halo_plan_create(context, &pattern, &plan), HALO_OK);
    assert_int_equal(halo_field_create(plan, 1, 4, HALO_FIELD_FILL, &field), HALO_OK);
    if (with.rank == 0) {
        halo_fill_begin(field, NULL);
        halo_fill_end(field, NULL);
        int peer = 0;
        copy(&with, &peer, halo_field_data(field), sizeof peer); /* waits for the stream */
        const bool alone = with.ranks == 1;
        assert_int_equal(halo_context_check(context, &peer), alone ? HALO_OK : HALO_ERROR_TIMEOUT);
        assert_int_equal(peer, alone ? -1 : with.ranks - 1);
    }
    halo_field_destroy(field);
    halo_plan_destroy(plan);
    halo_context_destroy(context);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    setting with = {0};
    MPI_Comm_rank(MPI_COMM_WORLD, &with.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &with.ranks);
    if (argc != 3 || strtol(argv[2], NULL, 10) != with.ranks || with.ranks > MOST_RANKS) {
        MPI_Abort(MPI_COMM_WORLD, 2);
        return 2;
    }
    /* A rank that went on to the next test alone would strand the others. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    with.options.memory = strcmp(argv[1], "gpu") == 0 ? HALO_MEMORY_DEVICE : HALO_MEMORY_HOST;
    int failures = 0;
    for (int transport = HALO_TRANSPORT_DIRECT; transport <= HALO_TRANSPORT_MPI; transport++) {
        with.options.transport = (halo_transport)transport;
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(exchanges_match_the_serial_answer, &with),
            cmocka_unit_test_prestate(bad_patterns_are_refused_on_every_rank, &with),
            cmocka_unit_test_prestate(a_silent_peer_is_named_at_the_deadline, &with),
        };
        failures += cmocka_run_group_tests(tests, NULL, NULL);
    }
    MPI_Finalize();
    return failures;
}

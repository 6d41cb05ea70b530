/* Contexts on several threads of a process. cmocka's assertions are for the main thread only. */
#include "tests.h"

#include <pthread.h>
#include <stdio.h>

enum { THREADS = 2, CELLS = 50, CONTEXTS = 2, FILLS = 20 };

typedef struct {
    const harness *h;
    halo_options options;
    MPI_Comm comm;
    int number;
    int right; /* ghosts that had their value */
    halo_status status;
    char error[512];
} worker;

/* Differs for every thread, fill and rank. */
static int value_of(const worker *w, int fill, int rank)
{
    return (fill * w->h->ranks + rank % w->h->ranks) * THREADS + w->number;
}

static void fill_a_ring(worker *w, halo_context *context)
{
    const harness *h = w->h;
    const halo_grid grid = {.ranks = {h->ranks},
                            .size = {CELLS, 1, 1},
                            .width = {1},
                            .periodic = {1},
                            .route = HALO_ROUTE_NEIGHBOURS};
    fixture f = {0};
    harness_check(halo_plan_create_grid(context, &grid, &f.plan));
    harness_check(halo_field_create(
        context, &(halo_array){.entries = CELLS + 2, .entry_bytes = sizeof(int)}, &f.field));
    harness_check(halo_exchange_create(f.plan, 1, &f.field, HALO_FILL, &f.exchange));
    int *cells = halo_field_data(f.field);
    for (int fill = 0; fill < FILLS; fill++) {
        cells[1] = cells[CELLS] = value_of(w, fill, h->rank);
        harness_check(halo_fill(f.exchange, NULL));
        w->right += cells[0] == value_of(w, fill, h->rank + h->ranks - 1);
        w->right += cells[CELLS + 1] == value_of(w, fill, h->rank + 1);
    }
    fixture_close(&f);
}

static void *exchange_alone(void *argument)
{
    worker *w = argument;
    for (int i = 0; i < CONTEXTS; i++) {
        halo_context *context = NULL;
        harness_check(halo_context_create(w->comm, &w->options, &context));
        fill_a_ring(w, context);
        halo_context_destroy(context);
    }
    return NULL;
}

void threads_exchange_through_contexts_of_their_own(void **state)
{
    const setting *with = *state;
    if (with->h->memory != HALO_MEMORY_HOST) {
        skip();
    }
    worker workers[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){.h = with->h, .options = with->options, .number = i};
        MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].comm);
    }
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, exchange_alone, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(workers[i].right, 2 * CONTEXTS * FILLS);
        MPI_Comm_free(&workers[i].comm);
    }
}

static void *try_to_create(void *argument)
{
    worker *w = argument;
    halo_context *context = NULL;
    harness_adopt_thread(w->h);
    w->status = halo_context_create(w->comm, &w->options, &context);
    snprintf(w->error, sizeof w->error, "%s", halo_error_text());
    halo_context_destroy(context);
    return NULL;
}

/* The setting's own context is the first thread's. */
void nvshmem_serves_one_thread_at_a_time(void **state)
{
    const setting *with = *state;
    if (with->options.transport != HALO_TRANSPORT_NVSHMEM) {
        skip();
    }
    worker second = {.h = with->h, .options = with->options, .comm = MPI_COMM_WORLD};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, try_to_create, &second), 0);
    pthread_join(thread, NULL);
    assert_int_equal(second.status, HALO_ERROR_UNAVAILABLE);
    assert_non_null(strstr(second.error, "only one thread"));
}

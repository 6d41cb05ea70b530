#include "timing.h"

#include "shell.h"

#include <stdlib.h>
#include <time.h>

enum { FILLS_PER_BATCH = 50, SAMPLES = 5 };

typedef struct {
    long origin, check;
} entry;

typedef struct {
    const harness *h;
    halo_context *context;
    halo_exchange *exchange;
    bool fills;
    double work; /* seconds, as the harness reckons them */
} batch;

/* A GPU hides a fill behind work on another stream. A CPU can only work between begin and end. */
static void fill_beside_work(const batch *b)
{
    const harness *h = b->h;
    if (h->memory == HALO_MEMORY_DEVICE) {
        harness_order(h, h->stream, h->side);
        harness_work(h, b->work);
        harness_check(halo_fill(b->exchange, h->side));
        harness_order(h, h->side, h->stream);
    } else {
        harness_check(halo_fill_begin(b->exchange, NULL));
        harness_work(h, b->work);
        harness_check(halo_fill_end(b->exchange, NULL));
    }
}

static void enqueue_batch(void *argument)
{
    const batch *b = argument;
    for (int i = 0; i < FILLS_PER_BATCH; i++) {
        if (b->fills && b->work > 0) {
            fill_beside_work(b);
        } else if (b->fills) {
            harness_check(halo_fill(b->exchange, b->h->stream));
        } else {
            harness_work(b->h, b->work);
        }
    }
}

static double cpu_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

typedef struct {
    double wall, cpu;
} sample;

static sample take_sample(const harness *h, const recording *work, int batches)
{
    MPI_Barrier(MPI_COMM_WORLD);
    const sample start = {MPI_Wtime(), cpu_seconds()};
    for (int i = 0; i < batches; i++) {
        harness_replay(h, work);
    }
    harness_wait(h);
    const double fills = (double)batches * FILLS_PER_BATCH;
    sample each = {(MPI_Wtime() - start.wall) / fills,
                   (cpu_seconds() - start.cpu) / fills / h->ranks};
    MPI_Allreduce(MPI_IN_PLACE, &each.wall, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &each.cpu, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return each;
}

static int by_wall(const void *a, const void *b)
{
    const double difference = ((const sample *)a)->wall - ((const sample *)b)->wall;
    return (difference > 0) - (difference < 0);
}

/* The median, after a batch to warm up and one to size the samples. */
static sample time_batch(batch b, double seconds)
{
    recording work = harness_record(b.h, b.context, enqueue_batch, &b);
    take_sample(b.h, &work, 1);
    const double each = take_sample(b.h, &work, 1).wall * FILLS_PER_BATCH;
    sample samples[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        samples[i] = take_sample(b.h, &work, 1 + (int)(seconds / SAMPLES / each));
    }
    harness_forget(&work);
    qsort(samples, SAMPLES, sizeof *samples, by_wall);
    return samples[SAMPLES / 2];
}

static bench_result time_exchange(batch fills, double seconds)
{
    const sample alone = time_batch(fills, seconds);
    batch both = fills;
    both.work = alone.wall;
    batch work = both;
    work.fills = false;
    const double working = time_batch(work, seconds / 4).wall;
    const double hidden = alone.wall + working - time_batch(both, seconds / 2).wall;
    const double overlap = hidden / (working < alone.wall ? working : alone.wall);
    return (bench_result){alone.wall, alone.cpu, overlap < 0 ? 0 : overlap > 1 ? 1 : overlap};
}

bench_result time_case(const harness *h, halo_context *context, bench_case which)
{
    _Static_assert(sizeof(entry) == ENTRY_BYTES, "the size that the table states");
    shell s;
    shell_make(&s, h, which.route, which.entries, which.scattered);
    const halo_array array = {(size_t)s.pattern.entries, .entry_bytes = sizeof(entry)};
    halo_plan *plan = NULL;
    halo_field *field = NULL;
    halo_exchange *exchange = NULL;
    harness_check(halo_plan_create(context, &s.pattern, &plan));
    harness_check(halo_field_create(context, &array, &field));
    harness_check(halo_exchange_create(plan, 1, &field, HALO_FILL, &exchange));
    entry *copy = harness_host_alloc(array.entries, sizeof *copy);
    for (int i = 0; i < s.owned; i++) {
        copy[i] = (entry){shell_origin(&s, i), ~shell_origin(&s, i)};
    }
    harness_copy(h, halo_field_data(field), copy, array.entries * sizeof *copy);

    const bench_result result =
        time_exchange((batch){h, context, exchange, true, 0}, which.seconds);

    harness_copy(h, copy, halo_field_data(field), array.entries * sizeof *copy);
    harness_check(halo_context_check(context, NULL));
    for (int i = 0; i < s.pattern.entries; i++) {
        if (copy[i].origin != shell_origin(&s, i) || copy[i].check != ~copy[i].origin) {
            harness_fail(1, "entry %d of rank %d is wrong", i, h->rank);
        }
    }
    free(copy);
    halo_exchange_destroy(exchange);
    halo_field_destroy(field);
    halo_plan_destroy(plan);
    shell_free(&s);
    return result;
}

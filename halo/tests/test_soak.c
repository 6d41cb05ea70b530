/* Many exchanges with no host in between, and a kernel that checks every entry after each. */
#include "tests.h"
#include "trial_code.h"
#include "trial_kernel.h"

#include <stdio.h>

enum { GHOSTS = 8400, FILLS_PER_CYCLE = 4, CYCLES_PER_BATCH = 5 };
enum { EXCHANGES_PER_BATCH = CYCLES_PER_BATCH * (FILLS_PER_CYCLE + 1) };

typedef struct soak {
    const setting *with;
    void (*exchange_by)(const struct soak *s, int turn, bool reduces);
    trial_job job;
    halo_exchange *exchange;
} soak;

static void launch(const harness *h, trial_job job, int jobs)
{
    job.jobs = jobs;
#ifdef HALO_TEST_CUDA
    if (h->memory == HALO_MEMORY_DEVICE) {
        trial_launch(h, &job);
        return;
    }
#endif
    (void)h;
    trial_run(&job, 0, 1);
}

static void exchange_by_library(const soak *s, int turn, bool reduces)
{
    halo_stream stream = s->with->h->stream;
    if (turn % 3 == 0) {
        assert_ok((reduces ? halo_reduce_begin : halo_fill_begin)(s->exchange, stream));
        assert_ok((reduces ? halo_reduce_end : halo_fill_end)(s->exchange, stream));
    } else {
        assert_ok((reduces ? halo_reduce : halo_fill)(s->exchange, stream));
    }
}

/* Each half by the library or by a kernel, in turn; and both in one kernel, where that may be. */
static void exchange_by_kernels(const soak *s, int turn, bool reduces)
{
    const harness *h = s->with->h;
    const halo_operation operation = reduces ? HALO_REDUCE : HALO_FILL;
    const int variant = turn % 6;
    trial_job job = s->job;
    job.reduces = reduces;
    assert_ok(halo_exchange_port(s->exchange, operation, &job.port));
    if (variant >= 4 && !halo_context_needs_relay(s->with->context)) {
        launch(h, job, TRIAL_SEND | TRIAL_WAIT);
        return;
    }
    if (variant % 2 == 0) {
        launch(h, job, TRIAL_SEND);
    } else {
        assert_ok((reduces ? halo_reduce_begin : halo_fill_begin)(s->exchange, h->stream));
    }
    assert_ok(halo_relay(s->exchange, operation, h->stream));
    if (variant % 4 < 2) {
        launch(h, job, TRIAL_WAIT);
    } else {
        assert_ok((reduces ? halo_reduce_end : halo_fill_end)(s->exchange, h->stream));
    }
}

static void enqueue_batch(void *argument)
{
    const soak *s = argument;
    for (int turn = 0; turn < EXCHANGES_PER_BATCH; turn++) {
        const int in_cycle = turn % (FILLS_PER_CYCLE + 1);
        const bool reduces = in_cycle == FILLS_PER_CYCLE;
        s->exchange_by(s, turn, reduces);
        launch(s->with->h, s->job,
               (reduces ? TRIAL_CHECK_REDUCE : TRIAL_CHECK_FILL) |
                   (in_cycle == FILLS_PER_CYCLE - 1 ? 0 : TRIAL_WRITE));
    }
}

/* The origins, and after them the copies. */
static int *upload_answers(const harness *h, const shell *layout)
{
    const int entries = layout->pattern.entries;
    const size_t bytes = (size_t)(entries + layout->owned) * sizeof(int);
    int *answers = harness_host_alloc(bytes, 1);
    for (int i = 0; i < entries; i++) {
        answers[i] = (int)shell_origin(layout, i);
        answers[entries + answers[i] % layout->owned]++; /* all ranks have the same lists */
    }
    int *uploaded = harness_alloc(h, bytes);
    harness_copy(h, uploaded, answers, bytes);
    free(answers);
    return uploaded;
}

static void run_batches(soak *s, long batches)
{
    const harness *h = s->with->h;
    s->job.tallies = harness_alloc(h, TRIAL_BLOCKS * sizeof(trial_tally));
    launch(h, s->job, TRIAL_WRITE);
    recording batch = harness_record(h, s->with->context, enqueue_batch, s);
    for (long i = 0; i < batches; i++) {
        harness_replay(h, &batch);
    }
    trial_tally tallies[TRIAL_BLOCKS];
    harness_copy(h, tallies, s->job.tallies, sizeof tallies);
    assert_ok(halo_context_check(s->with->context, NULL));
    unsigned long long checked = 0;
    for (int block = 0; block < TRIAL_BLOCKS; block++) {
        assert_int_equal(tallies[block].wrong, 0);
        checked += tallies[block].checked;
    }
    assert_int_equal(checked, batches * EXCHANGES_PER_BATCH * s->job.entries * s->job.field_count);
    harness_forget(&batch);
    harness_free(h, s->job.tallies);
}

static void run_soak(soak s, halo_route route, int field_count, long exchanges)
{
    const harness *h = s.with->h;
    shell layout;
    shell_make(&layout, h, route, GHOSTS, true);
    halo_plan *plan = NULL;
    halo_field *fields[TRIAL_FIELDS];
    assert_ok(halo_plan_create(s.with->context, &layout.pattern, &plan));
    int *answers = upload_answers(h, &layout);
    s.job = (trial_job){.rank = h->rank,
                        .owned = layout.owned,
                        .entries = layout.pattern.entries,
                        .field_count = field_count,
                        .origins = answers,
                        .copies = answers + layout.pattern.entries,
                        .indices = halo_plan_lists(plan).export_indices};
    memcpy(s.job.zone_start, layout.zone_start, sizeof layout.zone_start);
    for (int i = 0; i < field_count; i++) {
        const halo_array array = {(size_t)s.job.entries, sizeof(sample), .type = HALO_INT32};
        assert_ok(halo_field_create(s.with->context, &array, &fields[i]));
        s.job.fields[i] = halo_field_data(fields[i]);
    }
    assert_ok(
        halo_exchange_create(plan, field_count, fields, HALO_FILL | HALO_REDUCE, &s.exchange));
    run_batches(&s, (exchanges + EXCHANGES_PER_BATCH - 1) / EXCHANGES_PER_BATCH);
    halo_exchange_destroy(s.exchange);
    for (int i = 0; i < field_count; i++) {
        halo_field_destroy(fields[i]);
    }
    halo_plan_destroy(plan);
    harness_free(h, answers);
    shell_free(&layout);
}

void ranks_that_run_ahead_lose_nothing(void **state)
{
    const setting *with = *state;
    for (halo_route route = HALO_ROUTE_NEIGHBOURS; route <= HALO_ROUTE_PULSES; route++) {
        const double start = MPI_Wtime();
        run_soak((soak){with, .exchange_by = exchange_by_library}, route, 1, with->exchanges);
        printf("%ld exchanges by %s in %.1f s\n", with->exchanges,
               route == HALO_ROUTE_PULSES ? "pulses" : "neighbours", MPI_Wtime() - start);
    }
}

void callers_kernels_send_and_wait(void **state)
{
    const setting *with = *state;
    run_soak((soak){with, .exchange_by = exchange_by_kernels}, HALO_ROUTE_NEIGHBOURS, TRIAL_FIELDS,
             with->exchanges / 100 + 2 * EXCHANGES_PER_BATCH);
}

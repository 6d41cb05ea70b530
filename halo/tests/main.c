/* Usage: mpiexec -n RANKS test_halo cpu|gpu RANKS EXCHANGES TRANSPORT...
 *
 * EXCHANGES is the length of the soak, for each route. HALO_TEST may hold a pattern for the names
 * of the tests to run, and HALO_SEED a number for other random patterns. */
#include "tests.h"

#include <stdio.h>

fixture fixture_open(halo_context *context, halo_plan *plan, halo_array array, int operations)
{
    fixture f = {.plan = plan};
    assert_ok(halo_field_create(context, &array, &f.field));
    assert_ok(halo_exchange_create(plan, 1, &f.field, operations, &f.exchange));
    f.data = halo_field_data(f.field);
    return f;
}

void fixture_close(fixture *f)
{
    halo_exchange_destroy(f->exchange);
    halo_field_destroy(f->field);
    halo_plan_destroy(f->plan);
}

halo_status outcome_of(const harness *h, const halo_context *context, halo_status call, int *peer)
{
    harness_wait(h);
    const halo_status found = halo_context_check(context, peer);
    assert_true(call == found || (call == HALO_OK && h->memory == HALO_MEMORY_DEVICE));
    return found;
}

static int leaves_no_fault(void **state)
{
    const setting *with = *state;
    assert_ok(outcome_of(with->h, with->context, HALO_OK, NULL));
    return 0;
}

static int test_transport(setting *with)
{
    assert_ok(halo_options_parse(with->transport, &with->options));
    assert_ok(halo_context_create(MPI_COMM_WORLD, &with->options, &with->context));
    if (with->h->rank == 0) {
        printf("%s is %s\n", with->transport, halo_context_transport(with->context));
    }
#define ENTRY(name) cmocka_unit_test_prestate_setup_teardown(name, NULL, leaves_no_fault, with),
    const struct CMUnitTest tests[] = {HALO_TESTS(ENTRY)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    halo_context_destroy(with->context);
    return failures;
}

int main(int argc, char **argv)
{
    harness h = harness_start(argc > 1 ? argv[1] : "");
    if (argc < 5 || strtol(argv[2], NULL, 10) != h.ranks) {
        harness_fail(2, "usage: mpiexec -n RANKS test_halo cpu|gpu RANKS EXCHANGES TRANSPORT...");
    }
    /* A rank that went on to the next test alone would strand the others. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    cmocka_set_test_filter(getenv("HALO_TEST"));
    if (h.rank > 0 && !freopen("/dev/null", "w", stdout)) {
        return 1;
    }
    int failures = 0;
    for (int i = 4; i < argc; i++) {
        setting with = {.h = &h,
                        .transport = argv[i],
                        .options = {.memory = h.memory, .deadline_seconds = 60},
                        .exchanges = strtol(argv[3], NULL, 10)};
        failures += test_transport(&with);
    }
    harness_stop(&h);
    return failures;
}

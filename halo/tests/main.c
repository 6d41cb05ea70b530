/* Usage: mpiexec -n RANKS test_halo cpu|gpu RANKS EXCHANGES [TRANSPORT...]
 *
 * Without a TRANSPORT it takes all that need no GPU.
 * EXCHANGES is the length of the soak, for each route. HALO_TEST may hold a pattern for the names
 * of the tests to run, and HALO_SEED a number for other random patterns. */
#include "tests.h"

#include <stdio.h>

static int leaves_no_fault(void **state)
{
    const setting *with = *state;
    assert_ok(outcome_of(with->h, with->context, HALO_OK, NULL));
    return 0;
}

static int test_transport(const harness *h, const char *transport, long exchanges)
{
    setting *with = &(setting){.h = h,
                               .transport = transport,
                               .options = {.memory = h->memory, .deadline_seconds = 60},
                               .exchanges = exchanges};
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
    if (argc < 4 || strtol(argv[2], NULL, 10) != h.ranks) {
        harness_fail(2, "usage: mpiexec -n RANKS test_halo cpu|gpu RANKS EXCHANGES [TRANSPORT...]");
    }
    /* A rank that went on to the next test alone would strand the others. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    cmocka_set_test_filter(getenv("HALO_TEST"));
    if (h.rank > 0 && !freopen("/dev/null", "w", stdout)) {
        return 1;
    }
    const long exchanges = strtol(argv[3], NULL, 10);
    int failures = 0;
    for (int i = 4; i < argc; i++) {
        failures += test_transport(&h, argv[i], exchanges);
    }
    for (halo_transport each = HALO_TRANSPORT_AUTO + 1; argc == 4 && halo_transport_name(each);
         each++) {
        const int traits = halo_transport_traits(each);
        if (traits & HALO_TRAIT_BUILT && !(traits & HALO_TRAIT_NEEDS_GPU)) {
            failures += test_transport(&h, halo_transport_name(each), exchanges);
        }
    }
    harness_stop(&h);
    return failures;
}

/* One body of tests, which main.c runs for each transport. Its state is a `setting`. */
#ifndef HALO_TESTS_H
#define HALO_TESTS_H

#include "harness.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

typedef struct {
    const harness *h;
    const char *transport;
    halo_options options;
    halo_context *context; /* which a test must leave without faults */
    long exchanges;        /* for the soak */
} setting;

#define assert_ok(call) assert_string_equal((call) == HALO_OK ? "" : halo_error_text(), "")

/* The text must have these words. */
#define assert_fails(call, status, words)                                                          \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        assert_string_equal(strstr(halo_error_text(), words) ? (words) : halo_error_text(),        \
                            words);                                                                \
    } while (0)

/* A stream of numbers from 0 to `bound` - 1, which every rank can repeat. */
static inline int draw(uint64_t *seed, int bound)
{
    uint64_t x = *seed += 0x9e3779b97f4a7c15U;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return (int)((x ^ x >> 31) % (uint64_t)bound);
}

/* A plan, a field and an exchange of it. */
typedef struct {
    halo_plan *plan;
    halo_field *field;
    halo_exchange *exchange;
    void *data;
} fixture;

/* Takes over the plan. */
fixture fixture_open(halo_context *context, halo_plan *plan, halo_array array, int operations);
void fixture_close(fixture *f);

/* What a call returns in host memory, and halo_context_check after a device has run it. */
halo_status outcome_of(const harness *h, const halo_context *context, halo_status call, int *peer);

#define HALO_TESTS(X)                                                                              \
    X(random_patterns_of_one_hop_match_the_serial_answer)                                          \
    X(random_patterns_of_pulses_match_the_serial_answer)                                           \
    X(grids_get_their_faces_edges_and_corners)                                                     \
    X(a_fill_over_three_axes_is_one_kernel)                                                        \
    X(halves_of_the_ranks_exchange_apart)                                                          \
    X(particles_migrate_without_loss)                                                              \
    X(a_migration_that_cannot_be_done_loses_nothing)                                               \
    X(all_reduces_agree_to_the_bit)                                                                \
    X(callers_kernels_send_and_wait)                                                               \
    X(ranks_that_run_ahead_lose_nothing)                                                           \
    X(a_finished_send_needs_nothing_more_of_its_rank)                                              \
    X(bad_patterns_are_refused_on_every_rank)                                                      \
    X(bad_fields_and_exchanges_are_refused_on_every_rank)                                          \
    X(bad_options_and_grids_are_refused_on_every_rank)                                             \
    X(calls_out_of_order_are_refused)                                                              \
    X(rewritten_lists_out_of_range_are_reported)                                                   \
    X(consecutive_entries_that_run_into_ghosts_are_reported)                                       \
    X(a_silent_peer_is_named_at_the_deadline)                                                      \
    X(a_late_peer_gets_the_right_data_or_an_error)

#define DECLARE(name) void name(void **state);
HALO_TESTS(DECLARE)

#endif

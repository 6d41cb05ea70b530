/* One body of tests, which main.c runs for each transport. */
#ifndef HALO_TESTS_H
#define HALO_TESTS_H

#include "fixture.h"

#define HALO_TESTS(X)                                                                              \
    X(random_patterns_of_one_hop_match_the_serial_answer)                                          \
    X(random_patterns_of_pulses_match_the_serial_answer)                                           \
    X(grids_get_their_faces_edges_and_corners)                                                     \
    X(a_fill_over_three_axes_is_one_kernel)                                                        \
    X(a_fill_ends_although_few_of_its_blocks_find_room)                                            \
    X(halves_of_the_ranks_exchange_apart)                                                          \
    X(threads_exchange_through_contexts_of_their_own)                                              \
    X(nvshmem_serves_one_thread_at_a_time)                                                         \
    X(particles_migrate_without_loss)                                                              \
    X(a_migration_that_cannot_be_done_loses_nothing)                                               \
    X(all_reduces_agree_to_the_bit)                                                                \
    X(callers_kernels_send_and_wait)                                                               \
    X(ranks_that_run_ahead_lose_nothing)                                                           \
    X(a_finished_send_needs_nothing_more_of_its_rank)                                              \
    X(a_wait_on_the_host_lets_the_callers_messages_through)                                        \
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

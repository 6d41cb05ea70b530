/* What the tests share. Each gets a `setting` as its state. */
#ifndef HALO_FIXTURE_H
#define HALO_FIXTURE_H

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

#endif

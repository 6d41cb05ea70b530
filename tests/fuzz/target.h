/* A fuzz target is a file that defines fuzz_read for one format. Linked with libfuzzer.c it is a
 * libFuzzer program, and with mutate.c a seeded test that needs no special compiler. */
#ifndef SUNDOG_TESTS_FUZZ_TARGET_H
#define SUNDOG_TESTS_FUZZ_TARGET_H

#include "base/error.h"
#include "base/vec.h"

#include <stdio.h>
#include <stdlib.h>

/* Uses the bytes as Sundog would use a file, and returns the status that it would end with. Aborts
 * if what the reader accepts breaks a promise of its header. */
exit_status fuzz_read(const uint8_t *data, size_t size);

/* The body of fuzz_read for the format of frames that `name` has the extension of. */
exit_status fuzz_read_frames(const uint8_t *data, size_t size, const char *name);

#define REQUIRE(condition) fuzz_require(condition, #condition, __FILE__, __LINE__)

static inline void fuzz_require(bool holds, const char *condition, const char *file, int line)
{
    if (!holds) {
        fprintf(stderr, "%s:%d: %s does not hold\n", file, line, condition);
        abort();
    }
}

/* A reader fails if and only if it says why, and it blames the input. */
static inline exit_status fuzz_verdict(bool accepted, const error *err)
{
    REQUIRE(accepted ? err->code == STATUS_OK
                     : err->code == STATUS_BAD_INPUT || err->code == STATUS_UNSUPPORTED);
    REQUIRE(accepted == (err->text[0] == '\0'));
    return err->code;
}

/* Accepts NULL. */
static inline void fuzz_require_finite(const vec3 *vectors, int count)
{
    for (int i = 0; vectors && i < count; i++) {
        REQUIRE(isfinite(vectors[i].x) && isfinite(vectors[i].y) && isfinite(vectors[i].z));
    }
}

#endif

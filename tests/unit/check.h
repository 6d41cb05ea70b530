/* What the unit tests share. Each program takes the example's .tpr, and then cpu or gpu. */
#ifndef SUNDOG_TESTS_CHECK_H
#define SUNDOG_TESTS_CHECK_H

#include "base/vec.h"
#include "physics/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define assert_near(got, want, tolerance)                                                          \
    do {                                                                                           \
        const double got_ = (got);                                                                 \
        const double want_ = (want);                                                               \
        if (!(fabs(got_ - want_) <= (tolerance))) {                                                \
            fail_msg("%s is %.9g, not %.9g within %.3g", #got, got_, want_, (double)(tolerance));  \
        }                                                                                          \
    } while (0)

static inline vec3 random_vector(random_stream *stream, double size)
{
    const float x = (float)(size * random_normal(stream));
    const float y = (float)(size * random_normal(stream));
    return vec3_of(x, y, (float)(size * random_normal(stream)));
}

#endif

/* What the reader and the writer of checkpoints share. */
#ifndef SUNDOG_FORMATS_CPT_LAYOUT_H
#define SUNDOG_FORMATS_CPT_LAYOUT_H

#include "formats/cpt.h"

enum { CPT_HEADER_MAGIC = 171817, CPT_FOOTER_MAGIC = 171819 };

/* 22 is the oldest that GROMACS 2021 to 2026 all read. 23 differs only for AWH. */
enum { CPT_VERSION = 22, CPT_NEWEST_VERSION = 23 };
enum { CPT_OLDEST_OWN_VERSION = 2, CPT_OWN_VERSION = 3, CPT_MOST_SECTIONS = 256 };

/* GROMACS's buffers hold this many bytes of a string. */
enum { CPT_LONGEST_TEXT = 1023 };

/* Starts the header's first string, and stands before the checksum that ends the file. */
#define CPT_SIGNATURE "Sundog  "
enum { CPT_SIGNATURE_SIZE = sizeof CPT_SIGNATURE - 1, CPT_CHECKSUM_SIZE = 8 };

/* An entry is a count, one of these, and the values. */
enum { CPT_INTS, CPT_FLOATS, CPT_DOUBLES };

/* The header has a set of bits for each section, and the entries follow in the order of those. */
enum {
    STATE_LAMBDA = 0,
    STATE_BOX = 1,
    STATE_BOX_SHAPE = 2,
    STATE_BOX_VELOCITY = 3,
    STATE_PRESSURE = 4,
    STATE_FRICTION_INTEGRAL = 5,
    STATE_THERMOSTAT_WORK = 6,
    STATE_X = 7,
    STATE_V = 8,
    STATE_FRICTION = 18,
    STATE_LAMBDA_STATE = 24,
    STATE_BAROSTAT_WORK = 27,
    STATE_PULL_CENTRES = 28,
    STATE_ENTRIES = 29,
};
enum { KINETIC_ENTRIES = 10 };
enum {
    HISTORY_TERMS,
    HISTORY_SQUARED_DEVIATIONS,
    HISTORY_SUMS,
    HISTORY_FRAME_SAMPLES,
    HISTORY_RUN_SUMS,
    HISTORY_RUN_SAMPLES,
    HISTORY_FRAME_STEPS,
    HISTORY_RUN_STEPS,
    HISTORY_SERIES, /* of samples that wait; these four come together or not at all */
    HISTORY_SAMPLES,
    HISTORY_START_TIME,
    HISTORY_START_LAMBDA,
    HISTORY_ENTRIES,
};

/* The averages of pulling start with four counts, which come together or not at all. */
enum { PULL_HISTORY_ENTRIES = 0xf, PULL_COORDINATE_SUMS = 15 };

static inline bool cpt_has(unsigned entries, int entry)
{
    return entries >> entry & 1;
}

/* Of all the bytes before it. */
uint64_t cpt_checksum(const uint8_t *data, size_t size);

#endif

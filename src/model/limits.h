/* The limits on what an input may hold, which docs/inputs.md lists. They lie well above real
 * systems, and keep the time and memory that a file can cost in proportion to its size. */
#ifndef SUNDOG_MODEL_LIMITS_H
#define SUNDOG_MODEL_LIMITS_H

#include "model/system.h"

/* The readers check these, after they have checked the count against the file's size. */
enum {
    MAX_ATOMS = 1000000000,
    MAX_LIST_LENGTH = 1000000000, /* twice as many still fit an int */
    MAX_MOLECULE_TYPES = 100000,
    MAX_MOLECULE_BLOCKS = 1000000,
    MAX_LJ_TYPES = 10000,
    MAX_LAMBDA_STATES = 100000,
    MAX_PULL_GROUPS = 100000,
    MAX_PULL_COORDINATES = 100000,
    MAX_AWH_BIASES = 10000,
    MAX_NAME_BYTES = 4096,
    MAX_LINE_BYTES = 65536,
    MAX_CHECKPOINT_FILES = 10000,
    MAX_ENERGY_TERMS = 1000000,
};

/* These only bind a run, so an input beyond them can still be described. */
enum {
    MAX_THERMOSTAT_GROUPS = 64,
    MAX_COM_GROUPS = 64,
    MAX_ENERGY_GROUPS = 64,
    MAX_FOREIGN_STATES = 10000,
    MAX_HISTOGRAM_BINS = 1000000,
    MAX_AWH_POINTS = 1000000, /* of all biases */
    /* Means over the system. A file stores a molecule once, however many copies it has. */
    MAX_TERMS_PER_ATOM = 200,
    MAX_EXCLUSIONS_PER_ATOM = 2000,
    MAX_MULTIPLICITY = 100,
    MAX_LINCS_ORDER = 64,
    MAX_LINCS_ITERATIONS = 32,
    MAX_GRID_EDGE = 16384,
    MAX_GRID_POINTS = 1 << 30,
    MAX_GRID_POINTS_PER_ATOM = 10000, /* for a grid of more than SMALL_GRID_POINTS */
    SMALL_GRID_POINTS = 1 << 27,
};

#define MAX_LENGTH 1e5      /* nm */
#define MIN_CUTOFF 1e-3     /* nm */
#define MAX_TIME_STEP 1e3   /* ps */
#define MIN_TIME_STEP 1e-9  /* ps */
#define MAX_TEMPERATURE 1e9 /* K */

/* Names the first limit on a run that the system is beyond, in `pool`, or returns NULL. */
const char *limits_find_exceeded(const md_system *sys, arena *pool);

#endif

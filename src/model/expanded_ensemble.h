/* Monte Carlo moves between lambda states, and the weights that make the states equally likely.
 * Enumerations have the values that a .tpr stores. */
#ifndef SUNDOG_MODEL_EXPANDED_ENSEMBLE_H
#define SUNDOG_MODEL_EXPANDED_ENSEMBLE_H

#include <stdbool.h>

/* lmc-move */
enum {
    LAMBDA_MOVE_NONE,
    LAMBDA_MOVE_METROPOLIS,
    LAMBDA_MOVE_BARKER,
    LAMBDA_MOVE_GIBBS,
    LAMBDA_MOVE_METROPOLISED_GIBBS,
};

/* lmc-stats */
enum {
    WEIGHT_UPDATE_NONE,
    WEIGHT_UPDATE_METROPOLIS,
    WEIGHT_UPDATE_BARKER,
    WEIGHT_UPDATE_MINIMUM_VARIANCE,
    WEIGHT_UPDATE_WANG_LANDAU,
    WEIGHT_UPDATE_WEIGHTED_WANG_LANDAU,
};

/* lmc-weights-equil */
enum {
    WEIGHT_STOP_NEVER,
    WEIGHT_STOP_AT_ONCE,
    WEIGHT_STOP_INCREMENT,
    WEIGHT_STOP_SAMPLES_PER_STATE,
    WEIGHT_STOP_STEPS,
    WEIGHT_STOP_SAMPLES,
    WEIGHT_STOP_COUNT_RATIO,
};

/* When the weights stop changing. The rule says which threshold applies. */
typedef struct {
    int rule;
    int samples_per_state, steps, samples;
    double increment;   /* kT, of Wang-Landau */
    double count_ratio; /* of the least visited state to the most visited */
} weight_stop;

typedef struct {
    double initial_increment; /* kT */
    double flatness;          /* wl-ratio: the least count over the mean in a flat histogram */
    double scale;             /* multiplies the increment when the histogram is flat */
    bool ends_as_one_over_t;
    const double *initial_histogram; /* for each lambda state */
} wang_landau_settings;

/* All zero unless it is on. */
typedef struct {
    bool is_on;
    int interval; /* nstexpanded, in steps */
    int move, repeats;
    int gibbs_range;    /* states on each side that a Gibbs move considers; negative: all */
    int forced_samples; /* lmc-forced-nstart: at each state in turn, before any move is random */
    int seed;
    double temperature; /* K, with which moves are accepted */

    int weight_update;
    const double *initial_weights; /* kT, for each lambda state */
    const double *initial_counts;  /* of visits, likewise */
    int minimum_variance_samples;  /* at each state, before that update starts */
    int weight_c_range;
    wang_landau_settings wang_landau;
    weight_stop stop;

    int matrix_interval; /* steps between transition matrices in the log; negative: at the end */
    bool symmetrises_matrix;
} expanded_settings;

#endif

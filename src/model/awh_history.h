/* All that AWH carries from step to step. It is one section of doubles, with each bias in turn: its
 * progress, its points, and the blocks of their friction. Checkpoints also have it in GROMACS's
 * form, so the section describes its own sizes. */
#ifndef SUNDOG_MODEL_AWH_HISTORY_H
#define SUNDOG_MODEL_AWH_HISTORY_H

#include "base/portable.h"

#define AWH_SECTION "AWH"

typedef struct {
    double points, dimensions;
    double updates;
    double size; /* of the reference histogram, in samples */
    double is_initial, awaits_equilibration;
    /* Of a new sample relative to the first, and what that was at the last covering. */
    double log_weight, covered_log_weight;
    double umbrella; /* the point, with that kind of potential */
    double offset;   /* kJ/mol: it takes the jumps out of the energy */
    double has_told_of_waiting, warnings;
} awh_progress;

/* Energies are in kT. A point whose target is 0 is left out of everything. */
typedef struct {
    double target; /* they sum to 1 */
    double free_energy;
    double bias;   /* the free energy plus the logarithm of the target */
    double weight; /* of the samples since the last update */
    double covering_weight, total_weight;
    double reference_weight;
    double updates;       /* that it has had: GROMACS lets distant points fall behind */
    double log_histogram; /* of the coordinates' values, without the bias: minus the PMF */
    double visits, total_visits;
    double own_weight; /* this walker's part of total_weight */
} awh_point;

/* The bias of a point that is left out. */
#define AWH_NO_BIAS (-10000.0)

HOST_DEVICE double bias_of_point(const awh_point *point)
{
    return point->target > 0 ? point->free_energy + log(point->target) : AWH_NO_BIAS;
}

/* The force on a point's umbrella is averaged over blocks of time. Each level has blocks twice as
 * long as the one before, and the last has one block for the whole run. */
enum { AWH_LEVELS = 7 };

/* Three arrays follow it: see below. */
typedef struct {
    double length;          /* ps */
    double index;           /* of the open block; -1 before any */
    double weight, squares; /* of the open block: the sums of w and of w^2 */
    double closed_weights;  /* over the closed blocks: the sum of `weight` squared */
    double closed_squares;  /* and of `squares` */
} awh_level;

/* Its elements are in the order 00, 10, 11, 20 and so on. */
HOST_DEVICE int awh_tensor_size(int dimensions)
{
    return dimensions * (dimensions + 1) / 2;
}

/* For each dimension, the sum of w F over the open block. */
HOST_DEVICE double *level_forces(awh_level *level)
{
    return (double *)(level + 1);
}

/* For each dimension, the sum of that times `weight` over the closed blocks. */
HOST_DEVICE double *level_closed_forces(awh_level *level, int dimensions)
{
    return level_forces(level) + dimensions;
}

/* The tensor of the closed blocks' summed products of deviations. */
HOST_DEVICE double *level_covariance(awh_level *level, int dimensions)
{
    return level_forces(level) + 2 * dimensions;
}

#define DOUBLES_IN(type) ((int)(sizeof(type) / sizeof(double)))

HOST_DEVICE int awh_level_size(int dimensions)
{
    return DOUBLES_IN(awh_level) + 2 * dimensions + awh_tensor_size(dimensions);
}

/* In doubles, of one bias. */
static inline int awh_history_size(int points, int dimensions)
{
    return DOUBLES_IN(awh_progress) +
           points * (DOUBLES_IN(awh_point) + AWH_LEVELS * awh_level_size(dimensions));
}

typedef struct {
    awh_progress *progress;
    awh_point *points;
    double *levels;
    int dimensions;
} awh_history;

/* It reads nothing, so `values` may be on the back end. */
static inline awh_history awh_history_at(double *values, int points, int dimensions)
{
    double *first_point = values + DOUBLES_IN(awh_progress);
    const awh_history history = {(awh_progress *)values, (awh_point *)first_point,
                                 first_point + points * DOUBLES_IN(awh_point), dimensions};
    return history;
}

HOST_DEVICE awh_level *history_level(const awh_history *history, int point, int level)
{
    return (awh_level *)(history->levels +
                         (point * AWH_LEVELS + level) * awh_level_size(history->dimensions));
}

#endif

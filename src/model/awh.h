/* The accelerated weight histogram method: adaptive biases on pull coordinates or on the lambda
 * state. Enumerations have the values that a .tpr stores. */
#ifndef SUNDOG_MODEL_AWH_H
#define SUNDOG_MODEL_AWH_H

#include <stdbool.h>
#include <stdint.h>

enum { AWH_CONVOLVED, AWH_UMBRELLA };
enum { AWH_TARGET_CONSTANT, AWH_TARGET_CUTOFF, AWH_TARGET_BOLTZMANN, AWH_TARGET_LOCAL_BOLTZMANN };
enum { AWH_GROWTH_EXPONENTIAL_LINEAR, AWH_GROWTH_LINEAR };
enum { AWH_FROM_PULL, AWH_FROM_LAMBDA };
enum { AWH_MOST_DIMENSIONS = 4 };

/* The unit u is nm, degrees or the number of a lambda state. The force constant and the diffusion
 * have radians in place of degrees. */
typedef struct {
    int provider;
    int coordinate;        /* among the pull coordinates, from 0; no meaning with AWH_FROM_LAMBDA */
    double start, end;     /* u; in a periodic dimension the start may be the greater */
    double period;         /* u; 0 if it is not periodic */
    double initial_value;  /* u; but with AWH_FROM_LAMBDA a lambda, and not its state */
    double cover_diameter; /* u */
    double force_constant; /* kJ/mol/u^2 */
    double diffusion;      /* u^2/ps */
} awh_dimension;

typedef struct {
    int dimension_count; /* at least 1 */
    awh_dimension dimensions[AWH_MOST_DIMENSIONS];
    double initial_error; /* kJ/mol */
    bool has_user_data;   /* the first estimate and the target come from the file of -awh */
    int share_group;      /* simulations share the biases that have the same positive number */

    int target;
    double target_beta_scaling; /* for the two Boltzmann targets */
    double target_cutoff;       /* kJ/mol */
    bool scales_target_by_metric;
    double metric_scaling_limit;

    int growth;
    double growth_factor; /* of the histogram, in the initial stage */
    bool equilibrates_histogram;
    double histogram_tolerance; /* relative */
} awh_bias;

/* All zero without AWH. With it there is at least one bias. */
typedef struct {
    int bias_count;
    const awh_bias *biases;
    int potential;
    int64_t seed;
    int output_interval, sample_interval; /* steps */
    int samples_per_update;
    bool shares_between_simulations;
} awh_settings;

static inline int awh_count_lambda_dimensions(const awh_settings *awh)
{
    int count = 0;
    for (int b = 0; b < awh->bias_count; b++) {
        for (int d = 0; d < awh->biases[b].dimension_count; d++) {
            count += awh->biases[b].dimensions[d].provider == AWH_FROM_LAMBDA;
        }
    }
    return count;
}

#endif

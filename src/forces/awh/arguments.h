/* What AWH's stages work on. Every rank has all of it, with the same bits. */
#ifndef SUNDOG_FORCES_AWH_ARGUMENTS_H
#define SUNDOG_FORCES_AWH_ARGUMENTS_H

#include "core/records.h"
#include "model/awh_grid.h"
#include "model/awh_history.h"

/* A team weighs a chunk of a neighbourhood, and updates a share of a grid. */
enum { CHUNK_POINTS = 128, TEAM_POINTS = 256, MOST_TEAMS = 1024 };

/* Sums of exp(log weight - shift), and of that times the offsets. The shift keeps them in range. */
typedef struct {
    double shift, weight;
    double offset[AWH_MOST_DIMENSIONS];
} weight_sum;

/* What a step that samples has found. */
typedef struct {
    awh_place place;
    double log_total; /* of the neighbours' weights */
    bool is_sound;
} awh_sample;

/* What an update does to every point. */
typedef struct {
    double reference_scale, log_histogram_scale;
    bool ends_covering, sets_target, follows_metric;
} update_plan;

/* Each team leaves one number of each kind, for the later passes of the update. */
typedef enum {
    TALLY_LOWEST, /* free energy, before the update */
    TALLY_LARGEST,
    TALLY_POINTS,
    TALLY_WEIGHT,
    TALLY_VISITS,
    TALLY_SETTLED, /* the target of the points that have their share of the samples */
    TALLY_JUDGED,
    TALLY_NEGLECTED,
    TALLY_NEW_LOWEST,
    TALLY_TARGET,
    TALLY_VOLUME,
    TALLY_VOLUMES,
    TALLY_SCALED_TARGET,
    TALLY_KINDS,
} tally_kind;

/* For each index of each axis in turn: whether some point there must be visited, and has been. */
typedef struct {
    int is_wanted, is_visited;
} axis_mark;

/* A report has the progress, and then these columns of a number for each point. */
enum { REPORT_PMF, REPORT_BIAS, REPORT_VISITS, REPORT_WEIGHT, REPORT_TARGET, REPORT_FRICTION };

/* Energies are in kT. */
typedef struct {
    int target;
    double tempering;    /* of the Boltzmann targets */
    double cutoff;       /* infinite with other targets */
    double metric_limit; /* 0 if the metric does not scale the target */
    double growth_factor, tolerance;
    double update_weight;   /* the samples of all walkers in one update */
    double growth_share;    /* how much of them the reference histogram takes up */
    double visited_weight;  /* at a point, for a covering */
    int64_t check_interval; /* steps between the tests for a covering */
} bias_rules;

typedef struct {
    awh_grid grid;
    bias_rules rules;
    const double *values[AWH_MOST_DIMENSIONS];
    double *forces[AWH_MOST_DIMENSIONS]; /* NULL along lambda */
    awh_history history;
    const double *priors; /* for each point, a factor of its target */

    int chunks, teams, mark_count;
    awh_sample *sample;
    double *logs; /* of each neighbour's weight */
    double *chunk_logs;
    weight_sum *chunk_sums;
    update_plan *plan;
    double *tallies;
    axis_mark *marks;
    double *friction; /* a tensor for each point, in (kJ/mol/u)^2 ps */
    double *report;
} bias_tables;

/* The sums of a bias, in the steps that test for a covering. The second counts points from 1. */
enum { BIAS_EVENTS, BIAS_NEGLECTED_POINT, BIAS_SUMS };
enum {
    EVENT_WAITS = 1,
    EVENT_EQUILIBRATED = 2,
    EVENT_COVERED = 4,
    EVENT_FINAL_STAGE = 8,
    EVENT_LAST_WARNING = 16,
};

/* A fault's indices are the bias and the dimension. */
enum { CAUSE_OUT_OF_RANGE, CAUSE_NO_TARGET };
enum { MARGIN_SIGMAS = 10 };

typedef struct {
    const bias_tables *biases;
    int bias_count;
    int most_chunks, most_teams, most_neighbours; /* a launch has so many items for each bias */
    bool is_convolved;
    double thermal_energy; /* kJ/mol */
    double sample_time;    /* ps */
    int64_t seed;

    /* If lambda is a dimension: see forces/alchemy/mover.h. */
    const double *state_energies, *state_slopes;
    double *next_state;

    run_state *state;
    int fault;
    bool adds_sums;
    int energy_sum; /* negative if no energy is shown */
    int first_sum;
    record_ring records; /* only for walkers, whose updates end after the step */
} awh_arguments;

/* The detail of the first two stages. The last follows an update, for the jump of the energy. */
typedef enum { WEIGH_FORCE, WEIGH_SAMPLE, WEIGH_AGAIN } weighing;

/* With one chunk the first includes the second. The second alone gives an umbrella's force. */
extern const stage awh_weigh_stage, awh_conclude_stage;
extern const stage awh_sample_stage;

/* Each pass needs all teams to have finished the one before. */
typedef enum {
    PASS_FRICTION,
    PASS_OWN_WEIGHTS,
    PASS_MARK,
    PASS_TOTALS, /* walkers have pooled their samples before this */
    PASS_INSPECT,
    PASS_DECIDE,
    PASS_LEARN,
    PASS_AIM,
    PASS_SCALE,
    PASS_SETTLE,
    PASSES,
} update_pass;

/* Its detail is first * PASSES + last. Only a single team can take several passes at once. */
extern const stage awh_update_stage;
extern const stage awh_report_stage;

#endif

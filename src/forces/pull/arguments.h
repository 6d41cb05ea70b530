/* What the stages of pulling work on. Lengths are in nm and angles in radians.
 *
 * A coordinate is a function of up to three links, each the vector between the centres of two
 * groups. Every rank finds all centres and coordinates, with the same bits, and moves its own
 * atoms.
 */
#ifndef SUNDOG_FORCES_PULL_ARGUMENTS_H
#define SUNDOG_FORCES_PULL_ARGUMENTS_H

#include "base/wide_vec.h"
#include "core/local.h"
#include "core/rows.h"
#include "forces/alchemy/states.h"
#include "forces/pull/expression.h"

enum { PULL_MOST_LINKS = PULL_MOST_COORDINATE_GROUPS / 2 };

typedef enum {
    CENTRE_NONE,          /* it has no atoms, or no coordinate needs its centre */
    CENTRE_NEAR_ANCHOR,   /* of the images nearest to pbcatom */
    CENTRE_NEAR_PREVIOUS, /* or to the centre of the step before */
    CENTRE_BY_COSINE,
    CENTRE_OF_CYLINDER, /* one for each such coordinate, after the input's groups */
} centre_rule;

typedef struct {
    int first, end;
} index_range;

typedef struct {
    int rule;
    unsigned axes; /* along which the centre matters */
    bool is_constrained;
    bool fills_box; /* from the start, so its width is no fault */
    int anchor;     /* in the atom set; negative if there is none */
    int coordinate; /* of a cylinder */
    index_range chunks, uses;
} group_plan;

typedef struct {
    wide_vec near; /* its atoms are taken at their images nearest to this */
    wide_vec force;
    /* For cosine weights and cylinders, which weigh atoms by where they are. */
    double total_weight;
    double mean;            /* the phase, or the height above `near` */
    wide_vec axis_gradient; /* of that height, as the cylinder's axis moves sideways */
    /* In a trial of the update. */
    wide_vec move, inverse_mass;
} group_work;

/* An atom as a part of one group. */
typedef struct {
    int atom; /* in the atom set */
    int group;
    double weight; /* they add up to 1 */
    float inverse_mass;
    unsigned free_axes;
} pull_member;

/* So many members of one group are summed by one team. */
enum { CHUNK_MEMBERS = 64, GROUP_SUMS = 9, SUM_ANCHOR = 6 };

typedef struct {
    int type, geometry;
    int link_count;
    int groups[PULL_MOST_COORDINATE_GROUPS];
    int whole_group; /* that a cylinder is cut from */
    unsigned axes;
    unsigned felt_axes; /* those that the value depends on */
    unsigned arm_axes;  /* those of the links that count in the virial */
    wide_vec origin, direction;
    double reference, rate, k, k_b;
    index_range nodes;
} coordinate_plan;

/* All that the files can show. It is in the order of the averages in GROMACS's checkpoints. */
typedef struct {
    double reference, value;
    wide_vec links[PULL_MOST_LINKS];
    double force; /* -dV/dvalue */
    wide_vec cylinder_centre;
} coordinate_state;

enum { COORDINATE_NUMBERS = sizeof(coordinate_state) / sizeof(double) };

typedef struct {
    vec3 gradient[PULL_MOST_LINKS]; /* of the value */
    vec3 arms[PULL_MOST_LINKS];
    double push; /* the force that is about to be passed to the atoms */
} coordinate_work;

/* For each round and each constraint: a change of its force, and the change that this makes in the
 * force that SHAKE still asks for. */
typedef struct {
    double cause, effect;
} secant;

enum { FILE_OF_VALUES, FILE_OF_FORCES, PULL_FILES };

typedef struct {
    row_ring rows;
    const int *columns; /* places among the observed numbers */
    bool averages;
} file_plan;

/* A centre in `previous` that is not known yet. */
#define UNKNOWN_CENTRE 1e30

typedef enum {
    PULL_GROUP_TOO_WIDE,
    PULL_LINK_TOO_LONG,
    PULL_CYLINDER_IS_EMPTY,
    PULL_BOX_IS_SLANTED,
    PULL_REFERENCE_IMPOSSIBLE,
    PULL_NOT_FINITE,
    PULL_CONSTRAINT_UNMET,
} pull_fault_cause;

typedef struct {
    int group_count, coordinate_count, transformation_count, constraint_count;
    int input_groups, chunk_count, first_cylinder_chunk;
    double cylinder_radius, constraint_tolerance, dt;

    atom_set atoms;
    const group_plan *groups;
    const coordinate_plan *coordinates;
    const pull_member *members;    /* by group */
    const index_range *chunks;     /* of members */
    const int *first_role, *roles; /* for each atom: its places in `members` */
    const int *uses; /* for each group: a coordinate's place times 6, plus the group's */
    const int *transformations, *constraints; /* places of coordinates */
    const expression_node *nodes;

    /* The observed numbers: these two, of which the second follows the first. */
    coordinate_state *states;
    wide_vec *centres;
    group_work *group_work;
    coordinate_work *coordinate_work;
    node_result *results;
    double *chunk_sums, *group_sums; /* GROUP_SUMS for each */
    secant *secants;                 /* the rounds' rows, and as many for a basis */
    int *too_wide; /* if there is this, a group that is too wide is noted here, and is no fault */

    wide_vec *previous; /* the centres of the step before, or NULL */
    double *averages;   /* each file's count, and the sums of the observed numbers; or NULL */
    file_plan files[PULL_FILES];

    bool has_lambda, is_first_rank;
    alchemy_states lambda;
    int energy_sum, fault;
    int round, rounds;   /* of the constraints */
    int steps_to_target; /* a constraint is met at the positions of so many steps later */

    run_state *state;
    const vec4 *xq, *moves;
    force_target f;
} pull_arguments;

/* A cosine's phase must not change if an atom is taken at another image. */
HOST_DEVICE bool box_allows_cosine(const periodic_box *box, unsigned axes)
{
    return axes == 1 ? box->b.x == 0 && box->c.x == 0 : axes == 2 ? box->c.y == 0 : axes == 4;
}

HOST_DEVICE int pull_observed_count(const pull_arguments *a)
{
    return a->coordinate_count * COORDINATE_NUMBERS + 3 * a->input_groups;
}

/* The detail of pull_sum_stage, which has a team for each chunk. */
enum { SUM_CENTRES, SUM_ROUGH_CENTRES, SUM_CYLINDERS, SUM_MOVES };

/* The detail of pull_solve_stage, which has one team. It does these in this order. */
enum {
    SOLVE_COLLECT = 1 << 0, /* this rank's sums for each group */
    SOLVE_ANCHORS = 1 << 1,
    SOLVE_ROUGH_CENTRES = 1 << 2,
    SOLVE_CENTRES = 1 << 3,
    SOLVE_CYLINDERS = 1 << 4,
    SOLVE_POTENTIALS = 1 << 5,
    SOLVE_CHAIN_RULE = 1 << 6,
    SOLVE_CONSTRAINTS = 1 << 7,
    SOLVE_ROWS = 1 << 8,
    SOLVE_WITH_ANCHORS = 1 << 9, /* with the first: their positions are the last three sums */
};

/* The last has a thread for each atom. */
extern const stage pull_sum_stage, pull_solve_stage, pull_apply_stage;

#endif

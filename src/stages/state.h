/* What changes during a run, apart from the atoms. It lives where the step runs, and the host reads
 * it once for each pair search. */
#ifndef SUNDOG_STAGES_STATE_H
#define SUNDOG_STAGES_STATE_H

#include "domain/columns.h"
#include "model/state.h"
#include "physics/terms.h"

/* What a step does beyond forces and the update. */
enum {
    STEP_PRUNE = 1 << 0,
    STEP_VIRIAL = 1 << 1,  /* potential energies and the virial */
    STEP_KINETIC = 1 << 2, /* kinetic energies and the momentum */
    STEP_RECORD = 1 << 3,  /* keeps an energy_record */
    STEP_THERMOSTAT = 1 << 4,
    STEP_BAROSTAT = 1 << 5,
    STEP_STOP_DRIFT = 1 << 6,
    STEP_SNAPSHOT = 1 << 7,
    STEP_PISTON = 1 << 8, /* Parrinello-Rahman acts on the pressure that STEP_BAROSTAT kept */
    /* These replace the update. The first only evaluates, and leaves the forces for the second,
     * which only moves: along them, or with the third back to where the last move began. */
    STEP_STILL = 1 << 9,
    STEP_DESCEND = 1 << 10,
    STEP_RETREAT = 1 << 11,
    STEP_AFTER_SEARCH = 1 << 12,
    STEP_KIND_BITS = 13,
    STEP_SUMS = STEP_VIRIAL | STEP_KINETIC,
};
typedef unsigned step_kind;

/* A stage that runs several times in a step learns which time it is from the bits above. */
HOST_DEVICE step_kind step_with_detail(step_kind kind, unsigned detail)
{
    return kind | detail << STEP_KIND_BITS;
}

HOST_DEVICE unsigned step_detail(step_kind kind)
{
    return kind >> STEP_KIND_BITS;
}

/* Potential energies: one for each type of term with forces, then these. */
enum { ENERGY_COULOMB_14 = TERM_FORCE_TYPES, ENERGY_LJ, ENERGY_COULOMB, ENERGY_MESH, ENERGY_COUNT };

/* Sums over a step, which follow the energies. */
enum {
    SUM_VIRIAL = ENERGY_COUNT,
    SUM_KINETIC = SUM_VIRIAL + TENSOR_SIZE, /* the mean of the two half steps */
    SUM_CONSTRAINT_ERROR = SUM_KINETIC + TENSOR_SIZE,
    SUM_FORCE2,
    SUM_MOTION, /* the two of motion_state.kinetic */
    SUM_MOTION_CUBED,
    SUM_GROUP_KINETIC, /* for each thermostat group, before and after the update */
};

/* What is summed for each pair of energy groups. */
enum { GROUP_COULOMB, GROUP_LJ, GROUP_COULOMB_14, GROUP_LJ_14, GROUP_ENERGIES };

/* The pairs are in the order 0-0, 0-1, ... 1-1, and so on. */
HOST_DEVICE int group_pair(int groups, int a, int b)
{
    const int low = int_min(a, b);
    return low * groups - low * (low + 1) / 2 + int_max(a, b);
}

HOST_DEVICE int group_energy_count(int groups)
{
    return groups > 1 ? GROUP_ENERGIES * groups * (groups + 1) / 2 : 0;
}

typedef struct {
    int64_t step;
    periodic_box box;
    double energy[ENERGY_COUNT];
    double tail_energy, tail_pressure;
    double virial[TENSOR_SIZE], pressure[TENSOR_SIZE];
    double constraint_error2, force2;
    double coupling_energy; /* what thermostat and barostat hold, or have taken out so far */
    matrix box_velocity;
    double friction[MAX_THERMOSTAT_GROUPS], friction_integral[MAX_THERMOSTAT_GROUPS];
    double group_kinetic[MAX_THERMOSTAT_GROUPS];
    float group_scale[MAX_THERMOSTAT_GROUPS];
} energy_record;

HOST_DEVICE double record_potential(const energy_record *record)
{
    double potential = record->tail_energy;
    for (int k = 0; k < ENERGY_COUNT; k++) {
        potential += record->energy[k];
    }
    return potential;
}

enum { RECORD_CAPACITY = 256 };

typedef enum {
    FAULT_NONE,
    FAULT_BLOW_UP,    /* an atom moved too far in one step, or its constraints could not be met */
    FAULT_STRETCHED,  /* a group outgrew group_radius */
    FAULT_STRAYED,    /* an atom outran the PME brick */
    FAULT_BOX,        /* the barostat asked for an absurd change */
    FAULT_SMALL_BOX,  /* it left less than twice the cut-off */
    FAULT_OVERLAP,    /* atoms that interact are on one spot */
    FAULT_NOT_FINITE, /* a minimisation cannot start from these forces */
} fault_kind;

enum { FAULT_KIND_BITS = 3, FAULT_MOST_ATOMS = 6 };

/* The first that happened. Later steps stay within their arrays, but mean nothing. */
typedef struct {
    int key; /* the kind and the step's low bits, which one atomic operation can claim */
    int kind;
    int64_t step;
    int reports; /* of that kind in that step */
    int atoms[FAULT_MOST_ATOMS];
} fault;

/* The arrays whose size a search can exceed. */
typedef enum {
    CAPACITY_ZONE,                                 /* clusters, for each zone from home on */
    CAPACITY_MIGRANTS = CAPACITY_ZONE + MAX_ZONES, /* to one neighbour */
    CAPACITY_GROUPS,
    CAPACITY_TERMS,
    CAPACITY_PLAIN,    /* a cluster's partners without exclusions */
    CAPACITY_MARKED,   /* and with */
    CAPACITY_PARTNERS, /* of all clusters together */
    CAPACITY_COLUMNS,
    CAPACITY_BINS,
    /* These are met exactly. The first two are the layout's, for each axis. */
    CAPACITY_DEPTH,
    CAPACITY_HOPS = CAPACITY_DEPTH + 3,
    CAPACITY_BRICK = CAPACITY_HOPS + 3, /* always 0: a need of 1 asks for new bricks */
    CAPACITY_KINDS,
} capacity_kind;

typedef struct {
    int needed[CAPACITY_KINDS];
    int halted; /* by an overflow or a fault: the remaining stages of the search do nothing */
    int clusters, groups;
    int neighbours;                 /* pairs within the cut-off, of a sample of the atoms */
    int first_term[TERM_TYPES + 1]; /* of each type; the last is their number */
    int migrants[MAX_NEIGHBOURS];   /* whether or not they fit */
    unsigned round_axes;            /* a bit for each along which a cell reaches its own image */
    column_grid grids[MAX_ZONES];   /* that each zone's owner sorted its atoms into */
} search_state;

/* The most that has happened to any one list of a level since the last search. */
typedef struct {
    periodic_box box;  /* when the present list was made */
    float contraction; /* of the box, as a share */
    float farthest;    /* nm that an atom has moved, beyond following the box */
    float reach;       /* nm: that plus the radius of the atom's core */
} list_motion;

/* Of this rank's atoms. */
typedef struct {
    list_motion lists[LIST_LEVELS];
    double kinetic[2]; /* the sums of m v^2 and of its cube */
} motion_state;

typedef struct {
    int64_t step;        /* the one under way, or the one just done */
    periodic_box box;    /* that of the coupling, rounded */
    double clock_offset; /* ps, for a rerun's frame whose time is not that of its step */
    fault first_fault;
    int lincs_warnings;
    float reach;          /* nm, of pair lists and listed terms; it grows with the longest term */
    unsigned moving_axes; /* a bit for each that the last balancing found out of balance */

    coupling_state coupling;
    /* What the update and the rescaling of this step apply. */
    float group_scale[MAX_THERMOSTAT_GROUPS];
    float group_drag[MAX_THERMOSTAT_GROUPS]; /* Nose-Hoover's friction, over half a period */
    vec3 strain[3];                          /* Parrinello-Rahman's, over a period */
    vec3 scaling[3];                         /* of positions, as a matrix of barostats.h */
    vec3 drift_velocity[MAX_DRIFT_GROUPS + 1];

    float descent_factor;     /* of the forces */
    float worst_constraint;   /* the largest relative error after the last move */
    uint64_t strongest_force; /* its bits, above the atom's number */

    int64_t records_kept; /* ever; they go round a ring of RECORD_CAPACITY */
    periodic_box snapshot_box;
    motion_state motion;
    search_state search;
} run_state;

#endif

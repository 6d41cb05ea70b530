/* What changes during a run, apart from the atoms. It lives where the step runs, and the host reads
 * it once for each pair search. */
#ifndef SUNDOG_CORE_STATE_H
#define SUNDOG_CORE_STATE_H

#include "device/stage.h"
#include "domain/columns.h"
#include "model/state.h"
#include "physics/terms.h"

/* Potential energies: one for each type of term with forces, then these. */
enum { ENERGY_COULOMB_14 = TERM_FORCE_TYPES, ENERGY_LJ, ENERGY_COULOMB, ENERGY_MESH, ENERGY_COUNT };

/* Sums over a step, which follow the energies. */
enum {
    SUM_VIRIAL = ENERGY_COUNT,
    /* A bias that has a direction exerts a torque. These are then the virial's YX, ZX and ZY less
     * its XY, XZ and YZ. An element XY is -1/2 of a force along x times an arm along y. */
    SUM_VIRIAL_SKEW = SUM_VIRIAL + TENSOR_SIZE,
    SUM_KINETIC = SUM_VIRIAL_SKEW + 3, /* the mean of the two half steps */
    SUM_CONSTRAINT_ERROR = SUM_KINETIC + TENSOR_SIZE,
    SUM_CONSTRAINT_SLOPE, /* dH/dlambda of constraints whose lengths change */
    /* What lambda adds to the input's uniform_terms, which are of end state A, and to its mass. The
     * virial is a diagonal element, and is in SUM_VIRIAL too. */
    SUM_DISPERSION_ENERGY,
    SUM_DISPERSION_VIRIAL,
    SUM_MASS,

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

typedef enum {
    FAULT_NONE,
    FAULT_BLOW_UP,    /* an atom moved too far in one step, or its constraints could not be met */
    FAULT_STRETCHED,  /* a group outgrew group_radius */
    FAULT_STRAYED,    /* an atom outran the PME brick */
    FAULT_BOX,        /* the barostat asked for an absurd change */
    FAULT_SMALL_BOX,  /* it left less than twice the cut-off */
    FAULT_OVERLAP,    /* atoms that interact are on one spot */
    FAULT_NOT_FINITE, /* a minimisation cannot start from these forces */
    FAULT_OF_MODULE,
} fault_kind;

enum { FAULT_KIND_BITS = 3, FAULT_MOST_ATOMS = 6 };

/* What a module's message needs. */
typedef struct {
    int number; /* from setup_fault */
    int cause, indices[2];
    double values[2];
} module_fault;

/* The first that happened. Later steps stay within their arrays, but mean nothing. */
typedef struct {
    int key; /* the kind and the step's low bits, which one atomic operation can set */
    int kind;
    int64_t step;
    int reports; /* of that kind in that step */
    int atoms[FAULT_MOST_ATOMS];
    module_fault of_module;
} fault;

/* The arrays whose size a search can exceed. */
typedef enum {
    CAPACITY_ZONE,                                 /* clusters, for each zone from home on */
    CAPACITY_MIGRANTS = CAPACITY_ZONE + MAX_ZONES, /* to one neighbour */
    CAPACITY_GROUPS,
    CAPACITY_TERMS,
    CAPACITY_COUPLED, /* atoms */
    CAPACITY_CONSTRAINT_ENDS,
    CAPACITY_REQUESTS,  /* for remote atoms */
    CAPACITY_ANSWERS,   /* their clusters, from one neighbour */
    CAPACITY_PLAIN,     /* a cluster's partners without exclusions */
    CAPACITY_MARKED,    /* and with */
    CAPACITY_ALL_PLAIN, /* of all clusters together */
    CAPACITY_ALL_MARKED,
    CAPACITY_INNER,     /* the inner lists, in units of CLUSTER_SIZE */
    CAPACITY_PERTURBED, /* pairs */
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
    int clusters, groups, coupled_atoms, perturbed_pairs;
    int requests, answers;          /* for remote atoms */
    int neighbours;                 /* pairs within the cut-off, of a sample of the atoms */
    int first_term[TERM_TYPES + 1]; /* of each type; the last is their number */
    int migrants[MAX_NEIGHBOURS];   /* whether or not they fit */
    unsigned
        round_axes; /* a bit for each along which a cell is within the cut-off of its own image */
    column_grid grids[MAX_ZONES]; /* that each zone's owner sorted its atoms into */
} search_state;

/* Of this rank's atoms. */
typedef struct {
    list_motion lists[LIST_LEVELS];
    double kinetic[2]; /* the sums of m v^2 and of its cube */
} motion_state;

/* What the coupling has the next update do to the velocities. */
typedef struct {
    float scale[MAX_THERMOSTAT_GROUPS];
    float drag[MAX_THERMOSTAT_GROUPS]; /* Nose-Hoover's friction, over half a period */
    vec3 strain[3];                    /* Parrinello-Rahman's, over a period */
} velocity_scaling;

typedef struct {
    step_clock clock;
    periodic_box box; /* that of the coupling, rounded */
    fault first_fault;
    int lincs_warnings;
    float comm_cutoff;    /* nm, for pair lists and listed terms; it grows with the longest term */
    unsigned moving_axes; /* a bit for each that the last balancing found out of balance */

    coupling_state coupling;
    velocity_scaling scaling;

    int64_t records_kept; /* ever; they go round a ring of RECORD_CAPACITY */
    periodic_box snapshot_box;
    int snapshot_lambda_state;
    motion_state motion;
    search_state search;
} run_state;

#endif

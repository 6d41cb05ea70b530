/* What changes during a run, apart from the atoms. It lives where the step runs, and the host reads
 * it once for each pair search. */
#ifndef SUNDOG_STAGES_STATE_H
#define SUNDOG_STAGES_STATE_H

#include "domain/layout.h"
#include "model/support.h"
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
    STEP_KIND_BITS = 8,
};
typedef unsigned step_kind;

/* Potential energies: one for each term_type, then these. */
enum { ENERGY_COULOMB_14 = TERM_TYPES, ENERGY_LJ, ENERGY_COULOMB, ENERGY_MESH, ENERGY_COUNT };

/* Sums over a step, which follow the energies. */
enum {
    SUM_VIRIAL = ENERGY_COUNT,
    SUM_KINETIC = SUM_VIRIAL + TENSOR_SIZE, /* the mean of the two half steps */
    SUM_MOMENTUM = SUM_KINETIC + TENSOR_SIZE,
    SUM_CONSTRAINT_ERROR = SUM_MOMENTUM + 3,
    SUM_GROUP_KINETIC, /* for each thermostat group, before and after the update */
    SUM_MOST = SUM_GROUP_KINETIC + 2 * MAX_THERMOSTAT_GROUPS,
};

typedef struct {
    int64_t step;
    periodic_box box;
    double energy[ENERGY_COUNT];
    double tail_energy, tail_pressure;
    double virial[TENSOR_SIZE], pressure[TENSOR_SIZE];
    double constraint_error2;
    double coupling_work; /* the energy that thermostat and barostat have taken out so far */
    double group_kinetic[MAX_THERMOSTAT_GROUPS];
    float group_scale[MAX_THERMOSTAT_GROUPS];
} energy_record;

enum { RECORD_CAPACITY = 256 };

typedef enum {
    FAULT_NONE,
    FAULT_BLOW_UP,   /* an atom moved too far in one step, or its constraints could not be met */
    FAULT_STRETCHED, /* a group outgrew group_radius */
    FAULT_STRAYED,   /* an atom outran the halo or the PME brick */
    FAULT_BOX,       /* the barostat asked for an absurd change */
    FAULT_SMALL_BOX, /* it left less than twice the cut-off */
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
    CAPACITY_KINDS,
} capacity_kind;

/* The columns that a zone's owner sorted its atoms into. Those at the edge take what lies beyond.
 */
typedef struct {
    bounds cell;
    vec3 per_nm; /* columns along x and y, and bins along z */
} column_grid;

typedef struct {
    int needed[CAPACITY_KINDS];
    int halted; /* by an overflow or a fault: the remaining stages of the search do nothing */
    int clusters, groups, terms;
    int migrants[MAX_NEIGHBOURS]; /* whether or not they fit */
    column_grid grids[MAX_ZONES];
} search_state;

typedef struct {
    int64_t step; /* the one under way, or the one just done */
    periodic_box box;
    double box_scale; /* since the start, so that rounding cannot change the box's shape */
    fault first_fault;
    int lincs_warnings;

    double half_kinetic[MAX_THERMOSTAT_GROUPS]; /* after the last update that summed it */
    float group_scale[MAX_THERMOSTAT_GROUPS];
    double coupling_work;
    float length_scale;
    vec3 drift_velocity;

    int64_t records_kept; /* ever; they go round a ring of RECORD_CAPACITY */
    periodic_box snapshot_box;
    search_state search;
} run_state;

#endif

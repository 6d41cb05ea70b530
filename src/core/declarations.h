/* What the modules of one simulation have declared through core/setup.h. */
#ifndef SUNDOG_CORE_DECLARATIONS_H
#define SUNDOG_CORE_DECLARATIONS_H

#include "base/memory.h"
#include "core/local.h"
#include "core/rows.h"
#include "formats/edr.h"
#include "model/topology.h"

/* What a declared sum is to the energy file. Those that it shows are in the order of these. */
typedef enum {
    ENERGY_IS_POTENTIAL,     /* a part of the potential energy, shown before that */
    ENERGY_IS_RESERVOIR,     /* not shown; the conserved energy is the total plus these */
    ENERGY_IS_DERIVATIVE,    /* shown after the mean pressure */
    ENERGY_FOLLOWS_PRESSURE, /* shown after the pressure tensor */
    ENERGY_COMES_LAST,
} energy_role;

typedef struct {
    energy_role role;
    const char *name, *unit;
    int sum;
} declared_energy;

typedef struct {
    state_section initial;
    double *now, *at_search; /* on the back end */
} declared_state;

typedef struct {
    int count;
    struct halo_allreduce *across_ranks; /* NULL with one domain */
    double *values;
} declared_reduction;

/* On the first rank. `top` is NULL if the run has no outputs. */
typedef const char *(*fault_explainer)(const void *self, const module_fault *what,
                                       const topology *top, arena *pool);

typedef struct {
    const void *self;
    fault_explainer explain;
} declared_fault;

struct energy_record;

/* Series of numbers that are gathered between two frames of the energy file, and go into blocks of
 * the second. Checkpoints hold them in the place of GROMACS's samples of free energy. */
typedef struct {
    int series; /* 0 if there are none */
    const void *self;
    /* Returns whether the record's step has a sample, and gives a number for each series. */
    bool (*take)(const void *self, const struct energy_record *record, float *values);
    /* Sets the frame's blocks. Returns false to keep the samples for the next. */
    bool (*describe)(const void *self, const edr_samples *samples, edr_frame *fr, arena *pool);
} declared_samples;

typedef struct {
    const struct module_type *type;
    void *self;
} module;

typedef struct {
    arena pool; /* owns the lists, and the modules' host memory */
    int module_count, step_flags, energy_count, set_count, array_count, state_count,
        reduction_count, fault_count, rows_count;
    module *modules;
    declared_energy *energies;
    atom_set *sets;
    const vec4 **initial_arrays; /* for each atom array: by global number, or NULL for zeros */
    declared_state *states;
    declared_reduction *reductions;
    declared_fault *faults;
    declared_rows *rows;
    declared_samples samples;
    double *carried; /* the one of the states that goes with the atoms; or NULL */
    int carried_count;
} declarations;

/* Its `self`, or NULL if the input does not use it. */
static inline void *declared_module(const declarations *all, const struct module_type *type)
{
    for (int i = 0; i < all->module_count; i++) {
        if (all->modules[i].type == type) {
            return all->modules[i].self;
        }
    }
    return NULL;
}

#endif

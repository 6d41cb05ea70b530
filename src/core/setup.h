/* How a module declares what it needs, as it is created. Every rank must declare the same. The
 * engine owns it all, and a failure stays in `err`. */
#ifndef SUNDOG_CORE_SETUP_H
#define SUNDOG_CORE_SETUP_H

#include "core/engine.h"
#include "core/tables.h"
#include "physics/thermostats.h"

typedef struct {
    engine *e; /* it has its constants and its state, but no atoms yet */
    /* Copy what is needed later: in dynamics, all ranks but the first release these. */
    const md_system *sys;
    const host_tables *tables;
    const md_state *origin;
    const run_options *options;
    error *err;
} setup;

/* Zeroed host memory. */
#define SETUP_NEW(at, type) ARENA_NEW(&(at)->e->declared.pool, type, 1)

/* A copy on the back end; zeros if `items` is NULL. For constants and scratch. */
void *setup_upload(const setup *at, const void *items, size_t bytes);

/* The input's temperatures and seed, for stages. */
heat_bath setup_heat_bath(const setup *at);

/* A bit of the step_kind, for the module's `due` to set. */
step_kind setup_step_flag(const setup *at);

/* Returns the index of the first. In steps with STEP_VIRIAL, a stage adds to them in context.sums,
 * and a record has their totals over all ranks. */
int setup_sums(const setup *at, int count);

/* Puts a sum into the energy file, under a name that is made as by printf. */
void setup_energy(const setup *at, energy_role role, int sum, const char *unit, const char *name,
                  ...) PRINTF_LIKE(5, 6);

/* For a file's rows, in every so many steps. */
declared_rows setup_rows(const setup *at, int interval, int width);

/* Only one module may. */
void setup_samples(const setup *at, declared_samples samples);

/* Numbers that are summed over the ranks within a step. Returns the index for engine_reduction and
 * exchange_reduction. */
int setup_reduction(const setup *at, int count);

/* Returns the number for report_module_fault, with which a stage ends the run. */
int setup_fault(const setup *at, const void *self, fault_explainer explain);

/* The `self` of a module that comes earlier in the table, or NULL if the input does not use it. */
void *setup_module(const setup *at, const struct module_type *type);

/* From global numbers. Every search finds their slots again. */
atom_set setup_atom_set(const setup *at, const int *atoms, int count);

/* A vec4 for each atom, which goes with the atom from slot to slot and from rank to rank, and is
 * taken back with steps that are repeated. Returns the index for local_array. Whenever atoms are
 * loaded, as on resuming, it starts from `initial`: by global number, or NULL for zeros. That must
 * last as long as the system does. */
int setup_atom_array(const setup *at, const vec4 *initial);

/* Numbers on the back end that stages change, in the same way on every rank. They are taken back
 * with steps that are repeated, and checkpoints have them as the section `name`. They start from
 * `initial`, unless the run resumes. */
double *setup_state(const setup *at, const char *name, const double *initial, int count);

/* The same, but a checkpoint may lack them. */
double *setup_state_or_zeros(const setup *at, const char *name, int count);

/* As setup_state, but they start from `initial` whatever a checkpoint has. */
double *setup_fresh_state(const setup *at, const char *name, const double *initial, int count);

/* As setup_state, for numbers that describe the positions. In replica exchange they go with the
 * atoms, where other states stay. Only one module may. */
double *setup_carried_state(const setup *at, const char *name, const double *initial, int count);

/* Numbers that say what the module writes. Checkpoints have them as the section `name`, and a run
 * with others may not append. */
void setup_file_layout(const setup *at, const char *name, const double *values, int count);

/* Of core/mesh_section.h. One part of a run may have it and the next not. */
#define SECTION_OF_MESH "prolate split"

/* After all modules: fails if the checkpoint has any other section that none has declared. */
bool setup_check_sections(const setup *at);

#endif

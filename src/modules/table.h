/* The modules of this build. */
#ifndef SUNDOG_MODULES_TABLE_H
#define SUNDOG_MODULES_TABLE_H

#include "core/module.h"

/* The input's integrator, for a system that has passed modules_check_support. */
const module_type *modules_integrator(const run_settings *settings);

/* All but the other integrators, up to a NULL. */
const module_type *const *modules_for(const run_settings *settings, arena *pool);

/* The integrator's constrain_start, in turns with the other modules' approach_constraints. */
bool modules_constrain_start(md_system *sys, const host_tables *tables, error *err);

/* A feature_test. */
bool modules_provide(const char *feature);

/* support_check, with what the modules provide. */
bool modules_check_support(const md_system *sys, const char *path, error *err);

/* The core's, and then the modules'. NULL after the last. */
const file_type *modules_file_type(int index);

int modules_count_file_types(void);

#endif

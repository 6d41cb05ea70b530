#ifndef SUNDOG_FORCES_PULL_EXPLAIN_H
#define SUNDOG_FORCES_PULL_EXPLAIN_H

#include "core/declarations.h"

/* Cylinders are numbered after the input's groups. */
const char *pull_name_group(const pull_settings *pull, int group, arena *pool);

/* Why pulling has ended a run, and what the user can do. `top` may be NULL. */
const char *pull_explain(const module_fault *what, const pull_settings *pull, const topology *top,
                         arena *pool);

#endif

/* The stages of coupled constraints. */
#ifndef SUNDOG_CONSTRAINTS_LINCS_ARGUMENTS_H
#define SUNDOG_CONSTRAINTS_LINCS_ARGUMENTS_H

#include "core/local.h"

typedef struct {
    local_system s;
    float *worst_error; /* NULL, or what a round that measures raises */
} lincs_arguments;

extern const stage lincs_iterate_stage;
extern const stage lincs_apply_stage; /* takes the local_system */

#endif

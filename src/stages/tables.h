/* Turns molecule types into the flat tables that stages read. */
#ifndef SUNDOG_STAGES_TABLES_H
#define SUNDOG_STAGES_TABLES_H

#include "stages/local.h"

typedef struct {
    local_tables tables; /* in host memory */
    int kind_count, exclusion_count, term_count, parameter_count;
    int *first_kind; /* of each molecule type */
} host_tables;

/* For a system that support_check has passed. */
host_tables tables_of(const md_system *sys, const pair_model *model, arena *pool);

static inline int tables_first_kind(const host_tables *tables, const topology *top,
                                    const molecule_type *type)
{
    return tables->first_kind[type - top->types];
}

/* The function that a type of term comes from, and the name of its energy. */
int term_function(int type);
const char *term_energy_name(int type);

#endif

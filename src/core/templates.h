/* The terms of a molecule type, or between molecules, before they are sorted into the tables. */
#ifndef SUNDOG_CORE_TEMPLATES_H
#define SUNDOG_CORE_TEMPLATES_H

#include "core/local.h"

typedef struct {
    int atom; /* the first */
    int type;
    term_template term;
} loose_term;

typedef struct {
    int count;
    loose_term *terms;
} loose_terms;

/* The most that these lists, one for each function, can give. */
size_t templates_most(const interaction_list *lists);

/* The same for a molecule type, with its perturbed exclusions. */
size_t templates_most_in(const molecule_type *type);

/* Adds the terms with forces: those of a molecule type, or with NULL those between molecules. A
 * perturbed exclusion has the parameters that follow the topology's last. */
void templates_add_forces(const topology *top, const molecule_type *type, loose_terms *out);

/* Adds the constraints and the sites that are in no group. */
void templates_add_constraints_and_sites(const topology *top, const molecule_type *type,
                                         const molecule_groups *groups, const int *site_levels,
                                         loose_terms *out);

#endif

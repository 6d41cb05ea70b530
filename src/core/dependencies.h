/* Which atoms each coupled atom and each virtual site depends on, for the tables. */
#ifndef SUNDOG_CORE_DEPENDENCIES_H
#define SUNDOG_CORE_DEPENDENCIES_H

#include "core/templates.h"

/* Of the whole system. */
typedef struct {
    int64_t coupled_atoms;
    int longest_chain; /* the most atoms that coupled constraints join */
    int most_ends;     /* the most of them that an atom has */
    /* The rest leaves out what is sure to lie in one domain. */
    int64_t wanted_atoms; /* on which others depend */
    int longest_crossing; /* of the chains */
    bool sites_cross;
} dependency_totals;

typedef struct {
    dependency *items;
    int count;
    dependency_totals totals;
} dependency_table;

/* The most that a molecule type adds. */
size_t dependencies_most_in(const molecule_type *type);

/* Adds those that follow from a molecule type's terms. Its atoms have the kinds from `first_kind`
 * on. */
void dependencies_add(dependency_table *table, const molecule_type *type, const loose_terms *loose,
                      atom_kind *kinds, int first_kind);

/* Adds a molecule type to the totals, once its `kinds` have their dependencies and anchors. */
void dependencies_count(dependency_table *table, const molecule_type *type, const atom_kind *kinds);

#endif

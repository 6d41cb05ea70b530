#include "model/rigid.h"

#include "model/perturbation.h"

static void join(molecule_groups *groups, const molecule_type *type, int anchor, int atom,
                 double length)
{
    group_shape *shape = &groups->shapes[anchor];
    shape->offset[shape->atoms] = atom - anchor;
    shape->mass[shape->atoms] = type->atoms[atom].mass;
    shape->mass_change[shape->atoms] = type->atoms[atom].mass_change;
    shape->length[shape->atoms] = (float)length;
    shape->atoms++;
    groups->anchor[atom] = anchor;
    groups->shapes[atom].atoms = 0;
}

/* The number of constraints on each atom, with a water counting as one on each of its three. */
static int *count_constraints(const molecule_type *type, arena *pool)
{
    int *constraint_counts = ARENA_NEW(pool, int, type->atom_count);
    for (int function = FUNCTION_CONSTRAINT; function <= FUNCTION_SETTLE; function++) {
        const interaction_list *list = &type->lists[function];
        for (int n = 0; n < list->count; n++) {
            for (int k = 1; k < list->stride; k++) {
                constraint_counts[interaction_entry(list, n)[k]]++;
            }
        }
    }
    return constraint_counts;
}

static const char *find_waters(const topology *top, const molecule_type *type,
                               const int *constraint_counts, molecule_groups *groups)
{
    const interaction_list *list = &type->lists[FUNCTION_SETTLE];
    for (int n = 0; n < list->count; n++) {
        const int *entry = interaction_entry(list, n);
        const double *lengths = top->parameters[entry[0]].values;
        if (constraint_counts[entry[1]] + constraint_counts[entry[2]] +
                constraint_counts[entry[3]] >
            3) {
            return "further constraints on a SETTLE water";
        }
        if (type->atoms[entry[2]].mass != type->atoms[entry[3]].mass) {
            return "SETTLE with unequal hydrogen masses";
        }
        join(groups, type, entry[1], entry[2], lengths[0]);
        join(groups, type, entry[1], entry[3], lengths[0]);
        groups->shapes[entry[1]].form = GROUP_WATER;
        groups->shapes[entry[1]].length[0] = (float)lengths[1];
    }
    return NULL;
}

static const char *find_coupled(const topology *top, const interaction_list *list,
                                const int *constraint_counts, molecule_groups *groups)
{
    for (int n = 0; n < list->count; n++) {
        const int *entry = interaction_entry(list, n);
        const int fewer = int_min(constraint_counts[entry[1]], constraint_counts[entry[2]]);
        const int more = int_max(constraint_counts[entry[1]], constraint_counts[entry[2]]);
        if (!(top->parameters[entry[0]].values[0] > 0)) {
            return "flexible constraints";
        }
        if (fewer > 1 || more >= GROUP_MAX_ATOMS) {
            groups->shapes[entry[1]].form = groups->shapes[entry[2]].form = GROUP_COUPLED;
        }
    }
    return NULL;
}

static void find_hydrogen_clusters(const topology *top, const molecule_type *type,
                                   const interaction_list *list, const int *constraint_counts,
                                   molecule_groups *groups)
{
    for (int n = 0; n < list->count; n++) {
        const int *entry = interaction_entry(list, n);
        const int i = entry[1];
        const int j = entry[2];
        const bool i_leads = constraint_counts[i] != constraint_counts[j]
                                 ? constraint_counts[i] > constraint_counts[j]
                                 : type->atoms[i].mass >= type->atoms[j].mass;
        group_shape *anchor = &groups->shapes[i_leads ? i : j];
        if (anchor->form == GROUP_COUPLED) {
            groups->shapes[i_leads ? j : i].form = GROUP_COUPLED;
        } else {
            const double *values = top->parameters[entry[0]].values;
            anchor->length_change[anchor->atoms] = (float)values[CONSTRAINT_CHANGE];
            join(groups, type, i_leads ? i : j, i_leads ? j : i, values[0]);
            anchor->form = GROUP_HYDROGEN_CLUSTER;
        }
    }
}

const char *molecule_find_groups(const topology *top, const molecule_type *type, arena *pool,
                                 molecule_groups *groups)
{
    groups->anchor = ARENA_NEW(pool, int, type->atom_count);
    groups->shapes = ARENA_NEW(pool, group_shape, type->atom_count);
    for (int i = 0; i < type->atom_count; i++) {
        groups->anchor[i] = i;
        groups->shapes[i] = (group_shape){.form = GROUP_SINGLE,
                                          .atoms = 1,
                                          .mass = {type->atoms[i].mass},
                                          .mass_change = {type->atoms[i].mass_change}};
    }
    const int *constraint_counts = count_constraints(type, pool);
    const char *missing = find_waters(top, type, constraint_counts, groups);
    for (int f = FUNCTION_CONSTRAINT; f <= FUNCTION_BARE_CONSTRAINT && !missing; f++) {
        missing = find_coupled(top, &type->lists[f], constraint_counts, groups);
    }
    /* An atom with one constraint joins its partner's hydrogen cluster, or is the end of its chain.
     */
    for (int f = FUNCTION_CONSTRAINT; f <= FUNCTION_BARE_CONSTRAINT && !missing; f++) {
        find_hydrogen_clusters(top, type, &type->lists[f], constraint_counts, groups);
    }
    return missing;
}

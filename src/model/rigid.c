#include "model/rigid.h"

static const char *const chains =
    "chains or rings of constraints (as from constraints = all-bonds)";

static void join(molecule_groups *groups, const molecule_type *type, int anchor, int atom,
                 double length)
{
    group_shape *shape = &groups->shapes[anchor];
    shape->offset[shape->atoms] = atom - anchor;
    shape->mass[shape->atoms] = type->atoms[atom].mass;
    shape->length[shape->atoms] = (float)length;
    shape->atoms++;
    groups->anchor[atom] = anchor;
    groups->shapes[atom].atoms = 0;
}

/* The number of constraints on each atom, with a water counting as one on each of its three. */
static int *count_ties(const molecule_type *type, arena *pool)
{
    static const int functions[] = {FUNCTION_CONSTRAINT, FUNCTION_SETTLE};
    int *ties = ARENA_NEW(pool, int, type->atom_count);
    for (int f = 0; f < LENGTH(functions); f++) {
        const interaction_list *list = &type->lists[functions[f]];
        for (int n = 0; n < list->count; n++) {
            for (int k = 1; k < list->stride; k++) {
                ties[interaction_entry(list, n)[k]]++;
            }
        }
    }
    return ties;
}

static const char *find_waters(const topology *top, const molecule_type *type, const int *ties,
                               molecule_groups *groups)
{
    const interaction_list *list = &type->lists[FUNCTION_SETTLE];
    for (int n = 0; n < list->count; n++) {
        const int *entry = interaction_entry(list, n);
        const double *lengths = top->parameters[entry[0]].values;
        if (ties[entry[1]] + ties[entry[2]] + ties[entry[3]] > 3) {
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

static const char *find_stars(const topology *top, const molecule_type *type, const int *ties,
                              molecule_groups *groups)
{
    const interaction_list *list = &type->lists[FUNCTION_CONSTRAINT];
    for (int n = 0; n < list->count; n++) {
        const int *entry = interaction_entry(list, n);
        const int i = entry[1];
        const int j = entry[2];
        const double length = top->parameters[entry[0]].values[0];
        if (ties[i] > 1 && ties[j] > 1) {
            return chains;
        }
        if (ties[i] >= GROUP_MAX_ATOMS || ties[j] >= GROUP_MAX_ATOMS) {
            return "more than four constraints on one atom";
        }
        if (!(length > 0)) {
            return "flexible constraints";
        }
        const bool i_leads =
            ties[i] != ties[j] ? ties[i] > ties[j] : type->atoms[i].mass >= type->atoms[j].mass;
        join(groups, type, i_leads ? i : j, i_leads ? j : i, length);
        groups->shapes[i_leads ? i : j].form = GROUP_STAR;
    }
    return NULL;
}

const char *molecule_find_groups(const topology *top, const molecule_type *type, arena *pool,
                                 molecule_groups *groups)
{
    groups->anchor = ARENA_NEW(pool, int, type->atom_count);
    groups->shapes = ARENA_NEW(pool, group_shape, type->atom_count);
    for (int i = 0; i < type->atom_count; i++) {
        groups->anchor[i] = i;
        groups->shapes[i] =
            (group_shape){.form = GROUP_SINGLE, .atoms = 1, .mass = {type->atoms[i].mass}};
    }
    const int *ties = count_ties(type, pool);
    const char *missing = find_waters(top, type, ties, groups);
    return missing ? missing : find_stars(top, type, ties, groups);
}

#include "model/sites.h"

static void join_waters(const topology *top, const molecule_type *type, molecule_groups *groups)
{
    const interaction_list *list = &type->lists[FUNCTION_SITE_3];
    for (int n = 0; n < list->count; n++) {
        const int *entry = interaction_entry(list, n);
        const int site = entry[1];
        const int oxygen = entry[2];
        group_shape *water = &groups->shapes[oxygen];
        if (water->form == GROUP_WATER && water->atoms == 3 &&
            entry[3] == oxygen + water->offset[1] && entry[4] == oxygen + water->offset[2]) {
            water->offset[water->atoms++] = site - oxygen;
            water->site_weight[0] = (float)top->parameters[entry[0]].values[0];
            water->site_weight[1] = (float)top->parameters[entry[0]].values[1];
            groups->anchor[site] = oxygen;
        }
    }
}

/* Each site has one construction, though that of a weighted one has an entry for each atom. */
static const char *check_constructions(const molecule_type *type, const molecule_groups *groups,
                                       arena *pool)
{
    int *built_by = ARENA_NEW(pool, int, type->atom_count);
    for (int function = FUNCTION_SITE_1; function <= FUNCTION_SITE_N; function++) {
        for (int n = 0; n < type->lists[function].count; n++) {
            const int site = interaction_entry(&type->lists[function], n)[1];
            if (built_by[site] && !(function == FUNCTION_SITE_N && built_by[site] == function)) {
                return "a virtual site with two constructions";
            }
            built_by[site] = function;
        }
    }
    for (int i = 0; i < type->atom_count; i++) {
        const topology_atom *atom = &type->atoms[i];
        if ((atom->particle != PARTICLE_ATOM && atom->particle != PARTICLE_SITE) ||
            (atom->mass == 0) != (built_by[i] != 0)) {
            return "shells, massless atoms or virtual sites with a mass";
        }
        if (built_by[i] && (groups->shapes[i].form != GROUP_SINGLE || groups->anchor[i] != i)) {
            return "constraints on a virtual site";
        }
    }
    return NULL;
}

/* Returns whether any level rose. */
static bool raise_levels(const molecule_type *type, const molecule_groups *groups, int *levels)
{
    bool rose = false;
    for (int function = FUNCTION_SITE_1; function <= FUNCTION_SITE_N; function++) {
        const interaction_list *list = &type->lists[function];
        for (int n = 0; n < list->count; n++) {
            const int *entry = interaction_entry(list, n);
            const int site = entry[1];
            for (int k = 2; k < list->stride && groups->anchor[site] == site; k++) {
                const int needed = int_min(levels[entry[k]] + 1, MAX_SITE_LEVELS + 1);
                rose |= needed > levels[site];
                levels[site] = int_max(levels[site], needed);
            }
        }
    }
    return rose;
}

const char *molecule_find_sites(const topology *top, const molecule_type *type, arena *pool,
                                molecule_groups *groups, int **levels)
{
    *levels = ARENA_NEW(pool, int, type->atom_count);
    const char *missing = check_constructions(type, groups, pool);
    if (missing) {
        return missing;
    }
    join_waters(top, type, groups);
    bool rose = true;
    for (int pass = 0; rose && pass <= MAX_SITE_LEVELS + 1; pass++) {
        rose = raise_levels(type, groups, *levels);
    }
    for (int i = 0; i < type->atom_count; i++) {
        rose |= (*levels)[i] > MAX_SITE_LEVELS;
        if (type->atoms[i].mass == 0) {
            groups->shapes[i].atoms = 0;
        }
    }
    return rose ? "virtual sites nested more than four deep" : NULL;
}

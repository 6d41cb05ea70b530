#include "ensemble/masses.h"

changing_masses masses_find(const topology *top, arena *pool)
{
    changing_masses found = {0, ARENA_NEW(pool, changing_mass, topology_sum(top).perturbed_atoms)};
    for (molecule m = {0}; topology_next_molecule(top, &m);) {
        for (int i = 0; i < m.type->atom_count; i++) {
            const int atom = m.first_atom + i;
            const float change = m.type->atoms[i].mass_change;
            if (change != 0) {
                found.atoms[found.count++] = (changing_mass){
                    atom, grouping_of_atom(&top->groupings[GROUPING_TEMPERATURE], atom), change};
            }
        }
    }
    return found;
}

kinetic_slopes masses_slopes(const changing_masses *masses, const state_transfer *t, engine *e)
{
    kinetic_slopes slopes = {0};
    if (masses->count == 0) {
        return slopes;
    }
    const changing_mass *last = &masses->atoms[masses->count - 1];
    const atom_motion *motions = transfer_read(t, e, masses->atoms->atom, last->atom + 1);
    for (const changing_mass *one = masses->atoms; one <= last; one++) {
        const double slope = 0.5 * one->change * vec3_norm2(motions[one->atom].v);
        slopes.total += slope;
        slopes.of_group[one->thermostat_group] += slope;
    }
    return slopes;
}

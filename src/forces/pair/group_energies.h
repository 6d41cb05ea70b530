/* Short-range energies by pair of energy groups. They are found again from the inner lists, in the
 * few steps that record them, so the pair kernels know nothing of groups. */
#ifndef SUNDOG_FORCES_PAIR_GROUP_ENERGIES_H
#define SUNDOG_FORCES_PAIR_GROUP_ENERGIES_H

#include "core/access.h"
#include "core/lists.h"
#include "physics/pair.h"

/* For two slots that are `d` apart. Zero beyond the cut-off. */
STAGE_CODE pair_output pair_between(const local_system *s, int slot, int other, vec3 d,
                                    bool excluded)
{
    const lj_parameters lj = lj_between(s, slot, other);
    const pair_input in = {s->model.coulomb * s->xq[slot].w * s->xq[other].w, lj.c6, lj.c12,
                           vec3_norm2(d) + PAIR_LEAST_R2, excluded ? 0.0F : 1.0F};
    const pair_output none = {0, 0, 0};
    return in.r2 < s->model.cutoff2 ? pair_interact_any(&s->model, in) : none;
}

STAGE_CODE pair_output pair_energies(const local_system *s, int slot, list_entry partner,
                                     bool excluded)
{
    const int other = entry_index(partner);
    const vec3 d =
        vec3_sub(position_of(s, slot),
                 vec3_add(position_of(s, other), vec4_xyz(s->shifts[entry_shift(partner)])));
    return pair_between(s, slot, other, d, excluded);
}

STAGE_CODE void flush_group_energies(sum_table sums, pair_output *total)
{
    sum_add(sums, GROUP_COULOMB, total->coulomb);
    sum_add(sums, GROUP_LJ, total->lj);
    total->coulomb = total->lj = 0;
}

/* For each slot. Most of a list's atoms are in the group of the one before. */
STAGE_CODE void stage_group_energies(const local_system *s, int slot, stage_context context)
{
    if (!(context.kind & STEP_VIRIAL) || slot >= s->slots || s->tags[slot].id < 0) {
        return;
    }
    const int cluster = slot / CLUSTER_SIZE;
    const list_header list = s->pairs.headers[cluster];
    const int own = energy_group_of(s, slot);
    int group = own;
    pair_output total = {0, 0, 0};
    for (int n = 0; n < list.front + list.back; n++) {
        const list_entry partner = list_atoms(s, &list)[list_position(&list, n)];
        const unsigned mask = n < list.masked ? list_masks(s, cluster)[n] : 0;
        if (MASK_SKIPS(mask, slot % CLUSTER_SIZE) || s->tags[entry_index(partner)].id < 0) {
            continue;
        }
        if (energy_group_of(s, entry_index(partner)) != group) {
            flush_group_energies(group_sums(s, context.sums, own, group), &total);
            group = energy_group_of(s, entry_index(partner));
        }
        const pair_output pair =
            pair_energies(s, slot, partner, MASK_EXCLUDES(mask, slot % CLUSTER_SIZE));
        total.coulomb += pair.coulomb;
        total.lj += pair.lj;
    }
    flush_group_energies(group_sums(s, context.sums, own, group), &total);
}

#endif

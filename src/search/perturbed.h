/* Lists the pairs that have a perturbed atom, from the outer list. It is counted, scanned and then
 * filled, so its order depends on the state alone. */
#ifndef SUNDOG_SEARCH_PERTURBED_H
#define SUNDOG_SEARCH_PERTURBED_H

#include "search/neighbours.h"
#include "search/stage_list.h"

/* For each cluster. */
STAGE_CODE void stage_mark_perturbed(const local_system *s, int cluster, stage_context context)
{
    unsigned members = 0;
    for (int i = 0; i < CLUSTER_SIZE; i++) {
        const atom_tag tag = s->tags[cluster * CLUSTER_SIZE + i];
        members |= (unsigned)(tag.id >= 0 && s->tables.kinds[tag.kind].is_perturbed) << i;
    }
    s->perturbed.members[cluster] = (uint8_t)members;
    (void)context;
}

/* Returns whether they interact in either end state. */
STAGE_CODE bool find_pair_ends(const local_system *s, int slot, int other, pair_ends *ends)
{
    const atom_kind *a = &s->tables.kinds[s->tags[slot].kind];
    const atom_kind *b = &s->tables.kinds[s->tags[other].kind];
    bool interact = false;
    UNROLL
    for (int end = 0; end < ENDS; end++) {
        const lj_parameters lj =
            s->tables.lj[a->end_lj_types[end] * s->tables.lj_type_count + b->end_lj_types[end]];
        ends->qq[end] = s->model.coulomb * a->end_charges[end] * b->end_charges[end];
        ends->lj[end] = lj;
        interact |= ends->qq[end] != 0 || lj.c6 != 0 || lj.c12 != 0;
    }
    return interact;
}

/* Counts those with one partner, and stores them unless `out` is NULL. */
STAGE_CODE int visit_partner(const local_system *s, int cluster, const marked_partner *partner,
                             perturbed_pair *out)
{
    const unsigned own = s->perturbed.members[cluster];
    const unsigned others = s->perturbed.members[entry_index(partner->entry)];
    int count = 0;
    for (int i = 0; (own | others) && i < CLUSTER_SIZE; i++) {
        const int slot = cluster * CLUSTER_SIZE + i;
        const unsigned wanted = own >> i & 1 ? (1U << CLUSTER_SIZE) - 1 : others;
        const unsigned near =
            wanted && s->tags[slot].id >= 0
                ? wanted & atoms_near(s, slot, partner, s->outer_radius * s->outer_radius)
                : 0;
        for (int j = 0; near >> j; j++) {
            perturbed_pair pair;
            pair.slot = slot;
            pair.partner = entry_atom(partner->entry, j);
            if (near >> j & 1 && !MASK_EXCLUDES(mask_of(partner, cluster, j), i) &&
                find_pair_ends(s, slot, entry_index(pair.partner), &pair.ends)) {
                if (out) {
                    out[count] = pair;
                }
                count++;
            }
        }
    }
    return count;
}

STAGE_CODE int visit_share(const local_system *s, int share, perturbed_pair *out)
{
    const int cluster = share / PARTNER_SHARES;
    int count = 0;
    for (int p = share % PARTNER_SHARES; p < partner_count(s, cluster); p += PARTNER_SHARES) {
        const marked_partner partner = partner_of(s, cluster, p);
        count += visit_partner(s, cluster, &partner, out ? out + count : NULL);
    }
    return count;
}

/* For each cluster, and each share of its partners. */
STAGE_CODE void stage_count_perturbed(const local_system *s, int share, stage_context context)
{
    s->offsets[share] = visit_share(s, share, NULL);
    (void)context;
}

STAGE_CODE void stage_list_perturbed(const local_system *s, int share, stage_context context)
{
    const int total = s->offsets[(size_t)(s->slots / CLUSTER_SIZE) * PARTNER_SHARES];
    const int count = total < 0 ? INT32_MAX : total;
    if (share == 0 && request_room(s, CAPACITY_PERTURBED, count)) {
        s->state->search.perturbed_pairs = count;
    }
    if (s->offsets[share + 1] > s->offsets[share] && count <= s->capacity[CAPACITY_PERTURBED]) {
        visit_share(s, share, s->perturbed.pairs + s->offsets[share]);
    }
    (void)context;
}

#endif

/* What a search learns from its outer list: how crowded the atoms are, and whether any two that
 * interact lie on one spot. */
#ifndef SUNDOG_SEARCH_NEIGHBOURS_H
#define SUNDOG_SEARCH_NEIGHBOURS_H

#include "core/lists.h"
#include "physics/bonded.h"
#include "search/partners.h"

/* nm. Nearer than this, PAIR_LEAST_R2 would show in a pair's energy. */
#define ONE_SPOT 1e-4F

/* The marked ones come first. */
STAGE_CODE marked_partner partner_of(const local_system *s, int cluster, int index)
{
    const int marked = s->pairs.headers[cluster].marked;
    if (index < marked) {
        return list_marked(s, cluster)[index];
    }
    const marked_partner plain = {0, list_plain(s, cluster)[index - marked]};
    return plain;
}

STAGE_CODE int partner_count(const local_system *s, int cluster)
{
    return s->pairs.headers[cluster].marked + s->pairs.headers[cluster].plain;
}

/* A bit for each of the partner's atoms that is this near, if the pair is this list's. */
STAGE_CODE unsigned atoms_near(const local_system *s, int slot, const marked_partner *partner,
                               float distance2)
{
    const int first = entry_index(partner->entry) * CLUSTER_SIZE;
    const vec3 x = vec3_sub(position_of(s, slot), vec4_xyz(s->shifts[entry_shift(partner->entry)]));
    const bounds point = bounds_of(x, x);
    if (bounds_distance2(&point, &s->cluster_bounds[first / CLUSTER_SIZE]) >= distance2) {
        return 0;
    }
    unsigned near = 0;
    for (int j = 0; j < CLUSTER_SIZE; j++) {
        const atom_mask mask = mask_of(partner, slot / CLUSTER_SIZE, j);
        const bool is_near = vec3_norm2(vec3_sub(position_of(s, first + j), x)) < distance2;
        near |= (unsigned)(is_near && !MASK_SKIPS(mask, slot % CLUSTER_SIZE)) << j;
    }
    return near;
}

/* For each atom of the sample, by a whole team. Over all ranks, that finds half of its neighbours,
 * since only one atom of a pair lists the other. */
STAGE_CODE void stage_neighbours(const local_system *s, int index, stage_context context)
{
    const int slot = slot_of(s, index * s->sample_stride);
    const int partners = slot < 0 ? 0 : partner_count(s, slot / CLUSTER_SIZE);
    int count = 0;
    for (int p = team_lane(); p < partners; p += TEAM_SIZE) {
        const marked_partner partner = partner_of(s, slot / CLUSTER_SIZE, p);
        for (unsigned near = atoms_near(s, slot, &partner, s->model.cutoff2); near;
             near &= near - 1) {
            count++;
        }
    }
    if (count > 0) {
        atomic_add(&s->state->search.neighbours, count);
    }
    (void)context;
}

STAGE_CODE void report_overlap(const local_system *s, int slot, int other)
{
    halt_search(s, FAULT_OVERLAP, s->tags[slot].id);
    halt_search(s, FAULT_OVERLAP, s->tags[other].id);
}

STAGE_CODE bool slots_interact(const local_system *s, int slot, int other)
{
    const lj_parameters lj = lj_between(s, slot, other);
    return s->model.coulomb * s->xq[slot].w * s->xq[other].w != 0 || lj.c6 != 0 || lj.c12 != 0;
}

STAGE_CODE void find_overlaps_with(const local_system *s, int cluster,
                                   const marked_partner *partner)
{
    const vec3 shift = vec4_xyz(s->shifts[entry_shift(partner->entry)]);
    const bounds home = s->cluster_bounds[cluster];
    const bounds own = bounds_of(vec3_sub(home.low, shift), vec3_sub(home.high, shift));
    const int other = entry_index(partner->entry);
    if (bounds_distance2(&own, &s->cluster_bounds[other]) >= ONE_SPOT * ONE_SPOT) {
        return;
    }
    for (int i = 0; i < CLUSTER_SIZE; i++) {
        const int slot = cluster * CLUSTER_SIZE + i;
        const unsigned near = atoms_near(s, slot, partner, ONE_SPOT * ONE_SPOT);
        for (int j = 0; near >> j; j++) {
            if (near >> j & 1 && !MASK_EXCLUDES(mask_of(partner, cluster, j), i) &&
                slots_interact(s, slot, other * CLUSTER_SIZE + j)) {
                report_overlap(s, slot, other * CLUSTER_SIZE + j);
            }
        }
    }
}

STAGE_CODE bool listed_pair_overlaps(const local_system *s, const local_term *term)
{
    const int *slot = term->slot;
    const term_parameters *p = &s->tables.parameters[term->parameters];
    const float charges = p->pair.coulomb * s->xq[slot[0]].w * s->xq[slot[1]].w;
    const vec3 d = box_separation(&s->state->box, position_of(s, slot[1]), position_of(s, slot[0]));
    return vec3_norm2(d) < ONE_SPOT * ONE_SPOT &&
           (charges != 0 || p->pair.own_coulomb != 0 || p->pair.c6 != 0 || p->pair.c12 != 0);
}

/* Whether a bond, an angle or a dihedral acts on atoms that meet. A spring of no length does not,
 * and nor does a term that has no force in an arbitrary shape. */
STAGE_CODE bool term_needs_direction(const local_system *s, const local_term *term)
{
    const term_parameters *p = &s->tables.parameters[term->parameters];
    if (term_atoms(term->type) == 2) {
        return term->type != TERM_PAIR_14 && p->harmonic.k != 0 && p->harmonic.rest != 0;
    }
    const vec3 links[TERM_MAX_ATOMS - 1] = {
        {0.11F, 0.02F, 0.03F}, {0.05F, 0.13F, -0.02F}, {0.03F, -0.01F, 0.12F}, {0.1F, 0.07F, 0}};
    return term_evaluate(term->type, p, s->tables.maps, links, 0).energy != 0;
}

/* Finds the slots of two atoms of a bond, an angle or a dihedral that leave its force without a
 * direction. The ends of a dihedral may meet. */
STAGE_CODE bool find_bonded_overlap(const local_system *s, const local_term *term, int slots[2])
{
    for (int k = 1; k < term_atoms(term->type); k++) {
        for (int l = int_max(k - 2, 0); l < k; l++) {
            slots[0] = term->slot[l];
            slots[1] = term->slot[k];
            const vec3 d =
                box_separation(&s->state->box, position_of(s, slots[1]), position_of(s, slots[0]));
            if (vec3_norm2(d) < ONE_SPOT * ONE_SPOT && slots[0] != slots[1]) {
                return term_needs_direction(s, term);
            }
        }
    }
    return false;
}

/* For each cluster and each listed term, of atoms that have come from outside. The force between
 * two on one spot has no direction. */
STAGE_CODE void stage_overlaps(const local_system *s, int index, stage_context context)
{
    for (int p = 0; index < s->slots / CLUSTER_SIZE && p < partner_count(s, index); p++) {
        const marked_partner partner = partner_of(s, index, p);
        find_overlaps_with(s, index, &partner);
    }
    const int at = term_among(s, TERM_PAIR_14, TERM_PAIR_14 + 1, index);
    if (at >= 0 && listed_pair_overlaps(s, &s->terms[at])) {
        report_overlap(s, s->terms[at].slot[0], s->terms[at].slot[1]);
    }
    const int bonded = term_among(s, 0, TERM_FORCE_TYPES, index);
    int slots[2];
    if (bonded >= 0 && find_bonded_overlap(s, &s->terms[bonded], slots)) {
        report_overlap(s, slots[0], slots[1]);
    }
    (void)context;
}

#endif

/* Trims the partners that a search has found to the atoms within the outer radius. About half are
 * left, and the inner list needs room only for those. */
#ifndef SUNDOG_SEARCH_TRIM_H
#define SUNDOG_SEARCH_TRIM_H

#include "search/compact.h"

/* The members of a team that share a partner. */
enum { TRIM_LANES = (int)TEAM_SIZE < (int)CLUSTER_SIZE ? (int)TEAM_SIZE : (int)CLUSTER_SIZE };

STAGE_CODE bool probe_reaches(const local_system *s, const prune_probe *probe, list_entry atom)
{
    const vec3 shift = vec3_sub(vec4_xyz(s->shifts[entry_shift(atom)]), vec4_xyz(probe->origin));
    const vec3 x = vec3_add(position_of(s, entry_index(atom)), shift);
    float least = PRUNE_DISTANCE_PART(probe->atoms[0], x.x, x.y, x.z);
    UNROLL
    for (int i = 1; i < CLUSTER_SIZE; i++) {
        least = float_min(least, PRUNE_DISTANCE_PART(probe->atoms[i], x.x, x.y, x.z));
    }
    return least + vec3_norm2(x) < probe->radius2;
}

/* A bit for each atom in range, of the partner that this member shares. */
STAGE_CODE unsigned atoms_reached(const local_system *s, const prune_probe *probe,
                                  list_entry partner)
{
    const int own = team_lane() % TRIM_LANES;
    unsigned reached = 0;
    for (int j = 0; j < CLUSTER_SIZE; j += TRIM_LANES) {
        const unsigned votes = team_vote(probe_reaches(s, probe, entry_atom(partner, j + own)));
        reached |= (votes >> (team_lane() - own) & 0xffU) << j;
    }
    return reached;
}

/* Past the end is the cluster itself. */
STAGE_CODE list_entry found_entry(const local_system *s, int cluster, partner_counts found, int p)
{
    const list_entry *entry = p < found.marked ? &found_marked(s, cluster)[p].entry
                                               : &found_plain(s, cluster)[p - found.marked];
    return p < found.marked + found.plain ? *entry : entry_of(cluster, SHIFT_NONE);
}

STAGE_CODE void find_held_atoms(const local_system *s, int cluster, partner_counts found)
{
    const int partners_at_once = TEAM_SIZE / TRIM_LANES;
    const float radius = float_max(s->outer_radius, s->inner_radius);
    const prune_probe probe = prune_probe_with(s, cluster, radius);
    uint8_t *held = found_held(s, cluster);
    list_entry next = found_entry(s, cluster, found, team_lane() / TRIM_LANES);
    for (int first = 0; first < found.marked + found.plain; first += partners_at_once) {
        const int p = first + team_lane() / TRIM_LANES;
        const list_entry partner = next;
        next = found_entry(s, cluster, found, p + partners_at_once);
        const unsigned reached = atoms_reached(s, &probe, partner);
        if (p < found.marked + found.plain && team_lane() % TRIM_LANES == 0) {
            held[p] = (uint8_t)reached;
        }
    }
}

/* For each cluster, by a whole team. */
STAGE_CODE void stage_trim(const local_system *s, int cluster, stage_context context)
{
    const partner_counts found = s->found.counts[cluster];
    find_held_atoms(s, cluster, found);
    team_sync();
    partner_counts left = {0, 0};
    int atoms = 0;
    for (int first = 0; first < found.marked + found.plain; first += TEAM_SIZE) {
        const int p = first + team_lane();
        const unsigned held = p < found.marked + found.plain ? found_held(s, cluster)[p] : 0;
        left.marked += vote_count(team_vote(held != 0 && p < found.marked));
        left.plain += vote_count(team_vote(held != 0 && p >= found.marked));
        UNROLL
        for (int j = 0; j < CLUSTER_SIZE; j++) {
            atoms += vote_count(team_vote(held >> j & 1));
        }
    }
    if (team_lane() == 0) {
        note_list_sizes(s, cluster, left.plain, left.marked, int_ceil_div(atoms, CLUSTER_SIZE));
    }
    (void)context;
}

#endif

/* The last part of a search: the outer pair list.
 *
 * A home cluster lists home clusters, so local pairs need no ghosts. A ghost cluster lists those of
 * each lower zone that its own interacts with. */
#ifndef SUNDOG_SEARCH_PARTNERS_H
#define SUNDOG_SEARCH_PARTNERS_H

#include "search/compact.h"
#include "search/sort.h"

/* Where the search for a partner starts, in a cluster's table of those with exclusions. */
STAGE_CODE int exclusion_place(const local_system *s, int partner)
{
    const uint32_t scrambled = (uint32_t)partner * 2654435761U;
    return (int)((uint64_t)scrambled * (uint32_t)s->capacity[CAPACITY_MARKED] >> 32);
}

STAGE_CODE void note_exclusion(const local_system *s, int slot, int other)
{
    const int stride = s->capacity[CAPACITY_MARKED];
    const size_t first = (size_t)(slot / CLUSTER_SIZE) * (size_t)stride;
    const int key = other / CLUSTER_SIZE + 1;
    int k = exclusion_place(s, other / CLUSTER_SIZE);
    for (int tried = 0; tried < stride; tried++, k = k + 1 < stride ? k + 1 : 0) {
        const int seen = atomic_set_if_zero(&s->found.excluded_clusters[first + (size_t)k], key);
        if (seen == 0 || seen == key) {
            const int bit = other % CLUSTER_SIZE * CLUSTER_SIZE + slot % CLUSTER_SIZE;
            atomic_set_bits(&s->found.excluded_bits[first + (size_t)k], 1ULL << bit);
            return;
        }
    }
    request_room(s, CAPACITY_MARKED, stride + 1);
}

/* For each slot, as often as the detail says: notes a share of its exclusions with its cluster. */
STAGE_CODE void stage_exclusions(const local_system *s, int item, stage_context context)
{
    const int slot = item / context.detail;
    const atom_tag tag = s->tags[slot];
    if (tag.id < 0) {
        return;
    }
    const atom_kind *kind = &s->tables.kinds[tag.kind];
    for (int e = kind->exclusion_start + item % context.detail; e < kind->exclusion_end;
         e += context.detail) {
        const int other = slot_of(s, tag.id + s->tables.exclusion_offsets[e]);
        if (other >= 0) {
            note_exclusion(s, slot, other);
        }
    }
}

STAGE_CODE uint64_t exclusions_between(const local_system *s, int cluster, int partner)
{
    const int stride = s->capacity[CAPACITY_MARKED];
    const size_t first = (size_t)cluster * (size_t)stride;
    int k = exclusion_place(s, partner);
    for (int tried = 0; tried < stride; tried++, k = k + 1 < stride ? k + 1 : 0) {
        const int key = s->found.excluded_clusters[first + (size_t)k];
        if (key == 0 || key == partner + 1) {
            return key == 0 ? 0 : s->found.excluded_bits[first + (size_t)k];
        }
    }
    return 0;
}

/* A team's progress with one cluster's list. */
typedef struct {
    int cluster, zone;
    cell_offset offset; /* of the zone */
    int plain, marked;
} list_builder;

/* Either of two home clusters could list the other. On a GPU, choosing by parity gives all lists
 * about the same length. On a CPU a cluster lists those on one side of it: its partners then lie
 * together, and the next cluster finds most of its own in the cache. */
STAGE_CODE bool is_listed_by(int cluster, int partner, int shift)
{
    if (!IN_KERNEL) {
        return shift == SHIFT_NONE ? partner >= cluster : shift > SHIFT_NONE;
    }
    return cluster == partner ? shift >= SHIFT_NONE
                              : ((cluster + partner) & 1) == (cluster < partner);
}

STAGE_CODE float bounds_distance2(const bounds *a, const bounds *b)
{
    const vec3 gap = vec3_max(vec3_sub(a->low, b->high), vec3_sub(b->low, a->high));
    return vec3_norm2(vec3_max(gap, vec3_of(0, 0, 0)));
}

STAGE_CODE void add_partner(const local_system *s, list_builder *list, bool found, int partner,
                            int shift)
{
    const list_entry entry = entry_of(partner, shift);
    const uint64_t excluded = found ? exclusions_between(s, list->cluster, partner) : 0;
    const bool marked = found && (excluded != 0 || partner == list->cluster);
    const unsigned plain_votes = team_vote(found && !marked);
    const unsigned marked_votes = team_vote(marked);
    const int at =
        marked ? list->marked + vote_rank(marked_votes) : list->plain + vote_rank(plain_votes);
    const int stride = s->capacity[marked ? CAPACITY_MARKED : CAPACITY_PLAIN];
    const size_t index = (size_t)list->cluster * (size_t)stride + (size_t)at;
    if (marked && at < stride) {
        s->found.marked[index].excluded = excluded;
        s->found.marked[index].entry = entry;
    } else if (found && at < stride) {
        s->found.plain[index] = entry;
    }
    list->plain += vote_count(plain_votes);
    list->marked += vote_count(marked_votes);
}

/* The first cluster of a column that reaches up to z. */
STAGE_CODE int first_reaching(const local_system *s, cluster_range range, float z)
{
    while (range.begin < range.end) {
        const int middle = (range.begin + range.end) / 2;
        if (s->cluster_bounds[middle].high.z < z) {
            range.begin = middle + 1;
        } else {
            range.end = middle;
        }
    }
    return range.begin;
}

/* Each member of the team walks up one column. `own` is the cluster's box, less the shift. */
STAGE_CODE void search_columns(const local_system *s, list_builder *list, int zone, int shift,
                               const bounds *own)
{
    const column_grid *grid = &s->state->search.grids[zone];
    const float radius = s->outer_radius;
    const int x0 = columns_index(grid, 0, own->low.x - radius);
    const int y0 = columns_index(grid, 1, own->low.y - radius);
    const int wide = columns_index(grid, 0, own->high.x + radius) - x0 + 1;
    const int deep = columns_index(grid, 1, own->high.y + radius) - y0 + 1;
    for (int batch = 0; batch < wide * deep; batch += TEAM_SIZE) {
        const int k = batch + team_lane();
        cluster_range range = {0, 0};
        if (k < wide * deep) {
            const int column = (x0 + k / deep) * grid->count[1] + y0 + k % deep;
            range = s->column_clusters[zone * s->capacity[CAPACITY_COLUMNS] + column];
        }
        if (!IN_KERNEL && list->zone == 0 && shift == SHIFT_NONE) {
            range.begin = int_max(range.begin, list->cluster);
        }
        int partner = first_reaching(s, range, own->low.z - radius);
        for (;; partner++) {
            partner += list->zone == 0 && !is_listed_by(list->cluster, partner, shift);
            const bounds other = s->cluster_bounds[partner < range.end ? partner : list->cluster];
            const bool more = partner < range.end && other.low.z <= own->high.z + radius;
            if (!team_vote(more)) {
                break;
            }
            const bool found = more && bounds_distance2(own, &other) < radius * radius &&
                               (list->zone > 0 || is_listed_by(list->cluster, partner, shift));
            add_partner(s, list, found, partner, shift);
        }
    }
}

/* The numbers of one box vector that can bring the atoms of the zone `other` near those of `own`.
 * Where the communication cut-off goes round the box, a zone also stands for its images further up.
 */
STAGE_CODE cluster_range shift_range(const local_system *s, cell_offset own, cell_offset other,
                                     int axis, int most)
{
    const int next =
        layout_zone_wraps(&s->layout, other, axis) - layout_zone_wraps(&s->layout, own, axis);
    const bool is_round = s->state->search.round_axes >> axis & 1;
    const cluster_range range = {is_round && other.at[axis] == 0 ? -most : next,
                                 (is_round && own.at[axis] == 0 ? most : next) + 1};
    return range;
}

STAGE_CODE void search_zone(const local_system *s, list_builder *list, int zone)
{
    const bounds home = s->cluster_bounds[list->cluster];
    const bounds cell = s->state->search.grids[zone].cell;
    const cell_offset offset = layout_zone_offset(&s->layout, zone);
    const float range = s->outer_radius + s->group_radius;
    const cluster_range along_a = shift_range(s, list->offset, offset, 0, SHIFT_MOST_A);
    const cluster_range along_b = shift_range(s, list->offset, offset, 1, SHIFT_MOST_B);
    const cluster_range along_c = shift_range(s, list->offset, offset, 2, SHIFT_MOST_C);
    for (int c = along_c.begin; c < along_c.end; c++) {
        for (int b = along_b.begin; b < along_b.end; b++) {
            for (int a = along_a.begin; a < along_a.end; a++) {
                const vec3 shift = vec4_xyz(s->shifts[shift_index(a, b, c)]);
                const bounds own = bounds_of(vec3_sub(home.low, shift), vec3_sub(home.high, shift));
                if (own.low.y > cell.high.y + range || own.high.y < cell.low.y - range ||
                    own.low.z > cell.high.z + range || own.high.z < cell.low.z - range) {
                    break; /* the vector a changes neither */
                }
                const bool may_list =
                    IN_KERNEL || list->zone > 0 || shift_index(a, b, c) >= SHIFT_NONE;
                if (may_list && bounds_distance2(&own, &cell) < range * range) {
                    search_columns(s, list, zone, shift_index(a, b, c), &own);
                }
            }
        }
    }
}

/* For each cluster, by a whole team. */
STAGE_CODE void stage_partners(const local_system *s, int cluster, stage_context context)
{
    const int own_zone = zone_of_cluster(s, cluster);
    list_builder list = {cluster, own_zone, layout_zone_offset(&s->layout, own_zone), 0, 0};
    const bool present = s->tags[(size_t)cluster * CLUSTER_SIZE].id >= 0;
    for (int zone = 0; present && zone < int_max(list.zone, 1); zone++) {
        if (zones_interact(list.offset, layout_zone_offset(&s->layout, zone))) {
            search_zone(s, &list, zone);
        }
    }
    if (team_lane() == 0) {
        request_room(s, CAPACITY_PLAIN, list.plain);
        request_room(s, CAPACITY_MARKED, list.marked);
        s->found.counts[cluster].marked = list.marked;
        s->found.counts[cluster].plain = list.plain;
        note_list_sizes(s, cluster, list.plain, list.marked, list.plain + list.marked);
    }
    (void)context;
}

#endif

/* Gives each cluster's lists just the room that they need, by a scan, and moves the partners that
 * the search has found there. */
#ifndef SUNDOG_SEARCH_COMPACT_H
#define SUNDOG_SEARCH_COMPACT_H

#include "core/access.h"
#include "core/lists.h"
#include "search/stage_list.h"

/* `kind` is one of the LIST_SIZES capacities from CAPACITY_ALL_PLAIN on. */
STAGE_CODE int *list_sizes(const local_system *s, int kind)
{
    return s->offsets + (size_t)(kind - CAPACITY_ALL_PLAIN) * (size_t)(s->slots / CLUSTER_SIZE);
}

STAGE_CODE void note_list_sizes(const local_system *s, int cluster, int plain, int marked, int room)
{
    list_sizes(s, CAPACITY_ALL_PLAIN)[cluster] = plain;
    list_sizes(s, CAPACITY_ALL_MARKED)[cluster] = marked;
    list_sizes(s, CAPACITY_INNER)[cluster] = room;
}

/* Of the clusters from `first` to before `end`, after the scan, which may have wrapped around. */
STAGE_CODE int size_of_lists(const local_system *s, int kind, int first, int end)
{
    const unsigned size = (unsigned)list_sizes(s, kind)[end] - (unsigned)list_sizes(s, kind)[first];
    return size > INT32_MAX ? INT32_MAX : (int)size;
}

STAGE_CODE bool all_lists_fit(const local_system *s, bool reports)
{
    bool fit = true;
    UNROLL
    for (int kind = CAPACITY_ALL_PLAIN; kind < CAPACITY_ALL_PLAIN + LIST_SIZES; kind++) {
        const int total = size_of_lists(s, kind, 0, s->slots / CLUSTER_SIZE);
        fit &= reports ? request_room(s, kind, total) : total <= s->capacity[kind];
    }
    return fit;
}

STAGE_CODE list_header header_of(const local_system *s, int cluster)
{
    list_header list = list_without_partners();
    list.start = size_of_lists(s, CAPACITY_INNER, 0, cluster);
    list.room = size_of_lists(s, CAPACITY_INNER, cluster, cluster + 1);
    list.first_marked = size_of_lists(s, CAPACITY_ALL_MARKED, 0, cluster);
    list.marked = size_of_lists(s, CAPACITY_ALL_MARKED, cluster, cluster + 1);
    list.first_plain = size_of_lists(s, CAPACITY_ALL_PLAIN, 0, cluster);
    list.plain = size_of_lists(s, CAPACITY_ALL_PLAIN, cluster, cluster + 1);
    for (int i = 0; i < CLUSTER_SIZE; i += TEAM_SIZE) {
        const int own = i + team_lane();
        const int type = own < CLUSTER_SIZE ? s->lj_type[cluster * CLUSTER_SIZE + own] : TYPE_INERT;
        list.active |= (uint8_t)(team_vote(type != TYPE_INERT) << i);
        list.with_lj |= (uint8_t)(team_vote(type > TYPE_CHARGE_ONLY) << i);
    }
    return list;
}

STAGE_CODE const marked_partner *found_marked(const local_system *s, int cluster)
{
    return s->found.marked + (size_t)cluster * (size_t)s->capacity[CAPACITY_MARKED];
}

STAGE_CODE const list_entry *found_plain(const local_system *s, int cluster)
{
    return s->found.plain + (size_t)cluster * (size_t)s->capacity[CAPACITY_PLAIN];
}

STAGE_CODE uint8_t *found_held(const local_system *s, int cluster)
{
    const int stride = s->capacity[CAPACITY_MARKED] + s->capacity[CAPACITY_PLAIN];
    return s->found.held + (size_t)cluster * (size_t)stride;
}

STAGE_CODE void move_all_partners(const local_system *s, int cluster, list_header list)
{
    const marked_partner *marked = found_marked(s, cluster);
    const list_entry *plain = found_plain(s, cluster);
    TEAM_FOR (p, 0, list.marked) {
        s->pairs.marked[list.first_marked + p] = marked[p];
    }
    TEAM_FOR (p, 0, list.plain) {
        s->pairs.plain[list.first_plain + p] = plain[p];
    }
}

/* Of a trimmed list: those that have atoms left. */
STAGE_CODE void move_held_partners(const local_system *s, int cluster, list_header list)
{
    const partner_counts found = s->found.counts[cluster];
    int moved = 0;
    for (int first = 0; first < found.marked + found.plain; first += TEAM_SIZE) {
        const int p = first + team_lane();
        const uint8_t held = p < found.marked + found.plain ? found_held(s, cluster)[p] : 0;
        const unsigned votes = team_vote(held != 0);
        const int to = moved + vote_rank(votes);
        moved += vote_count(votes);
        if (held == 0) {
            continue;
        }
        list_held(s, &list)[to] = held;
        if (p < found.marked) {
            s->pairs.marked[list.first_marked + to] = found_marked(s, cluster)[p];
        } else {
            s->pairs.plain[list.first_plain + to - list.marked] =
                found_plain(s, cluster)[p - found.marked];
        }
    }
}

/* For each cluster, by a whole team. */
STAGE_CODE void stage_compact(const local_system *s, int cluster, stage_context context)
{
    if (!all_lists_fit(s, cluster == 0)) {
        return;
    }
    const list_header list = header_of(s, cluster);
    if (s->pairs.held) {
        move_held_partners(s, cluster, list);
    } else {
        move_all_partners(s, cluster, list);
    }
    if (team_lane() == 0) {
        s->pairs.headers[cluster] = list;
    }
    (void)context;
}

#endif

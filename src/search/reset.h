/* Empties the arrays and counters that a search fills. */
#ifndef SUNDOG_SEARCH_RESET_H
#define SUNDOG_SEARCH_RESET_H

#include "core/access.h"

STAGE_CODE void reset_search_state(const local_system *s)
{
    search_state *search = &s->state->search;
    for (int kind = 0; kind < CAPACITY_KINDS; kind++) {
        search->needed[kind] = 0;
    }
    search->halted = s->state->first_fault.kind != FAULT_NONE;
    search->clusters = search->groups = search->perturbed_pairs = search->neighbours = 0;
    search->coupled_atoms = search->requests = search->answers = 0;
    for (int type = 0; type <= TERM_TYPES; type++) {
        search->first_term[type] = 0;
    }
}

/* Neighbouring slots clear neighbouring entries. */
STAGE_CODE void reset_exclusions(const local_system *s, int slot)
{
    const size_t count = (size_t)(s->slots / CLUSTER_SIZE) * (size_t)s->capacity[CAPACITY_MARKED];
    for (size_t k = (size_t)slot; k < count; k += (size_t)s->slots) {
        s->found.excluded_clusters[k] = 0;
        s->found.excluded_bits[k] = 0;
    }
}

/* For each index of the longest array. */
STAGE_CODE void stage_reset(const local_system *s, int i, stage_context context)
{
    if (i == 0) {
        reset_search_state(s);
    }
    if (i < s->layout.zone_count - 1) {
        s->ghosts.export_counts[i] = 0;
    }
    if (i < s->layout.neighbour_count) {
        s->state->search.migrants[i] = s->sort.migration.export_counts[i] = 0;
    }
    if (i < SHIFT_COUNT) {
        s->shifts[i] = shift_vector(&s->state->box, i);
    }
    if (i <= s->slots) {
        const atom_tag padding = {-1, 0, 0, 0};
        s->tags[i] = padding;
        s->lj_type[i] = TYPE_INERT;
        s->xq[i] = vec4_of(vec3_of(PADDING_POSITION, PADDING_POSITION, PADDING_POSITION), 0);
        s->f[i] = vec4_of(vec3_of(0, 0, 0), 0);
    }
    if (i < s->slots / CLUSTER_SIZE) {
        s->pairs.headers[i] = list_without_partners();
    }
    if (i < s->slots) {
        reset_exclusions(s, i);
    }
    if (i <= s->capacity[CAPACITY_BINS]) {
        s->sort.bin_start[i] = 0;
    }
    if (i < s->layout.zone_count * s->capacity[CAPACITY_COLUMNS]) {
        s->column_clusters[i].begin = s->column_clusters[i].end = 0;
    }
    if (i < 1 << s->slot_table_bits) {
        s->slot_table[i].id_plus_one = 0;
    }
    (void)context;
}

#endif

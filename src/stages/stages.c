#include "stages/stages.h"

static int longest_reset_array(const local_system *s)
{
    /* The slot table is longer than every array over slots or clusters. */
    const int by_columns = int_max(s->capacity[CAPACITY_BINS] + 1,
                                   s->layout.zone_count * s->capacity[CAPACITY_COLUMNS]);
    return int_max(int_max(by_columns, 1 << s->slot_table_bits),
                   int_max(SHIFT_COUNT, MAX_NEIGHBOURS));
}

int stage_items(const local_system *s, stage which)
{
    switch (which) {
    case STAGE_PACK:
    case STAGE_ROUTE:
    case STAGE_MARK_ORIGINS:
    case STAGE_TRACK_MOTION:
    case STAGE_ROLL_BACK:
    case STAGE_SNAPSHOT:
    case STAGE_FIELD:
    case STAGE_LIFT_SITES:
    case STAGE_MOVE_SITES:
        return s->home_slots;
    case STAGE_RESET:
        return longest_reset_array(s);
    case STAGE_SURVEY:
        return s->layout.zone_count;
    case STAGE_BIN:
    case STAGE_PLACE:
        return s->sort.record_count;
    case STAGE_ENROL:
        return int_max(s->sort.record_count, s->capacity[CAPACITY_COLUMNS]);
    case STAGE_COUNT_EXPORTS:
    case STAGE_LIST_EXPORTS:
        return (s->layout.zone_count - 1) * s->capacity[CAPACITY_ZONE];
    case STAGE_INDEX:
    case STAGE_EXCLUSIONS:
    case STAGE_GROUP_ENERGIES:
        return s->slots;
    case STAGE_COUNT_GROUPS:
    case STAGE_LIST_GROUPS:
        return GROUP_FORM_COUNT * s->home_slots;
    case STAGE_COUNT_TERMS:
    case STAGE_LIST_TERMS:
        return s->types_before[TERM_TYPES] * s->slots;
    case STAGE_PARTNERS:
    case STAGE_RESERVE:
        return s->slots / CLUSTER_SIZE;
    case STAGE_OVERLAPS:
        return int_max(s->slots / CLUSTER_SIZE, s->capacity[CAPACITY_TERMS]);
    case STAGE_NEIGHBOURS:
        return s->sample_count;
    case STAGE_COLLECT_MOTION:
        return LENGTH(s->state->motion.kinetic);
    case STAGE_COLLECT:
        return s->sum_count;
    case STAGE_RESCALE:
        return int_max(s->home_slots, SHIFT_COUNT);
    case STAGE_LISTED:
    case STAGE_MEND_CHAINS:
    case STAGE_SPREAD_SITES:
    case STAGE_AIM_SITES:
        return s->capacity[CAPACITY_TERMS];
    case STAGE_UPDATE:
    case STAGE_LANGEVIN:
    case STAGE_START_CHAINS:
    case STAGE_MOVE_CHAINS:
    case STAGE_SPREAD_WATER:
    case STAGE_PROJECT:
    case STAGE_DESCEND:
        return s->capacity[CAPACITY_GROUPS];
    default:
        return 1;
    }
}

/* The stages of a search and of a step. Most are written once, as a function of one item; a back
 * end supplies the loop or the kernel around it, from the lists here. */
#ifndef SUNDOG_STAGES_STAGES_H
#define SUNDOG_STAGES_STAGES_H

#include "stages/local.h"

/* stage_name(s, item). They run whether or not the search has halted. */
#define STAGES_THAT_START_A_SEARCH(X)                                                              \
    X(FLIP, flip) X(WEIGH, weigh) X(BALANCE, balance) X(PACK, pack) X(RESET, reset)

/* stage_name(s, item). They are skipped once the search has halted. */
#define STAGES_OF_A_SEARCH(X)                                                                      \
    X(SURVEY, survey)                                                                              \
    X(ROUTE, route)                                                                                \
    X(BIN, bin)                                                                                    \
    X(ENROL, enrol)                                                                                \
    X(PLACE, place)                                                                                \
    X(COUNT_EXPORTS, count_exports)                                                                \
    X(LIST_EXPORTS, list_exports)                                                                  \
    X(INDEX, index)                                                                                \
    X(COUNT_GROUPS, count_groups)                                                                  \
    X(LIST_GROUPS, list_groups)                                                                    \
    X(COUNT_TERMS, count_terms)                                                                    \
    X(LIST_TERMS, list_terms)                                                                      \
    X(EXCLUSIONS, exclusions)                                                                      \
    X(RESERVE, reserve)                                                                            \
    X(OVERLAPS, overlaps)

/* The same, with a whole team for each item. */
#define STAGES_OF_A_SEARCH_BY_TEAMS(X) X(NEIGHBOURS, neighbours) X(PARTNERS, partners)

// clang-format off
/* stage_name(s, item, context). */
#define STAGES_OF_A_STEP(X)                                                                        \
    X(STAMP, stamp)                                                                                \
    X(MARK_ORIGINS, mark_origins)                                                                  \
    X(COLLECT_MOTION, collect_motion)                                                              \
    X(ROLL_BACK, roll_back)                                                                        \
    X(FIELD, field)                                                                                \
    X(LIFT_SITES, lift_sites)                                                                      \
    X(SPREAD_WATER, spread_water)                                                                  \
    X(SNAPSHOT, snapshot)                                                                          \
    X(COUPLE, couple)                                                                              \
    X(START_CHAINS, start_chains)                                                                  \
    X(MOVE_CHAINS, move_chains)                                                                    \
    X(COLLECT, collect)                                                                            \
    X(CONCLUDE, conclude)                                                                          \
    X(RESCALE, rescale)                                                                            \
    X(AIM_SITES, aim_sites)                                                                        \
    X(MOVE_SITES, move_sites)

/* The same, but they add to sums, so a team runs whole: items past the end are passed too. */
#define STAGES_THAT_SUM(X)                                                                         \
    X(DESCEND, descend)                                                                            \
    X(TRACK_MOTION, track_motion)                                                                  \
    X(LISTED, listed)                                                                              \
    X(GROUP_ENERGIES, group_energies)                                                              \
    X(SPREAD_SITES, spread_sites)                                                                  \
    X(MEND_CHAINS, mend_chains)                                                                    \
    X(UPDATE, update)                                                                              \
    X(LANGEVIN, langevin)                                                                          \
    X(PROJECT, project)
// clang-format on

#define STAGE_ENUMERATOR(NAME, name) STAGE_##NAME,

// clang-format off
typedef enum {
    STAGES_THAT_START_A_SEARCH(STAGE_ENUMERATOR)
    STAGES_OF_A_SEARCH(STAGE_ENUMERATOR)
    STAGES_OF_A_SEARCH_BY_TEAMS(STAGE_ENUMERATOR)
    STAGES_OF_A_STEP(STAGE_ENUMERATOR)
    STAGES_THAT_SUM(STAGE_ENUMERATOR)
    SHARED_STAGES,
    /* Each back end writes these in its own way. Pair stages prune first if the step says so. */
    STAGE_HOME_PAIRS = SHARED_STAGES,
    STAGE_GHOST_PAIRS,
    STAGE_SPREAD,
    /* Together these turn the slab's charges into its potential, and clear them. With one FFT rank
     * the stages of the lines are left out. A back end may always do their work in the others. */
    STAGE_FORWARD_FFT,
    STAGE_FORWARD_LINES,
    STAGE_SOLVE,
    STAGE_INVERSE_LINES,
    STAGE_INVERSE_FFT,
    STAGE_GATHER,
    STAGE_UPDATE_AND_SEND, /* with or without friction, in a step that has no sums */
    STAGE_MERGE_FORCES, /* brings pair and listed forces into `f`, if they were kept apart */
} stage;
// clang-format on

/* How many items a shared stage has. It depends on capacities alone, never on counts. */
C_LINKAGE int stage_items(const local_system *s, stage which);

/* The most counts that a search scans at once in `offsets`. */
static inline int stage_longest_scan(const local_system *s)
{
    return int_max(int_max(s->types_before[TERM_TYPES], GROUP_FORM_COUNT) * s->slots,
                   s->layout.zone_count * s->capacity[CAPACITY_ZONE]);
}

#endif

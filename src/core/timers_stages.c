/* Where the time goes, taken where the step runs. A timestamp between two stages notes that its
 * stream passes from one phase to another. Streams overlap, so a count of the phases under way
 * tells when a rank only waits. */
#include "base/team.h"
#include "core/phases.h"
#include "device/define_stage.h"

/* The count has a byte for each class of phase. */
enum { ACTIVE_ON_ATOMS = 0xff, ACTIVE_ON_GRID = 0xff00, ACTIVE_EXCHANGES = 0xff0000 };

STAGE_CODE int activity_of(unsigned which)
{
    const int mask = which == PHASE_EXCHANGE    ? ACTIVE_EXCHANGES
                     : which == PHASE_TRANSFORM ? ACTIVE_ON_GRID
                                                : ACTIVE_ON_ATOMS;
    return which == PHASE_NONE ? 0 : mask & 0x10101;
}

STAGE_CODE bool only_waits(int active)
{
    return active != 0 && (active & ~ACTIVE_EXCHANGES) == 0;
}

/* A sum of intervals is the sum of their ends less that of their starts. */
STAGE_CODE void clock_switch(uint64_t *sum, bool ran, bool runs, uint64_t now)
{
    if (ran != runs) {
        atomic_add_wide(sum, ran ? now : 0 - now);
    }
}

/* Once. Its detail is a timestamp_detail. */
STAGE_CODE void stage_timestamp(const timer_arguments *a, int index, stage_context context)
{
    const uint64_t now = team_nanoseconds();
    const unsigned from = (unsigned)context.detail % PHASE_COUNT;
    const unsigned to = (unsigned)context.detail / PHASE_COUNT % PHASE_COUNT;
    phase_times *sums = &a->timers->of[(unsigned)context.detail / PHASE_COUNT / PHASE_COUNT];
    const int change = activity_of(to) - activity_of(from);
    const int before = atomic_add(&a->timers->active, change);
    const int after = before + change;
    clock_switch(&sums->phases[from], from != PHASE_NONE, false, now);
    clock_switch(&sums->phases[to], false, to != PHASE_NONE, now);
    clock_switch(&sums->span, before != 0, after != 0, now);
    clock_switch(&sums->waiting, only_waits(before), only_waits(after), now);
    clock_switch(&sums->load, before & ACTIVE_ON_ATOMS, after & ACTIVE_ON_ATOMS, now);
    (void)index;
}

DEFINE_STAGE(timestamp, timer_arguments);

#include "report/reasons.h"

#include "base/portable.h"

#include <string.h>

static const struct wording {
    const char *word, *label, *phrase;
} reasons[] = {
    {"plan", "plan", "as planned"},
    {"efficient", "efficient", "efficiency above the target"},
    {"inefficient", "inefficient", "efficiency below the target"},
    {"no_gain", "no gain", "growing gained no speed"},
    {"trial", "trial", "trying a smaller size"},
    {"trial_lost", "trial lost", "the smaller size was too slow"},
    {"others_wait", "jobs wait", "other jobs were waiting"},
    {"node_lost", "node lost", "a node was lost"},
    {"time_limit", "time limit", "a new job, past the time limit"},
    {"spread", "spread", "the runs fill more nodes"},
    {"runs_ended", "runs ended", "the runs that are left fill fewer nodes"},
    {"rebalance", "rebalance", "a rank had no run left"},
};

static struct wording find(const char *reason)
{
    for (int i = 0; i < LENGTH(reasons); i++) {
        if (strcmp(reasons[i].word, reason) == 0) {
            return reasons[i];
        }
    }
    return (struct wording){reason, reason, reason};
}

const char *reason_label(const char *reason)
{
    return find(reason).label;
}

const char *reason_phrase(const char *reason)
{
    return find(reason).phrase;
}

const char *reason_for_ending(const char *ended_by)
{
    return strcmp(ended_by, "maxh") == 0        ? "-maxh"
           : strcmp(ended_by, "successor") == 0 ? "time limit"
           : !*ended_by                         ? "–"
                                                : ended_by;
}

#include "forces/pull/explain.h"

#include "forces/pull/tables.h"
#include "model/labels.h"

static const char *explain_width(int group, int atom, const pull_settings *pull,
                                 const topology *top, arena *pool)
{
    return arena_printf(
        pool,
        "pull group %d has grown to half the box, so it has no centre: %s is that far from %s. %s",
        group, top ? labels_name_atoms(top, &atom, 1, false, pool) : "an atom",
        pull->follows_previous_centre ? "the centre of the step before" : "its pbcatom",
        pull->follows_previous_centre
            ? "Use a larger box or a smaller group."
            : "Choose a central pbcatom and pull-pbc-ref-prev-step-com, or a larger box.");
}

const char *pull_explain(const module_fault *what, const pull_settings *pull, const topology *top,
                         arena *pool)
{
    if (what->cause == PULL_GROUP_TOO_WIDE) {
        return explain_width(what->indices[0], what->indices[1], pull, top, pool);
    }
    const pull_coordinate *c = &pull->coordinates[what->indices[0]];
    const int number = what->indices[0] + 1;
    const int *ends = c->groups + (ptrdiff_t)2 * what->indices[1];
    switch (what->cause) {
    case PULL_LINK_TOO_LONG:
        return arena_printf(pool,
                            "pull groups %d and %d, of coordinate %d, are %.3f nm apart, which is "
                            "nearly half the box. Use a larger box%s.",
                            ends[0], ends[1], number, what->values[0],
                            c->geometry == PULL_DIRECTION ? ", or the geometry direction-periodic"
                                                          : "");
    case PULL_CYLINDER_IS_EMPTY:
        return arena_printf(
            pool,
            "the cylinder of pull coordinate %d holds no atom of group %d. That must "
            "be the layer, and come first in pull-coord%d-groups.",
            number, c->groups[0], number);
    case PULL_REFERENCE_IMPOSSIBLE:
        return arena_printf(pool,
                            "the reference of pull coordinate %d is %g %s, which no %s can be. "
                            "Change its init or its rate.",
                            number, what->values[0] / pull_unit(c),
                            pull_is_angular(c) ? "degrees" : "nm",
                            pull_is_angular(c) ? "angle" : "distance");
    case PULL_NOT_FINITE:
        return arena_printf(
            pool, "the expression of pull coordinate %d, or its derivative, is not finite.",
            number);
    default:
        return arena_printf(pool,
                            "the constraint of pull coordinate %d cannot be met. Its groups may be "
                            "frozen or on one spot, or other constraints may contradict it.",
                            number);
    }
}

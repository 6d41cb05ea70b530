#include "forces/pull/explain.h"

#include "forces/pull/tables.h"
#include "model/labels.h"

const char *pull_name_group(const pull_settings *pull, int group, arena *pool)
{
    for (int c = 0, next = pull->group_count; c < pull->coordinate_count; c++) {
        if (pull->coordinates[c].geometry == PULL_CYLINDER && next++ == group) {
            return arena_printf(pool, "pull group %d, in the cylinder of coordinate %d,",
                                pull->coordinates[c].groups[0], c + 1);
        }
    }
    return arena_printf(pool, "pull group %d", group);
}

static const char *explain_width(int group, int atom, const pull_settings *pull,
                                 const topology *top, arena *pool)
{
    const char *from = group >= pull->group_count ? "where pull-coord-init puts the layer. Set "
                                                    "that nearer to the value, or use a larger box"
                       : pull->follows_previous_centre
                           ? "the centre of the step before. Use a larger box or a smaller group"
                           : "its pbcatom. Choose a central one and pull-pbc-ref-prev-step-com, or "
                             "use a larger box";
    return arena_printf(
        pool, "%s has grown to half the box, so it has no centre: %s is that far from %s.",
        pull_name_group(pull, group, pool),
        top ? labels_name_atoms(top, &atom, 1, false, pool) : "an atom", from);
}

const char *pull_explain(const module_fault *what, const pull_settings *pull, const topology *top,
                         arena *pool)
{
    if (what->cause == PULL_GROUP_TOO_WIDE) {
        return explain_width(what->indices[0], what->indices[1], pull, top, pool);
    }
    if (what->cause == PULL_BOX_IS_SLANTED) {
        return arena_printf(pool,
                            "the box has become slanted along the axis of pull group %d, which has "
                            "cosine weights. Use a barostat that does not shear.",
                            what->indices[0]);
    }
    const pull_coordinate *c = &pull->coordinates[what->indices[0]];
    const int number = what->indices[0] + 1;
    const int *ends = c->groups + (ptrdiff_t)2 * what->indices[1];
    switch (what->cause) {
    case PULL_LINK_TOO_LONG:
        return arena_printf(
            pool,
            "pull groups %d and %d, of coordinate %d, are %.3f nm apart, which is "
            "half the box: another periodic image is about as near. Use a larger box%s.",
            ends[0], ends[1], number, what->values[0],
            c->geometry == PULL_DIRECTION ? ", or the geometry direction-periodic" : "");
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

#include "forces/awh/messages.h"

void bias_introduce(FILE *log, const host_bias *b, int number)
{
    const awh_grid *grid = &b->on_device.grid;
    fprintf(log, "awh%d: grid", number);
    for (int d = 0; d < grid->dimensions; d++) {
        fprintf(log, "%s %d", d > 0 ? " x" : "", grid->axes[d].points);
    }
    fputs(" points\n", log);
    for (int d = 0; d < grid->dimensions; d++) {
        if (!grid->axes[d].is_lambda && grid->axes[d].points > 1 &&
            grid->axes[d].points < AWH_SPAN - 2) {
            fprintf(log,
                    "awh%d warning: dimension %d has so few points that the bias jumps between "
                    "them; raise its force constant.\n",
                    number, d + 1);
        }
    }
    if (b->walkers > 1) {
        fprintf(log, "awh%d: bias is shared between %d simulations\n", number, b->walkers);
    }
    fputc('\n', log);
}

static const char *point_text(const awh_grid *grid, int point, arena *pool)
{
    const awh_place place = grid_place_of_point(grid, point);
    const char *text = "";
    for (int d = 0; d < grid->dimensions; d++) {
        text = arena_printf(pool, "%s%s%g", text, d > 0 ? "," : "",
                            place.value[d] / grid->axes[d].unit);
    }
    return arena_printf(pool, "(%s)", text);
}

/* People search logs for GROMACS's words, so the events have those. */
void bias_tell_events(FILE *log, const host_bias *b, int number, const double *sums, double time)
{
    static const struct {
        int event;
        const char *before, *after;
    } lines[] = {
        {EVENT_WAITS, "covered but histogram not equilibrated", " ps."},
        {EVENT_EQUILIBRATED, "equilibrated histogram", " ps."},
        {EVENT_COVERED, "covering", " ps. Decreased the update size."},
        {EVENT_FINAL_STAGE, "out of the initial stage", "."},
    };
    const int events = (int)sums[BIAS_EVENTS];
    for (int i = 0; i < LENGTH(lines); i++) {
        if (events & lines[i].event) {
            fprintf(log, "awh%d: %s at t = %g%s\n\n", number, lines[i].before, time,
                    lines[i].after);
        }
    }
    if (sums[BIAS_NEGLECTED_POINT] > 0) {
        arena pool = {0};
        fprintf(log,
                "awh%d warning: at t = %g ps the coordinate has been at %s less than half as often "
                "as its umbrella. The force constant may be too low for the PMF there.%s\n\n",
                number, time,
                point_text(&b->on_device.grid, (int)sums[BIAS_NEGLECTED_POINT] - 1, &pool),
                events & EVENT_LAST_WARNING ? " This is the last such warning." : "");
        arena_free(&pool);
    }
}

const char *bias_explain_fault(const host_bias *b, const module_fault *what, arena *pool)
{
    const awh_grid *grid = &b->on_device.grid;
    const int number = what->indices[0] + 1;
    if (what->cause == CAUSE_NO_TARGET) {
        return arena_printf(pool,
                            "the coordinates of AWH bias %d are near %s, where all points around "
                            "have a target of 0; start where the target is positive",
                            number, point_text(grid, what->indices[1], pool));
    }
    const awh_axis *axis = &grid->axes[what->indices[1]];
    return arena_printf(pool,
                        "dimension %d of AWH bias %d has the value %g, which is more than %d sigma "
                        "outside its range of %g to %g; start nearer to the range, or widen it",
                        what->indices[1] + 1, number, what->values[0] / axis->unit, MARGIN_SIGMAS,
                        axis->origin / axis->unit, (axis->origin + axis->length) / axis->unit);
}

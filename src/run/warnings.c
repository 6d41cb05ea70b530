#include "run/warnings.h"

#include "base/terminal.h"
#include "physics/constraints.h"

#include <inttypes.h>

static void tell(FILE *log, const char *text)
{
    fprintf(log, "%s\n", text);
    fprintf(stderr, "%s%s", terminal_fresh_line(), text);
}

/* Beyond what the estimate's caution and a small system's fluctuations cover. */
static bool is_too_hot(const warnings *w)
{
    return w->hottest > w->plan->temperature * (1.5 + 5 / sqrt(w->sys->top.atom_count));
}

static void tell_heat(const warnings *w, FILE *log, int64_t step)
{
    char text[256];
    snprintf(text, sizeof text,
             "WARNING: by step %" PRId64 " the system reached %.0f K, but its pair lists were "
             "planned for %.0f K, so verlet-buffer-tolerance may not have held.\n",
             step, w->hottest, w->plan->temperature);
    tell(log, text);
}

/* The buffer is for thermal motion alone. Where it is thin, a box's ordinary noise would count. */
static bool is_squeezed(const warnings *w)
{
    const double buffer = w->plan->outer_radius / settings_cutoff(&w->sys->settings) - 1;
    return w->plan->search_interval > 1 && w->squeeze > fmax(buffer / 2, 0.02);
}

static void tell_squeeze(const warnings *w, FILE *log, int64_t step)
{
    char text[256];
    snprintf(text, sizeof text,
             "WARNING: by step %" PRId64 " the box had shrunk by %.1f%% between two pair searches, "
             "so pairs may have been missed. Raise tau-p or lower -nstlist.\n",
             step, 100 * w->squeeze);
    tell(log, text);
}

static void tell_turns(const warnings *w, FILE *log, int64_t step, int64_t turns)
{
    char text[256];
    snprintf(text, sizeof text,
             "LINCS WARNING: %" PRId64 " times before step %" PRId64 ", a bond turned by more than "
             "%g degrees in one step. The time step may be too long.\n",
             turns, step, w->sys->settings.lincs_warn_angle);
    tell(log, text);
}

void warnings_note_settings(const warnings *w, FILE *log)
{
    const run_settings *s = &w->sys->settings;
    if (settings_use_parrinello_rahman(s) &&
        s->choices[CHOICE_PRESSURE_SHAPE] == PRESSURE_SURFACE_TENSION && s->pressure.m[0][0] != 0) {
        tell(log, "WARNING: as in GROMACS, Parrinello-Rahman divides the surface tension by the "
                  "box's width rather than its height, so the mean tension will differ from ref-p. "
                  "C-rescale does not.\n");
    }
}

typedef struct {
    int first, second;
    double distance, length; /* nm */
    double miss;             /* relative */
} constraint_miss;

static void find_worse_constraint(const md_system *sys, const interaction_list *list,
                                  int first_atom, constraint_miss *worst)
{
    for (int n = 0; n < list->count; n++) {
        const int *entry = interaction_entry(list, n);
        const int i = first_atom + entry[1];
        const int j = first_atom + entry[2];
        const vec3 bond = box_separation(&sys->box, sys->x[i], sys->x[j]);
        const double length = sys->top.parameters[entry[0]].values[0];
        const double miss = sqrtf(constraint_error2((float)length, bond));
        const bool is_held = (system_frozen_axes(sys, i) & system_frozen_axes(sys, j)) == ALL_AXES;
        if (miss > worst->miss && !is_held) {
            *worst = (constraint_miss){i, j, sqrtf(vec3_norm2(bond)), length, miss};
        }
    }
}

void warnings_note_constraints(const warnings *w, FILE *log)
{
    constraint_miss worst = {0};
    for (molecule m = {0}; topology_next_molecule(&w->sys->top, &m);) {
        for (int function = FUNCTION_CONSTRAINT; function <= FUNCTION_BARE_CONSTRAINT; function++) {
            find_worse_constraint(w->sys, &m.type->lists[function], m.first_atom, &worst);
        }
    }
    /* Far beyond what a short series leaves of an ordinary error. */
    if (worst.miss > 0.1) {
        char text[256];
        snprintf(text, sizeof text,
                 "LINCS WARNING: the starting structure is too distorted to be constrained. Atoms "
                 "%d and %d are left %.3g nm apart, not %.3g nm. Minimise it without constraints "
                 "first.\n",
                 worst.first + 1, worst.second + 1, worst.distance, worst.length);
        tell(log, text);
    }
}

void warnings_note_temperature(warnings *w, FILE *log, int64_t step, double temperature)
{
    const bool was_told = is_too_hot(w);
    w->hottest = fmax(w->hottest, temperature);
    if (!was_told && is_too_hot(w)) {
        tell_heat(w, log, step);
    }
}

void warnings_note_box(warnings *w, FILE *log, int64_t step, const periodic_box *box)
{
    const bool was_told = is_squeezed(w);
    for (int axis = 0; axis < 3; axis++) {
        const double height = box_height(box, axis);
        if (height < w->heights[axis]) {
            w->squeeze = fmax(w->squeeze, 1 - height / w->heights[axis]);
        }
        w->heights[axis] = height;
    }
    if (!was_told && is_squeezed(w)) {
        tell_squeeze(w, log, step);
    }
}

void warnings_note_turns(warnings *w, FILE *log, int64_t step, int64_t turns)
{
    if (turns > 10 * w->turns_told) {
        tell_turns(w, log, step, turns);
        w->turns_told = turns;
    }
}

void warnings_repeat(const warnings *w, FILE *log, int64_t step, int64_t turns)
{
    if (turns > 0) {
        tell_turns(w, log, step, turns);
    }
    if (is_too_hot(w)) {
        tell_heat(w, log, step - 1);
    }
    if (is_squeezed(w)) {
        tell_squeeze(w, log, step - 1);
    }
}

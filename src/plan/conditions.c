#include "plan/conditions.h"

#include "physics/thermostats.h"
#include "plan/list_plan.h"

/* A condition that has been exceeded is planned for with this much to spare. */
static const double headroom = 1.25;
/* A missed collision can itself throw atoms about, so one measurement is believed only this far. */
static const double most_growth = 4;

/* The estimate of the buffers is cautious enough to cover these. */
static const double temperature_slack = 1.15, density_slack = 1.5;

/* A box whose heights have changed by this factor may suit other lists or other domains. */
static const double box_change = 1.15;

/* Steps. Reviews come after the first, then at twice the distance each time, up to the second. */
enum { FIRST_REVIEW = 1000, LONGEST_BETWEEN_REVIEWS = 256000 };

static int64_t age_of(const run_plan *plan, const motion_sample *seen, int level)
{
    const int64_t age = seen->step - seen->searched;
    return age < plan_life(plan, level) ? age : plan_life(plan, level);
}

/* Two atoms that were not listed started at least a radius apart, and each has at most `extent`. */
static bool raise_speed(const run_plan *plan, const motion_sample *seen, int level, double *speed)
{
    const list_motion *list = &seen->lists[level];
    const double radius = plan_radius(plan, level);
    if (2 * list->extent <= radius * (1 - fmax(list->contraction, 0))) {
        return false;
    }
    const int life = plan_life(plan, level);
    const double allowed = fmax(*speed, (radius / 2 - plan->core_radius) / life);
    const double found = list->farthest / (double)age_of(plan, seen, level);
    *speed = headroom * fmin(fmax(found, allowed), most_growth * allowed + 0.1 / life);
    return true;
}

/* A fixed rlist says nothing of the error that its user accepts, so it has more slack. */
static bool raise_contraction(const run_settings *s, const run_plan *plan,
                              const motion_sample *seen, int level, double *contraction)
{
    const double radius = plan_radius(plan, s->drift_tolerance > 0 ? level : LIST_OUTER);
    const double kept = pow(1 - *contraction, list_plan_scalings(s, plan_life(plan, level)));
    const double buffer = fmax(1 - settings_cutoff(s) / (kept * radius), 0);
    const double slack = s->drift_tolerance > 0 ? buffer / 10 + 0.002 : fmax(buffer / 2, 0.02);
    const double lost = seen->lists[level].contraction;
    if (lost <= 1 - kept + slack) {
        return false;
    }
    const int scalings = list_plan_scalings(s, age_of(plan, seen, level));
    const double each = 1 - pow(1 - fmin(lost, 0.99), 1.0 / scalings);
    *contraction = fmin(headroom * fmax(each, *contraction), 0.99);
    return true;
}

/* The higher of the kinetic temperature and the one that the mean cube of m v^2 stands for, which
 * is 105 (k T)^3 for free atoms. A hot minority shows in the second. */
static double temperature_seen(const md_system *sys, const motion_sample *seen)
{
    double freedom = 0;
    for (int g = 0; g < sys->settings.thermostat_group_count; g++) {
        freedom += sys->settings.thermostat_groups[g].degrees_of_freedom;
    }
    const double tail = cbrt(seen->kinetic[1] / sys->top.atom_count / 105) / BOLTZMANN;
    return fmin(fmax(temperature_of(seen->kinetic[0] / 2, freedom), tail), MAX_TEMPERATURE);
}

/* By this factor a temperature can be off without that meaning anything. */
static double temperature_noise(const md_system *sys)
{
    return temperature_slack + 6 / sqrt(sys->top.atom_count);
}

/* From the count of neighbours, moved by so many of its standard deviations. */
static double density_seen(const md_system *sys, const motion_sample *seen, double deviations)
{
    const double count = (double)seen->neighbours;
    const double each = 2 * (count + deviations * sqrt(count + 1)) / seen->sampled_atoms;
    return fmax(each / (4 * PI / 3 * pow(settings_cutoff(&sys->settings), 3)),
                sys->top.atom_count / box_volume(&seen->box));
}

static unsigned raise_estimate(const md_system *sys, const motion_sample *seen,
                               plan_conditions *next)
{
    unsigned changes = 0;
    const double temperature = temperature_seen(sys, seen);
    if (temperature > next->temperature * temperature_noise(sys)) {
        next->temperature = 1.1 * fmin(temperature, most_growth * next->temperature + 1000);
        changes |= CHANGE_TEMPERATURE;
    }
    if (seen->neighbours >= 0 && density_seen(sys, seen, -3) > density_slack * next->density) {
        next->density = density_seen(sys, seen, 0);
        changes |= CHANGE_DENSITY;
    }
    return changes;
}

unsigned conditions_raise(const md_system *sys, const run_plan *plan, const motion_sample *seen,
                          plan_conditions *next)
{
    const run_settings *s = &sys->settings;
    unsigned changes = 0;
    for (int level = 0; level < LIST_LEVELS; level++) {
        if (plan_life(plan, level) == 1) {
            continue; /* it is used only where it was made */
        }
        if (settings_have_barostat(s) &&
            raise_contraction(s, plan, seen, level, &next->contraction[level])) {
            changes |= CHANGE_CONTRACTION;
        } else if (raise_speed(plan, seen, level, &next->speed[level])) {
            changes |= CHANGE_SPEED;
        }
    }
    const bool is_estimated = s->drift_tolerance > 0 && plan->search_interval > 1;
    return changes || !is_estimated ? changes : raise_estimate(sys, seen, next);
}

static int64_t reviews_before(const run_settings *s, int64_t step)
{
    const int64_t done = step - s->first_step;
    int64_t count = done / LONGEST_BETWEEN_REVIEWS;
    for (int64_t due = FIRST_REVIEW; due < LONGEST_BETWEEN_REVIEWS; due *= 2) {
        count += due <= done;
    }
    return count;
}

/* Whether the lists could be shorter is found by trying. If not, that costs one search's steps. */
static bool relax(const md_system *sys, const motion_sample *seen, plan_conditions *next)
{
    const double held = settings_hottest_reference(&sys->settings);
    const double temperature = temperature_seen(sys, seen);
    const plan_conditions calm = {
        .temperature = temperature > held * temperature_noise(sys) ? 1.1 * temperature : held,
        .density = seen->neighbours >= 0 ? density_seen(sys, seen, 0) : next->density};
    const bool is_milder =
        conditions_allow_for_motion(next) ||
        calm.temperature * temperature_noise(sys) < next->temperature ||
        (seen->neighbours >= 0 && 2 * density_seen(sys, seen, 3) < next->density);
    *next = is_milder ? calm : *next;
    return is_milder;
}

static bool has_changed_shape(const periodic_box *planned, const periodic_box *box)
{
    bool has_changed = false;
    for (int axis = 0; axis < 3; axis++) {
        const double ratio = box_height(box, axis) / box_height(planned, axis);
        has_changed |= fmax(ratio, 1 / ratio) > box_change;
    }
    return has_changed;
}

unsigned conditions_review(const md_system *sys, const run_plan *plan, const motion_sample *seen,
                           plan_conditions *next)
{
    const run_settings *s = &sys->settings;
    const bool is_due = reviews_before(s, seen->step) > reviews_before(s, seen->searched);
    const bool is_new_box =
        !plan_fits_box(plan, &seen->box) || has_changed_shape(&plan->conditions.box, &seen->box);
    return (is_due && relax(sys, seen, next) ? CHANGE_CALM : 0U) | (is_new_box ? CHANGE_BOX : 0U);
}

void conditions_allow_speed(double speed, plan_conditions *next)
{
    for (int level = 0; level < LIST_LEVELS; level++) {
        next->speed[level] = fmax(next->speed[level], headroom * speed);
    }
}

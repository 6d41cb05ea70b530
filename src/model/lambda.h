/* The value of lambda: fixed, a function of the step, or that of a state which a module moves. */
#ifndef SUNDOG_MODEL_LAMBDA_H
#define SUNDOG_MODEL_LAMBDA_H

#include "model/settings.h"

typedef struct {
    double fixed[LAMBDA_COMPONENTS]; /* unless lambda moves */
    /* If it does, this progress runs through the states from 0 to 1. Without states it is lambda.
     */
    double start, per_step;
    int state_count;
    const double *of_state[LAMBDA_COMPONENTS];
    const double *state; /* the present one, if the run moves between them; otherwise NULL */
} lambda_path;

/* All zeros without free energy. A minimisation stays where it starts. */
static inline lambda_path lambda_path_of(const run_settings *s)
{
    const free_energy_settings *fep = &s->free_energy;
    lambda_path path = {{0}, 0, 0, 0, {NULL}, NULL};
    if (!settings_have_free_energy(s)) {
        return path;
    }
    const int state = fep->initial_state;
    path.start = state < 0 ? fep->initial_lambda : state / fmax(fep->state_count - 1, 1);
    path.per_step = settings_minimise(s) ? 0 : fep->lambda_per_step;
    path.state_count = fep->state_count;
    for (int c = 0; c < LAMBDA_COMPONENTS; c++) {
        path.of_state[c] = fep->lambdas[c];
        path.fixed[c] = state < 0 ? fep->initial_lambda : fep->lambdas[c][state];
    }
    return path;
}

HOST_DEVICE bool lambda_is_fixed(const lambda_path *path)
{
    return path->per_step == 0 && !path->state;
}

HOST_DEVICE double lambda_at(const lambda_path *path, int component, int64_t step)
{
    if (path->per_step == 0) {
        return path->state ? path->of_state[component][(int)*path->state] : path->fixed[component];
    }
    const double progress = fmax(path->start + (double)step * path->per_step, 0.0);
    if (path->state_count == 0) {
        return progress;
    }
    const double *values = path->of_state[component];
    const double place = fmin(progress, 1.0) * (path->state_count - 1);
    const int left = (int)place;
    const int right = int_min(left + 1, path->state_count - 1);
    return values[left] + (place - left) * (values[right] - values[left]);
}

/* A run that moves between states has this only at its start. */
static inline double settings_lambda(const run_settings *s, int component, int64_t step)
{
    const lambda_path path = lambda_path_of(s);
    return lambda_at(&path, component, step);
}

/* For any run. `state` is that of its coupling_state. */
static inline double settings_lambda_in(const run_settings *s, double state, int component,
                                        int64_t step)
{
    lambda_path path = lambda_path_of(s);
    path.state = path.state_count > 0 && settings_move_lambda_state(s) ? &state : NULL;
    return lambda_at(&path, component, step);
}

#endif

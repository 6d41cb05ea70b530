/* Runs a .tpr in five stretches of 20 steps, and looks at it after each. Usage: steps FILE.tpr */
#include <stdio.h>
#include <stdlib.h>
#include <sundog.h>

static void print_message(void *context, sundog_message_kind kind, const char *text)
{
    fputs(text, kind == SUNDOG_WARNING ? stderr : (FILE *)context);
}

static sundog_status look(sundog_sim *sim, sundog_state *state)
{
    sundog_evaluation found = {0};
    sundog_status status = sundog_get_state(sim, state);
    if (status == SUNDOG_OK && (status = sundog_evaluate(sim, &found)) == SUNDOG_OK) {
        const float *x = state->positions;
        printf("step %3lld: potential %.1f kJ/mol, first atom at %.3f %.3f %.3f nm\n",
               (long long)state->step, found.potential, x[0], x[1], x[2]);
    }
    return status;
}

int main(int argc, char **argv)
{
    const char *const options[] = {"-deffnm", "steps", "-nsteps", "100", NULL};
    const sundog_config config = {.input = argc > 1 ? argv[1] : "topol.tpr",
                                  .options = options,
                                  .callbacks = {.message = print_message, .context = stdout}};
    sundog_sim *sim = NULL;
    sundog_state state = {0};
    sundog_status status = sundog_create(&config, &sim);
    if (status == SUNDOG_OK && (status = sundog_get_state(sim, &state)) == SUNDOG_OK) {
        state.positions = calloc(3 * (size_t)state.atoms, sizeof(float));
    }
    for (int stretch = 0; stretch < 5 && status == SUNDOG_OK && state.positions; stretch++) {
        if ((status = sundog_enqueue(sim, 20)) == SUNDOG_OK) {
            status = look(sim, &state);
        }
    }
    if (status == SUNDOG_OK) {
        status = sundog_run(sim); /* writes the final structure and the checkpoint */
    }
    if (status != SUNDOG_OK) {
        fprintf(stderr, "steps: %s\n", sundog_error(sim));
    }
    sundog_destroy(sim);
    free(state.positions);
    return (int)status;
}

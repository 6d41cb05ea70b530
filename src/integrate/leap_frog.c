/* The leap-frog integrators: md, and sd, which adds friction and noise. */
#include "constraints/coupled.h"
#include "constraints/first.h"
#include "core/module.h"
#include "integrate/cpu.h"
#include "integrate/update.h"

static const stage cpu_update_stage = {.on_cpu = update_on_cpu};
static const stage cpu_propose_stage = {.on_cpu = propose_coupled_on_cpu};

typedef struct {
    bool has_friction;
    heat_bath bath;
    int kicked_array; /* negative if there is none */
} leap_frog;

static void *create(const setup *at)
{
    leap_frog *self = SETUP_NEW(at, leap_frog);
    self->has_friction = settings_have_friction(&at->sys->settings);
    self->bath = self->has_friction ? setup_heat_bath(at) : (heat_bath){0};
    self->kicked_array =
        self->has_friction && lincs_is_needed(at->e) ? setup_atom_array(at, NULL) : -1;
    return self;
}

static void solve_coupled(const update_arguments *a, engine *e, step_kind kind)
{
    const int groups = e->s.capacity[CAPACITY_GROUPS];
    const stage *propose = e->device->on_gpu ? &propose_stage : &cpu_propose_stage;
    engine_run(e, propose, a, groups, kind);
    lincs_solve(e, kind);
    if (a->has_friction) {
        engine_launch(e, (launch){propose, a, groups, .detail = 1});
        lincs_solve(e, kind & STEP_ONLY_MOVES); /* friction adds no virial */
    }
    if (kind & STEP_RECORD) {
        lincs_measure(e, kind, NULL);
    }
}

static update_arguments arguments_of(const leap_frog *own, const engine *e, vec4 *moves)
{
    return (update_arguments){e->s, own->has_friction, own->bath,
                              own->kicked_array < 0 ? NULL : local_array(&e->s, own->kicked_array),
                              moves};
}

static void predict(const void *self, engine *e, step_kind kind, vec4 *moves)
{
    const update_arguments a = arguments_of(self, e, moves);
    const step_kind trial = STEP_ONLY_MOVES | (kind & (STEP_SCALES_VELOCITIES | STEP_STRAINS));
    if (lincs_is_needed(e)) {
        solve_coupled(&a, e, trial);
    }
    engine_run(e, &predict_stage, &a, e->s.capacity[CAPACITY_GROUPS], trial);
}

static void update(const void *self, engine *e, step_kind kind)
{
    const leap_frog *own = self;
    const update_arguments a = arguments_of(own, e, NULL);
    if (lincs_is_needed(e)) {
        solve_coupled(&a, e, kind);
    }
    const stage *which = !e->device->on_gpu  ? &cpu_update_stage
                         : own->has_friction ? &langevin_stage
                                             : &update_stage;
    engine_run(e, which, &a, e->s.capacity[CAPACITY_GROUPS], kind);
}

/* Velocities lag by half a step, so they are made to have led here from constrained positions. */
static bool constrain_start(md_system *sys, const host_tables *tables, error *err)
{
    if (!sys->settings.continuation && first_constrain_positions(sys, tables, err)) {
        first_constrain_velocities(sys, tables, -sys->settings.dt);
    }
    return err->code == STATUS_OK;
}

const module_type leap_frog_module = {
    .provides = MODULE_PROVIDES("integrator = md", "integrator = sd"),
    .create = create,
    .hooks[HOOK_UPDATE] = update,
    .constrain_start = constrain_start,
    .predict = predict,
};

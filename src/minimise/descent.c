#include "minimise/descent.h"

#include "constraints/coupled.h"
#include "vsites/vsites.h"

void *descent_create(const setup *at)
{
    descent_moves *self = SETUP_NEW(at, descent_moves);
    self->state = setup_upload(at, NULL, sizeof *self->state);
    self->moves_array = setup_atom_array(at, NULL);
    self->sum_force2 = setup_sums(at, 1);
    self->retreats = setup_step_flag(at);
    return self;
}

static descent_arguments arguments_of(const descent_moves *self, const engine *e)
{
    return (descent_arguments){e->s, self->state, local_array(&e->s, self->moves_array),
                               self->sum_force2};
}

static void solve_coupled(const descent_arguments *a, engine *e, step_kind kind)
{
    if (lincs_is_needed(e)) {
        engine_run(e, &propose_descent_stage, a, e->s.capacity[CAPACITY_GROUPS], kind);
        lincs_solve(e, kind);
        lincs_measure(e, kind, kind & STEP_ONLY_MOVES ? &a->state->worst_constraint : NULL);
    }
}

void descent_project(const void *self, engine *e, step_kind kind)
{
    const descent_arguments a = arguments_of(self, e);
    solve_coupled(&a, e, kind);
    engine_run(e, &project_stage, &a, e->s.capacity[CAPACITY_GROUPS], kind);
}

void descent_update(const void *self, engine *e, step_kind kind)
{
    const descent_arguments a = arguments_of(self, e);
    const bool retreats = kind & ((const descent_moves *)self)->retreats;
    if (!retreats) {
        solve_coupled(&a, e, kind);
    }
    engine_run(e, retreats ? &retreat_stage : &descend_stage, &a, e->s.capacity[CAPACITY_GROUPS],
               kind);
    vsites_build(e, a.moves);
}

/* What every rank works out alike before it knows whether it has a domain. */
#ifndef SUNDOG_SIM_PREPARATION_H
#define SUNDOG_SIM_PREPARATION_H

#include "ensemble/profile.h"
#include "formats/file_lock.h"
#include "parallel/hardware.h"
#include "plan/mesh_choice.h"
#include "plan/plan.h"
#include "plan/schedule.h"
#include "restart/resume.h"
#include "sim/start.h"

typedef struct {
    run_options options; /* with the names that the outputs really get */
    arena names;
    int ranks;     /* those without a domain included */
    md_system sys; /* with the positions and the box that the plan is for */
    periodic_box input_box;
    replica_profile profile; /* with -replex or -rest2 */
    host_tables tables;
    name_lock checkpoint_name;
    resumption from;
    md_state state; /* to start from, with its groups whole */
    hardware_choice hardware;
    run_plan plan;
    bool is_long;                   /* so it may tune */
    int input_grid[3], input_order; /* of PME; `sys` may have been given others */
    mesh_verdict resumed_mesh;      /* on the prolate split, for the checkpoint's state */
} preparation;

/* Collective. Writes nothing that lasts. preparation_free must follow, even after a failure. */
bool preparation_make(preparation *p, const run_options *options, const rank_set *ranks,
                      error *err);
void preparation_free(preparation *p);

/* For a rank that writes nothing, once its engine has its atoms. Releases all that grows with the
 * whole system, and leaves only the options, the plan and those settings that are not in arrays. */
void preparation_shed(preparation *p);

/* A minimisation or a rerun, as against dynamics. */
static inline bool preparation_evaluates(const preparation *p)
{
    return !options_run_dynamics(&p->options, &p->sys.settings);
}

/* The input, as it would be with this state in it. They share their memory. */
md_system preparation_system_at(const md_system *sys, const md_state *state);

/* For a box from another program or from a trajectory, which does not say how its vectors follow
 * from the input's. Reduces it, and guesses that. */
void preparation_adopt_box(const preparation *p, coupling_state *coupling);

/* Of dynamics that starts or resumes at `first`. */
int64_t preparation_last_step(const run_options *options, const run_settings *s, int64_t first);
/* For a run that starts with a search. */
schedule preparation_schedule(const preparation *p);

/* The state to replay from, if this run could resume to the bit that way; else NULL. */
const md_state *preparation_replay_origin(const preparation *p);

#endif

#include "loop/mesh_check.h"

#include "core/constants.h"
#include "core/partition.h"
#include "core/snapshot.h"
#include "plan/mesh_choice.h"
#include "plan/planner.h"

#include <inttypes.h>

/* The first rank works alone while all GPUs wait. These keep that to about 0.2% of their time. */
enum { INTERVAL = 200000, DOMAINS_PER_INTERVAL = 8, ATOMS_PER_PIECE = 60000 };

static int64_t interval_of(const run_plan *plan)
{
    return (int64_t)INTERVAL * int_ceil_div(plan->domains, DOMAINS_PER_INTERVAL);
}

/* At the first search of each interval. The steps alone decide, so a resumed run checks where an
 * uninterrupted one does. */
static bool is_due(const replanner *r, int64_t step)
{
    const int64_t interval = interval_of(r->plan);
    const int64_t into_interval = (step % interval + interval) % interval;
    return into_interval < r->plan->search_interval &&
           step - into_interval > r->sys->settings.first_step;
}

/* Collective. */
static bool judge(const replanner *r, const periodic_box *box, int64_t step, mesh_verdict *found,
                  error *err)
{
    engine *e = r->e;
    snapshot taken = {0};
    snapshot_fetch_records(&taken, e);
    if (engine_check(e, err) && e->ranks->rank == 0) {
        arena pool = {0};
        md_system now = *r->sys;
        now.box = *box;
        now.x = ARENA_NEW(&pool, vec3, e->atom_count);
        now.v = ARENA_NEW(&pool, vec3, e->atom_count);
        const spectrum_sample sample = {e->atom_count / r->plan->domains / ATOMS_PER_PIECE,
                                        step / interval_of(r->plan)};
        if (snapshot_order(&taken, e->atom_count, step, now.x, now.v, NULL, err)) {
            *found = mesh_judge_prolate(&now, sample);
        }
        arena_free(&pool);
    }
    memory_free(taken.atoms);
    if (!ranks_agree(e->ranks, err)) {
        return false;
    }
    ranks_broadcast(e->ranks, found, sizeof *found);
    return true;
}

static bool leave_prolate(replanner *r, const periodic_box *box, int64_t step, mesh_verdict why,
                          error *err)
{
    run_settings *s = &r->sys->settings;
    mesh_leave_prolate(s, r->plan->on_gpu);
    if (r->log && *r->log) {
        fprintf(*r->log,
                "Changed from the prolate split to the input's PME at step %" PRId64
                ", as %s:\n  a grid of %d x %d x %d with order %d\n\n",
                step, mesh_verdict_text(why), s->grid[0], s->grid[1], s->grid[2], s->pme_order);
    }
    constants_follow_split(r->e, r->sys);
    return replan_for_mesh(r, box, step, err) && engine_resize_mesh(r->e, s, err) &&
           engine_follow_plan(r->e, err);
}

static bool enlarge_grid(const replanner *r, int64_t step, error *err)
{
    const run_settings *s = &r->sys->settings;
    if (r->log && *r->log) {
        fprintf(*r->log,
                "Enlarged the PME grid to %d x %d x %d at step %" PRId64
                ", as the box has grown\n\n",
                s->grid[0], s->grid[1], s->grid[2], step);
    }
    plan_allow_for_grid(r->plan, s);
    return engine_resize_mesh(r->e, s, err);
}

bool mesh_check_after_search(replanner *r, const periodic_box *box, int64_t step, bool *has_changed,
                             error *err)
{
    run_settings *s = &r->sys->settings;
    *has_changed = mesh_follow_box(s, box);
    if (*has_changed) {
        return enlarge_grid(r, step, err);
    }
    if (!settings_use_prolate(s) || !r->plan->is_dynamics ||
        !(r->has_foreign_state || is_due(r, step))) {
        return true;
    }
    r->has_foreign_state = false;
    mesh_verdict found = MESH_HOLDS;
    if (!judge(r, box, step, &found, err)) {
        return false;
    }
    *has_changed = found != MESH_HOLDS;
    return !*has_changed || leave_prolate(r, box, step, found, err);
}

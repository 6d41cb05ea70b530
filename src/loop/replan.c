#include "loop/replan.h"

#include "plan/conditions.h"
#include "plan/planner.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* What each rank tells the first. */
typedef struct {
    motion_state motion;
    int neighbours;
} rank_motion;

/* What the first rank tells the others. */
typedef struct {
    verdict found;
    bool has_failed;
    run_plan plan;
} decision;

/* Collective. The result is the first rank's. */
static motion_sample gather_motion(const engine *e, const steps_done *done)
{
    const int count = e->ranks->rank == 0 ? e->ranks->count : 1;
    rank_motion *each = memory_alloc((size_t)count, sizeof *each);
    each[0] = (rank_motion){done->read->motion, done->read->search.neighbours};
    ranks_gather(e->ranks, each, 1, sizeof *each);
    motion_sample all = {engine_searched_step(e), done->step, .sampled_atoms = e->s.sample_count,
                         .box = done->read->box};
    for (const rank_motion *rank = each; rank < each + count; rank++) {
        for (int level = 0; level < LIST_LEVELS; level++) {
            const list_motion *own = &rank->motion.lists[level];
            all.lists[level].contraction = own->contraction;
            all.lists[level].farthest = fmaxf(all.lists[level].farthest, own->farthest);
            all.lists[level].extent = fmaxf(all.lists[level].extent, own->extent);
        }
        all.kinetic[0] += rank->motion.kinetic[0];
        all.kinetic[1] += rank->motion.kinetic[1];
        all.neighbours += rank->neighbours;
    }
    all.neighbours = done->has_searched && !done->is_halted ? all.neighbours : -1;
    memory_free(each);
    return all;
}

static void print_reasons(FILE *log, unsigned changes, const plan_conditions *conditions)
{
    const double *speed = conditions->speed;
    const double *contraction = conditions->contraction;
    const struct {
        const char *before;
        double value;
        const char *after;
    } reasons[] = {
        {"atoms that move", fmax(speed[0], speed[1]), " nm a step"},
        {"a box that shrinks by", 100 * fmax(contraction[0], contraction[1]), "% at a time"},
        {"a temperature of", conditions->temperature, " K"},
        {"a density of", conditions->density, " atoms/nm^3"},
        {"a box of", box_volume(&conditions->box), " nm^3"},
        {"a calmer system, at", conditions->temperature, " K"},
        {"the input's PME, in a box of", box_volume(&conditions->box), " nm^3"},
    };
    const char *separator = "";
    for (int k = 0; k < LENGTH(reasons); k++) {
        if (changes >> k & 1) {
            fprintf(log, "%s %s %.4g%s", separator, reasons[k].before, reasons[k].value,
                    reasons[k].after);
            separator = ", and for";
        }
    }
}

static void tell(const replanner *r, const run_plan *plan, unsigned changes, int64_t step)
{
    FILE *log = r->log ? *r->log : NULL;
    const bool has_new_grid = memcmp(plan->cells, r->plan->cells, sizeof plan->cells) != 0;
    if (!log || (plan_lists_are_same(plan, r->plan) && !has_new_grid)) {
        return;
    }
    fprintf(log, "Replanned from step %" PRId64 " for", step);
    print_reasons(log, changes, &plan->conditions);
    fprintf(log, ":\n  pair lists of %.3f nm every %d steps, pruned to %.3f nm every %d",
            plan->outer_radius, plan->search_interval, plan->inner_radius, plan->prune_interval);
    if (has_new_grid) {
        fprintf(log, "; %d x %d x %d domains", plan->cells[0], plan->cells[1], plan->cells[2]);
    }
    fputs("\n\n", log);
}

static void revise(const replanner *r, const periodic_box *box, int64_t step, decision *d,
                   error *err)
{
    error obstacle = {0};
    d->plan.conditions.is_revised = true;
    d->plan.conditions.box = *box;
    d->found.is_revised = true;
    d->has_failed = !plan_revise(r->sys, r->options, &d->plan, &obstacle);
    if (d->has_failed) {
        error_set(err, STATUS_FAILED, "step %" PRId64 ": %s", step, obstacle.text);
    }
}

/* Steps that went wrong with long-lived lists and right without them had atoms too fast for those.
 */
static void decide_carefully(replanner *r, const motion_sample *seen, bool is_over, decision *d,
                             error *err)
{
    r->fastest = fmax(r->fastest, seen->lists[LIST_OUTER].farthest);
    if (is_over) {
        conditions_allow_speed(r->fastest, &d->plan.conditions);
        revise(r, &seen->box, seen->step, d, err);
        tell(r, &d->plan, CHANGE_SPEED, seen->step);
    }
}

static void decide(const replanner *r, const motion_sample *seen, bool has_searched, decision *d,
                   error *err)
{
    const unsigned raised = conditions_raise(r->sys, r->plan, seen, &d->plan.conditions);
    const unsigned changes = raised || !has_searched
                                 ? raised
                                 : conditions_review(r->sys, r->plan, seen, &d->plan.conditions);
    if (!changes) {
        return;
    }
    revise(r, &seen->box, seen->step, d, err);
    /* Lists that the new conditions leave as they are have been good enough for them. */
    d->found.must_repeat = raised & CHANGE_SPEED || !has_searched ||
                           (raised && !plan_lists_are_same(&d->plan, r->plan));
    tell(r, &d->plan, changes, d->found.must_repeat ? seen->searched : seen->step);
}

static bool share(replanner *r, decision *d, error *err)
{
    ranks_broadcast(r->e->ranks, d, sizeof *d);
    *r->plan = d->plan;
    return !d->has_failed || ranks_agree(r->e->ranks, err);
}

bool replan_after_steps(replanner *r, const steps_done *done, verdict *found, error *err)
{
    if (done->has_fault) {
        /* What was measured after a fault means nothing. */
        *found = (verdict){.must_repeat = done->step - engine_searched_step(r->e) > 1};
        r->is_careful = true;
        r->careful_until = done->step;
        r->fastest = 0;
        return true;
    }
    const motion_sample seen = gather_motion(r->e, done);
    const bool care_is_over = done->has_searched && done->step >= r->careful_until;
    decision d = {.plan = *r->plan};
    if (r->e->ranks->rank == 0 && r->is_careful) {
        decide_carefully(r, &seen, care_is_over, &d, err);
    } else if (r->e->ranks->rank == 0) {
        decide(r, &seen, done->has_searched, &d, err);
    }
    r->is_careful &= !care_is_over;
    const bool ok = share(r, &d, err);
    *found = d.found;
    return ok;
}

bool replan_for_box(replanner *r, const periodic_box *box, int64_t step, bool *is_revised,
                    error *err)
{
    *is_revised = !plan_fits_box(r->plan, box);
    decision d = {.plan = *r->plan};
    if (*is_revised && r->e->ranks->rank == 0) {
        revise(r, box, step, &d, err);
        tell(r, &d.plan, CHANGE_BOX, step);
    }
    return !*is_revised || share(r, &d, err);
}

bool replan_for_mesh(replanner *r, const periodic_box *box, int64_t step, error *err)
{
    decision d = {.plan = *r->plan};
    if (r->e->ranks->rank == 0) {
        revise(r, box, step, &d, err);
        plan_choose_fft_ranks(&d.plan, &r->sys->settings, r->options);
        tell(r, &d.plan, CHANGE_SPLIT, step);
    }
    return share(r, &d, err);
}

bool replan_domains(replanner *r, const periodic_box *box, int64_t step, error *err)
{
    decision d = {.plan = *r->plan};
    if (r->e->ranks->rank == 0) {
        /* With a margin, so that rounding cannot bring the same grid and the same zones again. */
        d.plan.term_cutoff = 1.02 * r->e->comm_cutoff;
        revise(r, box, step, &d, err);
        tell(r, &d.plan, CHANGE_BOX, step);
    }
    return share(r, &d, err);
}

#include "run/minimise.h"

#include "run/delivery.h"
#include "run/faults.h"
#include "run/step.h"

#include <inttypes.h>
#include <string.h>

/* GROMACS's, so that the same input takes the same steps. */
static const double growth = 1.2, shrinkage = 0.5;
static const double shortest_step = 1e-6; /* nm */

typedef struct {
    const evaluator *run;
    const run_settings *settings;
    evaluation lowest;
    int64_t constraints, step, accepted;
    double length;     /* nm, of the next move of the atom with the strongest force */
    bool was_accepted; /* the last trial */
} descent;

static double strongest_force(const evaluation *found)
{
    const uint32_t bits = (uint32_t)(found->strongest_force >> 32);
    float square = 0;
    memcpy(&square, &bits, sizeof square);
    return sqrtf(square);
}

static int strongest_atom(const evaluation *found)
{
    return (int)(uint32_t)found->strongest_force + 1;
}

static void advance(const descent *d)
{
    engine *e = d->run->e;
    const float factor = (float)(d->length / strongest_force(&d->lowest));
    e->device->upload(e->device, &e->s.state->descent_factor, &factor, sizeof factor);
    engine_steps(e, STEP_DESCEND, 0);
}

/* Forces do not survive a search, so those of the lowest state are found again. That is no step. */
static bool retreat(const descent *d)
{
    const evaluator *run = d->run;
    const loop_result before = *run->result;
    const int64_t previous = d->step - 1;
    engine_steps(run->e, STEP_DESCEND | STEP_RETREAT, 0);
    run->e->device->upload(run->e->device, &run->e->s.state->step, &previous, sizeof previous);
    const bool ok = loop_evaluate(run, d->step, &(evaluation){0});
    run->result->steps = before.steps;
    run->result->stopped = run->result->stopped ? run->result->stopped : before.stopped;
    return ok;
}

static bool save_frame(const descent *d, unsigned parts)
{
    const frame_request request = {d->step, (double)d->step, parts};
    return !parts ||
           deliver_frame(d->run->e, d->run->out, request, &d->lowest.record.box, d->run->err);
}

static bool has_converged(const descent *d)
{
    return strongest_force(&d->lowest) < d->settings->descent_tolerance;
}

static bool is_usable(const evaluation *found)
{
    return isfinite(record_potential(&found->record)) && isfinite(strongest_force(found));
}

/* Besides a gross error, each constraint may gain one of a part in a thousand. */
static bool is_lower(const descent *d, const evaluation *trial)
{
    const double allowed = WORST_DESCENT_ERROR2 + 1e-6 * (double)d->constraints;
    return is_usable(trial) &&
           record_potential(&trial->record) < record_potential(&d->lowest.record) &&
           trial->record.constraint_error2 < d->lowest.record.constraint_error2 + allowed;
}

/* Ends at the lowest state. */
static bool try_state(descent *d)
{
    const evaluator *run = d->run;
    evaluation trial;
    if (!loop_evaluate(run, d->step, &trial)) {
        return false;
    }
    if (d->step == 0 && !is_usable(&trial)) {
        const fault found = {1, FAULT_NOT_FINITE, d->step, 1, {strongest_atom(&trial) - 1}};
        return fault_report(run->e, run->out, &found, d->step, run->err);
    }
    const double potential = record_potential(&trial.record);
    if (run->out && run->options->verbose) {
        fprintf(stderr, "Step=%5" PRId64 ", Dmax= %6.1e nm, Epot= %12.5e Fmax= %11.5e, atom= %d\n",
                d->step, d->length, potential, strongest_force(&trial), strongest_atom(&trial));
    }
    d->was_accepted = d->step == 0 || is_lower(d, &trial);
    d->length *= d->step == 0 ? 1 : d->was_accepted ? growth : shrinkage;
    if (!d->was_accepted) {
        return retreat(d);
    }
    d->lowest = trial;
    d->accepted++;
    if (run->out) {
        outputs_add_evaluation(run->out, &trial.record, (double)d->step, run->err);
    }
    return ranks_agree(run->e->ranks, run->err);
}

static unsigned parts_due(const descent *d)
{
    return d->was_accepted ? frame_parts_due(d->settings, d->accepted) & (FRAME_X | FRAME_F) : 0;
}

/* In mdrun's words, which scripts look for. */
static void print_outcome(FILE *out, const descent *d)
{
    const double tolerance = d->settings->descent_tolerance;
    fputs("\nSteepest Descents ", out);
    if (has_converged(d)) {
        fprintf(out, "converged to Fmax < %g in %" PRId64 " steps\n", tolerance, d->step);
    } else if (d->length < shortest_step) {
        fprintf(out,
                "converged to machine precision in %" PRId64
                " steps,\nbut did not reach the requested Fmax < %g.\n",
                d->step, tolerance);
    } else {
        fprintf(out, "did not converge to Fmax < %g in %" PRId64 " steps.\n", tolerance, d->step);
    }
    fprintf(out, "Potential Energy  = %14.7e\n", record_potential(&d->lowest.record));
    fprintf(out, "Maximum force     = %14.7e on atom %d\n", strongest_force(&d->lowest),
            strongest_atom(&d->lowest));
    fprintf(out, "Norm of force     = %14.7e\n\n",
            sqrt(d->lowest.record.force2 / d->run->out->energies.sys->top.atom_count));
}

static bool finish(descent *d, bool writes_gro)
{
    const evaluator *run = d->run;
    d->step++; /* mdrun gives the last frame the number of steps */
    if (run->out) {
        print_outcome(outputs_log(run->out), d);
        print_outcome(stderr, d);
    }
    return save_frame(d, FRAME_X | (d->settings->every.forces > 0 ? FRAME_F : 0U) |
                             (writes_gro ? FRAME_FINAL : 0U));
}

bool minimise(const evaluator *run, const md_system *sys, const schedule *plan)
{
    descent d = {run, plan->settings, .constraints = topology_count_constraints(&sys->top),
                 .length = plan->settings->descent_step};
    for (; try_state(&d); d.step++) {
        if (has_converged(&d) || d.step == plan->last || d.length < shortest_step ||
            strongest_force(&d.lowest) == 0) {
            run->result->stopped = STOP_NONE;
            return finish(&d, plan->final_structure);
        }
        if (run->result->stopped != STOP_NONE) {
            return finish(&d, false);
        }
        if (!save_frame(&d, parts_due(&d))) {
            return false;
        }
        advance(&d);
    }
    return false;
}

#include "run/minimise.h"

#include "run/delivery.h"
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
    int64_t step, accepted;
    double length; /* nm, of the next move of the atom with the strongest force */
    bool is_at_lowest;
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

static void move(const descent *d, step_kind kind, double factor)
{
    engine *e = d->run->e;
    const float value = (float)factor;
    e->device->upload(e->device, &e->s.state->descent_factor, &value, sizeof value);
    engine_steps(e, STEP_DESCEND | kind, 0);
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

static bool try_state(descent *d)
{
    const evaluator *run = d->run;
    evaluation trial;
    if (!loop_evaluate(run, d->step, &trial)) {
        return false;
    }
    if (d->step == 0 && !is_usable(&trial)) {
        return error_set(run->err, STATUS_FAILED,
                         "the energy or the force on atom %d is not finite; atoms overlap in the "
                         "starting structure",
                         strongest_atom(&trial));
    }
    const double potential = record_potential(&trial.record);
    if (run->out && run->options->verbose) {
        fprintf(stderr, "Step=%5" PRId64 ", Dmax= %6.1e nm, Epot= %12.5e Fmax= %11.5e, atom= %d\n",
                d->step, d->length, potential, strongest_force(&trial), strongest_atom(&trial));
    }
    d->is_at_lowest =
        d->step == 0 || (is_usable(&trial) && potential < record_potential(&d->lowest.record));
    d->length *= d->step == 0 ? 1 : d->is_at_lowest ? growth : shrinkage;
    if (!d->is_at_lowest) {
        return true;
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
    return d->is_at_lowest ? trajectory_parts_due(d->settings, d->accepted) & (FRAME_X | FRAME_F)
                           : 0;
}

/* In mdrun's words, which scripts look for. */
static void print_outcome(FILE *out, const descent *d)
{
    const double tolerance = d->settings->descent_tolerance;
    fputs("\nSteepest Descents ", out);
    if (has_converged(d)) {
        fprintf(out, "converged to Fmax < %g in %" PRId64 " steps\n", tolerance, d->step + 1);
    } else if (d->length < shortest_step) {
        fprintf(out,
                "converged to machine precision in %" PRId64
                " steps,\nbut did not reach the requested Fmax < %g.\n",
                d->step + 1, tolerance);
    } else {
        fprintf(out, "did not converge to Fmax < %g in %" PRId64 " steps.\n", tolerance,
                d->step + 1);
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
    if (!d->is_at_lowest) {
        const loop_result before = *run->result;
        move(d, STEP_RETREAT, 1);
        if (!loop_evaluate(run, d->step, &(evaluation){0})) {
            return false;
        }
        *run->result = before;
    }
    if (run->out) {
        print_outcome(outputs_log(run->out), d);
        print_outcome(stderr, d);
    }
    return save_frame(d, FRAME_X | (d->settings->every.forces > 0 ? FRAME_F : 0U) |
                             (writes_gro ? FRAME_FINAL : 0U));
}

bool minimise(const evaluator *run, const schedule *plan)
{
    descent d = {run, plan->settings, .length = plan->settings->descent_step};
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
        if (d.is_at_lowest) {
            move(&d, 0, d.length / strongest_force(&d.lowest));
        } else {
            move(&d, STEP_RETREAT, 1 - shrinkage);
        }
    }
    return false;
}

/* An example of a module: the ratchet of adiabatic-bias dynamics (Marchi and Ballone, J. Chem.
 * Phys. 110, 3697, 1999). Two atoms may come closer freely, and a spring holds them back if they
 * part.
 *
 * In the .mdp, userint1 and userint2 are the atoms, counted from 1, userreal1 is the spring
 * constant, and userint3 is the number of steps between the rows of ratchet.xvg. */
#include "core/energy_record.h"
#include "core/exchanges.h"
#include "core/module.h"
#include "forces/ratchet/arguments.h"
#include "plan/schedule.h"

typedef struct {
    ratchet_arguments constants;
    int positions; /* a reduction */
    int interval;
} ratchet;

static bool is_on(const md_system *sys, const run_options *options)
{
    (void)options;
    return sys->settings.user_reals[0] != 0;
}

static void *create(const setup *at)
{
    const run_settings *s = &at->sys->settings;
    const int64_t first = s->user_integers[0];
    const int64_t second = s->user_integers[1];
    const int count = at->sys->top.atom_count;
    if (!is_on(at->sys, at->options)) {
        return NULL;
    }
    if (first < 1 || second < 1 || first > count || second > count ||
        !(fabs(s->user_reals[0]) < 1e30)) {
        error_set(at->err, STATUS_BAD_INPUT,
                  "the ratchet needs two atoms from 1 to %d, and a finite spring", count);
        return NULL;
    }
    ratchet *self = SETUP_NEW(at, ratchet);
    ratchet_arguments *a = &self->constants;
    a->pair = setup_atom_set(at, (int[]){(int)first - 1, (int)second - 1}, 2);
    a->k = (float)s->user_reals[0];
    a->closest = setup_state(at, "ratchet", &(double){MAX_LENGTH}, 1);
    a->first_sum = setup_sums(at, RATCHET_SUMS);
    setup_energy(at, ENERGY_IS_POTENTIAL, a->first_sum + RATCHET_ENERGY, "kJ/mol", "Ratchet");
    self->positions = setup_reduction(at, 6);
    self->interval = s->user_integers[2];
    return self;
}

static step_kind due(const void *self, int64_t step)
{
    return step_is_due(step, ((const ratchet *)self)->interval) ? STEP_RECORD : 0;
}

static void add_forces(const void *self, engine *e, step_kind kind)
{
    const ratchet *own = self;
    ratchet_arguments a = own->constants;
    a.positions = engine_reduction(e, own->positions);
    a.box = &e->s.state->box;
    a.xq = e->s.xq;
    a.f = local_forces(&e->s);
    engine_run(e, &offer_position_stage, &a, 2, kind);
    exchange_reduction(e, own->positions);
    engine_run(e, &ratchet_stage, &a, 1, kind);
}

static void write_header(const void *self, FILE *out, const run_options *options)
{
    (void)self;
    xvg_write_header(out, options->xvg, "Ratchet", "Distance, and the least so far (nm)");
}

static void write_step(const void *self, FILE *out, const step_output *step)
{
    const ratchet *own = self;
    if (step->record && step_is_due(step->step, own->interval)) {
        const double *sums = step->record->sums + own->constants.first_sum;
        fprintf(out, "%.4f %.7f %.7f\n", step->time, sums[RATCHET_DISTANCE], sums[RATCHET_CLOSEST]);
    }
}

static const file_type ratchet_file = {
    .option = "ratchet",
    .usual_name = "ratchet",
    .extensions = ".xvg",
    .role = "the ratchet's distances",
    .needs_option = true,
    .is_written = is_on,
    .write_header = write_header,
    .write_step = write_step,
};

const module_type ratchet_module = {
    .files = MODULE_FILES(&ratchet_file),
    .create = create,
    .due = due,
    .hooks[HOOK_FORCES] = add_forces,
};

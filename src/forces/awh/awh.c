/* The accelerated weight histogram method: biases that adapt until the coordinates have a target
 * distribution, and so give their potential of mean force. Every rank keeps all of each bias. */
#include "core/energy_record.h"
#include "core/module.h"
#include "forces/alchemy/mover.h"
#include "forces/awh/block.h"
#include "forces/awh/messages.h"
#include "forces/awh/sharing.h"
#include "forces/awh/start.h"
#include "forces/pull/external.h"
#include "plan/schedule.h"

typedef struct {
    awh_arguments arguments;
    host_bias *biases;
    int sample_interval, output_interval;
    int64_t update_interval;
    step_kind samples, updates, reports;
    step_kind moves_lambda; /* 0 unless that is a dimension */
    bool pulls, follows_metric;
    const replica *walkers; /* for each bias that is shared; NULL if none is */
    int walker_count;
    pool_journal journal;
} awh;

static void run(const awh *own, engine *e, stream_id on, launch what)
{
    what.arguments = &own->arguments;
    what.items *= own->arguments.bias_count;
    what.on = on;
    what.counts_as = PHASE_LISTED;
    what.leaves_room_for_fft = engine_is_small(e);
    engine_launch(e, what);
}

static void weigh(const awh *own, engine *e, stream_id on, step_kind kind, weighing purpose)
{
    const awh_arguments *a = &own->arguments;
    const bool needs_weights = a->is_convolved || purpose == WEIGH_SAMPLE;
    if (needs_weights) {
        run(own, e, on, (launch){&awh_weigh_stage, .items = a->most_chunks, kind, (int)purpose});
    }
    if (!needs_weights || a->most_chunks > 1) {
        run(own, e, on, (launch){&awh_conclude_stage, .items = 1, kind, (int)purpose});
    }
}

static void run_passes(const awh *own, engine *e, stream_id on, step_kind kind, int first, int last)
{
    const int teams = own->arguments.most_teams;
    for (int pass = first; pass <= last; pass = teams == 1 ? PASSES : pass + 1) {
        run(own, e, on,
            (launch){&awh_update_stage, .items = teams, kind,
                     pass * PASSES + (teams == 1 ? last : pass)});
    }
}

static bool needs_friction(const awh *own, step_kind kind)
{
    return kind & own->reports || (kind & own->updates && own->follows_metric);
}

static void finish_learning(const awh *own, engine *e, stream_id on, step_kind kind, int first_pass)
{
    if (kind & own->updates) {
        run_passes(own, e, on, kind, first_pass, PASS_SETTLE);
    }
    if (kind & own->updates && own->arguments.is_convolved) {
        weigh(own, e, on, kind, WEIGH_AGAIN);
    }
    if (kind & own->reports) {
        run(own, e, on, (launch){&awh_report_stage, .items = own->arguments.most_teams, kind});
    }
}

/* All that follows the forces, which an update changes only from the next step on. Walkers finish
 * it when they meet. */
static void learn(const awh *own, engine *e, stream_id on, step_kind kind)
{
    if (kind & own->samples) {
        run(own, e, on, (launch){&awh_sample_stage, .items = own->arguments.most_neighbours, kind});
    }
    if (needs_friction(own, kind)) {
        run_passes(own, e, on, kind, PASS_FRICTION, PASS_FRICTION);
    }
    if (!own->walkers) {
        finish_learning(own, e, on, kind, PASS_OWN_WEIGHTS);
    } else if (kind & own->updates) {
        run_passes(own, e, on, kind, PASS_OWN_WEIGHTS, PASS_MARK);
    }
}

/* A sample along lambda needs the energies of the states, so it cannot run beside the pairs. */
static bool learns_late(const awh *own, step_kind kind)
{
    return !own->pulls || (own->moves_lambda && kind & own->samples);
}

static void add_forces(const void *self, engine *e, step_kind kind)
{
    const awh *own = self;
    if (!learns_late(own, kind)) {
        weigh(own, e, STREAM_BIAS, kind, kind & own->samples ? WEIGH_SAMPLE : WEIGH_FORCE);
        learn(own, e, STREAM_BIAS, kind);
    }
}

static void choose_state(const void *self, engine *e, step_kind kind)
{
    const awh *own = self;
    weigh(own, e, STREAM_MAIN, kind, WEIGH_SAMPLE);
    if (own->pulls) {
        engine_order(e, STREAM_MAIN, STREAM_BIAS);
    }
}

static void after_update(const void *self, engine *e, step_kind kind)
{
    if (learns_late(self, kind)) {
        learn(self, e, STREAM_MAIN, kind);
    }
}

/* The step 0 only draws an umbrella. A report waits on the device like a snapshot, and the events
 * of a test for a covering go to the host in a record. */
static step_kind due(const void *self, int64_t step)
{
    const awh *own = self;
    step_kind kind = step_is_due(step, own->output_interval) ? own->reports | STEP_SNAPSHOT : 0;
    kind |= step_is_due(step, own->sample_interval) ? own->samples | own->moves_lambda : 0;
    if (step > 0 && step % own->update_interval == 0) {
        kind |= own->updates;
        for (int i = 0; i < own->arguments.bias_count; i++) {
            kind |= step % own->biases[i].on_device.rules.check_interval == 0 ? STEP_RECORD : 0;
        }
    }
    return own->walkers && kind & (own->updates | own->reports) ? kind | STEP_MEETS : kind;
}

static bool meet(void *self, engine *e, int64_t step, error *err)
{
    awh *own = self;
    const step_kind kind = due(own, step);
    const pooling what = {step, (kind & own->updates) != 0, needs_friction(own, kind)};
    if (!sharing_pool(&own->journal, own->biases, own->arguments.bias_count, own->walkers,
                      own->walker_count, e, what, err)) {
        return false;
    }
    own->arguments.records = e->s.records;
    e->steps_ahead = -1;
    finish_learning(own, e, STREAM_MAIN, kind, PASS_TOTALS);
    e->steps_ahead = 0;
    return true;
}

static void destroy(void *self)
{
    sharing_forget(&((awh *)self)->journal);
}

static const char *explain(const void *self, const module_fault *what, const topology *top,
                           arena *pool)
{
    (void)top;
    return bias_explain_fault(&((const awh *)self)->biases[what->indices[0]], what, pool);
}

static void connect(const setup *at, awh *self, const awh_bias *given, bias_tables *t)
{
    for (int d = 0; d < given->dimension_count; d++) {
        if (given->dimensions[d].provider == AWH_FROM_PULL) {
            const pull_external coordinate =
                pull_external_claim(at, given->dimensions[d].coordinate, "awh");
            t->values[d] = coordinate.value;
            t->forces[d] = coordinate.force;
            self->pulls = true;
        } else {
            const lambda_mover mover = lambda_mover_claim(at, self, choose_state);
            t->values[d] = mover.state;
            self->arguments.state_energies = mover.energies;
            self->arguments.state_slopes = mover.slopes;
            self->arguments.next_state = mover.next_state;
            self->moves_lambda = mover.kind;
        }
    }
}

static void create_biases(const setup *at, awh *self)
{
    const run_settings *s = &at->sys->settings;
    awh_arguments *a = &self->arguments;
    self->biases = ARENA_NEW(&at->e->declared.pool, host_bias, a->bias_count);
    for (int i = 0; i < a->bias_count; i++) {
        host_bias *b = &self->biases[i];
        bias_describe(s, &s->awh.biases[i], at->options, b);
        bias_allocate(at, b);
        connect(at, self, &s->awh.biases[i], &b->on_device);
        a->most_chunks = int_max(a->most_chunks, b->on_device.chunks);
        a->most_teams = int_max(a->most_teams, b->on_device.teams);
        a->most_neighbours = int_max(a->most_neighbours, b->on_device.grid.neighbours);
        self->follows_metric |= b->on_device.rules.metric_limit > 0;
    }
    biases_start(at, self->biases);
    bias_tables *tables = memory_alloc((size_t)a->bias_count, sizeof *tables);
    for (int i = 0; i < a->bias_count; i++) {
        tables[i] = self->biases[i].on_device;
    }
    a->biases = setup_upload(at, tables, (size_t)a->bias_count * sizeof *tables);
    memory_free(tables);
}

static void *create(const setup *at)
{
    const run_settings *s = &at->sys->settings;
    if (s->awh.bias_count == 0) {
        return NULL;
    }
    if (at->options->rerun) {
        error_set(at->err, STATUS_UNSUPPORTED,
                  "%s needs what Sundog does not support: -rerun with AWH", at->options->input);
        return NULL;
    }
    awh *self = SETUP_NEW(at, awh);
    self->arguments = (awh_arguments){.bias_count = s->awh.bias_count,
                                      .is_convolved = s->awh.potential == AWH_CONVOLVED,
                                      .thermal_energy = awh_thermal_energy(s),
                                      .sample_time = s->awh.sample_interval * s->dt,
                                      .seed = s->awh.seed,
                                      .state = at->e->s.state,
                                      .fault = setup_fault(at, self, explain),
                                      .adds_sums = at->e->ranks->rank == 0,
                                      .energy_sum = pull_energy_sum(at),
                                      .first_sum = setup_sums(at, BIAS_SUMS * s->awh.bias_count)};
    self->walkers = at->options->walkers;
    self->walker_count = at->options->walker_count;
    self->sample_interval = s->awh.sample_interval;
    self->output_interval = s->awh.output_interval;
    self->update_interval = (int64_t)s->awh.sample_interval * s->awh.samples_per_update;
    self->samples = setup_step_flag(at);
    self->updates = setup_step_flag(at);
    self->reports = setup_step_flag(at);
    create_biases(at, self);
    return self;
}

static void start_log(const void *self, FILE *log)
{
    const awh *own = self;
    for (int i = 0; i < own->arguments.bias_count; i++) {
        bias_introduce(log, &own->biases[i], i + 1);
    }
}

static void write_log(const void *self, FILE *log, const step_output *step)
{
    const awh *own = self;
    for (int i = 0; i < own->arguments.bias_count; i++) {
        bias_tell_events(log, &own->biases[i], i + 1,
                         step->record->sums + own->arguments.first_sum + BIAS_SUMS * i, step->time);
    }
}

static void add_blocks(const void *self, backend *device, edr_frame *fr, arena *pool)
{
    const awh *own = self;
    if (step_is_due(fr->step, own->output_interval)) {
        ARENA_APPEND(pool, fr->blocks, fr->block_count) =
            biases_block(own->biases, own->arguments.bias_count, device, pool);
    }
}

const module_type awh_module = {
    .provides = MODULE_PROVIDES("AWH"),
    .create = create,
    .destroy = destroy,
    .due = due,
    .meet = meet,
    .hooks = {[HOOK_BESIDE_PAIRS] = add_forces, [HOOK_AFTER_UPDATE] = after_update},
    .start_log = start_log,
    .write_log = write_log,
    .add_blocks = add_blocks,
};

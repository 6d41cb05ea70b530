/* Alchemical free energies. The ordinary pairs, terms and mesh leave out all that is perturbed, and
 * this adds it beside them. */
#include "core/exchanges.h"
#include "core/module.h"
#include "forces/alchemy/dhdl.h"
#include "forces/alchemy/foreign.h"
#include "forces/alchemy/mover.h"
#include "forces/alchemy/tables.h"
#include "forces/mesh/mesh.h"
#include "options/messages.h"

extern const module_type alchemy_module;

/* All zeros unless a module moves the state. */
typedef struct {
    const void *self;
    state_chooser choose;
    step_kind chooses; /* the flag of its steps */
    int reduction, sum_count;
    bool follows_pulling;
    mover_arguments arguments;
} moved_state;

typedef struct {
    /* The stages' arguments, without the engine's arrays. */
    interaction_arguments interactions;
    atom_arguments atoms;
    moving_arguments moving;
    totals_arguments totals;

    perturbed_summary has;
    int moving_count;
    int64_t term_count;
    int reference_arrays[ENDS]; /* negative if there are none */
    bool has_changes_mesh;
    mesh_forces changes; /* the mesh of the charges' changes */
    step_kind samples;   /* the flag of steps with foreign energies */
    dhdl_layout dhdl;
    moved_state mover;
    const double *mass_steps; /* if it exchanges: each state's mass-lambda, less its own */
} alchemy;

/* Other exchanges evaluate the other replicas' states instead. */
static bool exchanges_by_foreign_energies(const setup *at)
{
    return at->options->exchange_interval > 0 && !replex_options_evaluate(&at->options->replex) &&
           at->sys->settings.free_energy.initial_state >= 0;
}

static alchemy_states declare_states(const setup *at)
{
    static const char *const names[] = {"dVremain/dl", "dEkin/dl",    "dVcoul/dl",
                                        "dVvdw/dl",    "dVbonded/dl", "dVrestraint/dl"};
    const run_settings *s = &at->sys->settings;
    alchemy_states states = {.path = lambda_path_of(s)};
    const bool is_moved = settings_move_lambda_state(s);
    states.foreign = exchanges_by_foreign_energies(at) ? (state_range){0, states.path.state_count}
                     : dhdl_is_wanted(s) || is_moved   ? foreign_states(&s->free_energy)
                                                       : (state_range){0};
    states.first_sum = setup_sums(at, ALCHEMY_FOREIGN + (1 + is_moved) * states.foreign.count);
    if (is_moved) {
        states.path.state = &at->e->s.state->coupling.lambda_state;
        states.directions = alchemy_describe_directions(at);
    }
    for (int c = 0; c < LAMBDA_COMPONENTS; c++) {
        states.path.of_state[c] = setup_upload(at, states.path.of_state[c],
                                               (size_t)states.path.state_count * sizeof(double));
        if (c < LENGTH(names) && s->free_energy.dhdl.is_separate[c]) {
            setup_energy(at, ENERGY_IS_DERIVATIVE, states.first_sum + ALCHEMY_SHOWN + c, "kJ/mol",
                         "%s", names[c]);
        }
    }
    return states;
}

/* It has neither velocities nor the forces of constraints. */
static void check_rerun(const setup *at, const perturbed_summary *has)
{
    const topology *top = &at->sys->top;
    for (const parameter_set *set = top->parameters; set < top->parameters + top->parameter_count;
         set++) {
        if (function_is_constraint(set->function) && set->is_perturbed) {
            error_set(
                at->err, STATUS_UNSUPPORTED,
                "%s needs what Sundog does not support: -rerun with constraint lengths that change",
                at->options->input);
        }
    }
    if (has->changes_masses && at->e->ranks->rank == 0 && at->err->code == STATUS_OK) {
        message_send(at->options, SUNDOG_NOTE,
                     "NOTE: a rerun has only potential energies, so its samples lack the part of "
                     "the changing masses.\n");
    }
}

static const double *find_mass_steps(const setup *at)
{
    const free_energy_settings *fep = &at->sys->settings.free_energy;
    const double *lambdas = fep->lambdas[LAMBDA_MASS];
    double *steps = ARENA_NEW(&at->e->declared.pool, double, fep->state_count);
    for (int state = 0; state < fep->state_count; state++) {
        steps[state] = lambdas[state] - lambdas[fep->initial_state];
    }
    return steps;
}

static void *create(const setup *at)
{
    const run_settings *s = &at->sys->settings;
    if (!settings_have_free_energy(s)) {
        return NULL;
    }
    alchemy *self = SETUP_NEW(at, alchemy);
    const alchemy_states states = declare_states(at);
    self->interactions.states = self->atoms.states = self->moving.states = self->totals.states =
        states;
    alchemy_describe_interactions(at, &self->interactions);
    alchemy_describe_totals(at, &self->totals);
    self->has = alchemy_describe_atoms(at, &self->atoms);
    if (at->options->rerun) {
        check_rerun(at, &self->has);
    }
    self->moving_count = states.path.per_step != 0 ? alchemy_describe_moving(at, &self->moving) : 0;
    self->term_count = at->tables->term_totals[TERM_PERTURBED];
    const vec4 *in_b = at->tables->references_b;
    self->reference_arrays[END_A] = in_b ? setup_atom_array(at, at->tables->references) : -1;
    self->reference_arrays[END_B] = in_b ? setup_atom_array(at, in_b) : -1;

    /* One domain on a GPU has streams to spare. Otherwise it follows the first mesh, in its arrays.
     */
    const bool runs_beside = at->e->device->on_gpu && at->e->ranks->count == 1;
    self->has_changes_mesh = settings_use_pme(s) && self->has.changes_charges;
    self->changes = (mesh_forces){runs_beside ? STREAM_GHOST : STREAM_MESH,
                                  .energy_sum = states.first_sum + ALCHEMY_MESH};

    self->mass_steps = exchanges_by_foreign_energies(at) ? find_mass_steps(at) : NULL;
    self->samples = dhdl_is_wanted(s) || self->mass_steps ? setup_step_flag(at) : 0;
    if (dhdl_is_wanted(s)) {
        self->dhdl = dhdl_lay_out(at, states.first_sum, states.foreign.first);
        if (!s->free_energy.dhdl.has_own_file) {
            setup_samples(at, dhdl_blocks(&self->dhdl));
        }
    }
    return self;
}

alchemy_states alchemy_states_of(const void *self)
{
    return ((const alchemy *)self)->totals.states;
}

const void *alchemy_of(const setup *at)
{
    return setup_module(at, &alchemy_module);
}

step_kind alchemy_foreign_flag(const void *self)
{
    const alchemy *own = self;
    return own->mass_steps ? own->samples : 0;
}

energy_parts alchemy_foreign_change(const void *self, const energy_record *record, int state)
{
    const alchemy *own = self;
    const double *sums = record->sums + own->totals.states.first_sum;
    const double kinetic = sums[ALCHEMY_LINEAR + LAMBDA_MASS] * own->mass_steps[state];
    return (energy_parts){sums[ALCHEMY_FOREIGN + state] - kinetic, kinetic};
}

lambda_mover lambda_mover_claim(const setup *at, const void *self, state_chooser choose)
{
    alchemy *own = setup_module(at, &alchemy_module);
    const alchemy_states *states = &own->totals.states;
    const size_t bytes = (size_t)states->foreign.count * sizeof(double);
    const int sum_count = states->first_sum + ALCHEMY_FOREIGN + 2 * states->foreign.count;
    const mover_arguments a = {own->totals, .energies = setup_upload(at, NULL, bytes),
                               .slopes = setup_upload(at, NULL, bytes),
                               .state = &at->e->s.state->coupling.lambda_state,
                               .next_state = setup_upload(at, NULL, sizeof(double))};
    own->mover = (moved_state){self,
                               choose,
                               setup_step_flag(at),
                               setup_reduction(at, sum_count),
                               sum_count,
                               at->sys->settings.pull.coordinate_count > 0,
                               a};
    return (lambda_mover){own->mover.chooses | STEP_RECORD, a.state, a.energies, a.slopes,
                          a.next_state};
}

static void prepare(void *self, engine *e)
{
    alchemy *own = self;
    own->totals.change = own->mover.arguments.early.change = alchemy_uniform_change(e);
    if (own->has_changes_mesh) {
        mesh_prepare(&own->changes, e);
    }
}

static void destroy(void *self)
{
    mesh_destroy(&((alchemy *)self)->changes);
}

static step_kind due(const void *self, int64_t step)
{
    const alchemy *own = self;
    return own->dhdl.settings && dhdl_is_due(&own->dhdl, step) ? own->samples | STEP_RECORD : 0;
}

static bool charges_stay_at(const alchemy *own, int end)
{
    const lambda_path *path = &own->atoms.states.path;
    return lambda_is_fixed(path) && path->fixed[LAMBDA_COULOMB] == (end == END_B);
}

/* In an end state it has no force, but dH/dlambda needs its energy. */
static bool changes_have_forces(const alchemy *own)
{
    return own->has_changes_mesh && !charges_stay_at(own, END_A) && !charges_stay_at(own, END_B);
}

static bool needs_changes_mesh(const alchemy *own, step_kind kind)
{
    return changes_have_forces(own) || (own->has_changes_mesh && kind & STEP_RECORD);
}

static bool needs_first_mesh(const alchemy *own, const engine *e, step_kind kind)
{
    const bool has_any = (own->has.has_charges[END_A] && !charges_stay_at(own, END_B)) ||
                         (own->has.has_charges[END_B] && !charges_stay_at(own, END_A));
    return e->s.model.ewald && (has_any || needs_changes_mesh(own, kind));
}

static void run_on_mesh(const alchemy *own, engine *e, bool of_changes, launch what)
{
    atom_arguments a = own->atoms;
    a.s = e->s;
    a.s.mesh = of_changes ? *mesh_arrays(&own->changes, e) : e->s.mesh;
    a.of_changes = of_changes;
    what.arguments = &a;
    what.items = a.teams;
    what.counts_as = what.stage == &spread_perturbed_stage ? PHASE_SPREAD : PHASE_GATHER;
    what.leaves_room_for_fft = engine_is_small(e);
    engine_launch(e, what);
}

/* From the main stream, and for add_mesh_forces to bring back to it. */
static void run_changes_mesh(const alchemy *own, engine *e, step_kind kind)
{
    const stream_id on = own->changes.on;
    const bool has_peers = e->ranks->count > 1;
    engine_order(e, STREAM_MAIN, on);
    run_on_mesh(own, e, true, (launch){&spread_perturbed_stage, .kind = kind, .on = on});
    mesh_solve(&own->changes, e, kind);
    if (changes_have_forces(own)) {
        if (has_peers) {
            mesh_fill_potential(e);
            engine_order(e, mesh_gather_stream(e), on);
        }
        run_on_mesh(own, e, true, (launch){&gather_perturbed_stage, .kind = kind, .on = on});
    }
}

/* With one domain the halo's stream is free, so these few atoms add nothing to the mesh's chain. */
static void spread(const void *self, engine *e, step_kind kind)
{
    const alchemy *own = self;
    const stream_id on = e->ranks->count == 1 ? STREAM_HALO : STREAM_MESH;
    if (needs_first_mesh(own, e, kind)) {
        engine_order(e, STREAM_MAIN, on);
        run_on_mesh(own, e, false, (launch){&spread_perturbed_stage, .kind = kind, .on = on});
        if (on != STREAM_MESH) {
            engine_order(e, on, STREAM_MESH);
        }
    }
    if (needs_changes_mesh(own, kind) && own->changes.on != STREAM_MESH) {
        run_changes_mesh(own, e, kind);
    }
}

static void gather(const void *self, engine *e, step_kind kind)
{
    if (needs_first_mesh(self, e, kind)) {
        engine_order(e, STREAM_MESH, STREAM_HALO);
        run_on_mesh(self, e, false,
                    (launch){&gather_perturbed_stage, .kind = kind, .on = STREAM_HALO});
    }
}

static void add_mesh_forces(const alchemy *own, engine *e, step_kind kind)
{
    if (needs_first_mesh(own, e, kind)) {
        engine_order(e, STREAM_HALO, STREAM_MAIN);
    }
    if (needs_changes_mesh(own, kind)) {
        if (own->changes.on == STREAM_MESH) {
            run_changes_mesh(own, e, kind);
        }
        engine_order(e, own->changes.on, STREAM_MAIN);
    }
}

/* Pulling adds the slope of its restraints on a stream of its own. */
static void let_mover_choose(const moved_state *mover, engine *e, step_kind kind)
{
    mover_arguments a = mover->arguments;
    a.early.state = e->s.state;
    a.early.totals = engine_reduction(e, mover->reduction);
    a.sums = e->s.sums;
    if (mover->follows_pulling) {
        engine_order(e, STREAM_BIAS, STREAM_MAIN);
    }
    engine_run(e, &peek_sums_stage, &a, mover->sum_count, kind);
    exchange_reduction(e, mover->reduction);
    engine_run(e, &compare_states_stage, &a, a.early.states.foreign.count, kind);
    mover->choose(mover->self, e, kind);
}

static void complete_forces(const void *self, engine *e, step_kind kind)
{
    const alchemy *own = self;
    add_mesh_forces(own, e, kind);
    if (kind & own->mover.chooses) {
        let_mover_choose(&own->mover, e, kind);
    }
}

static void move_state(const void *self, engine *e, step_kind kind)
{
    const moved_state *mover = &((const alchemy *)self)->mover;
    if (kind & mover->chooses) {
        engine_run(e, &move_state_stage, &mover->arguments, 1, kind);
    }
}

static int foreign_parts(const alchemy *own, step_kind kind)
{
    return kind & own->mover.chooses                   ? FOREIGN_ENERGIES_AND_SLOPES
           : kind & own->samples || own->dhdl.is_rerun ? FOREIGN_ENERGIES
                                                       : FOREIGN_NOTHING;
}

static void sum_kinetic_slope(const alchemy *own, engine *e, stream_id on, step_kind kind)
{
    if (own->has.changes_masses && kind & STEP_RECORD && !(kind & STEP_EVALUATES)) {
        atom_arguments a = own->atoms;
        a.s = e->s;
        engine_launch(e, (launch){&kinetic_slope_stage, &a, a.set.count, kind, .on = on,
                                  .leaves_room_for_fft = engine_is_small(e)});
    }
}

static void add_interactions(const void *self, engine *e, step_kind kind)
{
    const alchemy *own = self;
    interaction_arguments a = own->interactions;
    a.s = e->s;
    for (int end = 0; end < ENDS && own->reference_arrays[end] >= 0; end++) {
        a.references[end].of_slot = local_array(&e->s, own->reference_arrays[end]);
    }
    launch what = {&perturbed_pairs_stage,
                   &a,
                   e->s.capacity[CAPACITY_PERTURBED],
                   kind,
                   .detail = foreign_parts(own, kind),
                   STREAM_LISTED,
                   PHASE_LISTED,
                   e->s.f,
                   .leaves_room_for_fft = engine_is_small(e)};
    if (e->s.perturbed.atoms > 0) {
        engine_launch(e, what);
    }
    what.stage = &perturbed_terms_stage;
    what.items = own->term_count < e->s.capacity[CAPACITY_TERMS] ? (int)own->term_count
                                                                 : e->s.capacity[CAPACITY_TERMS];
    if (what.items > 0) {
        engine_launch(e, what);
    }
    sum_kinetic_slope(own, e, STREAM_LISTED, kind);
    if (own->moving_count > 0 && !(kind & STEP_EVALUATES)) {
        engine_launch(e, (launch){&follow_lambda_stage, &own->moving, own->moving_count,
                                  .on = STREAM_LISTED, .leaves_room_for_fft = engine_is_small(e)});
    }
}

static void after_update(const void *self, engine *e, step_kind kind)
{
    sum_kinetic_slope(self, e, STREAM_MAIN, kind);
}

static void complete_totals(const void *self, engine *e, step_kind kind)
{
    totals_arguments a = ((const alchemy *)self)->totals;
    a.state = e->s.state;
    a.totals = e->s.totals;
    engine_run(e, &alchemy_totals_stage, &a, a.states.foreign.count + 1, kind);
}

static bool has_file(const md_system *sys, const run_options *options)
{
    (void)options;
    return dhdl_is_wanted(&sys->settings) && sys->settings.free_energy.dhdl.has_own_file;
}

static void write_header(const void *self, FILE *out, const run_options *options)
{
    dhdl_write_header(&((const alchemy *)self)->dhdl, out, options->xvg);
}

static void write_step(const void *self, FILE *out, const step_output *step)
{
    dhdl_write_row(&((const alchemy *)self)->dhdl, out, step);
}

static const file_type dhdl_file = {
    .option = "dhdl",
    .usual_name = "dhdl",
    .extensions = ".xvg",
    .role = "the samples of free energy",
    .is_written = has_file,
    .write_header = write_header,
    .write_step = write_step,
};

const module_type alchemy_module = {
    .provides = MODULE_PROVIDES("free-energy"),
    .files = MODULE_FILES(&dhdl_file),
    .create = create,
    .prepare = prepare,
    .destroy = destroy,
    .due = due,
    .hooks = {[HOOK_SPREAD] = spread,
              [HOOK_GATHER] = gather,
              [HOOK_BESIDE_PAIRS] = add_interactions,
              [HOOK_FORCES] = complete_forces,
              [HOOK_AFTER_UPDATE] = after_update,
              [HOOK_TOTALS] = complete_totals,
              [HOOK_AFTER_SUMS] = move_state},
};

/* Potentials and constraints on coordinates that are functions of the centres of groups. */
#include "core/module.h"
#include "forces/pull/explain.h"
#include "forces/pull/external.h"
#include "forces/pull/files.h"
#include "forces/pull/sequence.h"
#include "forces/pull/start.h"
#include "forces/pull/tables.h"
#include "formats/cpt.h"
#include "options/messages.h"

#include <strings.h>

/* Trials of the update in a step, if one is not enough: two for each constraint, and some more. */
enum { SPARE_ROUNDS = 2, MOST_ROUNDS = 24 };

extern const module_type pull_module, alchemy_module;

typedef struct {
    pull_arguments constants;
    pull_settings settings; /* without its groups */
    pull_file files[PULL_FILES];
    int reduction;
    bool has_external, is_rerun;
    const wide_vec *unknown_centres;

    int moves; /* an atom array, for the trials */
} pull;

static const char *explain(const void *self, const module_fault *what, const topology *top,
                           arena *pool)
{
    return pull_explain(what, &((const pull *)self)->settings, top, pool);
}

static void declare_energy(const setup *at, pull_arguments *a)
{
    const void *alchemy = setup_module(at, &alchemy_module);
    a->has_lambda = alchemy != NULL;
    a->lambda = alchemy ? alchemy_states_of(alchemy) : a->lambda;
    a->energy_sum = setup_sums(at, 1);
    if (a->constraint_count < a->coordinate_count) {
        setup_energy(at, ENERGY_IS_POTENTIAL, a->energy_sum, "kJ/mol", "COM Pull En.");
    }
}

static void declare_constraints(const setup *at, pull *self)
{
    pull_arguments *a = &self->constants;
    a->steps_to_target = 1;
    self->moves = setup_atom_array(at, NULL);
    a->rounds = pull_constraints_are_entangled(at->sys)
                    ? int_min(2 * a->constraint_count + SPARE_ROUNDS, MOST_ROUNDS)
                    : 1;
    a->secants =
        setup_upload(at, NULL, (size_t)(2 * a->rounds * a->constraint_count) * sizeof(secant));
}

/* A force on all of a liquid needs no centre, so such an input may be meant. */
static void warn_of_wide_groups(const setup *at, const int *fills_box, int count)
{
    for (int g = 0; g < count && at->e->ranks->rank == 0 && at->err->code == STATUS_OK; g++) {
        if (fills_box[g]) {
            message_send(at->options, SUNDOG_WARNING,
                         "WARNING: %s fills the box from the start, so its centre jumps as atoms "
                         "cross the far side.\n",
                         pull_name_group(&at->sys->settings.pull, g, &at->e->declared.pool));
        }
    }
}

static void *create(const setup *at)
{
    const pull_settings *given = &at->sys->settings.pull;
    if (given->coordinate_count == 0) {
        return NULL;
    }
    arena *pool = &at->e->declared.pool;
    pull *self = SETUP_NEW(at, pull);
    pull_arguments *a = &self->constants;
    self->settings = *given;
    self->settings.coordinates = arena_extend(
        pool, given->coordinates, (size_t)given->coordinate_count, 0, sizeof *given->coordinates);
    self->has_external = pull_has_type(given, PULL_EXTERNAL_POTENTIAL);
    self->is_rerun = at->options->rerun != NULL;
    const int *fills_box = pull_find_wide_groups(at->sys, at->tables, pool, at->err);
    pull_make_tables(at, fills_box, a);
    warn_of_wide_groups(at, fills_box, a->group_count);
    a->fault = setup_fault(at, self, explain);
    self->reduction = setup_reduction(at, a->group_count * GROUP_SUMS);
    declare_energy(at, a);
    if (given->follows_previous_centre) {
        self->unknown_centres = pull_unknown_centres(a->input_groups, pool);
        a->previous = (wide_vec *)setup_carried_state(
            at, CPT_PULL_CENTRES, (const double *)self->unknown_centres, 3 * a->input_groups);
    }
    if (a->constraint_count > 0 && !self->is_rerun) {
        declare_constraints(at, self);
    }
    pull_files_lay_out(at, a, self->files);
    return self;
}

pull_external pull_external_claim(const setup *at, int coordinate, const char *provider)
{
    const pull *self = setup_module(at, &pull_module);
    const pull_coordinate *given = self ? &self->settings.coordinates[coordinate] : NULL;
    if (!given || given->type != PULL_EXTERNAL_POTENTIAL ||
        strcasecmp(given->provider, provider) != 0) {
        error_set(at->err, STATUS_BAD_INPUT,
                  "the input cannot be run: pull coordinate %d is no external potential of %s",
                  coordinate + 1, provider);
    }
    coordinate_state *state =
        given && self->constants.states ? &self->constants.states[coordinate] : NULL;
    return state ? (pull_external){&state->value, &state->force} : (pull_external){0};
}

int pull_energy_sum(const setup *at)
{
    const pull *self = setup_module(at, &pull_module);
    return self ? self->constants.energy_sum : -1;
}

static void forget_positions(const void *self, engine *e)
{
    const pull *own = self;
    if (own->unknown_centres) {
        e->device->upload(e->device, own->constants.previous, own->unknown_centres,
                          (size_t)own->constants.input_groups * sizeof(wide_vec));
    }
}

/* A rerun has rows too, and a constraint's force is known last. */
static unsigned parts_of_forces(const pull *own, step_kind kind)
{
    const bool has_row = kind & STEP_EVALUATES ? own->is_rerun : own->constants.rounds == 0;
    return SOLVE_CHAIN_RULE | (has_row ? SOLVE_ROWS : 0);
}

/* With several domains the pairs are on the main stream by now, and must not be waited for. */
static void find_values(const void *self, engine *e, step_kind kind)
{
    const pull *own = self;
    pull_sequence q = sequence_begin(e, &own->constants, own->reduction, kind, STREAM_BIAS);
    engine_order(e, e->ranks->count == 1 ? STREAM_MAIN : STREAM_HALO, STREAM_BIAS);
    sequence_find_values(&q, !(kind & (STEP_AFTER_SEARCH | STEP_EVALUATES)));
    q.waiting |= own->has_external ? 0 : parts_of_forces(own, kind);
    sequence_flush(&q);
}

static void add_forces(const void *self, engine *e, step_kind kind)
{
    const pull *own = self;
    pull_sequence q = sequence_begin(e, &own->constants, own->reduction, kind, STREAM_BIAS);
    q.waiting = own->has_external ? parts_of_forces(own, kind) : 0;
    sequence_apply(&q);
    engine_order(e, STREAM_BIAS, STREAM_MAIN);
}

static void add_constraint_forces(const void *self, engine *e, step_kind kind)
{
    const pull *own = self;
    for (int round = 0; round < own->constants.rounds; round++) {
        pull_sequence q = sequence_begin(e, &own->constants, own->reduction, kind, STREAM_MAIN);
        vec4 *moves = local_array(&e->s, own->moves);
        module_predict(e, kind, moves);
        q.a.f = plain_forces(e->s.f);
        q.a.moves = moves;
        q.a.round = round;
        sequence_constrain(&q);
        q.waiting |= round == own->constants.rounds - 1 ? SOLVE_ROWS : 0;
        sequence_apply(&q);
    }
}

#define PULL_FILE(name, which, ...)                                                                \
    static bool name##_is_written(const md_system *sys, const run_options *options)                \
    {                                                                                              \
        (void)options;                                                                             \
        return pull_file_is_written(sys, which);                                                   \
    }                                                                                              \
    static void name##_header(const void *self, FILE *out, const run_options *options)             \
    {                                                                                              \
        pull_file_write_header(&((const pull *)self)->files[which], out, options->xvg);            \
    }                                                                                              \
    static void name##_row(const void *self, FILE *out, const step_output *step)                   \
    {                                                                                              \
        pull_file_write_row(&((const pull *)self)->files[which], out, step);                       \
    }                                                                                              \
    static const file_type name = {__VA_ARGS__,                                                    \
                                   .usual_name = #name,                                            \
                                   .extensions = ".xvg",                                           \
                                   .shares_names = true,                                           \
                                   .is_written = name##_is_written,                                \
                                   .write_header = name##_header,                                  \
                                   .write_step = name##_row}

PULL_FILE(pullx, FILE_OF_VALUES, .option = "px", .role = "the pull coordinates");
PULL_FILE(pullf, FILE_OF_FORCES, .option = "pf", .role = "the pull forces");

const module_type pull_module = {
    .provides = MODULE_PROVIDES("pulling"),
    .files = MODULE_FILES(&pullx, &pullf),
    .create = create,
    .forget_positions = forget_positions,
    .approach_constraints = pull_approach_constraints,
    .hooks = {[HOOK_BESIDE_PAIRS] = find_values,
              [HOOK_FORCES] = add_forces,
              [HOOK_CONSTRAIN] = add_constraint_forces},
};

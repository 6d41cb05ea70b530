/* PLUMED, as a module. It runs on the first rank's host, while the back ends find the other forces:
 *
 *     before_forces   PLUMED names its atoms, and a stage beside the forces copies them out
 *     after_forces    the first rank collects them, PLUMED answers, and a stage adds its forces
 *
 * The host reuses a pinned array only after it has waited for a stage that follows its last use. */
#include "core/energy_record.h"
#include "core/module.h"
#include "forces/plumed/history.h"

#include <inttypes.h>
#include <string.h>

/* What the first rank tells the others. */
typedef struct {
    bool has_failed;
    bias_request request;
    bool has_new_atoms;
} question;

typedef struct {
    bool has_failed, is_void;
    bias_result result;
} answer;

typedef struct {
    backend *device;
    const char *hinders_scaling; /* NULL, or what rules out a bias on the energy */
    bool shears;                 /* the barostat does */
    int skew_sum;                /* the first of three */
    bias_request request;
    /* Pinned, with room for all atoms. */
    int *atoms;
    offer_head *offer;
    atom_force *forces;
    /* On the first rank. */
    history *first;
    record_head *totals;
} plumed;

static void *create(const setup *at)
{
    const run_settings *s = &at->sys->settings;
    if (!at->options->plumed) {
        return NULL;
    }
    if (settings_minimise(s)) {
        error_set(at->err, STATUS_UNSUPPORTED,
                  "Sundog does not support -plumed in an energy minimisation");
        return NULL;
    }
    plumed *self = SETUP_NEW(at, plumed);
    backend *device = self->device = at->e->device;
    const size_t count = (size_t)at->sys->top.atom_count;
    /* A field's forces belong to no energy, and dH/dlambda would lack the bias. */
    self->hinders_scaling = settings_have_field(s)         ? "an electric field"
                            : settings_have_free_energy(s) ? "free energy"
                                                           : NULL;
    self->shears = settings_have_barostat(s) && matrix_shears(&s->compressibility);
    self->skew_sum = setup_sums(at, 3);
    /* So that a run which resumes without its bias is refused. */
    setup_state_or_zeros(at, "-plumed", 1);
    self->atoms = device->alloc_pinned(device, count * sizeof *self->atoms);
    self->offer = device->alloc_pinned(device, sizeof *self->offer + count * sizeof(vec3));
    self->forces = device->alloc_pinned(device, count * sizeof *self->forces);
    if (error_adopt(at->err, &device->failure) && at->e->ranks->rank == 0) {
        self->first = SETUP_NEW(at, history);
        history_open(self->first, at);
    }
    return self;
}

static void destroy(void *self)
{
    plumed *own = self;
    if (own->first) {
        history_close(own->first);
    }
    own->device->release_pinned(own->device, own->atoms);
    own->device->release_pinned(own->device, own->offer);
    own->device->release_pinned(own->device, own->forces);
}

static bool start(void *self, engine *e, error *err)
{
    plumed *own = self;
    if (own->first) {
        run_state state;
        e->device->download(e->device, &state, e->s.state, sizeof state);
        own->totals = arena_alloc(&e->declared.pool, 1, (size_t)e->s.records.stride);
        if (engine_check(e, err)) {
            history_start(own->first, state.clock.step, err);
        }
    }
    /* To read the hills of a long run can take longer than any deadline. */
    ranks_meet_at_leisure(e->ranks, NULL, NULL);
    return ranks_agree(e->ranks, err);
}

static bool before_checkpoint(void *self, engine *e, int64_t step, error *err)
{
    plumed *own = self;
    if (own->first) {
        history_mark(own->first, step, err);
    }
    return ranks_agree(e->ranks, err);
}

static bool finish(void *self, engine *e, error *err)
{
    plumed *own = self;
    if (own->first) {
        session_finish(&own->first->plumed, err);
    }
    ranks_meet_at_leisure(e->ranks, NULL, NULL);
    return ranks_agree(e->ranks, err);
}

/* On the first rank. */
static question ask(plumed *own, const hosted_step *step, error *err)
{
    question asked = {0};
    const int *wanted = NULL;
    asked.has_failed = !history_ask(own->first, step, &asked.request, &wanted, err);
    asked.has_new_atoms = asked.request.count != own->request.count;
    for (int i = 0; i < asked.request.count && !asked.has_failed; i++) {
        const int atom = wanted ? wanted[i] : i;
        asked.has_new_atoms |= own->atoms[i] != atom;
        own->atoms[i] = atom;
    }
    return asked;
}

/* A little more, so that the engine's own test fails too, whatever its rounding. */
static float radius_to_watch(const engine *e, step_kind kind, int level)
{
    const bool is_fresh = !e->has_stepped || plan_life(e->plan, level) == 1 ||
                          (level == LIST_INNER && kind & STEP_PRUNE);
    return is_fresh || kind & STEP_EVALUATES ? 0 : (float)(1.00001 * plan_radius(e->plan, level));
}

static void make_offer(const plumed *own, engine *e, step_kind kind)
{
    offer_arguments a = {e->s, own->request.count, own->atoms, own->offer,
                         .x = (vec3 *)(own->offer + 1)};
    for (int level = 0; level < LIST_LEVELS; level++) {
        a.radius[level] = radius_to_watch(e, kind, level);
    }
    own->offer->doubts = 0;
    engine_order(e, STREAM_MAIN, STREAM_BIAS);
    engine_launch(e, (launch){&offer_atoms_stage, &a, int_max(int_max(a.count, 1), e->s.home_slots),
                              .on = STREAM_BIAS});
}

static bool before_forces(void *self, engine *e, hosted_step *step, error *err)
{
    plumed *own = self;
    question asked = own->first ? ask(own, step, err) : (question){0};
    ranks_broadcast(e->ranks, &asked, sizeof asked);
    if (asked.has_failed) {
        return ranks_agree(e->ranks, err);
    }
    const int count = asked.request.count;
    own->request = asked.request;
    if (asked.has_new_atoms) {
        ranks_broadcast(e->ranks, own->atoms, (size_t)count * sizeof *own->atoms);
    }
    step->needs_totals = asked.request.needs_energy;
    make_offer(own, e, step->kind);
    return true;
}

/* Collective. Only the first rank's offer is complete afterwards. */
static void collect_offers(const plumed *own, engine *e)
{
    e->device->await(e->device, STREAM_BIAS);
    if (!engine_check(e, &(error){0})) {
        own->offer->doubts = 1; /* the loop reports the failure */
    }
    if (!own->first) {
        own->offer->box = (periodic_box){0};
    }
    ranks_add_to_first(e->ranks, (float *)own->offer,
                       (int)(sizeof *own->offer / sizeof(float)) + 3 * own->request.count);
}

/* `plain` is the virial of the potential energy, if the result's factor is not 1. */
static void sum_virial(const bias_result *result, const energy_record *plain, float sums[BIAS_SUMS])
{
    static const int rows[TENSOR_SIZE] = {0, 1, 2, 0, 0, 1};
    static const int columns[TENSOR_SIZE] = {0, 1, 2, 1, 2, 2};
    const double gain = result->factor - 1;
    for (int k = 0; k < TENSOR_SIZE; k++) {
        const double element = result->virial.m[rows[k]][columns[k]];
        const double skew = result->virial.m[columns[k]][rows[k]] - element;
        sums[k] = (float)(element + (gain != 0 ? gain * plain->stress.virial[k] : 0));
        if (k >= XY) {
            const double plain_skew = gain != 0 ? plain->sums[SUM_VIRIAL_SKEW + k - XY] : 0;
            sums[TENSOR_SIZE + k - XY] = (float)(skew + gain * plain_skew);
            sums[BIAS_VIRIAL_SUMS + k - XY] = (float)skew;
        }
    }
}

/* On the first rank. */
static answer consult(plumed *own, engine *e, hosted_step *step, float sums[BIAS_SUMS], error *err)
{
    answer given = {.is_void = own->offer->doubts != 0, .result.factor = 1};
    bias_view view = {own->request.count, own->atoms, (const vec3 *)(own->offer + 1),
                      .box = own->offer->box};
    energy_record plain = {0};
    if (own->request.needs_energy) {
        plain = energy_record_of_totals(e, step->step, &view.box, own->totals);
        view.energy = plain.potential;
        given.is_void |= !engine_check(e, &(error){0});
    }
    if (given.is_void) {
        return given;
    }
    if (history_answer(own->first, step, engine_searched_step(e), &view, &given.result, own->forces,
                       err) &&
        own->hinders_scaling && given.result.factor != 1) {
        error_set(err, STATUS_UNSUPPORTED,
                  "Sundog does not support a bias on PLUMED's ENERGY together with %s",
                  own->hinders_scaling);
    }
    given.has_failed = err->code != STATUS_OK;
    sum_virial(&given.result, &plain, sums);
    return given;
}

static bool after_forces(void *self, engine *e, hosted_step *step, error *err)
{
    plumed *own = self;
    bias_arguments a = {e->s, .forces = own->forces, .skew_sum = own->skew_sum};
    collect_offers(own, e);
    answer given = own->first ? consult(own, e, step, a.sums, err) : (answer){0};
    ranks_broadcast(e->ranks, &given, sizeof given);
    if (given.has_failed) {
        return ranks_agree(e->ranks, err);
    }
    a.count = given.result.count;
    ranks_broadcast(e->ranks, own->forces, (size_t)a.count * sizeof *own->forces);
    if (given.result.factor != 1) {
        engine_run(e, &scale_forces_stage, &(scaling_arguments){e->s.f, (float)given.result.factor},
                   e->s.home_slots, step->kind);
    }
    if (a.count > 0 || step->kind & STEP_VIRIAL) {
        engine_run(e, &add_bias_stage, &a, a.count + 1, step->kind);
    }
    step->is_void = given.is_void;
    step->asks_to_stop = given.result.asks_to_stop;
    return true;
}

/* It must come before the barostat's. */
static void face_shear(const void *self, engine *e, step_kind kind)
{
    const plumed *own = self;
    if (own->shears && kind & STEP_VIRIAL) {
        engine_run(e, &face_shear_stage, &(shear_arguments){e->s.totals, own->skew_sum}, 3, kind);
    }
}

const module_type plumed_module = {
    .create = create,
    .destroy = destroy,
    .hooks[HOOK_AFTER_SUMS] = face_shear,
    .on_host = &(const host_part){start, before_forces, after_forces, before_checkpoint, finish},
};

#include "loop/step.h"

#include "core/core_stages.h"
#include "core/exchanges.h"
#include "search/search.h"
#include "vsites/vsites.h"

static void call_hooks(engine *e, hook when, step_kind kind)
{
    for (int i = 0; i < e->declared.module_count; i++) {
        const module *one = &e->declared.modules[i];
        if (one->type->hooks[when]) {
            one->type->hooks[when](one->self, e, kind);
        }
    }
}

static void forces_alone(stepper *s, step_kind kind)
{
    engine *e = &s->e;
    engine_order(e, STREAM_MAIN, STREAM_LISTED);
    if (e->s.model.ewald) {
        engine_order(e, STREAM_MAIN, STREAM_MESH);
        mesh_spread(&s->mesh, e, kind);
        call_hooks(e, HOOK_SPREAD, kind);
        mesh_solve(&s->mesh, e, kind);
        call_hooks(e, HOOK_GATHER, kind);
        mesh_gather(&s->mesh, e, kind);
    }
    listed_run(&s->listed, e, STREAM_LISTED, kind);
    call_hooks(e, HOOK_BESIDE_PAIRS, kind);
    search_watch_lists(e, STREAM_LISTED, kind);
    pairs_at_home(&s->pairs, e, STREAM_MAIN, kind);
    engine_merge(e, STREAM_MAIN, e->s.f);
    engine_order(e, STREAM_LISTED, STREAM_MAIN);
    if (e->s.model.ewald) {
        engine_order(e, STREAM_MESH, STREAM_MAIN);
    }
}

/* Every exchange is on the halo's stream, in an order that all ranks share, so a wait can never
 * hold up a send that it depends on. Home pairs run beside all of it. */
static void forces_with_peers(stepper *s, step_kind kind)
{
    engine *e = &s->e;
    const bool ewald = e->s.model.ewald;
    engine_order(e, STREAM_MAIN, STREAM_HALO);
    /* One kernel does the whole fill, unless the host would have to wait for that. */
    const bool fills_at_once = e->device->on_gpu && halo_context_can_capture(e->halo.context);
    exchange(e, STREAM_HALO, fills_at_once ? halo_fill : halo_fill_begin, e->halo.fill_xq);
    if (ewald) {
        engine_order(e, STREAM_MAIN, STREAM_MESH);
        mesh_spread(&s->mesh, e, kind);
        call_hooks(e, HOOK_SPREAD, kind);
    }
    search_watch_lists(e, STREAM_MAIN, kind);
    pairs_at_home(&s->pairs, e, STREAM_MAIN, kind);
    if (!fills_at_once) {
        exchange(e, STREAM_HALO, halo_fill_end, e->halo.fill_xq);
    }
    engine_order(e, STREAM_HALO, STREAM_GHOST);
    engine_order(e, STREAM_HALO, STREAM_LISTED);
    listed_run(&s->listed, e, STREAM_LISTED, kind);
    pairs_with_ghosts(&s->pairs, e, STREAM_GHOST, kind);
    call_hooks(e, HOOK_BESIDE_PAIRS, kind);
    if (ewald) {
        mesh_solve(&s->mesh, e, kind);
    }
    engine_order(e, STREAM_GHOST, STREAM_HALO);
    engine_order(e, STREAM_LISTED, STREAM_HALO);
    engine_merge(e, STREAM_HALO, e->s.f);
    exchange(e, STREAM_HALO, halo_reduce, e->halo.reduce_f);
    if (ewald) {
        mesh_fill_potential(e);
        call_hooks(e, HOOK_GATHER, kind);
        mesh_gather(&s->mesh, e, kind);
        engine_order(e, STREAM_MESH, STREAM_MAIN);
    }
    engine_order(e, STREAM_HALO, STREAM_MAIN);
}

/* It then folds in their exact sums itself. */
static bool update_alone_takes_forces(const stepper *s, step_kind kind)
{
    const engine *e = &s->e;
    bool is_alone =
        !(kind & ~(step_kind)STEP_PRUNE) && !s->on_host && !has_terms(&e->s, TERM_SITE, TERM_TYPES);
    for (int i = 0; i < e->declared.module_count; i++) {
        is_alone &= !e->declared.modules[i].type->hooks[HOOK_CONSTRAIN];
    }
    return is_alone;
}

static void find_forces(stepper *s, step_kind kind)
{
    engine *e = &s->e;
    if (!(kind & STEP_EVALUATES)) {
        traffic_begin_step(&e->traffic);
        call_hooks(e, HOOK_BEFORE_FORCES, kind);
    }
    (e->ranks->count == 1 ? forces_alone : forces_with_peers)(s, kind);
    pairs_sum_group_energies(e, kind);
    call_hooks(e, HOOK_FORCES, kind);
    if (!update_alone_takes_forces(s, kind)) {
        engine_fold_forces(e);
    }
}

static void take_snapshot(engine *e, step_kind kind, bool clears_forces)
{
    if (kind & STEP_SNAPSHOT) {
        engine_launch(
            e, (launch){&snapshot_stage, &e->s, e->s.home_slots, kind, .detail = clears_forces});
    }
}

static void complete_sums(engine *e, step_kind kind)
{
    if (kind & STEP_SUMS) {
        engine_run(e, &collect_stage, &e->s, e->s.sum_count, kind);
        exchange_sums(e, e->halo.totals);
    }
    if (kind & STEP_VIRIAL) {
        call_hooks(e, HOOK_TOTALS, kind);
    }
    if (kind & STEP_RECORD) {
        engine_run(e, &record_stage, &e->s, e->s.sum_count, kind);
    }
}

static void preview_totals(engine *e, step_kind kind)
{
    engine_run(e, &preview_stage, &e->s, e->s.sum_count, kind);
    exchange_sums(e, e->halo.totals);
    call_hooks(e, HOOK_TOTALS, kind);
}

static void integrate(engine *e, step_kind kind)
{
    vsites_spread(e, kind);
    take_snapshot(e, kind, false);
    call_hooks(e, HOOK_BEFORE_UPDATE, kind);
    call_hooks(e, HOOK_CONSTRAIN, kind);
    call_hooks(e, HOOK_UPDATE, kind);
    call_hooks(e, HOOK_AFTER_UPDATE, kind);
    complete_sums(e, kind);
    call_hooks(e, HOOK_AFTER_SUMS, kind);
    vsites_build(e, e->s.v);
    traffic_end_step(&e->traffic);
}

/* A minimiser moves along the forces next, but a step of dynamics finds them again. */
static void evaluate(engine *e, step_kind kind)
{
    vsites_spread(e, kind);
    call_hooks(e, HOOK_AFTER_EVALUATION, kind);
    take_snapshot(e, kind, e->plan->is_dynamics);
    complete_sums(e, kind);
}

/* A graph has one step of this kind and `plain` ordinary ones, or else a search. */
typedef struct {
    step_kind kind;
    uint8_t plain, first_pruning, prune_interval; /* as in plain_steps */
    bool is_timed : 1;
    unsigned search : 2, part : 2;
} graph_contents;

/* A step with a module on the host is two graphs: one of the middle two, and then the last. */
enum { WHOLE_STEPS, ONLY_FORCES, FORCES_AND_TOTALS, AFTER_FORCES };

enum { NO_SEARCH, USUAL_SEARCH, BALANCING_SEARCH, FIRST_SEARCH };

typedef union {
    graph_contents contents;
    uint64_t bits;
} graph_key;

_Static_assert(sizeof(graph_contents) == sizeof(uint64_t), "the key has all of it");

static step_kind kind_of_step(graph_contents graph, int place)
{
    const int since = place - graph.first_pruning;
    const bool prunes = graph.first_pruning > 0 &&
                        (since == 0 || (since > 0 && step_is_due(since, graph.prune_interval)));
    return place == 0 ? graph.kind : prunes ? STEP_PRUNE : 0;
}

static void enqueue_steps(stepper *s, graph_contents graph)
{
    engine *e = &s->e;
    advance_arguments done = {e->s.state, 0, (graph.kind & STEP_RECORD) != 0};
    if (graph.kind & STEP_EVALUATES) {
        if (graph.part == WHOLE_STEPS) {
            find_forces(s, graph.kind);
        }
        evaluate(e, graph.kind);
    } else if (graph.kind & STEP_ONLY_MOVES) {
        call_hooks(e, HOOK_UPDATE, graph.kind);
    } else {
        for (; done.steps <= graph.plain; done.steps++) {
            const step_kind kind = kind_of_step(graph, done.steps);
            e->steps_ahead = done.steps;
            if (graph.part == WHOLE_STEPS) {
                find_forces(s, kind);
            }
            integrate(e, kind);
        }
    }
    e->steps_ahead = 0;
    engine_run(e, &advance_stage, &done, 1, 0);
}

static void enqueue_search(engine *e, int which)
{
    if (which != FIRST_SEARCH) {
        if (e->plan->is_dynamics) {
            search_measure_motion(e);
        }
        call_hooks(e, HOOK_BEFORE_SEARCH, 0);
        if (which == BALANCING_SEARCH) {
            search_balance(e);
        }
        search_pack(e);
    }
    search_run(e, which == FIRST_SEARCH);
}

static void recipe(void *argument, uint64_t key)
{
    stepper *s = argument;
    const graph_contents graph = (graph_key){.bits = key}.contents;
    s->e.captured_graphs += s->e.captures && s->e.device->on_gpu;
    timers_open(&s->e.timers, graph.search ? TIMED_SEARCHES : TIMED_STEPS, graph.is_timed);
    if (graph.search) {
        enqueue_search(&s->e, graph.search);
    } else if (graph.part == ONLY_FORCES || graph.part == FORCES_AND_TOTALS) {
        find_forces(s, graph.kind);
        if (graph.part == FORCES_AND_TOTALS) {
            preview_totals(&s->e, graph.kind);
        }
    } else {
        enqueue_steps(s, graph);
    }
    timers_close(&s->e.timers);
}

static void submit(stepper *s, graph_key key)
{
    if (s->e.captures && key.contents.search != FIRST_SEARCH) {
        s->e.device->launch_graph(s->e.device, recipe, s, key.bits);
    } else {
        recipe(s, key.bits);
    }
}

static bool planes_may_move(const engine *e)
{
    return e->plan->balance != BALANCE_NO && !e->planes_rest;
}

bool stepper_may_time(const stepper *s)
{
    return timers_are_sampling(&s->e.timers, planes_may_move(&s->e));
}

static graph_key begin_steps(engine *e, step_kind kind, plain_steps plain)
{
    graph_key key = {.bits = 0};
    key.contents.kind = kind;
    key.contents.plain = (uint8_t)plain.count;
    key.contents.first_pruning = (uint8_t)plain.first_pruning;
    key.contents.prune_interval = (uint8_t)plain.prune_interval;
    if (!(kind & (STEP_EVALUATES | STEP_ONLY_MOVES)) && !e->has_stepped) {
        key.contents.kind |= STEP_AFTER_SEARCH;
        e->has_stepped = true;
    }
    key.contents.is_timed =
        timers_sample(&e->timers, key.bits, 1 + plain.count, planes_may_move(e));
    return key;
}

void stepper_enqueue(stepper *s, step_kind kind, plain_steps plain)
{
    submit(s, begin_steps(&s->e, kind, plain));
}

bool stepper_enqueue_hosted(stepper *s, hosted_step *step, error *err)
{
    const host_part *host = s->on_host->type->on_host;
    if (!host->before_forces(s->on_host->self, &s->e, step, err)) {
        return false;
    }
    step->kind |= step->needs_totals ? STEP_SUMS : 0;
    graph_key key = begin_steps(&s->e, step->kind, (plain_steps){0});
    key.contents.part = step->needs_totals ? FORCES_AND_TOTALS : ONLY_FORCES;
    submit(s, key);
    if (!host->after_forces(s->on_host->self, &s->e, step, err)) {
        return false;
    }
    key.contents.part = AFTER_FORCES;
    submit(s, key);
    return true;
}

void stepper_search(stepper *s)
{
    /* So many timed steps make a load that is worth acting on. */
    enum { STEPS_PER_BALANCING = 30 };
    engine *e = &s->e;
    const bool balances = e->atoms_placed && e->plan->balance != BALANCE_NO &&
                          e->timers.unweighed_steps >= STEPS_PER_BALANCING;
    if (balances) {
        e->timers.unweighed_steps = 0;
        e->balancings++;
    }
    if (e->atoms_placed && e->resets_comm_cutoff && e->comm_cutoff != (float)e->plan->comm_cutoff) {
        engine_set_comm_cutoff(e, (float)e->plan->comm_cutoff);
    }
    graph_key key = {.bits = 0};
    key.contents.is_timed = true;
    key.contents.search = balances          ? BALANCING_SEARCH
                          : e->atoms_placed ? USUAL_SEARCH
                                            : FIRST_SEARCH;
    submit(s, key);
    e->timers.searches++;
    e->atoms_placed = true;
    e->has_stepped = false;
}

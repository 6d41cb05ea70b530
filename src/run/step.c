#include "run/step.h"

#include "physics/chains.h"
#include "run/exchanges.h"

/* A key is a step's kind and the number of plain steps after it, or else one of the searches. Steps
 * may be timed. */
enum { KEY_TIMED = 1 << 29, KEY_SEARCH = 1 << 30, KEY_FIRST_SEARCH, KEY_BALANCING_SEARCH };

/* So many timed steps make a load that is worth acting on. */
enum { STEPS_PER_BALANCING = 30 };

static void run(engine *e, lane on, stage which, step_kind kind)
{
    meter_enter(&e->meter, on, phase_of(which));
    e->device->run(e->device, on, which, kind);
}

static void order(engine *e, lane first, lane then)
{
    meter_pause(&e->meter);
    e->device->order(e->device, first, then);
}

/* A stage of the transforms, for the ranks that have a slab. */
static void transform(engine *e, stage which, step_kind kind)
{
    if (e->s.mesh.modes) {
        run(e, LANE_MESH, which, kind);
    }
}

static void transpose(engine *e, halo_exchange *which)
{
    order(e, LANE_MESH, LANE_HALO);
    exchange(e, LANE_HALO, halo_fill, which);
    order(e, LANE_HALO, LANE_MESH);
}

static void solve_mesh(engine *e, step_kind kind)
{
    transform(e, STAGE_FORWARD_FFT, kind);
    if (e->plan->fft_ranks > 1) {
        transpose(e, e->halo.fill_lines);
        transform(e, STAGE_FORWARD_LINES, kind);
    }
    transform(e, STAGE_SOLVE, kind);
    if (e->plan->fft_ranks > 1) {
        transform(e, STAGE_INVERSE_LINES, kind);
        transpose(e, e->halo.fill_planes);
    }
    transform(e, STAGE_INVERSE_FFT, kind);
}

/* It must follow the update before, and precede the next. */
static void watch_lists(engine *e, lane on, step_kind kind)
{
    if (kind & STEP_PRUNE && !(kind & STEP_STILL)) {
        run(e, on, kind & STEP_AFTER_SEARCH ? STAGE_MARK_ORIGINS : STAGE_TRACK_MOTION, 0);
    }
}

static void forces_alone(engine *e, step_kind kind)
{
    order(e, LANE_MAIN, LANE_LISTED);
    if (e->s.model.ewald) {
        order(e, LANE_MAIN, LANE_MESH);
        run(e, LANE_MESH, STAGE_SPREAD, kind);
        solve_mesh(e, kind);
        run(e, LANE_MESH, STAGE_GATHER, kind);
    }
    run(e, LANE_LISTED, STAGE_LISTED, kind);
    watch_lists(e, LANE_LISTED, kind);
    run(e, LANE_MAIN, STAGE_HOME_PAIRS, kind);
    run(e, LANE_MAIN, STAGE_MERGE_FORCES, kind);
    order(e, LANE_LISTED, LANE_MAIN);
    if (e->s.model.ewald) {
        order(e, LANE_MESH, LANE_MAIN);
    }
}

/* Every exchange is on the halo lane, in an order that all ranks share, so a wait can never hold up
 * a send that it depends on. Home pairs run beside all of it. */
static void forces_with_peers(engine *e, step_kind kind)
{
    const bool ewald = e->s.model.ewald;
    order(e, LANE_MAIN, LANE_HALO);
    if (!e->has_sent) {
        exchange(e, LANE_HALO, halo_fill_begin, e->halo.fill_xq);
    }
    if (ewald) {
        order(e, LANE_MAIN, LANE_MESH);
        run(e, LANE_MESH, STAGE_SPREAD, kind);
    }
    watch_lists(e, LANE_MAIN, kind);
    run(e, LANE_MAIN, STAGE_HOME_PAIRS, kind);
    if (e->has_sent) {
        exchange(e, LANE_HALO, exchange_relay, e->halo.fill_xq);
    }
    exchange(e, LANE_HALO, halo_fill_end, e->halo.fill_xq);
    order(e, LANE_HALO, LANE_GHOST);
    order(e, LANE_HALO, LANE_LISTED);
    run(e, LANE_GHOST, STAGE_GHOST_PAIRS, kind);
    run(e, LANE_LISTED, STAGE_LISTED, kind);
    if (ewald) {
        order(e, LANE_MESH, LANE_HALO);
        exchange(e, LANE_HALO, halo_reduce, e->halo.reduce_charges);
        order(e, LANE_HALO, LANE_MESH);
        solve_mesh(e, kind);
    }
    order(e, LANE_GHOST, LANE_HALO);
    order(e, LANE_LISTED, LANE_HALO);
    run(e, LANE_HALO, STAGE_MERGE_FORCES, kind);
    exchange(e, LANE_HALO, halo_reduce, e->halo.reduce_f);
    if (ewald) {
        order(e, LANE_MESH, LANE_HALO);
        exchange(e, LANE_HALO, halo_fill, e->halo.fill_potential);
        run(e, LANE_HALO, STAGE_GATHER, kind);
    }
    order(e, LANE_HALO, LANE_MAIN);
}

/* A stage that adds to `f`, of ghosts too, after the forces are complete. */
static void scatter(engine *e, stage which, step_kind kind)
{
    run(e, LANE_MAIN, which, kind);
    run(e, LANE_MAIN, STAGE_MERGE_FORCES, kind);
    exchange(e, LANE_MAIN, halo_reduce, e->halo.reduce_f);
}

static void share_work(engine *e)
{
    exchange(e, LANE_MAIN, halo_fill, e->halo.fill_work);
}

static void find_forces(engine *e, step_kind kind)
{
    if (e->ranks->count == 1) {
        forces_alone(e, kind);
    } else {
        forces_with_peers(e, kind);
    }
    if (kind & STEP_RECORD && e->s.dynamics.energy_group_count > 1) {
        run(e, LANE_MAIN, STAGE_GROUP_ENERGIES, kind);
    }
    const electric_field *fields = e->s.dynamics.fields;
    if (fields[0].strength != 0 || fields[1].strength != 0 || fields[2].strength != 0) {
        run(e, LANE_MAIN, STAGE_FIELD, kind);
    }
    for (int level = MAX_SITE_LEVELS - 1; level >= 0; level--) {
        if (has_terms(&e->s, TERM_SITE + level, TERM_SITE + level + 1)) {
            run(e, LANE_MAIN, STAGE_LIFT_SITES, step_with_detail(kind, (unsigned)level));
            share_work(e);
            scatter(e, STAGE_SPREAD_SITES, step_with_detail(kind, (unsigned)level));
        }
    }
    if (kind & STEP_SNAPSHOT && e->s.has_water_sites) {
        run(e, LANE_MAIN, STAGE_SPREAD_WATER, kind);
    }
}

static void build_sites(engine *e)
{
    for (int level = 0; has_terms(&e->s, TERM_SITE + level, TERM_TYPES); level++) {
        exchange(e, LANE_MAIN, halo_fill, e->halo.fill_xq);
        scatter(e, STAGE_AIM_SITES, step_with_detail(0, (unsigned)level));
        run(e, LANE_MAIN, STAGE_MOVE_SITES, step_with_detail(0, (unsigned)level));
    }
}

static void solve_chains_once(engine *e, step_kind kind, unsigned pass)
{
    const lincs_settings *lincs = &e->s.dynamics.lincs;
    const bool has_triangles = has_terms(&e->s, TERM_TRIANGLE_SIDE, TERM_SITE);
    const bool projects = kind & STEP_STILL;
    const int rounds = lincs->is_exact ? chain_relaxation_rounds(has_triangles)
                       : projects      ? chain_projection_rounds(lincs, has_triangles)
                                       : chain_rounds(lincs, has_triangles);
    run(e, LANE_MAIN, STAGE_START_CHAINS, step_with_detail(kind, pass));
    for (int n = 0; n < rounds; n++) {
        const unsigned round = lincs->is_exact      ? ROUND_RELAXES
                               : projects && n == 0 ? ROUND_AIMS_AT_REST
                                                    : chain_round(lincs, has_triangles, n);
        share_work(e);
        scatter(e, STAGE_MEND_CHAINS, step_with_detail(kind, round));
        run(e, LANE_MAIN, STAGE_MOVE_CHAINS, kind);
    }
}

static void solve_chains(engine *e, step_kind kind)
{
    if (!has_terms(&e->s, TERM_CONSTRAINT, TERM_SITE)) {
        return;
    }
    solve_chains_once(e, kind, 0);
    if (has_friction(&e->s)) {
        solve_chains_once(e, 0, 1); /* friction adds no virial */
    }
    if (kind & (STEP_RECORD | STEP_DESCEND)) {
        share_work(e);
        run(e, LANE_MAIN, STAGE_MEND_CHAINS, step_with_detail(kind, ROUND_MEASURES));
    }
}

static void conclude(engine *e, step_kind kind)
{
    if (kind & STEP_SUMS) {
        run(e, LANE_MAIN, STAGE_COLLECT, kind);
        exchange_sums(e, e->halo.totals);
    }
    if (kind & (STEP_KINETIC | STEP_VIRIAL | STEP_PISTON)) {
        run(e, LANE_MAIN, STAGE_CONCLUDE, kind);
    }
    if (kind & STEP_STOP_DRIFT || step_moves_box(&e->s, kind)) {
        run(e, LANE_MAIN, STAGE_RESCALE, kind);
    }
}

/* `may_send` says that another step follows at once. */
static void integrate(engine *e, step_kind kind, bool may_send)
{
    find_forces(e, kind);
    if (kind & STEP_SNAPSHOT) {
        run(e, LANE_MAIN, STAGE_SNAPSHOT, kind);
    }
    if (kind & (STEP_THERMOSTAT | STEP_PISTON)) {
        run(e, LANE_MAIN, STAGE_COUPLE, kind);
    }
    solve_chains(e, kind);
    e->has_sent = may_send && e->s.port && !(kind & (STEP_KINETIC | STEP_VIRIAL | STEP_PISTON));
    run(e, LANE_MAIN,
        e->has_sent           ? STAGE_UPDATE_AND_SEND
        : has_friction(&e->s) ? STAGE_LANGEVIN
                              : STAGE_UPDATE,
        kind);
    conclude(e, kind);
    build_sites(e);
}

static void evaluate(engine *e, step_kind kind)
{
    find_forces(e, kind);
    if (e->s.dynamics.integrator == INTEGRATOR_DESCENT) {
        solve_chains(e, kind);
        run(e, LANE_MAIN, STAGE_PROJECT, kind);
    }
    run(e, LANE_MAIN, STAGE_SNAPSHOT, kind);
    conclude(e, kind);
}

static void step(engine *e, step_kind kind, bool may_send)
{
    if (kind & STEP_STILL) {
        evaluate(e, kind);
    } else if (kind & STEP_DESCEND) {
        if (!(kind & STEP_RETREAT)) {
            solve_chains(e, kind);
        }
        run(e, LANE_MAIN, STAGE_DESCEND, kind);
        build_sites(e);
    } else {
        integrate(e, kind, may_send);
    }
}

static void each(engine *e, stage which)
{
    run(e, LANE_MAIN, which, 0);
}

static void count_scan_list(engine *e, stage count, stage list)
{
    each(e, count);
    e->device->scan(e->device, e->s.offsets, stage_items(&e->s, count));
    each(e, list);
}

void engine_measure_motion(engine *e)
{
    run(e, LANE_MAIN, STAGE_TRACK_MOTION, STEP_KINETIC);
    each(e, STAGE_COLLECT_MOTION);
}

/* Takes the atoms from their slots to their records. */
static void pack(engine *e, unsigned key)
{
    if (e->plan->is_dynamics) {
        engine_measure_motion(e);
    }
    if (e->plan->is_dynamics && e->s.dynamics.barostat.method != BAROSTAT_NONE) {
        each(e, STAGE_FLIP);
    }
    if (key == KEY_BALANCING_SEARCH) {
        each(e, STAGE_WEIGH);
        exchange_sums(e, e->halo.loads);
        each(e, STAGE_BALANCE);
    }
    each(e, STAGE_PACK);
}

static void search(engine *e, unsigned key)
{
    const local_sort *sort = &e->s.sort;
    if (key != KEY_FIRST_SEARCH) {
        pack(e, key);
    }
    each(e, STAGE_RESET);
    each(e, STAGE_SURVEY);
    if (e->ranks->count > 1) {
        each(e, STAGE_ROUTE);
        exchange(e, LANE_MAIN, halo_fill, e->halo.fill_records);
    }
    each(e, STAGE_BIN);
    e->device->scan(e->device, sort->bin_start, e->s.capacity[CAPACITY_BINS]);
    each(e, STAGE_ENROL);
    e->device->scan(e->device, sort->column_start, e->s.capacity[CAPACITY_COLUMNS]);
    each(e, STAGE_PLACE);
    /* A pulse's lists are chosen among the ghosts that the earlier ones have brought. */
    for (int pulse = 0; pulse < layout_pulses(&e->s.layout); pulse++) {
        count_scan_list(e, STAGE_COUNT_EXPORTS, STAGE_LIST_EXPORTS);
        exchange(e, LANE_MAIN, halo_fill, e->halo.fill_atoms);
    }
    each(e, STAGE_INDEX);
    count_scan_list(e, STAGE_COUNT_GROUPS, STAGE_LIST_GROUPS);
    if (e->term_count > 0) {
        count_scan_list(e, STAGE_COUNT_TERMS, STAGE_LIST_TERMS);
    }
    each(e, STAGE_EXCLUSIONS);
    count_scan_list(e, STAGE_PARTNERS, STAGE_RESERVE);
    if (key == KEY_FIRST_SEARCH) {
        each(e, STAGE_OVERLAPS);
    } else if (e->plan->is_dynamics) {
        each(e, STAGE_NEIGHBOURS);
    }
}

static void recipe(void *argument, unsigned key)
{
    engine *e = argument;
    if (key >= KEY_SEARCH) {
        meter_open(&e->meter, CLOCK_SEARCHES, true);
        search(e, key);
    } else {
        meter_open(&e->meter, CLOCK_STEPS, key & KEY_TIMED);
        /* An update that sends may wait, which a stamp would take for work. */
        const unsigned plain = key % KEY_TIMED >> STEP_KIND_BITS;
        for (unsigned n = 0; n <= plain; n++) {
            step(e, n == 0 ? key % (1U << STEP_KIND_BITS) : 0, n < plain && !(key & KEY_TIMED));
        }
    }
    meter_close(&e->meter);
}

static void submit(engine *e, unsigned key)
{
    if (e->replays && key != KEY_FIRST_SEARCH) {
        e->device->replay(e->device, recipe, e, key);
    } else {
        recipe(e, key);
    }
}

void engine_steps(engine *e, step_kind kind, int plain)
{
    const unsigned key =
        kind | (e->has_stepped ? 0U : STEP_AFTER_SEARCH) | (unsigned)plain << STEP_KIND_BITS;
    e->has_stepped = true;
    const bool urgent = e->plan->balance != BALANCE_NO && !e->planes_rest;
    submit(e, meter_samples(&e->meter, key, 1 + plain, urgent) ? key | KEY_TIMED : key);
}

void engine_search(engine *e)
{
    const bool balances = e->atoms_placed && e->plan->balance != BALANCE_NO &&
                          e->meter.unweighed_steps >= STEPS_PER_BALANCING;
    if (balances) {
        e->meter.unweighed_steps = 0;
        e->balancings++;
    }
    if (e->atoms_placed && e->forgets_reach && e->reach != (float)e->plan->reach) {
        engine_set_reach(e, (float)e->plan->reach);
    }
    submit(e, balances ? KEY_BALANCING_SEARCH : e->atoms_placed ? KEY_SEARCH : KEY_FIRST_SEARCH);
    e->atoms_placed = true;
    e->has_stepped = false;
}

void engine_keep_atoms(engine *e)
{
    e->device->run(e->device, LANE_MAIN, STAGE_PACK, 0);
}

void engine_roll_back(engine *e)
{
    if (e->has_stepped) {
        engine_keep_atoms(e);
    }
    e->device->run(e->device, LANE_MAIN, STAGE_ROLL_BACK, 0);
    e->device->upload(e->device, e->s.state, &e->searched, sizeof e->searched);
    e->reach = e->searched.reach;
    e->atoms_placed = e->has_stepped = false;
}

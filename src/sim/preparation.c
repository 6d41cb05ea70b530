#include "sim/preparation.h"

#include "core/mesh_section.h"
#include "ensemble/replica_input.h"
#include "formats/input.h"
#include "formats/tpr.h"
#include "loop/watcher.h"
#include "modules/table.h"
#include "output/name_clashes.h"
#include "plan/planner.h"
#include "sim/rerun_frames.h"

#include <malloc.h>
#include <string.h>

/* Runs at least this long are worth tuning for. */
enum { LONG_RUN_STEPS = 1000 };

md_system preparation_system_at(const md_system *sys, const md_state *state)
{
    md_system at = *sys;
    at.x = state->x;
    at.v = state->v;
    at.box = state_box(state);
    at.settings.first_step = state->step;
    at.settings.continuation = true;
    return at;
}

void preparation_adopt_box(const preparation *p, coupling_state *coupling)
{
    lattice_reduce(&coupling->box, SKEW_TO_WRITE, &coupling->flips);
    const periodic_box box = box_of_matrix(&coupling->box);
    coupling->flips = lattice_guess_flips(&p->input_box, &box);
}

static bool prepare_resumed(const preparation *p, const md_state *state, start_summary *summary,
                            error *err)
{
    md_system at = preparation_system_at(&p->sys, state);
    error flaw = {0};
    if (modules_check_support(&at, p->from.path, err) &&
        !start_prepare(&at, &p->tables, p->from.cpt.own_version == 0, summary, &flaw)) {
        error_set(err, STATUS_BAD_INPUT, "cannot resume from %s: %s", p->from.path, flaw.text);
    }
    if (err->code != STATUS_OK) {
        resume_name_previous(p->from.path, err);
    }
    return err->code == STATUS_OK;
}

/* A resumed run is planned for the checkpoint's box and temperature. With -reprod it needs the
 * first run's plan, which came from the input's. */
static bool prepare_state(preparation *p, start_summary *planned, error *err)
{
    checkpoint *cpt = &p->from.cpt;
    if (p->from.path && cpt->own_version == 0) {
        preparation_adopt_box(p, &cpt->state.coupling);
    }
    if (!p->from.path || p->options.reproducible) {
        if (!start_prepare(&p->sys, &p->tables, true, planned, err)) {
            return false;
        }
        p->state = start_state(&p->sys, planned);
    }
    if (!p->from.path) {
        return true;
    }
    start_summary resumed;
    if ((cpt->searched && p->options.reproducible &&
         !prepare_resumed(p, cpt->searched, &resumed, err)) ||
        !prepare_resumed(p, &cpt->state, &resumed, err)) {
        return false;
    }
    const md_system at = preparation_system_at(&p->sys, &cpt->state);
    p->state = cpt->state;
    if (cpt->own_version == 0) {
        memcpy(p->state.coupling.half_kinetic, resumed.half_kinetic, sizeof resumed.half_kinetic);
    }
    if (!p->options.reproducible) {
        *planned = resumed;
        p->sys.x = at.x;
        p->sys.v = at.v;
        p->sys.box = at.box;
    }
    return true;
}

/* A run that only evaluates has no state to keep, and so ignores -cpi, as mdrun does. */
static bool prepare_evaluation(preparation *p, const rank_set *ranks, error *err)
{
    run_options *options = &p->options;
    options->checkpoint_in = NULL;
    options->checkpoint_seconds = -1;
    if (!options->rerun) {
        return true;
    }
    options->write_gro = false;
    if (settings_minimise(&p->sys.settings)) {
        return error_set(err, STATUS_BAD_INPUT,
                         "-rerun needs an input for dynamics, not for minimisation");
    }
    return ranks->rank != 0 || rerun_frames_check(options->rerun, &p->sys, err);
}

/* The length includes the earlier parts, so a short last one keeps their mesh. With -reprod a short
 * first one must have it too, so only the input counts. A CPU would tune by the clock. */
static bool is_long_run(const preparation *p)
{
    const run_options *options = &p->options;
    const run_settings *s = &p->sys.settings;
    if (options->reproducible) {
        return p->hardware.on_gpu && !preparation_evaluates(p) &&
               (s->steps < 0 || s->steps >= LONG_RUN_STEPS);
    }
    const int64_t first = p->from.path ? p->from.cpt.state.step : s->first_step;
    const int64_t last =
        options->watcher ? options->watcher->last_step : preparation_last_step(options, s, first);
    return !preparation_evaluates(p) && last - s->first_step >= LONG_RUN_STEPS;
}

/* Replicas that exchange must have one Hamiltonian whatever their boxes, and the energies of groups
 * show the pairs' part alone. Runs share a batch's launches only if they have one mesh. */
static bool wants_prolate(const preparation *p)
{
    const testing_options *testing = &p->options.testing;
    if (p->options.exchange_interval > 0 || p->sys.top.groupings[GROUPING_ENERGY].count > 1) {
        return false;
    }
    return testing->has_prolate ? testing->prolate
                                : p->is_long && !plan_suits_batch(&p->sys, &p->options, p->ranks);
}

/* Collective. Rank 0 measures for all, since an FFT's rounding depends on the processor. */
static bool choose_prolate(preparation *p, const rank_set *ranks)
{
    charge_spectrum charges;
    if (ranks->rank == 0) {
        charge_spectrum_measure(&p->sys, (spectrum_sample){.pieces = SPECTRUM_MOST_PIECES},
                                &charges);
    }
    ranks_broadcast(ranks, &charges, sizeof charges);
    return mesh_choose_prolate(&p->sys.settings, &p->sys.box, &charges);
}

/* Collective. It sees the input's atoms as they were read, as every part of a run does. */
static void tune(preparation *p, const rank_set *ranks)
{
    run_settings *s = &p->sys.settings;
    p->is_long = is_long_run(p);
    memcpy(p->input_grid, s->grid, sizeof s->grid);
    p->input_order = s->pme_order;
    if (!p->options.tunes_pme || !settings_use_pme(s)) {
        return;
    }
    if (!(wants_prolate(p) && choose_prolate(p, ranks)) && p->is_long && p->hardware.on_gpu) {
        mesh_choose_smooth(s);
    }
}

/* Collective. An exact restart judges the mesh only where the uninterrupted run does. */
static mesh_verdict judge_resumed_mesh(const preparation *p, const rank_set *ranks)
{
    if (!p->from.path || !settings_use_prolate(&p->sys.settings)) {
        return MESH_HOLDS;
    }
    const saved_mesh saved = mesh_section_read(&p->state);
    if (saved.is_known && (!saved.is_prolate || p->options.reproducible)) {
        return saved.is_prolate ? MESH_HOLDS : MESH_FAILED_BEFORE;
    }
    mesh_verdict found = MESH_HOLDS;
    if (ranks->rank == 0) {
        md_system now = preparation_system_at(&p->sys, &p->state);
        mesh_follow_box(&now.settings, &now.box);
        found = mesh_judge_prolate(&now, (spectrum_sample){.pieces = SPECTRUM_MOST_PIECES});
    }
    ranks_broadcast(ranks, &found, sizeof found);
    return found;
}

/* A run that has left the prolate split does so again, from the plan that it began with. With
 * -reprod it also goes on with the grid and the plan that it had come to. */
static bool restore_plan(preparation *p, error *err)
{
    run_settings *s = &p->sys.settings;
    const bool leaves_prolate = p->resumed_mesh != MESH_HOLDS;
    const bool is_revised = p->options.reproducible && p->from.cpt.conditions.is_revised;
    if (leaves_prolate) {
        mesh_leave_prolate(s, p->plan.on_gpu);
        plan_choose_fft_ranks(&p->plan, s, &p->options);
    } else if (p->options.reproducible && settings_use_prolate(s)) {
        mesh_restore_grid(s, mesh_section_read(&p->state).grid);
        plan_allow_for_grid(&p->plan, s);
    }
    if (is_revised) {
        p->plan.conditions = p->from.cpt.conditions;
    }
    return !(is_revised || leaves_prolate) || plan_revise(&p->sys, &p->options, &p->plan, err);
}

/* Collective. Ranks in different folders can find different files under one name. */
static bool all_have_one_input(const char *path, const rank_set *ranks, error *err)
{
    input_file file = {0};
    int64_t sums[2] = {0};
    if (ranks->count > 1 && input_open(&file, path, err)) {
        sums[0] = (int64_t)(input_checksum(&file) >> 1);
        sums[1] = -sums[0];
    }
    input_close(&file);
    ranks_max(ranks, sums, LENGTH(sums), err);
    return ranks_agree(ranks, err) &&
           (sums[0] == -sums[1] ||
            error_set(err, STATUS_BAD_INPUT,
                      "the ranks of one run have read different files as %s; for independent "
                      "runs, use -multidir",
                      path));
}

/* The file of -cpi is kept safe even from a run that ignores it. */
static bool check_names(const preparation *p, const run_options *given, error *err)
{
    run_options names = p->options;
    names.checkpoint_in = given->checkpoint_in;
    return name_clashes_check(&names, &p->sys, err);
}

static bool read_input(const run_options *options, md_system *sys, error *err)
{
    if (!options->system) {
        return tpr_read(options->input, sys, err);
    }
    *sys = *options->system;
    sys->memory = (arena){0};
    return true;
}

bool preparation_make(preparation *p, const run_options *options, const rank_set *ranks, error *err)
{
    *p = (preparation){.options = *options, .ranks = ranks->count};
    if (!options->system && !all_have_one_input(options->input, ranks, err)) {
        return false;
    }
    /* The lock precedes the reading, so a run that is just ending cannot outdate what was read. */
    if (read_input(options, &p->sys, err) && modules_check_support(&p->sys, options->input, err) &&
        replica_input_prepare(&p->sys, options, &p->profile, err)) {
        if (preparation_evaluates(p)) {
            prepare_evaluation(p, ranks, err);
        } else if (ranks->rank == 0) {
            file_lock_name(&p->checkpoint_name, options->checkpoint_out, options->most_backups,
                           err);
        }
    }
    if (!ranks_agree(ranks, err) || !resume_find(&p->options, &p->sys, ranks, &p->from, err) ||
        (p->from.path &&
         !replica_input_check_scaling(&p->sys, &p->from.cpt.state, p->from.path, err))) {
        return false;
    }
    p->input_box = p->sys.box;
    name_clashes_avoid(&p->options, &p->sys, &p->names);
    resume_name_outputs(&p->from, &p->options, &p->names);
    const pair_model model = pair_model_of(&p->sys.settings);
    p->tables = tables_of(&p->sys, &model, &p->sys.memory);
    if (ranks->rank == 0) {
        check_names(p, options, err);
    }
    if (!ranks_agree(ranks, err) || !hardware_choose(options, ranks, &p->hardware, err)) {
        return false;
    }
    tune(p, ranks);
    start_summary planned;
    prepare_state(p, &planned, err);
    if (!ranks_agree(ranks, err)) {
        return false;
    }
    p->resumed_mesh = judge_resumed_mesh(p, ranks);
    mesh_follow_box(&p->sys.settings, &p->sys.box);
    const bool ok = plan_make(&p->sys, &planned, options, ranks->count,
                              p->hardware.on_gpu ? p->hardware.ranks_per_gpu : 0, &p->plan, err);
    p->hardware.joins_batch = p->plan.is_batched;
    return ok && restore_plan(p, err);
}

void preparation_shed(preparation *p)
{
    arena_free(&p->from.cpt.memory);
    arena_free(&p->sys.memory);
    p->from.cpt = (checkpoint){0};
    p->sys = (md_system){.settings = p->sys.settings};
    p->sys.settings.thermostat_groups = NULL;
    p->sys.settings.annealing_points = NULL;
    p->sys.settings.reference_centres = NULL;
    p->tables = (host_tables){0};
    p->state.x = p->state.v = NULL;
    malloc_trim(0);
}

void preparation_free(preparation *p)
{
    file_lock_release(&p->checkpoint_name);
    arena_free(&p->names);
    arena_free(&p->from.cpt.memory);
    arena_free(&p->sys.memory);
}

/* As in mdrun, -nsteps counts from the checkpoint. */
int64_t preparation_last_step(const run_options *options, const run_settings *s, int64_t first)
{
    const bool as_input = options->steps == STEPS_FROM_INPUT;
    const int64_t steps = as_input ? s->steps : options->steps;
    return steps < 0 ? ENDLESS : (as_input ? s->first_step : first) + steps;
}

schedule preparation_schedule(const preparation *p)
{
    const run_settings *s = &p->sys.settings;
    if (preparation_evaluates(p)) {
        const int64_t steps = p->options.steps == STEPS_FROM_INPUT ? s->steps : p->options.steps;
        return (schedule){s, .last = steps < 0 || p->options.rerun ? ENDLESS : steps,
                          .search_interval = 1, .prune_interval = 1,
                          .final_structure = p->options.write_gro};
    }
    const run_watcher *watcher = p->options.watcher;
    return (schedule){
        .settings = s,
        .first = p->state.step,
        .last = watcher ? watcher->last_step : preparation_last_step(&p->options, s, p->state.step),
        .first_search = p->state.step,
        .search_interval = p->plan.search_interval,
        .prune_interval = p->plan.prune_interval,
        .final_structure = p->options.write_gro,
        .final_checkpoint = p->options.write_gro && p->options.checkpoint_seconds >= 0,
    };
}

const md_state *preparation_replay_origin(const preparation *p)
{
    const md_state *searched = p->options.reproducible ? p->from.cpt.searched : NULL;
    const int interval = p->plan.search_interval;
    return searched && searched->step / interval == p->state.step / interval ? searched : NULL;
}

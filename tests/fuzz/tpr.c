/* All that inspect does with a run input, and all that mdrun does before it opens a back end. */
#include "formats/tpr.h"
#include "core/own_atoms.h"
#include "domain/grid.h"
#include "model/whole.h"
#include "modules/table.h"
#include "output/log.h"
#include "plan/planner.h"
#include "sim/start.h"
#include "target.h"

#include <string.h>

static void describe(const md_system *sys)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    REQUIRE(out != NULL);
    log_describe_system(out, sys);
    fclose(out);
    free(text);
}

static void check_plan(const md_system *sys, const run_plan *plan, int ranks)
{
    REQUIRE(plan->domains >= 1 && plan->domains <= ranks);
    REQUIRE(plan->search_interval >= 1 && plan->prune_interval >= 1);
    REQUIRE(plan->inner_radius >= sys->settings.rvdw && plan->outer_radius >= sys->settings.rvdw);
    REQUIRE(isfinite(plan->inner_radius + plan->outer_radius + plan->comm_cutoff + plan->stray));
    REQUIRE(isfinite(plan->group_radius + plan->cluster_edge) && plan->cluster_edge > 0);
}

/* The seed changes nothing else here, so it chooses the ranks and the back end. */
static bool plan_run(const md_system *sys, const host_tables *tables, const start_summary *start,
                     error *err)
{
    const int ranks = 1 + (int)(sys->settings.seed & 7);
    const bool on_gpu = sys->settings.seed & 8;
    run_plan plan;
    if (!plan_make(sys, start, &(run_options){0}, ranks, on_gpu, &plan, err)) {
        return false;
    }
    check_plan(sys, &plan, ranks);
    const domain_layout layout = layout_of(plan.cells, 0);

    const md_state state = start_state(sys, start);
    float *planes = grid_equal_planes(plan.cells);
    grid_share_atoms(plan.cells, planes, &sys->box, plan_anchor_cutoff(&plan), sys->x,
                     sys->top.atom_count);
    const atom_list owned = own_atoms_of(sys, tables, &state, &layout, planes, &(declarations){0});
    memory_free(owned.bytes);
    memory_free(planes);
    REQUIRE(plan.domains > 1 || owned.count == sys->top.atom_count);
    molecules_make_whole(&sys->top, &sys->box, sys->x);
    return true;
}

static exit_status prepare_run(md_system *sys)
{
    error err = {0};
    if (!modules_check_support(sys, "input.tpr", &err)) {
        return fuzz_verdict(false, &err);
    }
    const pair_model model = pair_model_of(&sys->settings);
    uniform_terms_of(sys, &model, END_A);
    const host_tables tables = tables_of(sys, &model, &sys->memory);
    start_summary start;
    const bool ok =
        start_prepare(sys, &tables, true, &start, &err) && plan_run(sys, &tables, &start, &err);
    /* A sound file can hold such a structure, so this counts as a run that failed. */
    if (err.code == STATUS_FAILED && strstr(err.text, "in the starting structure")) {
        return err.code;
    }
    return fuzz_verdict(ok, &err);
}

exit_status fuzz_read(const uint8_t *data, size_t size)
{
    error err = {0};
    md_system sys;
    if (!tpr_parse(data, size, "input.tpr", &sys, &err)) {
        return fuzz_verdict(false, &err);
    }
    describe(&sys);
    const exit_status status = prepare_run(&sys);
    arena_free(&sys.memory);
    return status;
}

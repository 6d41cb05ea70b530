#include "device/define_stage.h"
#include "forces/pull/constraints.h"

/* For each chunk of the input's groups, or of the cylinders. */
STAGE_CODE void stage_pull_sum(const pull_arguments *a, int index, stage_context context)
{
    const int chunk = index + (context.detail == SUM_CYLINDERS ? a->first_cylinder_chunk : 0);
    const index_range members = a->chunks[chunk];
    if (context.detail == SUM_MOVES && !a->groups[a->members[members.first].group].is_constrained) {
        return;
    }
    double sums[GROUP_SUMS] = {0, 0, 0, 0, 0, 0, 0, 0, 0};
    TEAM_FOR (i, members.first, members.end) {
        const int slot = a->atoms.slots[a->members[i].atom];
        if (slot >= 0) {
            sum_member(a, &a->members[i], slot, context, sums);
        }
    }
    UNROLL
    for (int k = 0; k < GROUP_SUMS - 1; k++) {
        const double total = team_total_wide(sums[k]);
        if (team_lane() == 0) {
            a->chunk_sums[(size_t)chunk * GROUP_SUMS + (size_t)k] = total;
        }
    }
}

STAGE_CODE void solve_centres(const pull_arguments *a, unsigned parts, stage_context context)
{
    TEAM_FOR (g, 0, a->input_groups) {
        if (parts & SOLVE_ANCHORS) {
            take_anchor(a, g);
        } else if (parts & SOLVE_ROUGH_CENTRES) {
            take_rough_centre(a, g);
        } else if (parts & SOLVE_CENTRES) {
            take_centre(a, g, context);
        } else if (parts & SOLVE_CONSTRAINTS && a->groups[g].is_constrained) {
            take_trial(a, g);
        }
    }
    team_sync();
    TEAM_FOR (g, a->input_groups, a->group_count) {
        if (parts & SOLVE_CENTRES) {
            aim_cylinder(a, g, context);
        } else if (parts & SOLVE_CYLINDERS) {
            take_cylinder(a, g, context);
        }
    }
    team_sync();
}

/* A transformation may use any earlier coordinate, so one thread takes those in order. */
STAGE_CODE void solve_potentials(const pull_arguments *a, stage_context context)
{
    TEAM_FOR (c, 0, a->coordinate_count) {
        find_value(a, c, context);
    }
    team_sync();
    for (int i = 0; i < a->transformation_count && team_lane() == 0; i++) {
        find_transformed_value(a, a->transformations[i], context);
    }
    team_sync();
    TEAM_FOR (c, 0, a->coordinate_count) {
        find_potential(a, c, context);
    }
    team_sync();
}

STAGE_CODE void solve_pushes(const pull_arguments *a, unsigned parts, stage_context context)
{
    const bool is_potential = parts & SOLVE_CHAIN_RULE;
    for (int i = a->transformation_count - 1; i >= 0 && is_potential && team_lane() == 0; i--) {
        apply_chain_rule(a, a->transformations[i], context);
    }
    team_sync();
    TEAM_FOR (c, 0, a->coordinate_count) {
        a->coordinate_work[c].push = is_potential ? a->states[c].force : 0;
    }
    team_sync();
    if (!is_potential && team_lane() == 0) {
        solve_constraints(a, context);
    }
    team_sync();
}

STAGE_CODE void solve_group_forces(const pull_arguments *a, stage_context context)
{
    TEAM_FOR (g, 0, a->input_groups) {
        find_group_force(a, g);
    }
    TEAM_FOR (c, 0, context.kind & STEP_VIRIAL && a->is_first_rank ? a->coordinate_count : 0) {
        add_coordinate_virial(a, c, context.sums);
    }
}

STAGE_CODE bool file_shows(const pull_arguments *a, int file, int number)
{
    const bool is_force =
        number < a->coordinate_count * COORDINATE_NUMBERS &&
        number % COORDINATE_NUMBERS == offsetof(coordinate_state, force) / sizeof(double);
    return is_force == (file == FILE_OF_FORCES);
}

/* A mean is over the steps since the row before. */
STAGE_CODE void keep_row(const pull_arguments *a, int file, int64_t step)
{
    const file_plan *plan = &a->files[file];
    const bool is_due = row_is_due(plan->rows, step);
    const double *observed = (const double *)a->states;
    const int averaged = plan->averages ? pull_observed_count(a) : 0;
    double *sums = plan->averages ? a->averages + PULL_FILES : NULL;
    const double samples = plan->averages ? a->averages[file] + 1 : 1;
    TEAM_FOR (n, 0, averaged) {
        sums[n] += file_shows(a, file, n) ? observed[n] : 0;
    }
    team_sync();
    TEAM_FOR (k, 0, is_due ? plan->rows.width : 0) {
        row_at(plan->rows, step)[k] =
            (plan->averages ? sums : observed)[plan->columns[k]] / samples;
    }
    team_sync();
    TEAM_FOR (n, 0, is_due ? averaged : 0) {
        sums[n] = file_shows(a, file, n) ? 0 : sums[n];
    }
    if (plan->averages && team_lane() == 0) {
        a->averages[file] = is_due ? 0 : samples;
    }
    team_sync();
}

/* Once. The detail has the parts to do. */
STAGE_CODE void stage_pull_solve(const pull_arguments *a, int index, stage_context context)
{
    const unsigned parts = (unsigned)context.detail;
    if (parts & SOLVE_COLLECT) {
        collect_groups(a, parts & SOLVE_WITH_ANCHORS);
        team_sync();
    }
    solve_centres(a, parts, context);
    if (parts & SOLVE_POTENTIALS) {
        solve_potentials(a, context);
    }
    if (parts & (SOLVE_CHAIN_RULE | SOLVE_CONSTRAINTS)) {
        solve_pushes(a, parts, context);
        solve_group_forces(a, context);
    }
    for (int file = 0; file < PULL_FILES && parts & SOLVE_ROWS; file++) {
        keep_row(a, file, context_step(context));
    }
    (void)index;
}

/* For each atom, with the forces of all its groups. */
STAGE_CODE void stage_pull_apply(const pull_arguments *a, int atom, stage_context context)
{
    const int slot = a->atoms.slots[atom];
    if (slot < 0) {
        return;
    }
    wide_vec force = wide_of(0, 0, 0);
    for (int role = a->first_role[atom]; role < a->first_role[atom + 1]; role++) {
        force = wide_add_scaled(force, 1,
                                force_on_member(a, &a->members[a->roles[role]], slot, context));
    }
    force_add(a->f, slot, wide_rounded(force));
}

DEFINE_TEAM_STAGE(pull_sum, pull_arguments);
DEFINE_TEAM_STAGE(pull_solve, pull_arguments);
DEFINE_STAGE(pull_apply, pull_arguments);

#include "run/start.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

lincs_settings lincs_settings_of(const run_settings *settings)
{
    const double cosine = cos(fmin(settings->lincs_warn_angle, 90) * RADIANS_PER_DEGREE);
    return (lincs_settings){settings->lincs_order, settings->lincs_iterations,
                            (float)(cosine * cosine)};
}

/* The moves that would constrain the group after a drift of `time` ps. `x` and `v` point at the
 * anchor's. */
static constraint_output constrain_drift(const md_system *sys, const group_shape *shape,
                                         const vec3 *x, const vec3 *v, float time)
{
    const lincs_settings lincs = lincs_settings_of(&sys->settings);
    vec3 from[GROUP_MAX_ATOMS] = {{0}};
    vec3 to[GROUP_MAX_ATOMS] = {{0}};
    for (int k = 0; k < shape->atoms; k++) {
        from[k] = vec3_sub(x[shape->offset[k]], x[0]);
        to[k] = vec3_add_scaled(from[k], time, v[shape->offset[k]]);
    }
    return group_constrain(shape, &lincs, from, to);
}

/* Velocities lag by half a step, so they are made to have led here from constrained positions. */
static void constrain_group(const md_system *sys, const group_shape *shape, vec3 *x, vec3 *v)
{
    const float dt = (float)sys->settings.dt;
    constraint_output fixed = constrain_drift(sys, shape, x, v, 0);
    for (int k = 0; k < shape->atoms; k++) {
        x[shape->offset[k]] = vec3_add(x[shape->offset[k]], fixed.move[k]);
    }
    fixed = constrain_drift(sys, shape, x, v, -dt);
    for (int k = 0; k < shape->atoms; k++) {
        v[shape->offset[k]] = vec3_add_scaled(v[shape->offset[k]], -1 / dt, fixed.move[k]);
    }
}

static bool prepare_group(md_system *sys, const group_shape *shape, int anchor, double *radius)
{
    vec3 *x = sys->x + anchor;
    vec3 *v = sys->v + anchor;
    for (int k = 1; k < shape->atoms; k++) {
        const vec3 images = box_image_count(&sys->box, vec3_sub(x[shape->offset[k]], x[0]));
        x[shape->offset[k]] = vec3_sub(x[shape->offset[k]], box_combine(&sys->box, images));
    }
    if (!sys->settings.continuation && shape->atoms > 1) {
        constrain_group(sys, shape, x, v);
    }
    bool finite = true;
    for (int k = 1; k < shape->atoms; k++) {
        const float distance = sqrtf(vec3_norm2(vec3_sub(x[shape->offset[k]], x[0])));
        *radius = fmax(*radius, fmaxf(distance, shape->length[k]));
        finite &= isfinite(distance) && isfinite(vec3_norm2(v[shape->offset[k]]));
    }
    return finite;
}

static void stop_centre_of_mass(md_system *sys)
{
    double momentum[3] = {0};
    for (molecule m = {0}; topology_next_molecule(&sys->top, &m);) {
        for (int i = 0; i < m.type->atom_count; i++) {
            for (int axis = 0; axis < 3; axis++) {
                momentum[axis] += m.type->atoms[i].mass * vec3_at(sys->v[m.first_atom + i], axis);
            }
        }
    }
    const vec3 drift =
        vec3_scale((float)(1 / topology_sum(&sys->top).mass),
                   vec3_of((float)momentum[0], (float)momentum[1], (float)momentum[2]));
    for (int i = 0; i < sys->top.atom_count; i++) {
        sys->v[i] = vec3_sub(sys->v[i], drift);
    }
}

static void sum_kinetic(const md_system *sys, start_summary *summary)
{
    const grouping *groups = &sys->top.groupings[GROUPING_TEMPERATURE];
    for (molecule m = {0}; topology_next_molecule(&sys->top, &m);) {
        for (int i = 0; i < m.type->atom_count; i++) {
            summary->half_kinetic[grouping_of_atom(groups, m.first_atom + i)] +=
                m.type->atoms[i].mass * vec3_norm2(sys->v[m.first_atom + i]) / 2;
        }
    }
    double kinetic = 0;
    double freedom = 0;
    for (int g = 0; g < groups->count; g++) {
        kinetic += summary->half_kinetic[g];
        freedom += sys->settings.thermostat_groups[g].degrees_of_freedom;
    }
    summary->temperature = temperature_of(kinetic, freedom);
}

/* Counted in cells of about one cut-off, so that a droplet or a slab has a liquid's density. */
static double local_density(const md_system *sys)
{
    int cells[3];
    for (int axis = 0; axis < 3; axis++) {
        cells[axis] =
            (int)fmin(fmax(box_height(&sys->box, axis) / settings_cutoff(&sys->settings), 1), 200);
    }
    const int cell_count = cells[0] * cells[1] * cells[2];
    int *atoms_in = memory_alloc((size_t)cell_count, sizeof *atoms_in);
    const domain_layout grid = {.cells = {cells[0], cells[1], cells[2]}};
    double companions = 0;
    for (int i = 0; i < sys->top.atom_count; i++) {
        companions += 2 * atoms_in[layout_place(&grid, &sys->box, sys->x[i]).owner]++;
    }
    free(atoms_in);
    const double atoms = sys->top.atom_count;
    return fmax(companions / atoms * cell_count, atoms) / box_volume(&sys->box);
}

static double molecule_term_span(const md_system *sys, const molecule *m)
{
    const vec3 *x = sys->x + m->first_atom;
    float longest2 = 0;
    for (int type = 0; type < TERM_TYPES; type++) {
        const interaction_list *list = &m->type->lists[term_function(type)];
        for (int n = 0; n < list->count; n++) {
            const int *atoms = interaction_entry(list, n) + 1;
            for (int k = 1; k < term_atoms(type); k++) {
                for (int l = 0; l < k; l++) {
                    longest2 = float_max(
                        longest2, vec3_norm2(box_separation(&sys->box, x[atoms[k]], x[atoms[l]])));
                }
            }
        }
    }
    return sqrtf(longest2);
}

/* Beyond this a float has too few digits left to say where in the box an atom is. */
static bool is_placeable(const md_system *sys, int atom)
{
    return vec3_norm2(sys->x[atom]) < 1e10F && isfinite(vec3_norm2(sys->v[atom]));
}

bool start_prepare(md_system *sys, const host_tables *tables, start_summary *summary, error *err)
{
    *summary = (start_summary){0};
    for (int atom = 0; atom < sys->top.atom_count; atom++) {
        if (!is_placeable(sys, atom)) {
            return error_set(err, STATUS_BAD_INPUT,
                             "atom %d starts with an absurd position or velocity", atom + 1);
        }
    }
    for (molecule m = {0}; topology_next_molecule(&sys->top, &m);) {
        const group_shape *shapes =
            tables->tables.shapes + tables_first_kind(tables, &sys->top, m.type);
        for (int i = 0, atom = m.first_atom; i < m.type->atom_count; i++, atom++) {
            if (!prepare_group(sys, &shapes[i], atom, &summary->group_radius)) {
                return error_set(err, STATUS_FAILED,
                                 "step %" PRId64 ": the constraints on atom %d cannot be met in "
                                 "the starting structure; minimise it first",
                                 sys->settings.first_step, atom + 1);
            }
        }
        summary->term_span = fmax(summary->term_span, molecule_term_span(sys, &m));
    }
    if (!sys->settings.continuation && sys->settings.choices[CHOICE_COM] == COM_LINEAR) {
        stop_centre_of_mass(sys);
    }
    sum_kinetic(sys, summary);
    summary->density = local_density(sys);
    return summary->temperature <= MAX_TEMPERATURE ||
           error_set(err, STATUS_BAD_INPUT, "the starting velocities are absurd: they make %g K",
                     summary->temperature);
}

md_state start_state(const md_system *sys, const start_summary *summary)
{
    md_state state = {sys->settings.first_step, sys->x, sys->v, sys->box, .box_scale = 1};
    memcpy(state.half_kinetic, summary->half_kinetic, sizeof state.half_kinetic);
    return state;
}

/* Counts them, and stores them unless `records` is NULL. */
static int visit_own_atoms(const topology *top, const host_tables *tables, const md_state *state,
                           const domain_layout *layout, atom_record *records)
{
    const grouping *groups = &top->groupings[GROUPING_TEMPERATURE];
    const periodic_box box = state_box(state);
    int count = 0;
    for (molecule m = {0}; topology_next_molecule(top, &m);) {
        const int first_kind = tables_first_kind(tables, top, m.type);
        for (int i = 0, id = m.first_atom; i < m.type->atom_count; i++, id++) {
            const int anchor = id + tables->tables.kinds[first_kind + i].anchor_offset;
            const placement place = layout_place(layout, &box, state->x[anchor]);
            if (place.owner == layout->rank && records) {
                records[count] = (atom_record){
                    vec3_sub(state->x[id], place.shift), id,         state->v[id], first_kind + i,
                    grouping_of_atom(groups, id),        place.owner};
            }
            count += place.owner == layout->rank;
        }
    }
    return count;
}

atom_record *start_own_atoms(const topology *top, const host_tables *tables, const md_state *state,
                             const domain_layout *layout, int *count)
{
    *count = visit_own_atoms(top, tables, state, layout, NULL);
    atom_record *records = memory_alloc((size_t)*count, sizeof *records);
    visit_own_atoms(top, tables, state, layout, records);
    return records;
}

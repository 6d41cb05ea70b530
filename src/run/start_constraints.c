#include "run/start_constraints.h"

#include "run/start_repair.h"
#include "run/start_ties.h"

#include <string.h>

lincs_settings lincs_settings_of(const run_settings *settings)
{
    const double cosine = cos(fmin(settings->lincs_warn_angle, 90) * RADIANS_PER_DEGREE);
    return (lincs_settings){settings->lincs_order, settings->lincs_iterations,
                            (float)(cosine * cosine), .forgives = settings_minimise(settings)};
}

/* SETTLE takes a frozen water with its own masses, since all of it is frozen. */
static void correct_group(const md_system *sys, group_shape shape, int anchor, start_move move,
                          vec3 *corrections)
{
    const lincs_settings lincs = lincs_settings_of(&sys->settings);
    vec3 from[GROUP_MAX_ATOMS] = {{0}};
    vec3 to[GROUP_MAX_ATOMS] = {{0}};
    for (int k = 0; k < shape.atoms; k++) {
        const int atom = anchor + shape.offset[k];
        from[k] = vec3_sub(sys->x[atom], sys->x[anchor]);
        to[k] = vec3_add_scaled(from[k], move.time, sys->v[atom]);
        shape.mass[k] = shape.form == GROUP_STAR ? start_move_mass(move, sys, atom, shape.mass[k])
                                                 : shape.mass[k];
    }
    const constraint_output fixed = group_constrain(&shape, &lincs, 0, from, to);
    for (int k = 0; k < shape.atoms; k++) {
        corrections[anchor + shape.offset[k]] = fixed.move[k];
    }
}

static void find_corrections(md_system *sys, const host_tables *tables, start_move move,
                             vec3 *corrections)
{
    const lincs_settings lincs = lincs_settings_of(&sys->settings);
    ties_correct_chains(sys, tables, &lincs, move, corrections);
    for (molecule m = {0}; topology_next_molecule(&sys->top, &m);) {
        for (int i = 0; i < m.type->atom_count; i++) {
            const group_shape *shape =
                &tables->tables.shapes[tables_kind(tables, &sys->top, &m, i)];
            if (shape->atoms > 1) {
                correct_group(sys, *shape, m.first_atom + i, move, corrections);
            }
        }
    }
}

/* As in GROMACS, this once an atom may move along a frozen axis. Velocities lag by half a step, so
 * they are made to have led here from constrained positions. */
bool start_constrain(md_system *sys, const host_tables *tables, error *err)
{
    const run_settings *s = &sys->settings;
    if (s->continuation && !settings_minimise(s)) {
        return true;
    }
    const int atoms = sys->top.atom_count;
    arena pool = {0};
    vec3 *given = ARENA_NEW(&pool, vec3, atoms);
    vec3 *corrections = ARENA_NEW(&pool, vec3, atoms);
    memcpy(given, sys->x, (size_t)atoms * sizeof *given);
    if (!s->continuation) {
        find_corrections(sys, tables, (start_move){0, START_FROZEN_MASS}, corrections);
    }
    for (int atom = 0; atom < atoms; atom++) {
        sys->x[atom] = vec3_add(sys->x[atom], corrections[atom]);
    }
    const bool ok = start_repair(sys, given, err);
    if (ok && !settings_minimise(s)) {
        find_corrections(sys, tables, (start_move){(float)-s->dt, INFINITY}, corrections);
        for (int atom = 0; atom < atoms; atom++) {
            sys->v[atom] = system_free_part(
                sys, atom, vec3_add_scaled(sys->v[atom], (float)(-1 / s->dt), corrections[atom]));
        }
    }
    arena_free(&pool);
    return ok;
}

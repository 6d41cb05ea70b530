/* Coordinates that are functions of the centres of mass of groups, and the potentials on them.
 * Enumerations have the values that a .tpr stores. */
#ifndef SUNDOG_MODEL_PULL_H
#define SUNDOG_MODEL_PULL_H

#include <stdbool.h>

enum {
    PULL_UMBRELLA,
    PULL_CONSTRAINT,
    PULL_CONSTANT_FORCE,
    PULL_FLAT_BOTTOM,      /* acts above the reference value */
    PULL_FLAT_BOTTOM_HIGH, /* acts below it */
    PULL_EXTERNAL_POTENTIAL,
};

enum {
    PULL_DISTANCE,
    PULL_DIRECTION,
    PULL_CYLINDER,
    PULL_DIRECTION_PERIODIC,
    PULL_DIRECTION_RELATIVE,
    PULL_ANGLE,
    PULL_DIHEDRAL,
    PULL_ANGLE_AXIS,
    PULL_TRANSFORMATION,
};

enum { PULL_MOST_COORDINATE_GROUPS = 6 };

/* One without atoms stands for a coordinate's origin. That is group 0, except in files from
 * GROMACS 4.6, where group 0 may have atoms. */
typedef struct {
    int atom_count;
    const int *atoms;      /* global numbers, from 0 */
    const double *weights; /* multiply the masses, for each atom; NULL if all are 1 */
    /* The atoms are taken at their images nearest to this one, which need not be among them. With
     * -1, a group of several atoms has cosine weighting. */
    int pbc_atom;
} pull_group;

/* The unit u is nm, or degrees for an angle. A force constant has radians in place of degrees. */
typedef struct {
    int type, geometry;
    int group_count; /* as many as the geometry takes */
    int groups[PULL_MOST_COORDINATE_GROUPS];
    unsigned axes;        /* dim: a bit for each axis that counts */
    double origin[3];     /* nm */
    double direction[3];  /* vec: of unit length if the geometry uses it */
    const char *provider; /* the module with the external potential, such as "awh"; or "" */
    /* Of a transformation, in the time t and the earlier coordinates x1, x2, ..., with angles in
     * radians. Never NULL. A .tpr does not store pull-coord-dx, so mdrun always takes 1e-9. */
    const char *expression;
    double reference; /* init: u at time 0 */
    bool adds_start;  /* whether grompp has added the starting value to the reference */
    double rate;      /* u/ps */
    double k, k_b;    /* in states A and B: kJ/mol/u^2, or kJ/mol/u for a constant force */
} pull_coordinate;

/* All zero without pulling. With it there is at least one coordinate. */
typedef struct {
    int group_count, coordinate_count;
    const pull_group *groups;
    const pull_coordinate *coordinates;
    double cylinder_radius;       /* nm */
    double constraint_tolerance;  /* relative */
    bool follows_previous_centre; /* which takes the place of pbc_atom after the first step */

    int value_interval, force_interval; /* steps between lines of pullx.xvg and of pullf.xvg */
    bool averages_values, averages_forces;
    bool prints_centres, prints_reference, prints_components;
} pull_settings;

static inline bool pull_has_type(const pull_settings *pull, int type)
{
    bool has_one = false;
    for (int c = 0; c < pull->coordinate_count; c++) {
        has_one |= pull->coordinates[c].type == type;
    }
    return has_one;
}

static inline bool pull_is_angular(const pull_coordinate *coordinate)
{
    return coordinate->geometry == PULL_ANGLE || coordinate->geometry == PULL_DIHEDRAL ||
           coordinate->geometry == PULL_ANGLE_AXIS;
}

#endif

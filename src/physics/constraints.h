/* SETTLE and LINCS, for one group.
 *
 * Positions are relative to the anchor's old one, which keeps the precision that a box of many nm
 * would cost. `from` holds the old positions and `to` the unconstrained new ones; the result is the
 * move that puts each of those right, directed along the old bonds. */
#ifndef SUNDOG_PHYSICS_CONSTRAINTS_H
#define SUNDOG_PHYSICS_CONSTRAINTS_H

#include "base/vec.h"
#include "model/rigid.h"

enum { MOST_CLUSTER_BONDS = GROUP_MAX_ATOMS - 1 };

typedef struct {
    int order, iterations;
    float warn_cos2; /* the squared cosine of lincs-warnangle */
    /* A bond that has turned too far to be mended gives a NaN, which ends a run. A minimisation
     * must start from anything, so there it is mended as far as it can be. */
    bool forgives;
    bool is_exact; /* a minimisation has gone over to solving the constraints to convergence */
    bool yields;   /* and that has failed, so its moves keep the lengths that they find */
} lincs_settings;

typedef struct {
    vec3 move[GROUP_MAX_ATOMS];    /* NaN if the constraints cannot be met */
    vec3 impulse[GROUP_MAX_ATOMS]; /* mass times move, even of a frozen atom; not the anchor's */
    float error2;                  /* LINCS's squared relative errors of length, summed */
    bool turned_far;               /* a bond turned by more than lincs-warnangle */
} constraint_output;

typedef struct {
    vec3 x, y, z;
} settle_frame;

HOST_DEVICE vec3 axes_into(const settle_frame *axes, vec3 v)
{
    return vec3_of(vec3_dot(axes->x, v), vec3_dot(axes->y, v), vec3_dot(axes->z, v));
}

/* A move within the frame's xy plane. */
HOST_DEVICE vec3 axes_out_of_plane(const settle_frame *axes, float x, float y)
{
    return vec3_add_scaled(vec3_scale(x, axes->x), y, axes->y);
}

/* Miyamoto and Kollman, J. Comput. Chem. 13, 952 (1992), in whose notation a is the oxygen. */
HOST_DEVICE void settle(const group_shape *shape, const vec3 *from, const vec3 *to, vec3 *move)
{
    const float share = shape->mass[1] / (shape->mass[0] + 2 * shape->mass[1]);
    const float rc = shape->length[0] / 2;
    const float height = sqrtf(shape->length[1] * shape->length[1] - rc * rc);
    const float ra = 2 * share * height;
    const float rb = height - ra;

    /* About the new centre of mass, with z normal to the old molecule and a in the yz plane. */
    const vec3 ab = vec3_sub(to[1], to[0]);
    const vec3 ac = vec3_sub(to[2], to[0]);
    const vec3 a = vec3_scale(-share, vec3_add(ab, ac));
    settle_frame axes;
    axes.z = vec3_unit(vec3_cross(from[1], from[2]));
    axes.x = vec3_unit(vec3_cross(a, axes.z));
    axes.y = vec3_cross(axes.z, axes.x);
    const vec3 b0 = axes_into(&axes, from[1]);
    const vec3 c0 = axes_into(&axes, from[2]);
    const vec3 b1 = axes_into(&axes, vec3_add(a, ab));
    const vec3 c1 = axes_into(&axes, vec3_add(a, ac));

    /* Constraint forces lie in the old plane, so the heights above it fix two of the rotations. */
    const float sin_phi = vec3_dot(axes.z, a) / ra;
    const float cos_phi = sqrtf(1 - sin_phi * sin_phi);
    const float sin_psi = (b1.z - c1.z) / (2 * rc * cos_phi);
    const float xb = -rc * sqrtf(1 - sin_psi * sin_psi);
    const float yb = -rb * cos_phi - rc * sin_psi * sin_phi;
    const float yc = -rb * cos_phi + rc * sin_psi * sin_phi;

    /* They exert no torque about z, which fixes the third. */
    const float alpha = xb * (b0.x - c0.x) + b0.y * yb + c0.y * yc;
    const float beta = xb * (c0.y - b0.y) + b0.x * yb + c0.x * yc;
    const float gamma = b0.x * b1.y - b1.x * b0.y + c0.x * c1.y - c1.x * c0.y;
    const float size2 = alpha * alpha + beta * beta;
    const float sin_theta = (alpha * gamma - beta * sqrtf(size2 - gamma * gamma)) / size2;
    const float cos_theta = sqrtf(1 - sin_theta * sin_theta);

    move[1] = axes_out_of_plane(&axes, xb * cos_theta - yb * sin_theta - b1.x,
                                xb * sin_theta + yb * cos_theta - b1.y);
    move[2] = axes_out_of_plane(&axes, -xb * cos_theta - yc * sin_theta - c1.x,
                                -xb * sin_theta + yc * cos_theta - c1.y);
    move[0] = vec3_scale(-shape->mass[1] / shape->mass[0], vec3_add(move[1], move[2]));
}

/* LINCS (Hess et al., J. Comput. Chem. 18, 1463, 1997) for constraints that all share the anchor.
 * Arm k joins it to atom k + 1; the loops have a fixed length so that arrays stay in registers. */
// NOLINTBEGIN(bugprone-macro-parentheses): k is declared here
#define FOR_ARMS(k, arms)                                                                          \
    UNROLL                                                                                         \
    for (int k = 0; (k) < MOST_CLUSTER_BONDS; (k)++)                                               \
        if ((k) < (arms))
// NOLINTEND(bugprone-macro-parentheses)

typedef struct {
    int arms;
    vec3 direction[MOST_CLUSTER_BONDS];
    float inverse_mass[GROUP_MAX_ATOMS];
    float root_mass[MOST_CLUSTER_BONDS]; /* the root of each arm's reduced mass */
    float coupling[MOST_CLUSTER_BONDS][MOST_CLUSTER_BONDS];
} hydrogen_cluster;

HOST_DEVICE void lincs_prepare(const group_shape *shape, unsigned frozen, const vec3 *from,
                               hydrogen_cluster *cluster)
{
    cluster->arms = shape->atoms - 1;
    cluster->inverse_mass[0] = frozen & 1 ? 0 : 1 / shape->mass[0];
    FOR_ARMS (k, cluster->arms) {
        cluster->direction[k] = vec3_unit(from[k + 1]);
        cluster->inverse_mass[k + 1] = frozen >> (k + 1) & 1 ? 0 : 1 / shape->mass[k + 1];
        const float mobility = cluster->inverse_mass[0] + cluster->inverse_mass[k + 1];
        cluster->root_mass[k] = mobility > 0 ? 1 / sqrtf(mobility) : 0;
        FOR_ARMS (l, k) {
            cluster->coupling[k][l] = cluster->coupling[l][k] =
                -cluster->inverse_mass[0] * cluster->root_mass[k] * cluster->root_mass[l] *
                vec3_dot(cluster->direction[k], cluster->direction[l]);
        }
    }
}

/* Shortens each arm by `excess` along its old direction. The coupled equations are solved by the
 * series 1 + A + A^2 + ... up to `order`. */
HOST_DEVICE void lincs_project(const hydrogen_cluster *cluster, int order, const float *excess,
                               constraint_output *out)
{
    float term[MOST_CLUSTER_BONDS] = {0, 0, 0, 0};
    float sum[MOST_CLUSTER_BONDS] = {0, 0, 0, 0};
    FOR_ARMS (k, cluster->arms) {
        term[k] = sum[k] = cluster->root_mass[k] * excess[k];
    }
    for (int power = 0; power < order && cluster->arms > 1; power++) {
        float next[MOST_CLUSTER_BONDS] = {0, 0, 0, 0};
        FOR_ARMS (k, cluster->arms) {
            FOR_ARMS (l, cluster->arms) {
                next[k] += l == k ? 0 : cluster->coupling[k][l] * term[l];
            }
        }
        FOR_ARMS (k, cluster->arms) {
            term[k] = next[k];
            sum[k] += next[k];
        }
    }
    FOR_ARMS (k, cluster->arms) {
        const vec3 impulse = vec3_scale(cluster->root_mass[k] * sum[k], cluster->direction[k]);
        out->move[0] = vec3_add_scaled(out->move[0], cluster->inverse_mass[0], impulse);
        out->move[k + 1] =
            vec3_add_scaled(out->move[k + 1], -cluster->inverse_mass[k + 1], impulse);
        out->impulse[k + 1] = vec3_sub(out->impulse[k + 1], impulse);
    }
}

HOST_DEVICE vec3 lincs_arm(const vec3 *to, const vec3 *move, int k)
{
    return vec3_add(vec3_sub(to[k + 1], to[0]), vec3_sub(move[k + 1], move[0]));
}

/* A bond that has turned is too long after a projection. Returns by how much to shorten it along
 * its old direction. */
HOST_DEVICE float lincs_turn_excess(const lincs_settings *settings, float length, vec3 bond,
                                    bool *turned_far)
{
    const float aim2 = 2 * length * length - vec3_norm2(bond);
    *turned_far |= aim2 < settings->warn_cos2 * length * length;
    return length - sqrtf(settings->forgives ? float_max(aim2, 0) : aim2);
}

/* As in GROMACS, the virial takes a constraint at its nominal length. That matters for atoms frozen
 * along some axes, whose constraints are never quite met. */
HOST_DEVICE vec3 lincs_virial_arm(float length, vec3 bond)
{
    return vec3_scale(length, vec3_unit(bond));
}

HOST_DEVICE float constraint_error2(float length, vec3 bond)
{
    const float relative = sqrtf(vec3_norm2(bond)) / length - 1;
    return relative * relative;
}

/* The size of a relative error, in a form that survives taking a maximum. */
HOST_DEVICE float constraint_badness(float relative_error)
{
    return fabsf(relative_error) < 1e9F ? fabsf(relative_error) : 1e9F;
}

HOST_DEVICE void lincs(const group_shape *shape, const lincs_settings *settings, unsigned frozen,
                       const vec3 *from, const vec3 *to, constraint_output *out)
{
    hydrogen_cluster cluster = {0, {{0, 0, 0}}, {0}, {0}, {{0}}};
    lincs_prepare(shape, frozen, from, &cluster);
    float excess[MOST_CLUSTER_BONDS] = {0, 0, 0, 0};
    FOR_ARMS (k, cluster.arms) {
        excess[k] =
            vec3_dot(cluster.direction[k], lincs_arm(to, out->move, k)) - shape->length[k + 1];
    }
    lincs_project(&cluster, settings->order, excess, out);
    for (int iteration = 0; iteration < settings->iterations; iteration++) {
        FOR_ARMS (k, cluster.arms) {
            excess[k] = cluster.root_mass[k] == 0
                            ? 0
                            : lincs_turn_excess(settings, shape->length[k + 1],
                                                lincs_arm(to, out->move, k), &out->turned_far);
        }
        lincs_project(&cluster, settings->order, excess, out);
    }
    FOR_ARMS (k, cluster.arms) {
        out->error2 += constraint_error2(shape->length[k + 1], lincs_arm(to, out->move, k));
    }
}

/* `frozen` has a bit for each atom that cannot move at all. */
HOST_DEVICE constraint_output group_constrain(const group_shape *shape,
                                              const lincs_settings *settings, unsigned frozen,
                                              const vec3 *from, const vec3 *to)
{
    constraint_output out = {{{0, 0, 0}}, {{0, 0, 0}}, 0, false};
    if (shape->form == GROUP_WATER && !frozen) {
        settle(shape, from, to, out.move);
        out.impulse[1] = vec3_scale(shape->mass[1], out.move[1]);
        out.impulse[2] = vec3_scale(shape->mass[2], out.move[2]);
    } else if (shape->form == GROUP_HYDROGEN_CLUSTER) {
        lincs(shape, settings, frozen, from, to, &out);
    }
    return out;
}

/* Side k of a water joins atom k to the next. Its three equations are solved by Cramer's rule. */
HOST_DEVICE void water_project(const vec3 *from, const vec3 *push, constraint_output *out)
{
    vec3 side[3];
    float excess[3];
    UNROLL
    for (int k = 0; k < 3; k++) {
        side[k] = vec3_unit(vec3_sub(from[(k + 1) % 3], from[k]));
        excess[k] = vec3_dot(side[k], vec3_sub(push[(k + 1) % 3], push[k]));
    }
    const vec3 c = vec3_of(-vec3_dot(side[1], side[2]), -vec3_dot(side[2], side[0]),
                           -vec3_dot(side[0], side[1]));
    const vec3 rows[3] = {{2, c.z, c.y}, {c.z, 2, c.x}, {c.y, c.x, 2}};
    const float determinant = vec3_dot(rows[0], vec3_cross(rows[1], rows[2]));
    UNROLL
    for (int k = 0; k < 3; k++) {
        const float pull = vec3_dot(vec3_of(excess[0], excess[1], excess[2]),
                                    vec3_cross(rows[(k + 1) % 3], rows[(k + 2) % 3])) /
                           determinant;
        out->move[k] = vec3_add_scaled(out->move[k], pull, side[k]);
        out->move[(k + 1) % 3] = vec3_add_scaled(out->move[(k + 1) % 3], -pull, side[k]);
    }
    out->impulse[1] = out->move[1];
    out->impulse[2] = out->move[2];
}

/* The moves take from `push` what it has along the constraints. All masses must be 1. */
HOST_DEVICE constraint_output group_project(const group_shape *shape,
                                            const lincs_settings *settings, unsigned frozen,
                                            const vec3 *from, const vec3 *push)
{
    constraint_output out = {{{0, 0, 0}}, {{0, 0, 0}}, 0, false};
    if (shape->form == GROUP_WATER) {
        water_project(from, push, &out);
    } else if (shape->form == GROUP_HYDROGEN_CLUSTER) {
        hydrogen_cluster cluster = {0, {{0, 0, 0}}, {0}, {0}, {{0}}};
        lincs_prepare(shape, frozen, from, &cluster);
        float excess[MOST_CLUSTER_BONDS] = {0, 0, 0, 0};
        FOR_ARMS (k, cluster.arms) {
            excess[k] = vec3_dot(cluster.direction[k], lincs_arm(push, out.move, k));
            out.error2 += constraint_error2(shape->length[k + 1], from[k + 1]);
        }
        lincs_project(&cluster, settings->order, excess, &out);
    }
    return out;
}

#endif

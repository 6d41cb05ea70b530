#include "physics/site_mobility.h"

enum { MOST_PARENTS = 4 };

/* A site moves by at most lever[k] times the move of its parent k. */
typedef struct {
    double lever[MOST_PARENTS];
    double radius; /* nm from the first parent; 0 for a linear construction */
} leverage;

/* A site's speed in units of sqrt(kT). Atoms move independently, so their shares add as squares.
 * Parents that are sites may move together, so theirs add as they are. */
typedef struct {
    double squared, linear;
    int anchor;    /* the first parent */
    double radius; /* as in leverage */
} site_speed;

/* Keeps the levers finite in a frame that has collapsed. */
static double length_of(vec3 v)
{
    return fmax(sqrt((double)vec3_norm2(v)), 1e-3);
}

/* A site `distance` from the first parent, along the sum of share[k] arm[k]. */
static leverage along_sum(double distance, const double share[MOST_PARENTS], const vec3 *arm)
{
    vec3 sum = vec3_of(0, 0, 0);
    for (int k = 1; k < MOST_PARENTS; k++) {
        sum = vec3_add_scaled(sum, (float)share[k], arm[k]);
    }
    leverage out = {.radius = fabs(distance)};
    for (int k = 1; k < MOST_PARENTS; k++) {
        out.lever[k] = fabs(distance * share[k]) / length_of(sum);
    }
    return out;
}

/* p[0] along the first arm, and p[1] across it in the plane of the second. */
static leverage at_angle(const double *p, const vec3 *arm)
{
    const double first = length_of(arm[1]);
    const double tilt = fabs(p[1]) * first / length_of(vec3_cross(arm[1], arm[2]));
    const double radius = hypot(p[0], p[1]);
    return (leverage){{0, (radius + tilt * length_of(arm[2])) / first, tilt}, radius};
}

/* p[0] arm[1] + p[1] arm[2] + p[2] arm[1] x arm[2] */
static leverage out_of_plane(const double *p, const vec3 *arm)
{
    const double first = fabs(p[0]) + fabs(p[2]) * length_of(arm[2]);
    const double second = fabs(p[1]) + fabs(p[2]) * length_of(arm[1]);
    return (leverage){{0, first, second},
                      first * length_of(arm[1]) + fabs(p[1]) * length_of(arm[2])};
}

/* p[2] along the normal of the triangle with the corners arm[1], p[0] arm[2] and p[1] arm[3]. */
static leverage along_normal(const double *p, const vec3 *arm)
{
    const vec3 u = vec3_sub(vec3_scale((float)p[0], arm[2]), arm[1]);
    const vec3 v = vec3_sub(vec3_scale((float)p[1], arm[3]), arm[1]);
    const double tilt = fabs(p[2]) / length_of(vec3_cross(u, v));
    return (leverage){{0, tilt * length_of(vec3_sub(u, v)), tilt * fabs(p[0]) * length_of(v),
                       tilt * fabs(p[1]) * length_of(u)},
                      fabs(p[2])};
}

/* arm[k] leads from the first parent to parent k. The first parent's own lever is left out. */
static leverage nonlinear_leverage(int function, const double *p, const vec3 *arm)
{
    switch (function) {
    case FUNCTION_SITE_2FD:
        return along_sum(p[0], (double[]){0, 1, 0, 0}, arm);
    case FUNCTION_SITE_3FD:
        return along_sum(p[1], (double[]){0, 1 - p[0], p[0], 0}, arm);
    case FUNCTION_SITE_4FD:
        return along_sum(p[2], (double[]){0, 1 - p[0] - p[1], p[0], p[1]}, arm);
    case FUNCTION_SITE_3FAD:
        return at_angle(p, arm);
    case FUNCTION_SITE_3OUT:
        return out_of_plane(p, arm);
    default:
        return along_normal(p, arm);
    }
}

static leverage leverage_of(int function, const double *p, const vec3 *arm)
{
    switch (function) {
    case FUNCTION_SITE_1:
        return (leverage){{1}, 0};
    case FUNCTION_SITE_2:
        return (leverage){{fabs(1 - p[0]), fabs(p[0])}, 0};
    case FUNCTION_SITE_3:
        return (leverage){{fabs(1 - p[0] - p[1]), fabs(p[0]), fabs(p[1])}, 0};
    case FUNCTION_SITE_N: /* has an entry for each parent */
        return (leverage){{fabs(p[1])}, 0};
    default:
        break;
    }
    /* Moving the first parent is moving the whole, and then the others back. */
    leverage out = nonlinear_leverage(function, p, arm);
    out.lever[0] = 1 + out.lever[1] + out.lever[2] + out.lever[3];
    return out;
}

/* The bounds keep the estimate finite whatever the input holds. */
static double speed_of(const molecule_type *type, const site_speed *sites, int atom)
{
    const double mass = type->atoms[atom].mass;
    const double speed = mass > 0 ? 1 / sqrt(mass) : sqrt(sites[atom].squared) + sites[atom].linear;
    return fmax(fmin(speed, 1e3), 1e-3);
}

/* `x` holds the positions of one molecule. */
static void add_construction(const md_system *sys, const molecule_type *type, const vec3 *x,
                             int function, const int *entry, site_speed *sites)
{
    const int *parents = entry + 2;
    const int count = type->lists[function].stride - 2;
    vec3 arm[MOST_PARENTS] = {{0}};
    for (int k = 1; k < count; k++) {
        arm[k] = box_separation(&sys->box, x[parents[k]], x[parents[0]]);
    }
    const leverage levers = leverage_of(function, sys->top.parameters[entry[0]].values, arm);
    site_speed *site = &sites[entry[1]];
    site->anchor = parents[0];
    site->radius = levers.radius;
    for (int k = 0; k < count; k++) {
        const double share = levers.lever[k] * speed_of(type, sites, parents[k]);
        if (type->atoms[parents[k]].mass > 0) {
            site->squared += share * share;
        } else {
            site->linear += share;
        }
    }
}

static const vec3 *first_molecule(const md_system *sys, const molecule_type *type)
{
    for (int b = 0; b < sys->top.block_count; b++) {
        if (sys->top.blocks[b].type == type) {
            return sys->x + sys->top.blocks[b].first_atom;
        }
    }
    return NULL;
}

const mobility *site_mobilities(const md_system *sys, const molecule_type *type, arena *pool)
{
    site_speed *sites = ARENA_NEW(pool, site_speed, type->atom_count);
    const vec3 *x = first_molecule(sys, type);
    /* Sites are built in this order, so one can only rest on those before it. */
    for (int function = FUNCTION_SITE_1; function <= FUNCTION_SITE_N && x; function++) {
        const interaction_list *list = &type->lists[function];
        for (int n = 0; n < list->count; n++) {
            add_construction(sys, type, x, function, interaction_entry(list, n), sites);
        }
    }
    mobility *result = ARENA_NEW(pool, mobility, type->atom_count);
    for (int i = 0; i < type->atom_count; i++) {
        const double speed = speed_of(type, sites, i);
        /* A site that stays near its first parent flies with it, and the rest is turning. */
        const double flight = sites[i].radius > 0 ? speed_of(type, sites, sites[i].anchor) : speed;
        result[i].flight_mass = 1 / (flight * flight);
        if (speed > flight) {
            result[i].rotor_mass = 1 / (speed * speed - flight * flight);
            result[i].rotor_radius = sites[i].radius;
        }
    }
    return result;
}

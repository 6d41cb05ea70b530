/* Leap-frog and SETTLE for a vector of waters of one kind, in a step without sums or coupling. */
#include "device/cpu/lanes.h"
#include "integrate/loops.h"
#include "integrate/update.h"

enum { GROUP_STRIDE = sizeof(update_group) / sizeof(int), MOST_WATER_ATOMS = WATER_SITE + 1 };

typedef struct {
    vec4_lanes xq[MOST_WATER_ATOMS], v[MOST_WATER_ATOMS], f[MOST_WATER_ATOMS];
} water_lanes;

/* Returns whether the water needs more than this does: it is frozen, or has blown up. */
HOST_DEVICE bool lane_water(const local_system *s, const group_shape *shape, int atoms,
                            water_lanes *restrict w, int lane)
{
    group_atoms g = {.shape = shape, .atoms = atoms};
    bool is_unusual = false;
    FOR_ATOMS (k, atoms) {
        g.v[k] = vec4_of(lane_xyz(&w->v[k], lane), 0);
        g.f[k] = lane_xyz(&w->f[k], lane);
        g.from[k] = vec3_sub(lane_xyz(&w->xq[k], lane), lane_xyz(&w->xq[0], lane));
        is_unusual |= groups_unpacked(w->v[k].part[3][lane]).frozen != 0;
    }
    if (atoms > WATER_SITE) {
        water_site_spread(shape, g.f);
    }
    vec3 travel[GROUP_MAX_ATOMS] = {{0, 0, 0}};
    FOR_ATOMS (k, atoms) {
        travel[k] = kick_atom(s, &g, k, 0);
    }
    constrain_travel(s, &g, travel);
    FOR_ATOMS (k, atoms) {
        is_unusual |= !move_is_tame(vec3_scale(s->dynamics.dt, travel[k]));
        lane_set_xyz(&w->v[k], lane, travel[k]);
        lane_set_xyz(&w->xq[k], lane,
                     vec3_add_scaled(lane_xyz(&w->xq[k], lane), s->dynamics.dt, travel[k]));
    }
    return is_unusual;
}

/* `atoms` is a constant once this is inlined. */
HOST_DEVICE bool water_batch_of(const local_system *s, int atoms, const update_group *groups)
{
    group_shape shape = s->tables.shapes[groups->kind];
    shape.form = GROUP_WATER;
    shape.atoms = atoms;
    water_lanes w;
    FOR_ATOMS (k, atoms) {
        lanes_load(s->xq, &groups->slot[k], GROUP_STRIDE, &w.xq[k]);
        lanes_load(s->v, &groups->slot[k], GROUP_STRIDE, &w.v[k]);
        lanes_load(s->f, &groups->slot[k], GROUP_STRIDE, &w.f[k]);
    }
    int unusual = 0;
    FOR_LANES (lane) {
        unusual |= lane_water(s, &shape, atoms, &w, lane);
    }
    FOR_ATOMS (k, unusual ? 0 : atoms) {
        lanes_put(s->xq, &groups->slot[k], GROUP_STRIDE, &w.xq[k], false);
        lanes_put(s->v, &groups->slot[k], GROUP_STRIDE, &w.v[k], false);
        for (int lane = 0; lane < SIMD_WIDTH; lane++) {
            s->f[groups[lane].slot[k]] = (vec4){0, 0, 0, 0};
        }
    }
    return !unusual;
}

static bool water_batch(const local_system *s, int first)
{
    const update_group *groups = s->groups + first;
    const group_shape *shape = &s->tables.shapes[groups->kind];
    bool alike = shape->form == GROUP_WATER;
    for (int lane = 1; lane < SIMD_WIDTH; lane++) {
        alike &= groups[lane].kind == groups->kind;
    }
    return alike && (group_has_site(shape) ? water_batch_of(s, MOST_WATER_ATOMS, groups)
                                           : water_batch_of(s, WATER_SITE, groups));
}

const water_loops SIMD_TABLE(water_loops) = {water_batch, SIMD_WIDTH};

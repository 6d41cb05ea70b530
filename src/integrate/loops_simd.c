/* Leap-frog for a vector of waters of one kind, with SETTLE, or for a vector of single atoms. */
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

/* Atoms that have the same atom_groups. */
typedef struct {
    vec4_lanes xq, before, after, f;
    float mass[SIMD_WIDTH];
} atom_lanes;

/* It becomes vector code where `kind` is a constant. */
HOST_DEVICE void kick_lanes(const local_system *s, float groups, step_kind kind,
                            atom_lanes *restrict a)
{
    FOR_LANES (lane) {
        group_shape shape;
        shape.mass[0] = a->mass[lane];
        group_atoms g;
        g.shape = &shape;
        g.v[0] = vec4_of(lane_xyz(&a->before, lane), groups);
        g.f[0] = lane_xyz(&a->f, lane);
        lane_set_xyz(&a->after, lane, kick_atom(s, &g, 0, kind));
    }
}

/* Returns whether all moves are tame. */
HOST_DEVICE bool move_lanes(float dt, atom_lanes *restrict a)
{
    int wild = 0;
    FOR_LANES (lane) {
        const vec3 v = lane_xyz(&a->after, lane);
        wild |= !move_is_tame(vec3_scale(dt, v));
        lane_set_xyz(&a->xq, lane, vec3_add_scaled(lane_xyz(&a->xq, lane), dt, v));
    }
    return !wild;
}

HOST_DEVICE float lanes_sum(const float *values)
{
    return quad_sum(simd_fold(*(const loose_simd *)values));
}

HOST_DEVICE void sum_lanes(const local_system *s, atom_groups groups, const atom_lanes *a,
                           sum_table sums)
{
    float tensors[TENSOR_SIZE][SIMD_WIDTH];
    float energies[2][SIMD_WIDTH];
    vec4_lanes momenta;
    FOR_LANES (lane) {
        const vec3 before = lane_xyz(&a->before, lane);
        const vec3 after = lane_xyz(&a->after, lane);
        float tensor[TENSOR_SIZE] = {0};
        add_kinetic_tensor(tensor, a->mass[lane], before, after);
        UNROLL
        for (int k = 0; k < TENSOR_SIZE; k++) {
            tensors[k][lane] = tensor[k];
        }
        energies[0][lane] = a->mass[lane] / 2 * vec3_norm2(before);
        energies[1][lane] = a->mass[lane] / 2 * vec3_norm2(after);
        lane_set_xyz(&momenta, lane, vec3_scale(a->mass[lane], after));
    }
    for (int k = 0; k < TENSOR_SIZE; k++) {
        sum_add(sums, SUM_KINETIC + k, lanes_sum(tensors[k]));
    }
    for (int k = 0; k < 2 && groups.thermostat < s->dynamics.thermostat_group_count; k++) {
        sum_add(sums, SUM_GROUP_KINETIC + 2 * groups.thermostat + k, lanes_sum(energies[k]));
    }
    for (int axis = 0; axis < 3 && groups.com < s->dynamics.com_group_count; axis++) {
        sum_add(sums, s->sum_momentum + 3 * groups.com + axis, lanes_sum(momenta.part[axis]));
    }
}

/* A coupled atom's move is known by now. */
HOST_DEVICE void find_velocities(const local_system *s, const int *slots, group_form form,
                                 step_kind kind, atom_lanes *a)
{
    const float groups = groups_packed(
        (atom_groups){.thermostat = groups_unpacked(a->before.part[3][0]).thermostat});
    lanes_load(form == GROUP_COUPLED ? s->work : s->f, slots, GROUP_STRIDE, &a->f);
    if (form == GROUP_COUPLED) {
        const float rate = 1 / s->dynamics.dt;
        FOR_LANES (lane) {
            lane_set_xyz(&a->after, lane, vec3_scale(rate, lane_xyz(&a->f, lane)));
        }
    } else if (kind & STEP_STRAINS) {
        kick_lanes(s, groups, kind, a);
    } else if (kind & STEP_SCALES_VELOCITIES) {
        kick_lanes(s, groups, STEP_SCALES_VELOCITIES, a);
    } else {
        kick_lanes(s, 0, 0, a);
    }
    *(loose_simd *)a->after.part[3] = *(const loose_simd *)a->before.part[3];
}

static bool atom_batch(const local_system *s, int first, group_form form,
                       const stage_context *context)
{
    const update_group *groups = s->groups + first;
    atom_lanes a;
    lanes_load(s->v, groups->slot, GROUP_STRIDE, &a.before);
    const atom_groups shared = groups_unpacked(a.before.part[3][0]);
    if (shared.frozen || simd_bits(*(const loose_simd *)a.before.part[3] != a.before.part[3][0])) {
        return false;
    }
    simd masses = {0};
    UNROLL
    for (int lane = 0; lane < SIMD_WIDTH; lane++) {
        masses[lane] = s->tables.shapes[groups[lane].kind].mass[0];
    }
    *(loose_simd *)a.mass = masses;
    lanes_load(s->xq, groups->slot, GROUP_STRIDE, &a.xq);
    find_velocities(s, groups->slot, form, context->kind, &a);
    if (!move_lanes(s->dynamics.dt, &a)) {
        return false;
    }
    lanes_put(s->xq, groups->slot, GROUP_STRIDE, &a.xq, false);
    lanes_put(s->v, groups->slot, GROUP_STRIDE, &a.after, false);
    for (int lane = 0; lane < SIMD_WIDTH; lane++) {
        s->f[groups[lane].slot[0]] = (vec4){0, 0, 0, 0};
    }
    if (context->kind & STEP_KINETIC) {
        sum_lanes(s, shared, &a, context->sums);
    }
    return true;
}

const update_loops SIMD_TABLE(update_loops) = {water_batch, atom_batch, SIMD_WIDTH};

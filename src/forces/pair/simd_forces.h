/* Pair forces. Each lane holds one atom of the list, and the loop runs over the cluster's own
 * atoms.
 */
#ifndef SUNDOG_FORCES_PAIR_SIMD_FORCES_H
#define SUNDOG_FORCES_PAIR_SIMD_FORCES_H

#include "core/lists.h"
#include "device/cpu/lanes.h"
#include "forces/pair/loops.h"

#define PAIR_REAL simd
#define PAIR_RSQRT simd_rsqrt
#define PAIR_QUOTIENT(a, b) ((a) / (b))
#define PAIR_WHERE simd_where

#include "physics/pair.h"

/* The cluster's atoms that interact at all, those with Lennard-Jones first. */
typedef struct {
    int count, with_lj, row_length;
    int index[CLUSTER_SIZE];
    vec4 xq[CLUSTER_SIZE]; /* the charge is times the Coulomb constant */
    const float *lj_row[CLUSTER_SIZE];
    simd f[CLUSTER_SIZE][3];
    simd coulomb, lj, virial[TENSOR_SIZE];
} own_atoms;

/* A vector of atoms from the list. */
typedef struct {
    simd xq[4], f[4];
    simd_int type, mask;
} listed_atoms;

typedef struct {
    pair_variant variant;
    bool sums, masked, with_lj;
    bool rare_types; /* beyond what simd_pick reaches */
} kernel_flavour;

HOST_DEVICE void load_own(const local_system *s, const lj_rows *lj, int cluster, own_atoms *own)
{
    const simd zero = {0};
    own->count = 0;
    own->row_length = lj->length;
    for (int pass = 0; pass < 2; pass++) {
        own->with_lj = own->count;
        for (int i = 0; i < CLUSTER_SIZE; i++) {
            const int type = s->lj_type[cluster * CLUSTER_SIZE + i];
            const int n = int_min(own->count, CLUSTER_SIZE - 1);
            if (pass == 0 ? type > TYPE_CHARGE_ONLY : type == TYPE_CHARGE_ONLY) {
                own->index[n] = i;
                own->xq[n] = s->xq[cluster * CLUSTER_SIZE + i];
                own->xq[n].w *= s->model.coulomb;
                own->lj_row[n] = lj->values + (ptrdiff_t)type * 2 * lj->length;
                own->f[n][0] = own->f[n][1] = own->f[n][2] = zero;
                own->count++;
            }
        }
    }
    own->coulomb = own->lj = zero;
    for (int k = 0; k < TENSOR_SIZE; k++) {
        own->virial[k] = zero;
    }
}

HOST_DEVICE void interact(const pair_model *model, kernel_flavour flavour, own_atoms *own, int n,
                          listed_atoms *listed)
{
    const simd zero = {0};
    const simd d[3] = {own->xq[n].x - listed->xq[0], own->xq[n].y - listed->xq[1],
                       own->xq[n].z - listed->xq[2]};
    pair_input in = {own->xq[n].w * listed->xq[3], zero, zero,
                     d[0] * d[0] + (d[1] * d[1] + (d[2] * d[2] + PAIR_LEAST_R2)), zero + 1.0F};
    simd_int within = in.r2 < model->cutoff2;
    if (flavour.masked) {
        in.counts = simd_where(MASK_EXCLUDES(listed->mask, own->index[n]) == 0, in.counts);
        within &= MASK_SKIPS(listed->mask, own->index[n]) == 0;
    }
    if (flavour.with_lj) {
        const float *c6 = own->lj_row[n];
        const float *c12 = c6 + own->row_length;
        in.c6 = flavour.rare_types ? simd_lookup(c6, listed->type) : simd_pick(c6, listed->type);
        in.c12 = flavour.rare_types ? simd_lookup(c12, listed->type) : simd_pick(c12, listed->type);
    }
    const pair_output out = pair_interact(model, flavour.variant, flavour.with_lj, in);
    const simd f_over_r = simd_where(within, out.f_over_r);
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        own->f[n][axis] += f_over_r * d[axis];
        listed->f[axis] -= f_over_r * d[axis];
    }
    if (flavour.sums) {
        own->coulomb += simd_where(within, out.coulomb);
        own->lj += simd_where(within, out.lj);
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            own->virial[XX + axis] += f_over_r * d[axis] * d[axis];
            own->virial[XY + axis] += f_over_r * d[axis / 2] * d[axis == 0 ? 1 : 2];
        }
    }
}

/* A list is in the order of its shifts, so most vectors have only one. */
HOST_DEVICE void load_listed(const local_system *s, simd_int entries, const int *slots, simd xq[4])
{
    rows_load(s->xq, slots, 1, xq);
    const simd_int shifts = entries & ((1 << SHIFT_BITS) - 1);
    if (simd_bits(shifts != shifts[0]) == 0) {
        const vec4 shift = s->shifts[shifts[0]];
        xq[0] += shift.x;
        xq[1] += shift.y;
        xq[2] += shift.z;
        return;
    }
    int at[SIMD_WIDTH];
    simd rows[4];
    *(loose_simd_int *)at = shifts;
    rows_load(s->shifts, at, 1, rows);
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        xq[axis] += rows[axis];
    }
}

HOST_DEVICE void tile_forces(const local_system *s, const pair_model *model, kernel_flavour flavour,
                             own_atoms *own, simd_int entries, simd_int masks, vec4 *f)
{
    const simd_int slots = (simd_int)((simd_unsigned)entries >> (unsigned)SHIFT_BITS);
    int at[SIMD_WIDTH];
    *(loose_simd_int *)at = slots;
    KEEP_IN_MEMORY(at);
    listed_atoms listed = {.mask = masks};
    load_listed(s, entries, at, listed.xq);
    int n = 0;
    if (flavour.with_lj) {
        listed.type = (simd_int)simd_lookup((const float *)s->lj_type, slots);
        listed.type &= listed.type > 0;
        flavour.rare_types = simd_bits(listed.type >= 2 * SIMD_WIDTH) != 0;
        for (; n < own->with_lj; n++) {
            interact(model, flavour, own, n, &listed);
        }
    }
    flavour.with_lj = false;
    for (; n < own->count; n++) {
        interact(model, flavour, own, n, &listed);
    }
    KEEP_IN_MEMORY(at);
    rows_put(f, at, 1, listed.f, true);
}

/* Places run through the front of the list and then its back. Past the end is the padding slot. */
HOST_DEVICE simd_int load_entries(const local_system *s, const list_header *list, int first)
{
    const int total = list->front + list->back;
    const list_entry *entries = list_atoms(s, list) + first;
    if (first + SIMD_WIDTH <= list->front) {
        return *(const loose_simd_int *)entries;
    }
    const simd_int places = simd_lane_numbers() + first;
    simd_int found = *(const loose_simd_int *)(entries + (list_room(list) - total));
    if (first < list->front) {
        found = simd_choose(places < list->front, *(const loose_simd_int *)entries, found);
    }
    const simd_int padding = (simd_int){0} + (int32_t)entry_of(s->slots, SHIFT_NONE);
    return first + SIMD_WIDTH <= total ? found : simd_choose(places < total, found, padding);
}

HOST_DEVICE simd_int load_masks(const local_system *s, int cluster, int masked, int first)
{
    typedef atom_mask narrow __attribute__((vector_size(2 * SIMD_WIDTH), may_alias, aligned(2)));
    const narrow masks = *(const narrow *)(list_masks(s, cluster) + first);
    return __builtin_convertvector(masks, simd_int) & (simd_lane_numbers() + first < masked);
}

HOST_DEVICE void list_forces(const local_system *s, int cluster, pair_variant variant, bool sums,
                             own_atoms *own, vec4 *f)
{
    const pair_model model = s->model;
    const list_header list = s->pairs.headers[cluster];
    const simd_int none = {0};
    int at = 0;
    for (; at < list.masked; at += SIMD_WIDTH) {
        tile_forces(s, &model, (kernel_flavour){variant, sums, .masked = true, .with_lj = true},
                    own, load_entries(s, &list, at), load_masks(s, cluster, list.masked, at), f);
    }
    for (; at < list.front; at += SIMD_WIDTH) {
        tile_forces(s, &model, (kernel_flavour){variant, sums, .with_lj = true}, own,
                    load_entries(s, &list, at), none, f);
    }
    for (; at < list.front + list.back; at += SIMD_WIDTH) {
        tile_forces(s, &model, (kernel_flavour){variant, sums, .with_lj = false}, own,
                    load_entries(s, &list, at), none, f);
    }
}

/* The common variants get loops of their own. The others branch on the variant for each vector. */
HOST_DEVICE void variant_forces(const local_system *s, int cluster, bool sums, own_atoms *own,
                                vec4 *f)
{
    const pair_variant variant = pair_variant_of(&s->model);
    const bool plain = variant.switching == LJ_UNSWITCHED && !variant.twin_range;
    if (plain && sums) {
        list_forces(s, cluster, (pair_variant){variant.ewald, LJ_UNSWITCHED, false}, true, own, f);
    } else if (plain && variant.ewald) {
        list_forces(s, cluster, (pair_variant){true, LJ_UNSWITCHED, false}, false, own, f);
    } else if (plain) {
        list_forces(s, cluster, (pair_variant){false, LJ_UNSWITCHED, false}, false, own, f);
    } else if (!sums && variant.ewald && variant.switching == LJ_FORCE_SWITCH &&
               !variant.twin_range) {
        list_forces(s, cluster, (pair_variant){true, LJ_FORCE_SWITCH, false}, false, own, f);
    } else {
        list_forces(s, cluster, variant, sums, own, f);
    }
}

static void cluster_forces(const local_system *s, const lj_rows *lj, int cluster,
                           stage_context context)
{
    own_atoms own;
    load_own(s, lj, cluster, &own);
    if (context.kind & STEP_VIRIAL) {
        variant_forces(s, cluster, true, &own, context.f);
        context.sums[ENERGY_COULOMB] += quad_sum(simd_fold(own.coulomb));
        context.sums[ENERGY_LJ] += quad_sum(simd_fold(own.lj));
        for (int k = 0; k < TENSOR_SIZE; k++) {
            context.sums[SUM_VIRIAL + k] -= quad_sum(simd_fold(own.virial[k])) / 2;
        }
    } else {
        variant_forces(s, cluster, false, &own, context.f);
    }
    for (int n = 0; n < own.count; n++) {
        simd rows[4] = {own.f[n][0], own.f[n][1], own.f[n][2], {0}};
        simd_transpose(rows);
        *(quad *)&context.f[cluster * CLUSTER_SIZE + own.index[n]] +=
            simd_fold((rows[0] + rows[1]) + (rows[2] + rows[3]));
    }
}

#endif

/* The force kernel, compiled once for each instruction set. Each lane holds one atom of the list,
 * and the loop runs over the cluster's own atoms. See simd.h for what the including file defines.
 */
#ifndef SUNDOG_CPU_PAIRS_KERNEL_H
#define SUNDOG_CPU_PAIRS_KERNEL_H

#define PAIR_REAL simd
#define PAIR_RSQRT simd_rsqrt
#define PAIR_RECIPROCAL simd_reciprocal
#define PAIR_WHERE simd_where

#include "cpu/pairs.h"
#include "cpu/prune_kernel.h"
#include "physics/pair.h"

#include <string.h>

/* The cluster's atoms that interact at all, those with Lennard-Jones first. */
typedef struct {
    int count, with_lj;
    int index[CLUSTER_SIZE];
    vec4 xq[CLUSTER_SIZE]; /* the charge is times the Coulomb constant */
    const float *lj_row[CLUSTER_SIZE];
    simd f[CLUSTER_SIZE][3];
    simd coulomb, lj, virial[TENSOR_SIZE];
} own_atoms;

/* A vector of atoms from the list. */
typedef struct {
    simd xq[4], f[4];
    simd_int lj_column, mask;
} listed_atoms;

typedef struct {
    pair_variant variant;
    bool sums, masked, with_lj;
} kernel_flavour;

HOST_DEVICE quad simd_fold(simd v)
{
    quad sum = simd_part(v, 0);
    UNROLL
    for (int part = 1; part < SIMD_QUADS; part++) {
        sum += simd_part(v, part);
    }
    return sum;
}

HOST_DEVICE void load_own(const local_system *s, int cluster, own_atoms *own)
{
    const simd zero = {0};
    own->count = 0;
    for (int pass = 0; pass < 2; pass++) {
        own->with_lj = own->count;
        for (int i = 0; i < CLUSTER_SIZE; i++) {
            const int type = s->lj_type[cluster * CLUSTER_SIZE + i];
            const int n = int_min(own->count, CLUSTER_SIZE - 1);
            if (pass == 0 ? type > TYPE_CHARGE_ONLY : type == TYPE_CHARGE_ONLY) {
                own->index[n] = i;
                own->xq[n] = s->xq[cluster * CLUSTER_SIZE + i];
                own->xq[n].w *= s->model.coulomb;
                own->lj_row[n] = &s->tables.lj[(ptrdiff_t)type * s->tables.lj_type_count].c6;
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
        in.counts = simd_where((listed->mask >> own->index[n] & 1) == 0, in.counts);
        within &= (listed->mask >> own->index[n] >> (int)CLUSTER_SIZE & 1) == 0;
    }
    if (flavour.with_lj) {
        in.c6 = simd_lookup(own->lj_row[n], listed->lj_column);
        in.c12 = simd_lookup(own->lj_row[n] + 1, listed->lj_column);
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

HOST_DEVICE void add_listed_forces(const list_entry *entries, simd *rows, vec4 *f)
{
    simd_transpose(rows);
    UNROLL
    for (int part = 0; part < SIMD_QUADS; part++) {
        UNROLL
        for (int k = 0; k < 4; k++) {
            *(quad *)&f[entry_index(entries[4 * part + k])] += simd_part(rows[k], part);
        }
    }
}

/* For SIMD_WIDTH entries. The first `masked` of them have masks. */
HOST_DEVICE void tile_forces(const local_system *s, const pair_model *model, kernel_flavour flavour,
                             own_atoms *own, const list_entry *entries, const atom_mask *masks,
                             int masked, vec4 *f)
{
    listed_atoms listed = {.f = {{0}}};
    load_listed(s, entries, listed.xq);
    int n = 0;
    for (int k = 0; flavour.masked && k < int_min(masked, SIMD_WIDTH); k++) {
        listed.mask[k] = masks[k];
    }
    if (flavour.with_lj) {
        int32_t types[SIMD_WIDTH];
        for (int k = 0; k < SIMD_WIDTH; k++) {
            types[k] = s->lj_type[entry_index(entries[k])];
        }
        memcpy(&listed.lj_column, types, sizeof types);
        listed.lj_column = 2 * (listed.lj_column & (listed.lj_column > 0));
        for (; n < own->with_lj; n++) {
            interact(model, flavour, own, n, &listed);
        }
    }
    flavour.with_lj = false;
    for (; n < own->count; n++) {
        interact(model, flavour, own, n, &listed);
    }
    add_listed_forces(entries, listed.f, f);
}

/* The last few entries of a section are copied to `spare`, and filled up with the padding slot. */
HOST_DEVICE const list_entry *whole_tile(const local_system *s, const list_entry *entries, int left,
                                         list_entry spare[SIMD_WIDTH])
{
    if (left >= SIMD_WIDTH) {
        return entries;
    }
    for (int k = 0; k < SIMD_WIDTH; k++) {
        spare[k] = k < left ? entries[k] : entry_of(s->slots, SHIFT_NONE);
    }
    return spare;
}

HOST_DEVICE void list_forces(const local_system *s, int cluster, pair_variant variant, bool sums,
                             own_atoms *own, vec4 *f)
{
    const pair_model model = s->model;
    const list_header list = s->pairs.headers[cluster];
    const list_entry *front = list_atoms(s, &list);
    const list_entry *back = front + list_room(&list) - list.back;
    const atom_mask *masks = list_masks(s, cluster);
    list_entry spare[SIMD_WIDTH];
    int at = 0;
    for (; at < list.masked; at += SIMD_WIDTH) {
        tile_forces(s, &model, (kernel_flavour){variant, sums, true, true}, own,
                    whole_tile(s, front + at, list.front - at, spare), masks + at, list.masked - at,
                    f);
    }
    for (; at < list.front; at += SIMD_WIDTH) {
        tile_forces(s, &model, (kernel_flavour){variant, sums, false, true}, own,
                    whole_tile(s, front + at, list.front - at, spare), NULL, 0, f);
    }
    for (at = 0; at < list.back; at += SIMD_WIDTH) {
        tile_forces(s, &model, (kernel_flavour){variant, sums, false, false}, own,
                    whole_tile(s, back + at, list.back - at, spare), NULL, 0, f);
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

static void cluster_forces(const local_system *s, int cluster, stage_context context)
{
    own_atoms own;
    load_own(s, cluster, &own);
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

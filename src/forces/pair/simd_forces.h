/* Pair forces. A batch of the list is loaded into tiles, with an atom in each lane. Each of the
 * cluster's own atoms then finds the tiles that are in its range, and interacts only with those.
 * So the buffer of a list costs little. */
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

/* The cluster's atoms that interact at all, by falling type. */
typedef struct {
    int count, with_lj;
    int index[CLUSTER_SIZE], type[CLUSTER_SIZE];
    vec4 xq[CLUSTER_SIZE]; /* the charge is times the Coulomb constant */
    const lj_rows *rows;
    simd f[CLUSTER_SIZE][3];
    simd coulomb, lj, virial[TENSOR_SIZE];
} own_atoms;

/* A vector of atoms from the list. */
typedef struct {
    simd xq[4], f[3];
    simd r2, c6, c12; /* with the own atom whose turn it is */
    simd_int type, mask, shifts;
    int slots[SIMD_WIDTH];
} tile;

/* A batch stays in the first level of the cache. */
enum { BATCH_TILES = SIMD_WIDTH < 16 ? 64 : 32 };

/* The parts of a list, in their order. */
enum { PART_MASKED, PART_WITH_LJ, PART_CHARGES, LIST_PARTS };

typedef struct {
    tile tiles[BATCH_TILES];
    int end[LIST_PARTS];
    uint64_t rare; /* a bit for each tile with types beyond what simd_pick reaches */
} tile_batch;

/* The tiles that have an atom in range of one own atom. */
typedef struct {
    tile *tiles[BATCH_TILES + 1];
    tile **end[LIST_PARTS];
} near_tiles;

typedef struct {
    pair_variant variant;
    bool sums, masked, with_lj;
    bool only_lj; /* unswitched and not masked, for an own atom without a charge */
} kernel_flavour;

/* It sorts by counting, since the types are too random for branches. */
HOST_DEVICE void load_own(const local_system *s, const lj_rows *lj, int cluster, own_atoms *own)
{
    const simd zero = {0};
    const int *types = s->lj_type + (size_t)cluster * CLUSTER_SIZE;
    int keys[CLUSTER_SIZE];
    int places[CLUSTER_SIZE] = {0};
    for (int i = 0; i < CLUSTER_SIZE; i++) {
        keys[i] = types[i] * CLUSTER_SIZE - i;
    }
    UNROLL
    for (int k = 0; k < CLUSTER_SIZE; k++) {
        NO_UNROLL
        for (int i = 0; i < CLUSTER_SIZE; i++) {
            places[i] += keys[k] > keys[i];
        }
    }
    own->count = own->with_lj = 0;
    own->rows = lj;
    UNROLL
    for (int i = 0; i < CLUSTER_SIZE; i++) {
        const int n = places[i];
        own->index[n] = i;
        own->type[n] = types[i];
        own->xq[n] = s->xq[cluster * CLUSTER_SIZE + i];
        own->xq[n].w *= s->model.coulomb;
        own->f[i][0] = own->f[i][1] = own->f[i][2] = zero;
        own->count += types[i] != TYPE_INERT;
        own->with_lj += types[i] > TYPE_CHARGE_ONLY;
    }
    own->coulomb = own->lj = zero;
    for (int k = 0; k < TENSOR_SIZE; k++) {
        own->virial[k] = zero;
    }
}

/* A pair that its mask skips is put at the cut-off. */
HOST_DEVICE void find_near(const pair_model *model, const own_atoms *own, int n, tile_batch *batch,
                           near_tiles *near)
{
    const vec4 x = own->xq[n];
    const int index = own->index[n];
    const simd cutoff2 = (simd){0} + model->cutoff2;
    size_t count = 0;
    tile *t = batch->tiles;
    UNROLL
    for (int part = 0; part < LIST_PARTS; part++) {
        for (const tile *end = batch->tiles + batch->end[part]; t < end; t++) {
            const simd d[3] = {x.x - t->xq[0], x.y - t->xq[1], x.z - t->xq[2]};
            simd r2 = d[0] * d[0] + (d[1] * d[1] + (d[2] * d[2] + PAIR_LEAST_R2));
            if (part == PART_MASKED) {
                r2 = (simd)simd_choose(MASK_SKIPS(t->mask, index) == 0, (simd_int)r2,
                                       (simd_int)cutoff2);
            }
            t->r2 = r2;
            near->tiles[count] = t;
            count += simd_bits(r2 < cutoff2) > 0;
        }
        near->end[part] = near->tiles + count;
    }
}

/* Own atoms of one type follow each other, and share these. */
HOST_DEVICE void find_parameters(const lj_rows *lj, int type, tile_batch *batch)
{
    const float *restrict c6 = lj->values + (ptrdiff_t)type * 2 * lj->length;
    const float *restrict c12 = c6 + lj->length;
    for (tile *t = batch->tiles, *end = t + batch->end[PART_WITH_LJ]; t < end; t++) {
        t->c6 = simd_pick(c6, t->type);
        t->c12 = simd_pick(c12, t->type);
    }
    for (uint64_t rare = batch->rare; rare; rare &= rare - 1) {
        tile *t = &batch->tiles[__builtin_ctzll(rare)];
        t->c6 = simd_lookup(c6, t->type);
        t->c12 = simd_lookup(c12, t->type);
    }
}

/* That needs no square root. */
HOST_DEVICE pair_output plain_lj(const pair_model *model, pair_input in)
{
    const simd r2inv = 1.0F / in.r2;
    const simd r6inv = r2inv * r2inv * r2inv;
    return (pair_output){.f_over_r = LJ_FORCE(in.c6, in.c12, r6inv, r2inv),
                         .lj = LJ_ENERGY(in.c6, in.c12, r6inv, model->shift6, model->shift12)};
}

HOST_DEVICE void interact(const pair_model *model, kernel_flavour flavour, own_atoms *own, int n,
                          tile *const *begin, tile *const *end)
{
    const vec4 x = own->xq[n];
    const int index = own->index[n];
    simd f[3] = {own->f[n][0], own->f[n][1], own->f[n][2]};
    simd coulomb = own->coulomb;
    simd lj = own->lj;
    for (; begin < end; begin++) {
        tile *t = *begin;
        pair_input in = {x.w * t->xq[3], {0}, {0}, t->r2, (simd){0} + 1.0F};
        const simd_int within = in.r2 < model->cutoff2;
        if (flavour.masked) {
            in.counts = simd_where(MASK_EXCLUDES(t->mask, index) == 0, in.counts);
        }
        if (flavour.with_lj) {
            in.c6 = t->c6;
            in.c12 = t->c12;
        }
        const pair_output out = flavour.only_lj
                                    ? plain_lj(model, in)
                                    : pair_interact(model, flavour.variant, flavour.with_lj, in);
        const simd f_over_r = simd_where(within, out.f_over_r);
        const simd d[3] = {x.x - t->xq[0], x.y - t->xq[1], x.z - t->xq[2]};
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            f[axis] += f_over_r * d[axis];
            t->f[axis] -= f_over_r * d[axis];
        }
        coulomb += simd_where(within, out.coulomb);
        lj += simd_where(within, out.lj);
    }
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        own->f[n][axis] = f[axis];
    }
    if (flavour.sums) {
        own->coulomb = coulomb;
        own->lj = lj;
    }
}

HOST_DEVICE void batch_forces(const local_system *s, pair_variant variant, bool sums,
                              own_atoms *own, tile_batch *batch)
{
    const pair_model model = s->model;
    for (int n = 0; n < own->count; n++) {
        near_tiles near;
        find_near(&model, own, n, batch, &near);
        tile **rest = near.end[PART_MASKED];
        if (n < own->with_lj) {
            if (n == 0 || own->type[n] != own->type[n - 1]) {
                find_parameters(own->rows, own->type[n], batch);
            }
            interact(&model, (kernel_flavour){variant, sums, true, true, false}, own, n, near.tiles,
                     rest);
            if (variant.switching == LJ_UNSWITCHED && !variant.twin_range && own->xq[n].w == 0) {
                interact(&model, (kernel_flavour){variant, sums, false, true, true}, own, n, rest,
                         near.end[PART_WITH_LJ]);
                continue;
            }
            interact(&model, (kernel_flavour){variant, sums, false, true, false}, own, n, rest,
                     near.end[PART_WITH_LJ]);
            rest = near.end[PART_WITH_LJ];
        } else {
            interact(&model, (kernel_flavour){variant, sums, .masked = true}, own, n, near.tiles,
                     rest);
        }
        interact(&model, (kernel_flavour){variant, sums, .masked = false}, own, n, rest,
                 near.end[PART_CHARGES]);
    }
}

/* A list is in the order of its shifts, so most tiles have only one. */
HOST_DEVICE void load_positions(const local_system *s, tile *t)
{
    simd xq[4];
    rows_load(s->xq, t->slots, 1, xq);
    if (simd_bits(t->shifts != t->shifts[0]) == 0) {
        const vec4 shift = s->shifts[t->shifts[0]];
        xq[0] += shift.x;
        xq[1] += shift.y;
        xq[2] += shift.z;
    } else {
        simd rows[4];
        rows_load(s->shifts, (const int *)&t->shifts, 1, rows);
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            xq[axis] += rows[axis];
        }
    }
    UNROLL
    for (int k = 0; k < 4; k++) {
        t->xq[k] = xq[k];
    }
    t->f[0] = t->f[1] = t->f[2] = (simd){0};
}

HOST_DEVICE simd_int load_types(const local_system *s, const int *slots)
{
    simd_int type = {0};
    UNROLL
    for (int lane = 0; lane < SIMD_WIDTH; lane++) {
        type[lane] = s->lj_type[(unsigned)slots[lane]];
    }
    return type & (type > 0);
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

/* Of the list's places from `first` on. */
HOST_DEVICE void load_batch(const local_system *s, int cluster, int first, tile_batch *batch)
{
    const list_header list = s->pairs.headers[cluster];
    const int ends[LIST_PARTS] = {list.masked, list.front, list.front + list.back};
    int count = 0;
    batch->rare = 0;
    UNROLL
    for (int part = 0; part < LIST_PARTS; part++) {
        for (; first < ends[part] && count < BATCH_TILES; first += SIMD_WIDTH, count++) {
            tile *t = &batch->tiles[count];
            const simd_int entries = load_entries(s, &list, first);
            *(loose_simd_int *)t->slots =
                (simd_int)((simd_unsigned)entries >> (unsigned)SHIFT_BITS);
            t->shifts = entries & ((1 << SHIFT_BITS) - 1);
            if (part == PART_MASKED) {
                t->mask = load_masks(s, cluster, list.masked, first);
            }
        }
        batch->end[part] = count;
    }
    for (int k = 0; k < count; k++) {
        load_positions(s, &batch->tiles[k]);
    }
    for (int k = 0; k < batch->end[PART_WITH_LJ]; k++) {
        const simd_int type = batch->tiles[k].type = load_types(s, batch->tiles[k].slots);
        batch->rare |= (uint64_t)(simd_bits(type >= 2 * SIMD_WIDTH) != 0) << k;
    }
}

/* A list's forces add up to zero, so any origin gives their virial. A near one rounds least. */
HOST_DEVICE void add_virial(own_atoms *own, const simd *x, const simd *f)
{
    const simd arm[3] = {x[0] - own->xq[0].x, x[1] - own->xq[0].y, x[2] - own->xq[0].z};
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        own->virial[XX + axis] += arm[axis] * f[axis];
        own->virial[XY + axis] += arm[axis / 2] * f[axis == 0 ? 1 : 2];
    }
}

HOST_DEVICE void store_batch(tile_batch *batch, bool sums, own_atoms *own, vec4 *f)
{
    for (const tile *t = batch->tiles, *end = t + batch->end[LIST_PARTS - 1]; t < end; t++) {
        if (sums) {
            add_virial(own, t->xq, t->f);
        }
        simd rows[4] = {t->f[0], t->f[1], t->f[2], {0}};
        rows_put(f, t->slots, 1, rows, true);
    }
}

/* The common variants get loops of their own. The others branch on the variant for each vector. */
HOST_DEVICE void variant_forces(const local_system *s, bool sums, own_atoms *own, tile_batch *batch)
{
    const pair_variant variant = pair_variant_of(&s->model);
    const pair_variant common[] = {{SCREEN_REACTION_FIELD, LJ_UNSWITCHED, false},
                                   {SCREEN_RATIONAL, LJ_UNSWITCHED, false},
                                   {SCREEN_POLYNOMIAL, LJ_UNSWITCHED, false},
                                   {SCREEN_RATIONAL, LJ_FORCE_SWITCH, false},
                                   {SCREEN_POLYNOMIAL, LJ_FORCE_SWITCH, false}};
    const bool plain = variant.switching == LJ_UNSWITCHED && !variant.twin_range;
    const bool switches_force = variant.switching == LJ_FORCE_SWITCH && !variant.twin_range;
    if (plain && sums) {
        batch_forces(s, (pair_variant){variant.screening, LJ_UNSWITCHED, false}, true, own, batch);
    } else if (plain && variant.screening == SCREEN_REACTION_FIELD) {
        batch_forces(s, common[0], false, own, batch);
    } else if (plain && variant.screening == SCREEN_RATIONAL) {
        batch_forces(s, common[1], false, own, batch);
    } else if (plain) {
        batch_forces(s, common[2], false, own, batch);
    } else if (!sums && switches_force && variant.screening == SCREEN_RATIONAL) {
        batch_forces(s, common[3], false, own, batch);
    } else if (!sums && switches_force && variant.screening == SCREEN_POLYNOMIAL) {
        batch_forces(s, common[4], false, own, batch);
    } else {
        batch_forces(s, variant, sums, own, batch);
    }
}

static void add_sums(own_atoms *own, sum_table sums)
{
    const simd zero = {0};
    for (int n = 0; n < own->count; n++) {
        const simd x[3] = {zero + own->xq[n].x, zero + own->xq[n].y, zero + own->xq[n].z};
        add_virial(own, x, own->f[n]);
    }
    sums.values[ENERGY_COULOMB] += quad_sum(simd_fold(own->coulomb));
    sums.values[ENERGY_LJ] += quad_sum(simd_fold(own->lj));
    for (int k = 0; k < TENSOR_SIZE; k++) {
        sums.values[SUM_VIRIAL + k] -= quad_sum(simd_fold(own->virial[k])) / 2;
    }
}

static void cluster_forces(const local_system *s, const lj_rows *lj, int cluster,
                           stage_context context)
{
    own_atoms own;
    load_own(s, lj, cluster, &own);
    const list_header *list = &s->pairs.headers[cluster];
    for (int first = 0; first < list->front + list->back; first += BATCH_TILES * SIMD_WIDTH) {
        tile_batch batch;
        load_batch(s, cluster, first, &batch);
        if (context.kind & STEP_VIRIAL) {
            variant_forces(s, true, &own, &batch);
        } else {
            variant_forces(s, false, &own, &batch);
        }
        store_batch(&batch, context.kind & STEP_VIRIAL, &own, context.f);
    }
    if (context.kind & STEP_VIRIAL) {
        add_sums(&own, context.sums);
    }
    for (int n = 0; n < own.count; n++) {
        simd rows[4] = {own.f[n][0], own.f[n][1], own.f[n][2], {0}};
        simd_transpose(rows);
        *(quad *)&context.f[cluster * CLUSTER_SIZE + own.index[n]] +=
            simd_fold((rows[0] + rows[1]) + (rows[2] + rows[3]));
    }
}

#endif

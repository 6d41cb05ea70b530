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

/* The cluster's atoms that interact at all, those with Lennard-Jones first. */
typedef struct {
    int count, with_lj, row_length;
    unsigned touched; /* a bit for each that has a force */
    int index[CLUSTER_SIZE];
    vec4 xq[CLUSTER_SIZE]; /* the charge is times the Coulomb constant */
    const float *lj_row[CLUSTER_SIZE];
    simd f[CLUSTER_SIZE][3];
    simd coulomb, lj, virial[TENSOR_SIZE];
} own_atoms;

/* A vector of atoms from the list. */
typedef struct {
    simd xq[4], f[3];
    simd r2; /* with the own atom whose turn it is */
    simd_int type, mask, shifts;
    int slots[SIMD_WIDTH];
} tile;

/* A batch stays in the first level of the cache. */
enum { BATCH_TILES = SIMD_WIDTH < 16 ? 63 : 40 };

/* A bit for each tile of a batch. */
typedef uint64_t tile_set;

/* The parts of a list, in their order. */
enum { PART_MASKED, PART_WITH_LJ, PART_CHARGES, LIST_PARTS };

typedef struct {
    tile tiles[BATCH_TILES];
    int end[LIST_PARTS];
    tile_set rare;    /* those with types beyond what simd_pick reaches */
    tile_set touched; /* those that have forces */
} tile_batch;

typedef struct {
    pair_variant variant;
    bool sums, masked, with_lj;
} kernel_flavour;

HOST_DEVICE void load_own(const local_system *s, const lj_rows *lj, int cluster, own_atoms *own)
{
    const simd zero = {0};
    own->count = 0;
    own->touched = 0;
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

HOST_DEVICE tile_set tiles_before(int end)
{
    return ((tile_set)1 << end) - 1;
}

HOST_DEVICE tile *first_tile(tile_batch *batch, tile_set tiles)
{
    return batch->tiles + (unsigned)__builtin_ctzll(tiles);
}

/* The tiles that have an atom in range. A pair that its mask skips is put at the cut-off. */
HOST_DEVICE tile_set find_near(const pair_model *model, const own_atoms *own, int n,
                               tile_batch *batch)
{
    const vec4 x = own->xq[n];
    const int index = own->index[n];
    const simd cutoff2 = (simd){0} + model->cutoff2;
    tile_set near = 0;
    tile *t = batch->tiles + batch->end[LIST_PARTS - 1];
    UNROLL
    for (int masked = 0; masked < 2; masked++) {
        for (const tile *last = batch->tiles + (masked ? 0 : batch->end[PART_MASKED]); t > last;) {
            t--;
            const simd d[3] = {x.x - t->xq[0], x.y - t->xq[1], x.z - t->xq[2]};
            simd r2 = d[0] * d[0] + (d[1] * d[1] + (d[2] * d[2] + PAIR_LEAST_R2));
            if (masked) {
                r2 = (simd)simd_choose(MASK_SKIPS(t->mask, index) == 0, (simd_int)r2,
                                       (simd_int)cutoff2);
            }
            t->r2 = r2;
            near = 2 * near + (simd_bits(r2 < cutoff2) != 0);
        }
    }
    return near;
}

HOST_DEVICE void interact(const pair_model *model, kernel_flavour flavour, own_atoms *own, int n,
                          tile_batch *batch, tile_set tiles)
{
    const simd zero = {0};
    const float charge = own->xq[n].w;
    const int index = own->index[n];
    const float *c6 = own->lj_row[n];
    const float *c12 = c6 + own->row_length;
    const tile_set rare = batch->rare;
    const vec4 x = own->xq[n];
    simd f[3] = {own->f[n][0], own->f[n][1], own->f[n][2]};
    for (; tiles; tiles &= tiles - 1) {
        tile *t = first_tile(batch, tiles);
        pair_input in = {charge * t->xq[3], zero, zero, t->r2, zero + 1.0F};
        const simd_int within = in.r2 < model->cutoff2;
        if (flavour.masked) {
            in.counts = simd_where(MASK_EXCLUDES(t->mask, index) == 0, in.counts);
        }
        if (flavour.with_lj) {
            const bool is_rare = (rare & tiles & -tiles) != 0;
            in.c6 = is_rare ? simd_lookup(c6, t->type) : simd_pick(c6, t->type);
            in.c12 = is_rare ? simd_lookup(c12, t->type) : simd_pick(c12, t->type);
        }
        const pair_output out = pair_interact(model, flavour.variant, flavour.with_lj, in);
        const simd f_over_r = simd_where(within, out.f_over_r);
        const simd d[3] = {x.x - t->xq[0], x.y - t->xq[1], x.z - t->xq[2]};
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            f[axis] += f_over_r * d[axis];
            t->f[axis] -= f_over_r * d[axis];
        }
        if (flavour.sums) {
            own->coulomb += simd_where(within, out.coulomb);
            own->lj += simd_where(within, out.lj);
        }
    }
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        own->f[n][axis] = f[axis];
    }
}

HOST_DEVICE void batch_forces(const local_system *s, pair_variant variant, bool sums,
                              own_atoms *own, tile_batch *batch)
{
    const pair_model model = s->model;
    const tile_set masked = tiles_before(batch->end[PART_MASKED]);
    for (int n = 0; n < own->count; n++) {
        const tile_set near = find_near(&model, own, n, batch);
        if (!near) {
            continue;
        }
        batch->touched |= near;
        own->touched |= 1U << n;
        tile_set rest = near & ~masked;
        if (n < own->with_lj) {
            const tile_set with_lj = rest & tiles_before(batch->end[PART_WITH_LJ]);
            interact(&model, (kernel_flavour){variant, sums, true, true}, own, n, batch,
                     near & masked);
            interact(&model, (kernel_flavour){variant, sums, false, true}, own, n, batch, with_lj);
            rest &= ~with_lj;
        } else {
            interact(&model, (kernel_flavour){variant, sums, .masked = true}, own, n, batch,
                     near & masked);
        }
        interact(&model, (kernel_flavour){variant, sums, .masked = false}, own, n, batch, rest);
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
    batch->rare = batch->touched = 0;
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
        batch->rare |= (tile_set)(simd_bits(type >= 2 * SIMD_WIDTH) != 0) << k;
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
    for (tile_set tiles = batch->touched; tiles; tiles &= tiles - 1) {
        const tile *t = first_tile(batch, tiles);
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
    const bool plain = variant.switching == LJ_UNSWITCHED && !variant.twin_range;
    if (plain && sums) {
        batch_forces(s, (pair_variant){variant.ewald, LJ_UNSWITCHED, false}, true, own, batch);
    } else if (plain && variant.ewald) {
        batch_forces(s, (pair_variant){true, LJ_UNSWITCHED, false}, false, own, batch);
    } else if (plain) {
        batch_forces(s, (pair_variant){false, LJ_UNSWITCHED, false}, false, own, batch);
    } else if (!sums && variant.ewald && variant.switching == LJ_FORCE_SWITCH &&
               !variant.twin_range) {
        batch_forces(s, (pair_variant){true, LJ_FORCE_SWITCH, false}, false, own, batch);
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
    for (unsigned atoms = own.touched; atoms; atoms &= atoms - 1) {
        const int n = __builtin_ctz(atoms);
        simd rows[4] = {own.f[n][0], own.f[n][1], own.f[n][2], {0}};
        simd_transpose(rows);
        *(quad *)&context.f[cluster * CLUSTER_SIZE + own.index[n]] +=
            simd_fold((rows[0] + rows[1]) + (rows[2] + rows[3]));
    }
}

#endif

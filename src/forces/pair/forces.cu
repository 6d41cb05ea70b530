/* Pair forces. A warp takes one cluster, and each lane one atom of its list at a time: a tile. The
 * lane meets all eight of the cluster's atoms, so the inner loop needs no shuffle, and each listed
 * atom costs one load and one vector atomic. */
#include "core/lists.h"
#include "device/cuda/kernel.cuh"
#include "forces/pair/launchers.h"
#include "physics/pair.h"

enum { PAIR_THREADS = 128, PAIR_WARPS = PAIR_THREADS / TEAM_SIZE, HALF = CLUSTER_SIZE / 2 };

/* The cluster's atoms, in shared memory. Those with Lennard-Jones come first. */
typedef struct {
    vec4 xq[CLUSTER_SIZE]; /* the charge is times the Coulomb constant */
    unsigned lj_row[CLUSTER_SIZE];
    unsigned bit[CLUSTER_SIZE]; /* for its place in the cluster */
} own_atoms;

/* One lane's running sums. */
typedef struct {
    vec3 f[CLUSTER_SIZE];
    float coulomb, lj, virial[TENSOR_SIZE];
} lane_sums;

typedef struct {
    unsigned slot;
    vec4 xq;
    const float2 *lj_column;
    unsigned mask;
    vec3 f;
} listed_atom;

/* A lane's way through a list. The next tile's atom, and the entry of the one after, load while
 * this one is computed. */
typedef struct {
    const list_entry *entries;
    int front, total, gap; /* the gap lies between the front and the back */
    int place;             /* of `entry` */
    list_entry entry;
    unsigned slot;
    float4 xq, shift;
    int lj_type;
} list_reader;

/* A pair_variant as a type, so that each has its own kernels. */
template <screen_form screening, lj_switch switching, bool twin_range> struct fixed_variant {
    STAGE_CODE pair_variant value()
    {
        return pair_variant{screening, switching, twin_range};
    }
};

/* Past the list's end is the padding slot. */
STAGE_CODE void load_entry(const local_system *s, list_reader *reader)
{
    const unsigned at = reader->place + (reader->place < reader->front ? 0 : reader->gap);
    reader->entry = reader->place < reader->total ? __ldg(reader->entries + at)
                                                  : entry_of(s->slots, SHIFT_NONE);
}

STAGE_CODE void load_next(const local_system *s, bool with_type, list_reader *reader)
{
    reader->slot = entry_index(reader->entry);
    reader->xq = __ldg((const float4 *)s->xq + reader->slot);
    reader->shift = __ldg((const float4 *)s->shifts + (unsigned)entry_shift(reader->entry));
    if (with_type) {
        reader->lj_type = __ldg(s->lj_type + reader->slot);
    }
    reader->place += TEAM_SIZE;
    load_entry(s, reader);
}

STAGE_CODE listed_atom take_atom(const local_system *s, bool with_lj, list_reader *reader)
{
    const float4 xq = reader->xq;
    const float4 shift = reader->shift;
    const float2 *table = (const float2 *)s->tables.lj;
    const listed_atom atom = {reader->slot,
                              {xq.x + shift.x, xq.y + shift.y, xq.z + shift.z, xq.w},
                              with_lj ? in_registers(table + (unsigned)int_max(reader->lj_type, 0))
                                      : NULL};
    load_next(s, with_lj, reader);
    return atom;
}

/* Adds the pair's force to both atoms, if r2 < cutoff2. Choosing between the force and zero would
 * take an instruction more. */
STAGE_CODE void add_if_within(float r2, float cutoff2, float f_over_r, vec3 d, vec3 *own,
                              vec3 *other)
{
    asm("{ .reg .pred within; setp.lt.ftz.f32 within, %6, %7;"
        "@within fma.rn.ftz.f32 %0, %8, %10, %0; @within fma.rn.ftz.f32 %3, %9, %10, %3;"
        "@within fma.rn.ftz.f32 %1, %8, %11, %1; @within fma.rn.ftz.f32 %4, %9, %11, %4;"
        "@within fma.rn.ftz.f32 %2, %8, %12, %2; @within fma.rn.ftz.f32 %5, %9, %12, %5; }"
        : "+f"(own->x), "+f"(own->y), "+f"(own->z), "+f"(other->x), "+f"(other->y), "+f"(other->z)
        : "f"(r2), "f"(cutoff2), "f"(f_over_r), "f"(-f_over_r), "f"(d.x), "f"(d.y), "f"(d.z));
}

/* Between a listed atom and the half of the cluster that starts at `first`. */
template <typename variant, bool with_sums, bool masked, bool with_lj, int first>
STAGE_CODE void half_forces(const pair_model *model, const own_atoms *own, listed_atom *atom,
                            lane_sums *sums)
{
    UNROLL
    for (int i = first; i < first + HALF; i++) {
        const vec4 xq = own->xq[i];
        const vec3 d = vec3_sub(vec4_xyz(xq), vec4_xyz(atom->xq));
        const float2 lj = with_lj ? __ldg(atom->lj_column + own->lj_row[i]) : make_float2(0, 0);
        const pair_input in = {xq.w * atom->xq.w, lj.x, lj.y,
                               fmaf(d.x, d.x, fmaf(d.y, d.y, fmaf(d.z, d.z, PAIR_LEAST_R2))),
                               masked && atom->mask & own->bit[i] ? 0.0F : 1.0F};
        const bool skips = masked && atom->mask >> CLUSTER_SIZE & own->bit[i];
        const float cutoff2 = skips ? 0 : model->cutoff2;
        const pair_output out = pair_interact(model, variant::value(), with_lj, in);
        add_if_within(in.r2, cutoff2, out.f_over_r, d, &sums->f[i], &atom->f);
        if (with_sums) {
            const bool within = in.r2 < cutoff2;
            sums->coulomb += within ? out.coulomb : 0;
            sums->lj += within && with_lj ? out.lj : 0;
            tensor_add_outer(sums->virial, within ? -0.5F * out.f_over_r : 0, d, d);
        }
    }
}

/* Most clusters of water have no Lennard-Jones in their second half. */
template <typename variant, bool with_sums, bool masked, bool with_lj>
STAGE_CODE void tile_forces(const local_system *s, const pair_model *model, const own_atoms *own,
                            bool both_halves_have_lj, listed_atom atom, lane_sums *sums)
{
    half_forces<variant, with_sums, masked, with_lj, 0>(model, own, &atom, sums);
    if (with_lj && both_halves_have_lj) {
        half_forces<variant, with_sums, masked, true, HALF>(model, own, &atom, sums);
    } else {
        half_forces<variant, with_sums, masked, false, HALF>(model, own, &atom, sums);
    }
    if (atom.slot != s->slots) {
        force_add(local_coarse_forces(s), (int)atom.slot, atom.f);
    }
}

STAGE_CODE vec3 exchange(vec3 v, int distance)
{
    return vec3_of(__shfl_xor_sync(TEAM_ALL, v.x, distance),
                   __shfl_xor_sync(TEAM_ALL, v.y, distance),
                   __shfl_xor_sync(TEAM_ALL, v.z, distance));
}

/* Sums the eight forces over the warp. In each round a lane hands half of what it holds to its
 * partner, so this takes 27 shuffles and not 120. */
STAGE_CODE void add_own_forces(const local_system *s, int cluster, const own_atoms *own,
                               vec3 f[CLUSTER_SIZE])
{
    UNROLL
    for (int half = CLUSTER_SIZE / 2; half > 0; half /= 2) {
        const bool upper = team_lane() & half;
        UNROLL
        for (int i = 0; i < CLUSTER_SIZE / 2; i++) {
            if (i < half) {
                const vec3 low = f[i];
                const vec3 high = f[i + half];
                f[i] = vec3_add(upper ? high : low, exchange(upper ? low : high, half));
            }
        }
    }
    f[0] = vec3_add(f[0], exchange(f[0], CLUSTER_SIZE));
    f[0] = vec3_add(f[0], exchange(f[0], 2 * CLUSTER_SIZE));
    if (team_lane() < CLUSTER_SIZE) {
        force_add(local_coarse_forces(s), cluster * CLUSTER_SIZE + __ffs(own->bit[team_lane()]) - 1,
                  f[0]);
    }
}

STAGE_CODE void load_own(const local_system *s, int cluster, unsigned with_lj, own_atoms *own)
{
    if (team_lane() < CLUSTER_SIZE) {
        const int slot = cluster * CLUSTER_SIZE + team_lane();
        const unsigned bit = 1U << team_lane();
        const int i = vote_count(with_lj & bit ? with_lj & (bit - 1) : with_lj | (bit - 1));
        const vec4 xq = s->xq[slot];
        own->xq[i] = vec4_of(vec4_xyz(xq), xq.w * s->model.coulomb);
        own->lj_row[i] = int_max(s->lj_type[slot], 0) * s->tables.lj_type_count;
        own->bit[i] = bit;
    }
    __syncwarp();
}

template <typename variant, bool with_sums>
STAGE_CODE void list_forces(const local_system *s, const pair_model *model, int cluster,
                            const list_header *list, own_atoms *own, lane_sums *sums)
{
    const int total = list->front + list->back;
    list_reader reader = {in_registers(list_atoms(s, list)), list->front, total,
                          list_room(list) - total, team_lane()};
    load_entry(s, &reader);
    load_own(s, cluster, list->with_lj, own);
    load_next(s, true, &reader);
    const bool both = vote_count(list->with_lj) > HALF;
    int first = 0;
    NO_UNROLL
    for (; first < list->masked; first += TEAM_SIZE) {
        const int place = first + team_lane();
        listed_atom atom = take_atom(s, true, &reader);
        atom.mask = place < list->masked ? list_masks(s, cluster)[place] : 0;
        tile_forces<variant, with_sums, true, true>(s, model, own, both, atom, sums);
    }
    NO_UNROLL
    for (; first < list->front; first += TEAM_SIZE) {
        tile_forces<variant, with_sums, false, true>(s, model, own, both,
                                                     take_atom(s, true, &reader), sums);
    }
    NO_UNROLL
    for (; first < total; first += TEAM_SIZE) {
        tile_forces<variant, with_sums, false, false>(s, model, own, both,
                                                      take_atom(s, false, &reader), sums);
    }
}

template <typename variant, bool with_sums>
STAGE_CODE void cluster_forces(const local_system *s, const pair_model *model, int cluster)
{
    __shared__ own_atoms shared[PAIR_WARPS];
    own_atoms *own = &shared[threadIdx.x / TEAM_SIZE];
    const list_header list = s->pairs.headers[cluster];
    if (list.front + list.back == 0) {
        return;
    }
    lane_sums sums = {};
    list_forces<variant, with_sums>(s, model, cluster, &list, own, &sums);
    add_own_forces(s, cluster, own, sums.f);
    if (with_sums) {
        const sum_table totals = team_sums(s->sums);
        team_add(totals, ENERGY_COULOMB, sums.coulomb);
        team_add(totals, ENERGY_LJ, sums.lj);
        team_add_tensor(totals, SUM_VIRIAL, sums.virial);
    }
}

/* With so many registers, five warps fit in each quarter of a multiprocessor. They leave room there
 * for one warp of the mesh's kernels, which would otherwise have to wait for a block to end. */
template <typename variant, bool with_sums> struct pairs_kernel : kernel_defaults {
    static constexpr int threads = PAIR_THREADS, registers = with_sums ? 128 : 88;
    static constexpr int resident_blocks = with_sums ? 4 : 5;
    typedef pair_model common; /* the inner loop has no registers for it */
    local_system s;
    int begin, end;

    KERNEL_CODE(const pair_model &model) const
    {
        const int cluster = begin + team_index();
        if (cluster < end) {
            cluster_forces<variant, with_sums>(&s, &model, cluster);
        }
    }
};

template <typename variant, bool with_sums>
static void launch_pairs(const pair_arguments *a, const stage_launch *launch,
                         const gpu_queue *queue)
{
    const int begin = a->s->zone_start[a->first_zone];
    const int end = a->s->zone_start[a->end_zone];
    launch_kernel(queue, int_ceil_div(end - begin, PAIR_WARPS), launch->leaves_room_for_fft,
                  pairs_kernel<variant, with_sums>{{}, *a->s, begin, end}, a->s->model);
}

typedef void (*pairs_launcher)(const pair_arguments *, const stage_launch *, const gpu_queue *);

template <typename variant> static pairs_launcher launcher_by_sums(bool sums)
{
    return sums ? launch_pairs<variant, true> : launch_pairs<variant, false>;
}

template <screen_form screening, bool twin_range>
static pairs_launcher launcher_by_switch(lj_switch switching, bool sums)
{
    switch (switching) {
    case LJ_FORCE_SWITCH:
        return launcher_by_sums<fixed_variant<screening, LJ_FORCE_SWITCH, twin_range>>(sums);
    case LJ_POTENTIAL_SWITCH:
        return launcher_by_sums<fixed_variant<screening, LJ_POTENTIAL_SWITCH, twin_range>>(sums);
    default:
        return launcher_by_sums<fixed_variant<screening, LJ_UNSWITCHED, twin_range>>(sums);
    }
}

/* Only PME can have two cut-offs: model/support.c refuses the rest. It then has no polynomial. */
GPU_LAUNCHER(pairs_on_gpu)
{
    const pair_arguments *a = (const pair_arguments *)arguments;
    if (launch->context.kind & STEP_PRUNE) {
        prune_on_gpu(arguments, launch, queue);
    }
    const pair_variant variant = pair_variant_of(&a->s->model);
    const auto choose = variant.screening == SCREEN_REACTION_FIELD
                            ? launcher_by_switch<SCREEN_REACTION_FIELD, false>
                        : variant.twin_range ? launcher_by_switch<SCREEN_RATIONAL, true>
                        : variant.screening == SCREEN_RATIONAL
                            ? launcher_by_switch<SCREEN_RATIONAL, false>
                            : launcher_by_switch<SCREEN_POLYNOMIAL, false>;
    choose(variant.switching, launch->context.kind & STEP_VIRIAL)(a, launch, queue);
}

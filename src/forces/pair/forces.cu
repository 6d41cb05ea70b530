/* Pair forces. A warp takes one cluster, and each lane one atom of its list at a time: a tile. The
 * lane meets all eight of the cluster's atoms, so the inner loop needs no shuffle, and each listed
 * atom costs one load and one vector atomic. */
#include "core/lists.h"
#include "device/cuda/kernel.cuh"
#include "forces/pair/launchers.h"
#include "physics/pair.h"

enum { PAIR_THREADS = 64, PAIR_WARPS = PAIR_THREADS / TEAM_SIZE };

/* The cluster's atoms, in shared memory. */
typedef struct {
    vec4 xq[CLUSTER_SIZE]; /* the charge is times the Coulomb constant */
    unsigned lj_row[CLUSTER_SIZE];
} own_atoms;

/* One lane's running sums. */
typedef struct {
    vec3 f[CLUSTER_SIZE];
    float coulomb, lj, virial[TENSOR_SIZE];
} lane_sums;

typedef struct {
    int slot;
    vec4 xq;
    int lj_type;
} listed_atom;

/* A pair_variant as a type, so that each has its own kernels. */
template <bool ewald, lj_switch switching, bool twin_range> struct fixed_variant {
    STAGE_CODE pair_variant value()
    {
        return pair_variant{ewald, switching, twin_range};
    }
};

/* Past the list's end is the padding slot. */
STAGE_CODE list_entry load_entry(const local_system *s, const list_header *list, int place)
{
    const int total = list->front + list->back;
    const int at = list_position(list, place);
    return place < total ? __ldg(list_atoms(s, list) + at) : entry_of(s->slots, SHIFT_NONE);
}

STAGE_CODE listed_atom load_atom(const local_system *s, list_entry entry, bool with_type)
{
    const int slot = entry_index(entry);
    const float4 xq = __ldg((const float4 *)s->xq + slot);
    const float4 shift = __ldg((const float4 *)s->shifts + entry_shift(entry));
    return listed_atom{slot,
                       {xq.x + shift.x, xq.y + shift.y, xq.z + shift.z, xq.w},
                       with_type ? int_max(__ldg(s->lj_type + slot), 0) : 0};
}

template <typename variant, bool with_sums, bool masked, bool with_lj>
STAGE_CODE void tile_forces(const local_system *s, const pair_model *model, const own_atoms *own,
                            const listed_atom *atom, unsigned mask, lane_sums *sums)
{
    const float2 *lj_column = (const float2 *)s->tables.lj + atom->lj_type;
    asm("" : "+l"(lj_column)); /* or each address would be built from its parts */
    vec3 f = vec3_of(0, 0, 0);
    UNROLL
    for (int i = 0; i < CLUSTER_SIZE; i++) {
        const vec4 xq = own->xq[i];
        const vec3 d = vec3_sub(vec4_xyz(xq), vec4_xyz(atom->xq));
        const float2 lj = with_lj ? __ldg(lj_column + own->lj_row[i]) : make_float2(0, 0);
        const pair_input in = {xq.w * atom->xq.w, lj.x, lj.y,
                               fmaf(d.x, d.x, fmaf(d.y, d.y, fmaf(d.z, d.z, PAIR_LEAST_R2))),
                               masked && MASK_EXCLUDES(mask, i) ? 0.0F : 1.0F};
        const bool within = in.r2 < model->cutoff2 && !(masked && MASK_SKIPS(mask, i));
        const pair_output out = pair_interact(model, variant::value(), with_lj, in);
        const float f_over_r = within ? out.f_over_r : 0;
        sums->f[i] = vec3_add_scaled(sums->f[i], f_over_r, d);
        f = vec3_add_scaled(f, -f_over_r, d);
        if (with_sums) {
            sums->coulomb += within ? out.coulomb : 0;
            sums->lj += within && with_lj ? out.lj : 0;
            tensor_add_outer(sums->virial, -0.5F * f_over_r, d, d);
        }
    }
    if (atom->slot != s->slots) {
        force_add(local_forces(s), atom->slot, f);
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
STAGE_CODE void add_own_forces(const local_system *s, int cluster, vec3 f[CLUSTER_SIZE])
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
        force_add(local_forces(s), cluster * CLUSTER_SIZE + team_lane(), f[0]);
    }
}

STAGE_CODE void load_own(const local_system *s, int cluster, own_atoms *own)
{
    if (team_lane() < CLUSTER_SIZE) {
        const int slot = cluster * CLUSTER_SIZE + team_lane();
        const vec4 xq = s->xq[slot];
        own->xq[team_lane()] = vec4_of(vec4_xyz(xq), xq.w * s->model.coulomb);
        own->lj_row[team_lane()] = int_max(s->lj_type[slot], 0) * s->tables.lj_type_count;
    }
    __syncwarp();
}

/* The next tile's atoms, and the entries of the one after, load while this one is computed. */
template <typename variant, bool with_sums>
STAGE_CODE void list_forces(const local_system *s, const pair_model *model, int cluster,
                            const list_header *list, const own_atoms *own, lane_sums *sums)
{
    const int lane = team_lane();
    list_entry entry = load_entry(s, list, TEAM_SIZE + lane);
    listed_atom next = load_atom(s, load_entry(s, list, lane), true);
    for (int first = 0; first < list->front + list->back; first += TEAM_SIZE) {
        const listed_atom atom = next;
        next = load_atom(s, entry, first + TEAM_SIZE < list->front);
        entry = load_entry(s, list, first + 2 * TEAM_SIZE + lane);
        if (first >= list->front) {
            tile_forces<variant, with_sums, false, false>(s, model, own, &atom, 0, sums);
        } else if (first >= list->masked) {
            tile_forces<variant, with_sums, false, true>(s, model, own, &atom, 0, sums);
        } else {
            const unsigned mask =
                first + lane < list->masked ? list_masks(s, cluster)[first + lane] : 0;
            tile_forces<variant, with_sums, true, true>(s, model, own, &atom, mask, sums);
        }
    }
}

template <typename variant, bool with_sums>
STAGE_CODE void cluster_forces(const local_system *s, const pair_model *model, int cluster)
{
    __shared__ own_atoms shared[PAIR_WARPS];
    own_atoms *own = &shared[threadIdx.x / TEAM_SIZE];
    const list_header list = s->pairs.headers[cluster];
    load_own(s, cluster, own);
    if (list.front + list.back == 0) {
        return;
    }
    lane_sums sums = {};
    list_forces<variant, with_sums>(s, model, cluster, &list, own, &sums);
    add_own_forces(s, cluster, sums.f);
    if (with_sums) {
        const sum_table totals = team_sums(s->sums);
        team_add(totals, ENERGY_COULOMB, sums.coulomb);
        team_add(totals, ENERGY_LJ, sums.lj);
        team_add_tensor(totals, SUM_VIRIAL, sums.virial);
    }
}

template <typename variant, bool with_sums> struct pairs_kernel : kernel_defaults {
    /* More resident blocks would leave too few registers for the Ewald kernel. */
    static constexpr int threads = PAIR_THREADS, resident_blocks = with_sums ? 8 : 10;
    typedef pair_model common; /* the inner loop has no registers for it */
    local_system s;
    int begin, end;

    KERNEL_CODE(const pair_model &model) const
    {
        const int cluster = begin + thread_index() / TEAM_SIZE;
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

template <bool ewald, bool twin_range>
static pairs_launcher launcher_by_switch(lj_switch switching, bool sums)
{
    switch (switching) {
    case LJ_FORCE_SWITCH:
        return launcher_by_sums<fixed_variant<ewald, LJ_FORCE_SWITCH, twin_range>>(sums);
    case LJ_POTENTIAL_SWITCH:
        return launcher_by_sums<fixed_variant<ewald, LJ_POTENTIAL_SWITCH, twin_range>>(sums);
    default:
        return launcher_by_sums<fixed_variant<ewald, LJ_UNSWITCHED, twin_range>>(sums);
    }
}

/* Only PME can have two cut-offs: model/support.c refuses the rest. */
GPU_LAUNCHER(pairs_on_gpu)
{
    const pair_arguments *a = (const pair_arguments *)arguments;
    if (launch->context.kind & STEP_PRUNE) {
        prune_on_gpu(arguments, launch, queue);
    }
    const pair_variant variant = pair_variant_of(&a->s->model);
    const auto choose = !variant.ewald       ? launcher_by_switch<false, false>
                        : variant.twin_range ? launcher_by_switch<true, true>
                                             : launcher_by_switch<true, false>;
    choose(variant.switching, launch->context.kind & STEP_VIRIAL)(a, launch, queue);
}

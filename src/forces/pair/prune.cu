/* Pruning. A warp takes one cluster, and 32 of its partners at a time. It first finds which of
 * their atoms are in range, with the tensor cores, and then writes those to the inner list. */
#include "core/lists.h"
#include "device/cuda/kernel.cuh"
#include "forces/pair/launchers.h"
#include "physics/lennard_jones.h"

enum { PRUNE_THREADS = 128, PARTNERS_PER_ROUND = TEAM_SIZE / CLUSTER_SIZE };

/* A cluster, ready for measuring distances to it. With lengths from its centre, and times `scale`,
 * |a - x|^2 - r^2 = (-2 a, |a|^2).(x, 1) + (|x|^2 - r^2). That is a product of matrices, which is
 * taken in half precision. The scale keeps every atom in range within 1 of the centre. */
typedef struct {
    vec3 centre;
    float scale;
    float radius2;                 /* with a margin for the rounding */
    uint2 atoms[CLUSTER_SIZE / 2]; /* this lane's part of the right factor, for two atoms each */
} range_probe;

/* A partner with atoms in range. */
typedef struct ALIGNED(16) {
    list_entry first_atom;
    uint8_t front, back; /* a bit for each atom that goes there */
    uint16_t lane;       /* that loaded it */
    int front_place, back_place;
} kept_partner;

/* What a warp's lanes pass to each other. */
typedef struct {
    vec4 partners[TEAM_SIZE]; /* what to add to a scaled position; w has the first slot's bits */
    kept_partner kept[TEAM_SIZE];
    uint2 near[TEAM_SIZE / sizeof(uint2)]; /* a byte for each partner, with a bit for each atom */
} prune_scratch;

/* Too large a value stays finite, or it would spoil the products of other lanes. */
STAGE_CODE unsigned two_halves(float low, float high)
{
    unsigned both;
    asm("cvt.rn.satfinite.f16x2.f32 %0, %1, %2;" : "=r"(both) : "f"(high), "f"(low));
    return both;
}

STAGE_CODE range_probe range_probe_of(const local_system *s, int cluster, unsigned active)
{
    const int lane = team_lane();
    const bool counts = active >> lane & 1;
    const bounds box = s->cluster_bounds[cluster];
    range_probe probe;
    probe.centre = vec3_scale(0.5F, vec3_add(box.low, box.high));
    const vec3 x = vec4_xyz(s->xq[cluster * CLUSTER_SIZE + lane % CLUSTER_SIZE]);
    const vec3 arm = counts ? vec3_sub(x, probe.centre) : vec3_of(0, 0, 0);
    const float longest2 =
        __int_as_float(__reduce_max_sync(TEAM_ALL, __float_as_int(vec3_norm2(arm))));
    const float longest = longest2 * FAST_RSQRT(longest2 + PAIR_LEAST_R2);
    probe.scale = FAST_QUOTIENT(1.0F, s->inner_radius + longest);
    /* Rounding both factors changes 2 a.x by up to 4 |a| units. Four more cover the other terms. */
    const float margin = 0x1p-11F * (4 * longest * probe.scale + 4);
    probe.radius2 = s->inner_radius * probe.scale * s->inner_radius * probe.scale + margin;

    /* A row of the left factor holds the atoms of four lanes. The right one is zero outside its
     * diagonal blocks, so that each lane gets back the results for its own atom. */
    const vec3 a = vec3_scale(probe.scale, arm);
    const float a2 = counts || lane >= CLUSTER_SIZE ? vec3_norm2(a) : 2;
    const uint2 own = {two_halves(-2 * a.x, -2 * a.y), two_halves(-2 * a.z, a2)};
    const int first = lane / 8 == lane % 4 ? lane / 4 % 2 : CLUSTER_SIZE;
    UNROLL
    for (int k = 0; k < CLUSTER_SIZE / 2; k++) {
        probe.atoms[k] = {__shfl_sync(TEAM_ALL, own.x, first + 2 * k),
                          __shfl_sync(TEAM_ALL, own.y, first + 2 * k)};
    }
    return probe;
}

/* A lane's part of the left factor and of the addend, for one atom. */
typedef struct {
    unsigned xy, z1, rest;
} tested_atom;

STAGE_CODE tested_atom load_tested(const float4 *lane_xq, const range_probe *probe, vec4 partner)
{
    const float4 xq = __ldg(lane_xq + __float_as_uint(partner.w));
    const vec3 x = vec3_add_scaled(vec4_xyz(partner), probe->scale, vec3_of(xq.x, xq.y, xq.z));
    const float rest = fmaf(x.x, x.x, fmaf(x.y, x.y, fmaf(x.z, x.z, -probe->radius2)));
    return tested_atom{two_halves(x.x, x.y), two_halves(x.z, 1), two_halves(rest, rest)};
}

/* Each lane tests two atoms. Returns the votes on each. */
STAGE_CODE uint2 test_atoms(const range_probe *probe, tested_atom one, tested_atom other)
{
    uint2 signs = {0, 0};
    UNROLL
    for (int k = 0; k < CLUSTER_SIZE / 2; k++) {
        uint2 excess;
        asm volatile("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16"
                     " {%0, %1}, {%2, %3, %4, %5}, {%6, %7}, {%8, %9};"
                     : "=r"(excess.x), "=r"(excess.y)
                     : "r"(one.xy), "r"(other.xy), "r"(one.z1), "r"(other.z1),
                       "r"(probe->atoms[k].x), "r"(probe->atoms[k].y), "r"(one.rest),
                       "r"(other.rest));
        signs = {signs.x | excess.x, signs.y | excess.y};
    }
    const unsigned negative = 0x80008000U;
    return {team_vote(signs.x & negative), team_vote(signs.y & negative)};
}

/* Returns a bit for each atom of this lane's partner that is in range. The first `count` lanes have
 * one, and the others pass any valid entry. */
STAGE_CODE unsigned find_near(const local_system *s, const range_probe *probe, list_entry partner,
                              int count, prune_scratch *scratch)
{
    const vec3 shift = vec3_sub(vec4_xyz(s->shifts[entry_shift(partner)]), probe->centre);
    scratch->partners[team_lane()] = vec4_of(vec3_scale(probe->scale, shift),
                                             __int_as_float(entry_index(partner) * CLUSTER_SIZE));
    team_sync();
    const float4 *lane_xq = in_registers((const float4 *)s->xq + team_lane() % CLUSTER_SIZE);
    UNROLL
    for (int first = 0; first < TEAM_SIZE; first += 4 * PARTNERS_PER_ROUND) {
        if (first < count) {
            tested_atom atoms[4];
            UNROLL
            for (int k = 0; k < 4; k++) {
                const int p = first + k * PARTNERS_PER_ROUND + team_lane() / CLUSTER_SIZE;
                atoms[k] = load_tested(lane_xq, probe, scratch->partners[p]);
            }
            scratch->near[first / sizeof(uint2)] = test_atoms(probe, atoms[0], atoms[1]);
            scratch->near[first / sizeof(uint2) + 1] = test_atoms(probe, atoms[2], atoms[3]);
        }
    }
    team_sync();
    return team_lane() < count ? ((const uint8_t *)scratch->near)[team_lane()] : 0;
}

/* Of the values of this lane and of those before it. */
STAGE_CODE unsigned running_total(unsigned value)
{
    UNROLL
    for (int distance = 1; distance < TEAM_SIZE; distance *= 2) {
        asm volatile("{ .reg .pred has; .reg .u32 earlier;"
                     "shfl.sync.up.b32 earlier|has, %0, %1, 0, -1; @has add.u32 %0, %0, earlier; }"
                     : "+r"(value)
                     : "r"(distance));
    }
    return value;
}

/* Gives the atoms of this lane's partner their places, and returns how many partners have any.
 * `marked` of the list's marked partners are still to come. */
STAGE_CODE int place_atoms(list_header *list, list_entry partner, unsigned front, unsigned back,
                           int marked, prune_scratch *scratch)
{
    const unsigned own = vote_count(front) | vote_count(back) << 16;
    const unsigned total = running_total(own);
    const unsigned before = total - own;
    const unsigned keeping = team_vote(own != 0);
    /* The others fill the last round. */
    const int turn = own != 0 ? vote_rank(keeping) : vote_count(keeping) + vote_rank(~keeping);
    scratch->kept[turn] = {entry_atom(partner, 0),
                           (uint8_t)front,
                           (uint8_t)back,
                           (uint16_t)team_lane(),
                           list->front + (int)(before & 0xffff),
                           list_room(list) - 1 - list->back - (int)(before >> 16)};
    if (marked > 0) {
        const unsigned masked = __shfl_sync(TEAM_ALL, total, int_min(marked, TEAM_SIZE) - 1);
        list->masked = list->front + (int)(masked & 0xffff);
    }
    const unsigned all = __shfl_sync(TEAM_ALL, total, TEAM_SIZE - 1);
    list->front += (int)(all & 0xffff);
    list->back += (int)(all >> 16);
    team_sync();
    return vote_count(keeping);
}

/* Eight lanes take a partner. `marked` is that of the first lane, if it has one. */
template <bool with_masks>
STAGE_CODE void write_atoms(const local_system *s, int cluster, const list_header *list,
                            const marked_partner *marked, int count, const prune_scratch *scratch)
{
    const int j = team_lane() % CLUSTER_SIZE;
    const unsigned lower = (1U << j) - 1;
    list_entry *atoms = in_registers(list_atoms(s, list));
    atom_mask *masks = in_registers(list_masks(s, cluster));
    const kept_partner *mine = &scratch->kept[team_lane() / CLUSTER_SIZE];
    UNROLL
    for (int p = 0; p < TEAM_SIZE && p < count; p += PARTNERS_PER_ROUND) {
        const uint4 kept = *(const uint4 *)&mine[p];
        const bool in_front = kept.y & 1U << j;
        const int below = vote_count(kept.y & (in_front ? lower : lower << CLUSTER_SIZE));
        const unsigned place = in_front ? kept.z + below : kept.w - below;
        if (kept.y & 0x101U << j) {
            atoms[place] = kept.x + entry_of(j, 0);
        }
        if (with_masks && in_front && (int)place < list->masked) {
            masks[place] = mask_of(&marked[kept.y >> 16], cluster, j);
        }
    }
}

/* A bit for each atom of a marked partner that has a mask. */
STAGE_CODE unsigned atoms_with_masks(const marked_partner *partner, int cluster)
{
    const unsigned low = __vsetne4((unsigned)partner->excluded, 0);
    const unsigned high = __vsetne4((unsigned)(partner->excluded >> 32), 0);
    const unsigned bits = (low + (high << 4)) * 0x01020408U >> 24;
    return partner->entry == entry_of(cluster, SHIFT_NONE) ? 0xff : bits;
}

/* The marked partners come first. Past the end is the cluster itself. */
STAGE_CODE list_entry load_partner(const marked_partner *marked, const list_entry *plain,
                                   int cluster, const list_header *list, int p)
{
    const list_entry *entry = p < list->marked ? &marked[p].entry : &plain[p - list->marked];
    return p < list->marked + list->plain ? __ldg(entry) : entry_of(cluster, SHIFT_NONE);
}

/* As atoms_held, but without a pointer that would take two more registers. */
STAGE_CODE unsigned load_held(const local_system *s, const list_header *list, int p)
{
    const unsigned at = list->first_marked + list->first_plain + p;
    return s->pairs.held && p < list->marked + list->plain ? __ldg(s->pairs.held + at) : 0xffU;
}

/* The lists are too long for the cache, so the next partners load while these are tested. */
STAGE_CODE void prune_cluster(const local_system *s, int cluster, prune_scratch *scratch)
{
    list_header list = s->pairs.headers[cluster];
    const int partners = list.marked + list.plain;
    if (partners == 0) {
        return;
    }
    const marked_partner *marked = in_registers(list_marked(s, cluster));
    const list_entry *plain = in_registers(list_plain(s, cluster));
    list_entry next = load_partner(marked, plain, cluster, &list, team_lane());
    unsigned next_held = load_held(s, &list, team_lane());
    const range_probe probe = range_probe_of(s, cluster, list.active);
    list.masked = list.front = list.back = 0;
    for (int first = 0; first < partners; first += TEAM_SIZE) {
        const list_entry partner = next;
        const int p = first + team_lane();
        next = load_partner(marked, plain, cluster, &list, p + TEAM_SIZE);
        const unsigned may_keep = next_held;
        next_held = load_held(s, &list, p + TEAM_SIZE);
        const list_header *other = &s->pairs.headers[entry_index(partner)];
        const uchar2 kinds = *(const uchar2 *)&other->active;
        unsigned belong_in_front = kinds.y;
        if (p < list.marked) {
            belong_in_front |= atoms_with_masks(&marked[p], cluster);
        }
        const unsigned near =
            kinds.x & may_keep & find_near(s, &probe, partner, partners - first, scratch);
        const int count = place_atoms(&list, partner, near & belong_in_front,
                                      near & ~belong_in_front, list.marked - first, scratch);
        if (first < list.marked) {
            write_atoms<true>(s, cluster, &list, marked + first, count, scratch);
        } else {
            write_atoms<false>(s, cluster, &list, marked + first, count, scratch);
        }
    }
    if (team_lane() == 0) {
        s->pairs.headers[cluster].masked = list.masked;
        s->pairs.headers[cluster].front = list.front;
        s->pairs.headers[cluster].back = list.back;
    }
}

struct prune_kernel : kernel_defaults {
    static constexpr int threads = PRUNE_THREADS, resident_blocks = 7;
    local_system s;
    int begin, end;

    KERNEL_CODE(common) const
    {
        __shared__ prune_scratch scratch[PRUNE_THREADS / TEAM_SIZE];
        const int cluster = begin + team_index();
        if (cluster < end) {
            prune_cluster(&s, cluster, &scratch[threadIdx.x / TEAM_SIZE]);
        }
    }
};

GPU_LAUNCHER(prune_on_gpu)
{
    const pair_arguments *a = (const pair_arguments *)arguments;
    const int begin = a->s->zone_start[a->first_zone];
    const int end = a->s->zone_start[a->end_zone];
    launch_kernel(queue, int_max(int_ceil_div((end - begin) * TEAM_SIZE, PRUNE_THREADS), 1), false,
                  prune_kernel{{}, *a->s, begin, end});
    (void)launch;
}

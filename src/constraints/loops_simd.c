/* Rounds of LINCS with an atom in each lane. */
#include "constraints/lincs_sums.h"
#include "constraints/loops.h"
#include "device/cpu/lanes.h"

/* The lists are loaded as rows of four words. */
_Static_assert(sizeof(coupled_atom) == sizeof(vec4) && sizeof(constraint_end) == 2 * sizeof(vec4),
               "rows");
enum {
    ROW_SLOT = offsetof(coupled_atom, slot) / sizeof(int),
    ROW_FIRST = offsetof(coupled_atom, first) / sizeof(int),
    ROW_END = offsetof(coupled_atom, end) / sizeof(int),
    ROW_DISTANCE = offsetof(coupled_atom, distance) / sizeof(int),
    ROW_AIM = offsetof(constraint_end, aim) / sizeof(int),
    ROW_PARTNER = offsetof(constraint_end, partner) / sizeof(int) - 4,
    ROW_TYPE = offsetof(constraint_end, type) / sizeof(int) - 4,
    ROW_PARAMETERS = offsetof(constraint_end, parameters) / sizeof(int) - 4,
    ROW_COUNTED = offsetof(constraint_end, is_counted) / sizeof(int) - 4,
};

HOST_DEVICE vec4_lanes lanes_at(const void *array, simd_int index)
{
    int at[SIMD_WIDTH];
    vec4_lanes found;
    *(loose_simd_int *)at = index;
    KEEP_IN_MEMORY(at);
    lanes_load(array, at, 1, &found);
    return found;
}

HOST_DEVICE simd_int integers_of(const vec4_lanes *v, int row)
{
    return *(const loose_simd_int *)v->part[row];
}

HOST_DEVICE vec4 lane_move(const vec4_lanes *v, int lane)
{
    return vec4_of(lane_xyz(v, lane), v->part[3][lane]);
}

/* One constraint of each of a vector of atoms. */
typedef struct {
    vec4_lanes bond;
    simd impulse[3]; /* of all rounds so far */
    simd_int index, exists, in_triangle, parameters;
    int slots[SIMD_WIDTH], partners[SIMD_WIDTH];
    unsigned counted;       /* a bit for each lane */
    bool is_first, is_last; /* of these atoms' constraints */
    int atoms;
} end_lanes;

/* So many stay loaded from round to round. The rest are loaded again in each. */
enum { KEPT_VECTORS = 2048 / SIMD_WIDTH };

/* Constraint `k` of the atoms from `first` on. */
typedef struct {
    int first, k;
} end_cursor;

/* Advances the cursor. A lane without such a constraint loads the list's first, and ignores it. */
HOST_DEVICE void load_ends(const lincs_series *a, end_cursor *at, int end, end_lanes *to)
{
    const simd_int numbers = simd_lane_numbers() + at->first;
    const vec4_lanes atoms = lanes_at(
        a->s->coupled.atoms, simd_choose(numbers < end, numbers, (simd_int){0} + at->first));
    const simd_int slots = integers_of(&atoms, ROW_SLOT);
    const simd_int last = integers_of(&atoms, ROW_END) &
                          (integers_of(&atoms, ROW_DISTANCE) <= a->farthest) & (numbers < end);
    const simd_int index = integers_of(&atoms, ROW_FIRST) + at->k;
    to->exists = index < last;
    to->index = index & to->exists;
    to->bond = lanes_at(a->s->coupled.ends, 2 * to->index);
    const vec4_lanes link = lanes_at(a->s->coupled.ends, 2 * to->index + 1);
    *(loose_simd_int *)to->slots = slots;
    *(loose_simd_int *)to->partners =
        simd_choose(to->exists, integers_of(&link, ROW_PARTNER), slots);
    to->in_triangle = to->exists & (integers_of(&link, ROW_TYPE) == (int)TERM_TRIANGLE_SIDE);
    to->parameters = integers_of(&link, ROW_PARAMETERS);
    to->counted = simd_bits(to->exists & (integers_of(&link, ROW_COUNTED) != 0));
    to->impulse[0] = to->impulse[1] = to->impulse[2] = (simd){0};
    to->is_first = at->k == 0;
    to->is_last = !simd_bits(index + 1 < last);
    to->atoms = int_min(end - at->first, SIMD_WIDTH);
    *at =
        to->is_last ? (end_cursor){at->first + SIMD_WIDTH, 0} : (end_cursor){at->first, at->k + 1};
}

HOST_DEVICE vec4_lanes find_bonds(const local_system *s, const end_lanes *ends)
{
    const periodic_box box = s->state->box;
    vec4_lanes own;
    vec4_lanes other;
    vec4_lanes bonds;
    lanes_load(s->xq, ends->slots, 1, &own);
    lanes_load(s->xq, ends->partners, 1, &other);
    int unusual = 0;
    FOR_LANES (lane) {
        const vec3 d = vec3_sub(lane_xyz(&other, lane), lane_xyz(&own, lane));
        const vec3 bond = vec3_sub(d, box_combine(&box, box_guess_image(&box, d)));
        lane_set_xyz(&bonds, lane, bond);
        unusual |= box_may_have_nearer(&box, bond);
    }
    for (int lane = 0; unusual && lane < SIMD_WIDTH; lane++) {
        lane_set_xyz(&bonds, lane,
                     box_separation(&box, lane_xyz(&other, lane), lane_xyz(&own, lane)));
    }
    return bonds;
}

/* Sets the directions and the aims. `round` and `forgives` are constants once this is inlined.
 * Returns a bit for each constraint that has turned far. */
HOST_DEVICE unsigned aim_lanes(const lincs_series *a, unsigned round, bool forgives,
                               end_lanes *restrict ends)
{
    lincs_settings settings = a->s->dynamics.lincs;
    settings.forgives = forgives;
    const vec4_lanes bonds = find_bonds(a->s, ends);
    vec4_lanes own;
    vec4_lanes other;
    float lengths[SIMD_WIDTH];
    int turned[SIMD_WIDTH];
    lanes_load(a->moves[0], ends->slots, 1, &own);
    lanes_load(a->moves[0], ends->partners, 1, &other);
    for (int lane = 0; lane < SIMD_WIDTH; lane++) {
        lengths[lane] = a->s->tables.parameters[ends->parameters[lane]].constraint.length;
    }
    FOR_LANES (lane) {
        const vec3 bond = lane_xyz(&bonds, lane);
        float aim = 0;
        turned[lane] = lincs_correct(&settings, round, lengths[lane], bond, lane_move(&own, lane),
                                     lane_move(&other, lane), &aim)
                           .turned_far;
        lane_set_xyz(&ends->bond, lane, vec3_unit(bond));
        ends->bond.part[ROW_AIM][lane] = aim;
    }
    return simd_bits(*(const loose_simd_int *)turned != 0);
}

/* The list gets them too, for those that do not stay loaded and for the rounds after an exchange.
 */
static void take_aim(const lincs_series *a, end_lanes *ends, step_kind kind)
{
    const unsigned turned =
        a->aim == ROUND_AIMS_AT_LENGTH  ? aim_lanes(a, ROUND_AIMS_AT_LENGTH, false, ends)
        : a->s->dynamics.lincs.forgives ? aim_lanes(a, ROUND_AIMS_AT_TURN, true, ends)
                                        : aim_lanes(a, ROUND_AIMS_AT_TURN, false, ends);
    if (turned & ends->counted && !(kind & STEP_ONLY_MOVES)) {
        atomic_add(&a->s->state->lincs_warnings, __builtin_popcount(turned & ends->counted));
    }
    for (unsigned lanes = simd_bits(ends->exists); lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        constraint_end *end = &a->s->coupled.ends[ends->index[lane]];
        end->direction = lane_xyz(&ends->bond, lane);
        end->aim = ends->bond.part[ROW_AIM][lane];
    }
}

/* A round, and the atoms that it has come to. */
typedef struct {
    const vec4 *from;
    vec4 *to;
    bool of_triangles;
    vec4_lanes own;
    simd total[3];
} round_state;

HOST_DEVICE void store_moves(const end_lanes *ends, round_state *round)
{
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        *(loose_simd *)round->own.part[axis] +=
            *(const loose_simd *)round->own.part[3] * round->total[axis];
    }
    if (ends->atoms == SIMD_WIDTH) {
        lanes_put(round->to, ends->slots, 1, &round->own, false);
        return;
    }
    for (int lane = 0; lane < ends->atoms; lane++) {
        round->to[ends->slots[lane]] = lane_move(&round->own, lane);
    }
}

HOST_DEVICE void mend(end_lanes *ends, round_state *round)
{
    if (ends->is_first) {
        lanes_load(round->from, ends->slots, 1, &round->own);
        round->total[0] = round->total[1] = round->total[2] = (simd){0};
    }
    vec4_lanes other;
    vec4_lanes impulse;
    lanes_load(round->from, ends->partners, 1, &other);
    FOR_LANES (lane) {
        lane_set_xyz(&impulse, lane,
                     lincs_impulse(lane_xyz(&ends->bond, lane), ends->bond.part[ROW_AIM][lane],
                                   lane_move(&round->own, lane), lane_move(&other, lane)));
    }
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const simd part = simd_where(round->of_triangles ? ends->in_triangle : ends->exists,
                                     *(const loose_simd *)impulse.part[axis]);
        round->total[axis] += part;
        ends->impulse[axis] += part;
    }
    if (ends->is_last) {
        store_moves(ends, round);
    }
}

static void sum_impulses(const local_system *s, const end_lanes *ends, sum_table totals)
{
    lincs_sums sums = {{0}, 0};
    for (unsigned lanes = ends->counted; lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        add_sums(s, &s->coupled.ends[ends->index[lane]],
                 vec3_of(ends->impulse[0][lane], ends->impulse[1][lane], ends->impulse[2][lane]),
                 &sums);
    }
    team_add_tensor(totals, SUM_VIRIAL, sums.virial);
    sum_add(totals, SUM_CONSTRAINT_SLOPE, sums.slope);
}

static void run_series(const lincs_series *a, int begin, int end, stage_context context)
{
    const bool sums = context.kind & STEP_VIRIAL;
    end_lanes kept[KEPT_VECTORS];
    end_cursor rest = {begin, 0};
    int count = 0;
    for (; count < KEPT_VECTORS && rest.first < end; count++) {
        load_ends(a, &rest, end, &kept[count]);
        if (a->aim) {
            take_aim(a, &kept[count], context.kind);
        }
    }
    for (int n = 0; n < a->rounds; n++) {
        round_state round = {.from = a->moves[n % 2],
                             .to = a->moves[1 - n % 2],
                             .of_triangles = n >= a->whole_rounds};
        for (int k = 0; k < count; k++) {
            mend(&kept[k], &round);
        }
        for (end_cursor at = rest; at.first < end;) {
            end_lanes ends;
            load_ends(a, &at, end, &ends);
            if (a->aim && n == 0) {
                take_aim(a, &ends, context.kind);
            }
            mend(&ends, &round);
            if (sums) {
                sum_impulses(a->s, &ends, context.sums);
            }
        }
        if (!a->is_private) {
#pragma omp barrier
        }
    }
    for (int k = 0; sums && k < count; k++) {
        sum_impulses(a->s, &kept[k], context.sums);
    }
}

const lincs_loops SIMD_TABLE(lincs_loops) = {run_series};

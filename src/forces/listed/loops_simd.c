/* The forces of a vector of listed terms of one type. */
#include "device/cpu/lanes.h"
#include "forces/listed/loops.h"
#include "physics/bonded.h"

enum { TERM_STRIDE = sizeof(local_term) / sizeof(int), BATCHED_TERM_ATOMS = 4 };

_Static_assert(sizeof(term_parameters) == 2 * sizeof(vec4), "parameters are loaded as two quads");

typedef struct {
    vec4_lanes xq[BATCHED_TERM_ATOMS], f[BATCHED_TERM_ATOMS], parameters[2];
    int multiplicity[SIMD_WIDTH];
} term_lanes;

/* Returns whether the term needs more than this does. */
HOST_DEVICE bool lane_term(const periodic_box *box, int type, term_lanes *restrict t, int lane)
{
    const bool periodic = type == TERM_PROPER;
    term_parameters p;
    UNROLL
    for (int k = 0; k < LENGTH(p.series); k++) {
        p.series[k] = t->parameters[k / 4].part[k % 4][lane];
    }
    bool is_unusual = periodic && t->multiplicity[lane] > USUAL_MULTIPLICITY;
    if (periodic) {
        p.torsion.multiplicity = int_min(t->multiplicity[lane], USUAL_MULTIPLICITY);
    }
    vec3 links[TERM_MAX_ATOMS - 1] = {{0, 0, 0}};
    UNROLL
    for (int k = 1; k < term_atoms(type); k++) {
        const vec3 d = vec3_sub(lane_xyz(&t->xq[k], lane), lane_xyz(&t->xq[k - 1], lane));
        links[k - 1] = vec3_sub(d, box_combine(box, box_guess_image(box, d)));
        is_unusual |= box_may_have_nearer(box, links[k - 1]);
    }
    const term_output out =
        term_evaluate(type, &p, NULL, links, t->xq[0].part[3][lane] * t->xq[1].part[3][lane]);
    UNROLL
    for (int k = 0; k < term_atoms(type); k++) {
        lane_set_xyz(&t->f[k], lane, term_force(&out, k));
        t->f[k].part[3][lane] = 0;
    }
    return is_unusual;
}

/* `type` is a constant once this is inlined. */
HOST_DEVICE bool listed_batch_of(const local_system *s, int type, const local_term *terms, vec4 *f)
{
    const periodic_box box = s->state->box;
    term_lanes t;
    int halves[SIMD_WIDTH];
    for (int lane = 0; lane < SIMD_WIDTH; lane++) {
        halves[lane] = 2 * terms[lane].parameters;
    }
    lanes_load((const vec4 *)s->tables.parameters, halves, 1, &t.parameters[0]);
    lanes_load((const vec4 *)s->tables.parameters + 1, halves, 1, &t.parameters[1]);
    *(loose_simd *)t.multiplicity = *(const loose_simd *)t.parameters[0].part[3];
    UNROLL
    for (int k = 0; k < term_atoms(type); k++) {
        lanes_load(s->xq, &terms->slot[k], TERM_STRIDE, &t.xq[k]);
    }
    int unusual = 0;
    FOR_LANES (lane) {
        unusual |= lane_term(&box, type, &t, lane);
    }
    UNROLL
    for (int k = 0; k < term_atoms(type); k++) {
        if (!unusual) {
            lanes_put(f, &terms->slot[k], TERM_STRIDE, &t.f[k], true);
        }
    }
    return !unusual;
}

/* Types that share a formula share a loop. */
static bool listed_batch(const local_system *s, int first, vec4 *f)
{
    const local_term *terms = s->terms + first;
    switch (terms[SIMD_WIDTH - 1].type == terms->type ? terms->type : TERM_TYPES) {
    case TERM_BOND:
    case TERM_HARMONIC:
        return listed_batch_of(s, TERM_BOND, terms, f);
    case TERM_ANGLE:
        return listed_batch_of(s, TERM_ANGLE, terms, f);
    case TERM_GROMOS_ANGLE:
        return listed_batch_of(s, TERM_GROMOS_ANGLE, terms, f);
    case TERM_RESTRICTED_ANGLE:
        return listed_batch_of(s, TERM_RESTRICTED_ANGLE, terms, f);
    case TERM_UREY_BRADLEY:
        return listed_batch_of(s, TERM_UREY_BRADLEY, terms, f);
    case TERM_PROPER:
    case TERM_PERIODIC_IMPROPER:
        return listed_batch_of(s, TERM_PROPER, terms, f);
    case TERM_RYCKAERT_BELLEMANS:
    case TERM_FOURIER:
        return listed_batch_of(s, TERM_RYCKAERT_BELLEMANS, terms, f);
    case TERM_PAIR_14:
        return listed_batch_of(s, TERM_PAIR_14, terms, f);
    default:
        return false;
    }
}

const listed_loops SIMD_TABLE(listed_loops) = {listed_batch, SIMD_WIDTH};

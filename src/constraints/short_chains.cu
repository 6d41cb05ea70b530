/* A block takes whole chains, and a thread one atom, whose constraints it keeps in registers. */
#include "constraints/lincs_sums.h"
#include "constraints/short_chains.h"
#include "device/cuda/kernel.cuh"

enum { CHAIN_THREADS = 256 };
static_assert((int)SHORT_CHAIN_ATOMS < (int)CHAIN_THREADS, "a block holds any chain");

typedef struct {
    constraint_end end;
    int partner;      /* its thread */
    vec3 bond, total; /* the second is the sum of its impulses */
    float length;
} held_end;

/* A block has the chains that start within so many members. */
HOST_DEVICE int block_span(const local_system *s)
{
    return CHAIN_THREADS + 1 - s->coupled.longest_chain;
}

STAGE_CODE held_end hold_end(const local_system *s, int slot, int k)
{
    held_end held = {s->coupled.ends[k], (int)threadIdx.x + s->coupled.steps[k]};
    held.bond = constraint_bond(s, slot, &held.end);
    held.end.direction = vec3_unit(held.bond);
    held.length = s->tables.parameters[held.end.parameters].constraint.length;
    return held;
}

STAGE_CODE vec3 impulse_in_round(const local_system *s, unsigned round, bool warns, vec4 own,
                                 vec4 other, held_end *held)
{
    constraint_end *end = &held->end;
    if (!(round & ~ROUND_OF_TRIANGLES)) {
        return lincs_impulse(end->direction, end->aim, own, other);
    }
    const lincs_output out =
        lincs_correct(&s->dynamics.lincs, round, held->length, held->bond, own, other, &end->aim);
    if (out.turned_far && end->is_counted && warns) {
        atomic_add(&s->state->lincs_warnings, 1);
    }
    return out.impulse;
}

/* Returns the atom's move. Every thread of the block calls it. */
STAGE_CODE vec4 run_rounds(const local_system *s, bool warns, vec4 own, int count,
                           held_end ends[SHORT_CHAIN_ENDS])
{
    __shared__ vec4 moves[2][CHAIN_THREADS];
    const lincs_settings *settings = &s->dynamics.lincs;
    const bool has_triangles = has_terms(s, TERM_TRIANGLE_SIDE, TERM_SITE);
    int turn = 0;
    for (int projection = 0; projection <= settings->iterations; projection++) {
        for (int n = 0; n < lincs_projection_rounds(settings, has_triangles); n++, turn ^= 1) {
            const unsigned round = lincs_round_of(settings, projection, n);
            moves[turn][threadIdx.x] = own;
            __syncthreads();
            vec3 total = vec3_of(0, 0, 0);
            UNROLL
            for (int k = 0; k < SHORT_CHAIN_ENDS && k < count; k++) {
                if (takes_part(round, &ends[k].end)) {
                    const vec3 impulse = impulse_in_round(s, round, warns, own,
                                                          moves[turn][ends[k].partner], &ends[k]);
                    ends[k].total = vec3_add(ends[k].total, impulse);
                    total = vec3_add(total, impulse);
                }
            }
            own = vec4_of(vec3_add_scaled(vec4_xyz(own), own.w, total), own.w);
        }
    }
    return own;
}

struct chains_kernel : kernel_defaults {
    static constexpr int threads = CHAIN_THREADS;
    local_system s;
    step_kind kind;

    KERNEL_CODE(common) const
    {
        const int index = next_chain(&s, (int)blockIdx.x * block_span(&s)) + (int)threadIdx.x;
        const bool exists = index < next_chain(&s, ((int)blockIdx.x + 1) * block_span(&s));
        if (!__syncthreads_or(exists)) {
            return;
        }
        const chain_member atom = exists ? s.coupled.members[index] : chain_member{};
        const int count = atom.end - atom.first;
        held_end ends[SHORT_CHAIN_ENDS] = {};
        UNROLL
        for (int k = 0; k < SHORT_CHAIN_ENDS && k < count; k++) {
            ends[k] = hold_end(&s, atom.slot, atom.first + k);
        }
        const vec4 move = run_rounds(&s, !(kind & STEP_ONLY_MOVES), s.work[atom.slot], count, ends);
        if (exists) {
            s.work[atom.slot] = move;
        }
        if (kind & STEP_VIRIAL) {
            lincs_sums sums = {};
            UNROLL
            for (int k = 0; k < SHORT_CHAIN_ENDS; k++) {
                if (ends[k].end.is_counted) {
                    add_sums(&s, &ends[k].end, ends[k].total, &sums);
                }
            }
            hand_in_sums(team_sums(s.sums), &sums);
        }
    }
};

GPU_LAUNCHER(chains_on_gpu)
{
    const local_system *s = (const local_system *)arguments;
    launch_kernel(queue, int_ceil_div(s->capacity[CAPACITY_COUPLED], block_span(s)), false,
                  chains_kernel{{}, *s, launch->context.kind});
}

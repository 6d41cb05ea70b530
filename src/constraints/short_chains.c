#include "constraints/short_chains.h"

#include "constraints/loops.h"
#include "device/cpu/threads.h"
#include "physics/lincs.h"

/* Any chain fits. So many stay in the first level of the cache. */
enum { BATCH_ENDS = SHORT_CHAIN_ATOMS * SHORT_CHAIN_ENDS };

/* Copies of whole chains, in which an atom's slot is its place here. A chain has no more atoms than
 * ends. */
typedef struct {
    int atom_count, end_count;
    int slots[BATCH_ENDS]; /* where they came from */
    coupled_atom atoms[BATCH_ENDS];
    constraint_end ends[BATCH_ENDS];
    vec4 xq[BATCH_ENDS], moves[2][BATCH_ENDS];
} chain_batch;

static void add_member(const local_system *s, const chain_member *member, chain_batch *batch)
{
    const int n = batch->atom_count++;
    batch->slots[n] = member->slot;
    batch->atoms[n] =
        (coupled_atom){n, batch->end_count, batch->end_count + member->end - member->first, 0};
    for (int k = member->first; k < member->end; k++) {
        batch->ends[batch->end_count] = s->coupled.ends[k];
        batch->ends[batch->end_count++].partner = n + s->coupled.steps[k];
    }
}

/* Leaves the batch empty. */
static void solve_batch(const local_system *s, const lincs_loops *loops, chain_batch *batch,
                        stage_context context)
{
    const lincs_settings *settings = &s->dynamics.lincs;
    const int rounds =
        lincs_projection_rounds(settings, has_terms(s, TERM_TRIANGLE_SIDE, TERM_SITE));
    local_system copy = *s;
    copy.xq = batch->xq;
    copy.coupled = (coupled_lists){.atoms = batch->atoms, .ends = batch->ends};
    for (int n = 0; n < batch->atom_count; n++) {
        batch->xq[n] = s->xq[batch->slots[n]];
        batch->moves[0][n] = s->work[batch->slots[n]];
    }
    int turn = 0;
    for (int projection = 0; projection <= settings->iterations; projection++) {
        const lincs_series series = {.s = &copy,
                                     .moves = {batch->moves[turn], batch->moves[!turn]},
                                     .rounds = rounds,
                                     .whole_rounds = 1 + settings->order,
                                     .aim = projection == 0 ? ROUND_AIMS_AT_LENGTH
                                                            : ROUND_AIMS_AT_TURN,
                                     .is_private = true};
        loops->run_series(&series, 0, batch->atom_count, context);
        turn = (turn + rounds) % 2;
    }
    for (int n = 0; n < batch->atom_count; n++) {
        s->work[batch->slots[n]] = batch->moves[turn][n];
    }
    batch->atom_count = batch->end_count = 0;
}

static void chains_on_cpu(const void *arguments, const stage_launch *launch,
                          const cpu_threads *threads)
{
    const local_system *s = arguments;
    const lincs_loops *loops = SIMD_CHOOSE(lincs_loops, threads->instructions);
    const int atoms = int_min(s->state->search.coupled_atoms, launch->items);
#pragma omp parallel num_threads(threads->count) if (atoms > 2 * MOST_LANES)
    {
        const cpu_share share = cpu_share_of(atoms);
        chain_batch batch;
        batch.atom_count = batch.end_count = 0;
        const int end = next_chain(s, share.end);
        for (int index = next_chain(s, share.begin); index < end; index++) {
            const chain_member *member = &s->coupled.members[index];
            add_member(s, member, &batch);
            const bool is_full =
                batch.end_count > BATCH_ENDS - s->coupled.longest_chain * s->coupled.most_ends;
            if (member->place + 1 == member->size && (is_full || index + 1 == end)) {
                solve_batch(s, loops, &batch, cpu_context(threads, launch));
            }
        }
    }
}

const stage short_chains_stage = {chains_on_cpu, IF_CUDA(chains_on_gpu)};

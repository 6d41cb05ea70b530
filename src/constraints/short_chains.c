#include "constraints/short_chains.h"

#include "constraints/loops.h"
#include "device/cpu/threads.h"
#include "physics/lincs.h"

/* So many stay in the first level of the cache. */
enum { BATCH_ENDS = 512 };

/* Copies of whole chains, in which an atom's slot is its place here. A chain has no more atoms than
 * ends. */
typedef struct {
    int atom_count, end_count;
    int slots[BATCH_ENDS]; /* where they came from */
    coupled_atom atoms[BATCH_ENDS];
    constraint_end ends[BATCH_ENDS];
    vec4 xq[BATCH_ENDS], moves[2][BATCH_ENDS];
} chain_batch;

/* The list is in the order of the slots. */
static const coupled_atom *find_atom(const coupled_atom *from, const coupled_atom *end, int slot)
{
    for (ptrdiff_t count = end - from; count > 1; count -= count / 2) {
        from += from[count / 2].slot <= slot ? count / 2 : 0;
    }
    return from;
}

/* Adds the atom's chain, unless that has an atom in a lower slot. */
static void add_chain(const local_system *s, const coupled_atom *first,
                      const coupled_atom *list_end, chain_batch *batch)
{
    const int start = batch->atom_count;
    int atoms = start + 1;
    int ends = batch->end_count;
    batch->slots[start] = first->slot;
    for (int n = start; n < atoms; n++) {
        const coupled_atom *atom = n == start ? first : find_atom(first, list_end, batch->slots[n]);
        batch->atoms[n] = (coupled_atom){n, ends, ends + atom->end - atom->first, 0};
        for (int k = atom->first; k < atom->end; k++) {
            const constraint_end *end = &s->coupled.ends[k];
            if (end->partner < first->slot) {
                return;
            }
            int place = start;
            while (place < atoms && batch->slots[place] != end->partner) {
                place++;
            }
            batch->slots[place] = end->partner;
            atoms = int_max(atoms, place + 1);
            batch->ends[ends] = *end;
            batch->ends[ends++].partner = place;
        }
    }
    batch->atom_count = atoms;
    batch->end_count = ends;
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
    copy.coupled = (coupled_lists){batch->atoms, batch->ends, NULL};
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
        for (int index = share.begin; index < share.end; index++) {
            add_chain(s, s->coupled.atoms + index, s->coupled.atoms + atoms, &batch);
            if (batch.end_count > BATCH_ENDS - MOST_CHAIN_ENDS || index + 1 == share.end) {
                solve_batch(s, loops, &batch, cpu_context(threads, launch));
            }
        }
    }
}

const stage cpu_short_chains_stage = {.on_cpu = chains_on_cpu};

#include "constraints/cpu.h"

#include "device/cpu/threads.h"

/* For fewer, the threads would lose more by meeting in each round than they gain. */
enum { LEAST_SHARED_ATOMS = 1024 };

static void series_on_cpu(const void *arguments, const stage_launch *launch,
                          const cpu_threads *threads)
{
    const lincs_series *a = arguments;
    const lincs_loops *loops = SIMD_CHOOSE(lincs_loops, threads->instructions);
    const int atoms = int_min(a->s->state->search.coupled_atoms, launch->items);
#pragma omp parallel num_threads(threads->count) if (atoms >= LEAST_SHARED_ATOMS)
    {
        const cpu_share share = cpu_share_of_vectors(MOST_LANES, 0, atoms);
        loops->run_series(a, share.begin, share.end, cpu_context(threads, launch));
    }
}

const stage cpu_lincs_series_stage = {.on_cpu = series_on_cpu};

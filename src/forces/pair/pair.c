#include "forces/pair/pair.h"

#include "forces/pair/launchers.h"

/* Zone by zone, so that capacities do not decide which thread sums what. */
static void pairs_on_cpu(const void *arguments, const stage_launch *where,
                         const cpu_threads *threads)
{
    const pair_arguments *a = arguments;
    for (int zone = a->first_zone; zone < a->end_zone; zone++) {
        cpu_pairs_run(a->cpu, a->s, threads, zone, where);
    }
}

static const stage pairs_stage = {pairs_on_cpu, IF_CUDA(pairs_on_gpu)};

void pairs_prepare(pair_forces *pairs, const engine *e)
{
    if (!e->device->on_gpu && !pairs->cpu.cuts) {
        cpu_pairs_create(&pairs->cpu, &e->s, e->device->sum_copies, e->device->may_tune);
    }
}

void pairs_destroy(pair_forces *pairs)
{
    cpu_pairs_destroy(&pairs->cpu);
}

static void run(engine *e, pair_arguments a, launch what)
{
    what.stage = &pairs_stage;
    what.arguments = &a;
    what.scatters_to = e->s.f;
    what.leaves_room_for_fft = engine_is_small(e);
    engine_launch(e, what);
}

void pairs_at_home(const pair_forces *pairs, engine *e, stream_id on, step_kind kind)
{
    run(e, (pair_arguments){&e->s, 0, 1, &pairs->cpu},
        (launch){.kind = kind, .on = on, .counts_as = PHASE_HOME_PAIRS});
}

void pairs_with_ghosts(const pair_forces *pairs, engine *e, stream_id on, step_kind kind)
{
    run(e, (pair_arguments){&e->s, 1, e->s.layout.zone_count, &pairs->cpu},
        (launch){.kind = kind, .on = on, .counts_as = PHASE_GHOST_PAIRS});
}

void pairs_sum_group_energies(engine *e, step_kind kind)
{
    if (kind & STEP_RECORD && e->s.dynamics.energy_group_count > 1) {
        engine_run(e, &group_energies_stage, &e->s, e->s.slots, kind);
    }
}

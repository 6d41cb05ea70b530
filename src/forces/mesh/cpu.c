#include "forces/mesh/cpu.h"

#include "forces/mesh/loops.h"

static cpu_share share_of_slots(const local_system *s)
{
    const cpu_share clusters = cpu_share_of(s->state->search.clusters);
    return (cpu_share){clusters.begin * CLUSTER_SIZE, clusters.end * CLUSTER_SIZE};
}

/* Each thread fills its own planes of the brick, from whichever atoms touch them. That needs no
 * copies of the grid, and leaves the planes in the cache of the thread that transforms them. */
void spread_on_cpu(const void *arguments, const stage_launch *launch, const cpu_threads *threads)
{
    const local_system *s = ((const mesh_arguments *)arguments)->s;
    const mesh_loops *loops = SIMD_CHOOSE(mesh_loops, threads->instructions);
    int *first_planes = ((const mesh_arguments *)arguments)->first_planes;
    (void)launch;
#pragma omp parallel num_threads(threads->count)
    {
        const cpu_share slots = share_of_slots(s);
        const cpu_share planes = cpu_share_of(s->mesh.brick.extent[0]);
        loops->find_planes(s, slots.begin, slots.end, first_planes);
#pragma omp barrier
        if (planes.begin < planes.end) {
            loops->spread(s, first_planes, planes.begin, planes.end);
        }
    }
}

void gather_on_cpu(const void *arguments, const stage_launch *launch, const cpu_threads *threads)
{
    const local_system *s = ((const mesh_arguments *)arguments)->s;
    const mesh_loops *loops = SIMD_CHOOSE(mesh_loops, threads->instructions);
    (void)launch;
#pragma omp parallel num_threads(threads->count)
    {
        const cpu_share slots = share_of_slots(s);
        loops->gather(s, slots.begin, slots.end);
    }
}

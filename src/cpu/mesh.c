#include "cpu/mesh.h"

static cpu_share share_of_slots(const local_system *s)
{
    const cpu_share clusters = cpu_share_of(s->state->search.clusters);
    return (cpu_share){clusters.begin * CLUSTER_SIZE, clusters.end * CLUSTER_SIZE};
}

/* Each thread fills its own planes of the brick, from whichever atoms touch them. That needs no
 * copies of the grid, and leaves the planes in the cache of the thread that transforms them. */
void cpu_spread(const local_system *s, const cpu_threads *threads, int *first_planes)
{
#pragma omp parallel num_threads(threads->count)
    {
        const cpu_share slots = share_of_slots(s);
        const cpu_share planes = cpu_share_of(s->mesh.brick.extent[0]);
        threads->kernels->find_planes(s, slots.begin, slots.end, first_planes);
#pragma omp barrier
        if (planes.begin < planes.end) {
            threads->kernels->spread(s, first_planes, planes.begin, planes.end);
        }
    }
}

void cpu_gather(const local_system *s, const cpu_threads *threads)
{
#pragma omp parallel num_threads(threads->count)
    {
        const cpu_share slots = share_of_slots(s);
        threads->kernels->gather(s, slots.begin, slots.end);
    }
}

#include "forces/mesh/cpu.h"

#include "base/memory.h"
#include "forces/mesh/loops.h"

#include <omp.h>
#include <string.h>

static cpu_share share_of_slots(const local_system *s)
{
    const cpu_share clusters = cpu_share_of(s->state->search.clusters);
    return (cpu_share){clusters.begin * CLUSTER_SIZE, clusters.end * CLUSTER_SIZE};
}

/* With few planes for each thread, most atoms would touch those of several. The choice decides the
 * order of the sums, so it does not look at the brick, whose size is a capacity. */
static bool needs_copies(const local_system *s, int threads)
{
    const double most_points = 1 << 24; /* of all copies */
    const int *size = s->mesh.brick.size;
    return threads > 1 && size[0] < 4 * s->mesh.brick.order * threads * s->layout.cells[0] &&
           (double)size[0] * size[1] * size[2] / s->layout.ranks * threads <= most_points;
}

static size_t plane_points(const grid_brick *brick)
{
    return (size_t)brick->extent[1] * (size_t)brick->extent[2];
}

void cpu_spreading_prepare(cpu_spreading *spreading, const local_system *s, int threads)
{
    cpu_spreading_destroy(spreading);
    spreading->first_planes = memory_alloc((size_t)s->home_slots + MOST_LANES, sizeof(int));
    if (needs_copies(s, threads)) {
        const size_t planes = (size_t)threads * (size_t)s->mesh.brick.extent[0];
        spreading->copies = memory_alloc(planes * plane_points(&s->mesh.brick), sizeof(float));
        spreading->starts = memory_alloc(planes, sizeof(bool));
    }
}

void cpu_spreading_destroy(cpu_spreading *spreading)
{
    memory_free(spreading->first_planes);
    memory_free(spreading->copies);
    memory_free(spreading->starts);
    *spreading = (cpu_spreading){0};
}

static void note_planes(const grid_brick *brick, const int *first_planes, cpu_share slots,
                        bool *starts)
{
    memset(starts, 0, (size_t)brick->extent[0]);
    for (int slot = slots.begin; slot < slots.end; slot++) {
        if (first_planes[slot] >= 0 && !starts[first_planes[slot]]) {
            starts[first_planes[slot]] = true;
        }
    }
}

/* It takes one plane more to either side, as the loop that spreads need not round alike. */
static bool is_touched(const grid_brick *brick, const bool *starts, int plane)
{
    bool found = false;
    for (int first = plane - brick->order; first <= plane + 1; first++) {
        const int wrapped = int_wrap(first, brick->size[0]);
        found |= wrapped < brick->extent[0] && starts[wrapped];
    }
    return found;
}

/* Adds a plane of each thread's copy to the brick, and clears it. */
static void collect_plane(const local_system *s, const cpu_spreading *spreading, int plane)
{
    const grid_brick *brick = &s->mesh.brick;
    const size_t points = plane_points(brick);
    float *restrict total = s->mesh.charges + (size_t)plane * points;
    for (int thread = 0; thread < omp_get_num_threads(); thread++) {
        const size_t first = (size_t)thread * (size_t)brick->extent[0];
        float *restrict own = spreading->copies + (first + (size_t)plane) * points;
        if (is_touched(brick, spreading->starts + first, plane)) {
            for (size_t k = 0; k < points; k++) {
                total[k] += own[k];
                own[k] = 0;
            }
        }
    }
}

/* Each thread fills its own planes of the brick, which leaves them in the cache of the thread that
 * transforms them. It takes whichever atoms touch them, or else the threads' copies. */
void spread_on_cpu(const void *arguments, const stage_launch *launch, const cpu_threads *threads)
{
    const local_system *s = ((const mesh_arguments *)arguments)->s;
    const cpu_spreading *spreading = ((const mesh_arguments *)arguments)->spreading;
    const mesh_loops *loops = SIMD_CHOOSE(mesh_loops, threads->instructions);
    const grid_brick *brick = &s->mesh.brick;
    (void)launch;
#pragma omp parallel num_threads(threads->count)
    {
        const cpu_share slots = share_of_slots(s);
        const cpu_share planes = cpu_share_of(brick->extent[0]);
        loops->find_planes(s, slots.begin, slots.end, spreading->first_planes);
        if (spreading->copies) {
            const size_t first = (size_t)omp_get_thread_num() * (size_t)brick->extent[0];
            note_planes(brick, spreading->first_planes, slots, spreading->starts + first);
            loops->spread(s, spreading->first_planes, slots, (cpu_share){0, brick->extent[0]},
                          spreading->copies + first * plane_points(brick));
        }
#pragma omp barrier
        for (int plane = planes.begin; spreading->copies && plane < planes.end; plane++) {
            collect_plane(s, spreading, plane);
        }
        if (!spreading->copies && planes.begin < planes.end) {
            const cpu_share all = {0, s->state->search.clusters * CLUSTER_SIZE};
            loops->spread(s, spreading->first_planes, all, planes, s->mesh.charges);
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

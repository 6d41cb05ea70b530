#include "cpu/mesh.h"

#include "cpu/simd.h"
#include "stages/mesh.h"

#include <fftw3.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

struct cpu_fft {
    fftwf_plan forward, inverse;
};

cpu_fft *cpu_fft_create(const local_mesh *mesh, int threads, bool measure)
{
    const int *n = mesh->brick.size;
    const unsigned effort = measure ? FFTW_MEASURE : FFTW_ESTIMATE;
    fftwf_complex *modes = (fftwf_complex *)mesh->modes;
    fftwf_init_threads();
    fftwf_plan_with_nthreads(threads);
    fftwf_set_timelimit(2);
    cpu_fft *fft = memory_alloc(1, sizeof *fft);
    fft->forward = fftwf_plan_dft_r2c_3d(n[0], n[1], n[2], mesh->charges, modes, effort);
    fft->inverse = fftwf_plan_dft_c2r_3d(n[0], n[1], n[2], modes, mesh->potential, effort);
    memset(mesh->charges, 0, (size_t)brick_points(&mesh->brick) * sizeof(float));
    return fft;
}

void cpu_fft_run(const cpu_fft *fft, bool forward)
{
    fftwf_execute(forward ? fft->forward : fft->inverse);
}

void cpu_fft_destroy(cpu_fft *fft)
{
    if (fft) {
        fftwf_destroy_plan(fft->forward);
        fftwf_destroy_plan(fft->inverse);
        free(fft);
    }
}

static inline quad quad_of(const float *values)
{
    return (quad){values[0], values[1], values[2], values[3]};
}

static inline bool row_wraps(const grid_brick *brick, const stencil *at)
{
    return at->first[2] + PME_ORDER > brick->size[2];
}

static inline void spread_plane(const grid_brick *brick, const stencil *at, int i, float charge,
                                float *charges)
{
    const quad along_z = quad_of(at->along[2].weight) * (charge * at->along[0].weight[i]);
    UNROLL
    for (int j = 0; j < PME_ORDER; j++) {
        float *row = charges + stencil_row(brick, at, i, j);
        const quad share = along_z * at->along[1].weight[j];
        if (row_wraps(brick, at)) {
            for (int k = 0; k < PME_ORDER; k++) {
                row[brick_point(brick, 2, at->first[2], k)] += share[k];
            }
        } else {
            *(loose_quad *)(row + at->first[2]) += share;
        }
    }
}

/* Each thread fills its own planes of the brick, from whichever atoms touch them. That needs no
 * copies of the grid, and gives the same sums on any number of threads. */
static void spread_planes(const local_system *s, int begin, int end)
{
    const grid_brick brick = s->mesh.brick;
    const periodic_box box = s->state->box;
    const int slots = s->state->search.clusters * CLUSTER_SIZE;
    for (int slot = 0; slot < slots; slot++) {
        const vec4 xq = s->xq[slot];
        const int first = brick_locate(&brick, 0, box_fractions(&box, vec4_xyz(xq)).x).first;
        unsigned planes = 0;
        for (int i = 0; i < PME_ORDER; i++) {
            const int plane = brick_point(&brick, 0, int_max(first, 0), i);
            planes |= (unsigned)(plane >= begin && plane < end) << i;
        }
        stencil at;
        if (xq.w != 0 && planes && stencil_of(s, slot, vec4_xyz(xq), &at)) {
            for (; planes; planes &= planes - 1) {
                spread_plane(&brick, &at, __builtin_ctz(planes), xq.w, s->mesh.charges);
            }
        }
    }
}

void cpu_spread(const local_system *s, int threads)
{
    const int planes = s->mesh.brick.extent[0];
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int t = 0; t < threads; t++) {
        spread_planes(s, planes * t / threads, planes * (t + 1) / threads);
    }
}

static inline quad load_row(const grid_brick *brick, const stencil *at, const float *row)
{
    const int z = at->first[2];
    if (row_wraps(brick, at)) {
        return (quad){row[z], row[brick_point(brick, 2, z, 1)], row[brick_point(brick, 2, z, 2)],
                      row[brick_point(brick, 2, z, 3)]};
    }
    return *(const loose_quad *)(row + z);
}

static inline vec3 potential_gradient(const grid_brick *brick, const stencil *at,
                                      const float *potential)
{
    quad sum[3] = {{0}};
    UNROLL
    for (int i = 0; i < PME_ORDER; i++) {
        quad plane = {0};
        quad plane_slope = {0};
        UNROLL
        for (int j = 0; j < PME_ORDER; j++) {
            const quad row = load_row(brick, at, potential + stencil_row(brick, at, i, j));
            plane += row * at->along[1].weight[j];
            plane_slope += row * at->along[1].slope[j];
        }
        sum[0] += plane * at->along[0].slope[i];
        sum[1] += plane_slope * at->along[0].weight[i];
        sum[2] += plane * at->along[0].weight[i];
    }
    const quad weight = quad_of(at->along[2].weight);
    return vec3_of(quad_sum(sum[0] * weight), quad_sum(sum[1] * weight),
                   quad_sum(sum[2] * quad_of(at->along[2].slope)));
}

void cpu_gather(const local_system *s, int threads)
{
    const grid_brick brick = s->mesh.brick;
    const int slots = s->state->search.clusters * CLUSTER_SIZE;
#pragma omp parallel for num_threads(threads) schedule(static) firstprivate(brick)
    for (int slot = 0; slot < slots; slot++) {
        const vec4 xq = s->xq[slot];
        stencil at;
        if (xq.w != 0 && stencil_of(s, slot, vec4_xyz(xq), &at)) {
            const vec3 gradient = potential_gradient(&brick, &at, s->mesh.potential);
            force_add(&s->f[slot], mesh_force(s, xq.w, gradient));
        }
    }
}

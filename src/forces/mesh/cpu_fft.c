#include "forces/mesh/cpu_fft.h"

#include "base/memory.h"
#include "forces/mesh/stencil.h"

#include <fftw3.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* FFTW's vectors hold up to this many lines. */
enum { LINES_AT_ONCE = 4 };

/* The two ends of a transform. */
typedef struct {
    float *space;
    mode_amplitude *modes;
} buffers;

typedef struct {
    arena pool;
    fftwf_plan forward, inverse, forward_lines, inverse_lines;
    int threads;
    buffers *of_thread;
    int padded_row; /* in a sheet */
    /* By the slab's y, x and z, for this box. */
    float *influences;
    periodic_box box;
} cpu_fft;

/* FFTW remembers what it has measured for the whole process, and would use that for plans that must
 * be the same in every run. It does not if the measured plans had a restriction that those lack. */
static unsigned effort_for(const backend *device)
{
    return (device->may_tune ? FFTW_MEASURE | FFTW_CONSERVE_MEMORY : FFTW_ESTIMATE) |
           FFTW_DESTROY_INPUT;
}

void *cpu_fft_create(const local_mesh *mesh, backend *device)
{
    const int threads = device->sum_copies;
    const int *size = mesh->brick.size;
    cpu_fft *fft = memory_alloc(1, sizeof *fft);
    const int row = int_ceil_div(mesh_row_modes(mesh), LINES_AT_ONCE) * LINES_AT_ONCE;
    const int most = int_max(size[0], size[1]) * row;
    fft->threads = threads;
    fft->padded_row = row;
    fft->influences = ARENA_NEW(&fft->pool, float, mesh_mode_count(mesh));
    fft->of_thread = ARENA_NEW(&fft->pool, buffers, threads);
    for (int t = 0; t < threads; t++) {
        fft->of_thread[t] = (buffers){ARENA_NEW(&fft->pool, float, 2 * most),
                                      ARENA_NEW(&fft->pool, mode_amplitude, most)};
    }
    const unsigned effort = effort_for(device);
    float *plane = fft->of_thread->space;
    fftwf_complex *sheet = (fftwf_complex *)plane;
    fftwf_complex *modes = (fftwf_complex *)fft->of_thread->modes;
    fftwf_make_planner_thread_safe();
    fft->forward = fftwf_plan_dft_r2c_2d(size[1], size[2], plane, modes, effort);
    fft->inverse = fftwf_plan_dft_c2r_2d(size[1], size[2], modes, plane, effort);
    fft->forward_lines = fftwf_plan_many_dft(1, size, row, sheet, NULL, row, 1, modes, NULL, row, 1,
                                             FFTW_FORWARD, effort);
    fft->inverse_lines = fftwf_plan_many_dft(1, size, row, modes, NULL, row, 1, sheet, NULL, row, 1,
                                             FFTW_BACKWARD, effort);
    return fft;
}

static void transform_planes(const cpu_fft *fft, const local_mesh *mesh, bool forward)
{
    const size_t points = (size_t)mesh->brick.size[1] * (size_t)mesh->brick.size[2];
    const size_t mode_count = (size_t)mesh->brick.size[1] * (size_t)mesh_row_modes(mesh);
#pragma omp parallel num_threads(fft->threads)
    {
        const buffers own = fft->of_thread[omp_get_thread_num()];
        const cpu_share planes = cpu_share_of(mesh->slab.count[0]);
        for (size_t x = (size_t)planes.begin; x < (size_t)planes.end; x++) {
            mode_amplitude *modes =
                (mesh->plane_modes ? mesh->plane_modes : mesh->modes) + x * mode_count;
            if (forward) {
                memcpy(own.space, mesh->slab_charges + x * points, points * sizeof(float));
                memset(mesh->slab_charges + x * points, 0, points * sizeof(float));
                fftwf_execute_dft_r2c(fft->forward, own.space, (fftwf_complex *)own.modes);
                memcpy(modes, own.modes, mode_count * sizeof *modes);
            } else {
                memcpy(own.modes, modes, mode_count * sizeof *modes);
                fftwf_execute_dft_c2r(fft->inverse, (fftwf_complex *)own.modes, own.space);
                memcpy(mesh->slab_potential + x * points, own.space, points * sizeof(float));
            }
        }
    }
}

void transform_on_cpu(const void *arguments, const stage_launch *launch, const cpu_threads *threads)
{
    const mesh_arguments *a = arguments;
    const int which = launch->context.detail;
    if (which == FORWARD_PLANES || which == INVERSE_PLANES) {
        transform_planes(a->fft, &a->s->mesh, which == FORWARD_PLANES);
    }
    (void)threads;
}

/* Finds the influences of one row of modes, and adds its energy and virial unless `sums` is NULL.
 */
static void weigh_row(const local_system *s, int kx, int ky, const mode_amplitude *charges,
                      float *influences, const sum_table *sums)
{
    float virial[TENSOR_SIZE] = {0};
    float energy = 0;
    for (int kz = 0; kz < mesh_row_modes(&s->mesh); kz++) {
        const grid_mode at = grid_mode_at(s, kx, ky, kz);
        influences[kz] = at.mode.influence;
        energy += mode_energy(&at, charges[kz], virial);
    }
    if (sums) {
        team_add(*sums, 0, energy);
        team_add_tensor(*sums, 1, virial);
    }
}

static void solve_sheet(const cpu_fft *fft, const local_system *s, int y, bool is_new_box,
                        const sum_table *sums)
{
    const local_mesh *mesh = &s->mesh;
    const buffers own = fft->of_thread[omp_get_thread_num()];
    const size_t rows = (size_t)mesh->brick.size[0];
    const size_t row = (size_t)mesh_row_modes(mesh);
    const size_t padded = (size_t)fft->padded_row;
    mode_amplitude *sheet = (mode_amplitude *)own.space;
    mode_amplitude *lines = mesh->modes + (size_t)y * row;
    const size_t line_count = (size_t)mesh_line_count(mesh);
    for (size_t x = 0; x < rows; x++) {
        memcpy(sheet + x * padded, lines + x * line_count, row * sizeof *sheet);
        memset(sheet + x * padded + row, 0, (padded - row) * sizeof *sheet);
    }
    fftwf_execute_dft(fft->forward_lines, (fftwf_complex *)sheet, (fftwf_complex *)own.modes);
    for (size_t x = 0; x < rows; x++) {
        mode_amplitude *restrict modes = own.modes + x * padded;
        float *influences = fft->influences + ((size_t)y * rows + x) * row;
        if (is_new_box || sums) {
            weigh_row(s, (int)x, mesh->slab.first[1] + y, modes, influences, sums);
        }
        for (size_t z = 0; z < row; z++) {
            modes[z] = (mode_amplitude){influences[z] * modes[z].re, influences[z] * modes[z].im};
        }
    }
    fftwf_execute_dft(fft->inverse_lines, (fftwf_complex *)own.modes, (fftwf_complex *)sheet);
    for (size_t x = 0; x < rows; x++) {
        memcpy(lines + x * line_count, sheet + x * padded, row * sizeof *sheet);
    }
}

void solve_on_cpu(const void *arguments, const stage_launch *launch, const cpu_threads *threads)
{
    const mesh_arguments *a = arguments;
    cpu_fft *fft = a->fft;
    const local_system *s = a->s;
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): any change of bits counts
    const bool is_new_box = memcmp(&fft->box, &s->state->box, sizeof fft->box) != 0;
    fft->box = s->state->box;
#pragma omp parallel num_threads(fft->threads)
    {
        const stage_context context = cpu_context(threads, launch);
        const sum_table sums = sums_from(context.sums, a->energy_sum);
        const cpu_share sheets = cpu_share_of(s->mesh.slab.count[1]);
        for (int y = sheets.begin; y < sheets.end; y++) {
            solve_sheet(fft, s, y, is_new_box, context.kind & STEP_VIRIAL ? &sums : NULL);
        }
    }
}

void cpu_fft_destroy(void *transforms)
{
    cpu_fft *fft = transforms;
    fftwf_destroy_plan(fft->forward);
    fftwf_destroy_plan(fft->inverse);
    fftwf_destroy_plan(fft->forward_lines);
    fftwf_destroy_plan(fft->inverse_lines);
    arena_free(&fft->pool);
    memory_free(fft);
}

#include "cpu/fft.h"

#include "base/memory.h"
#include "stages/mesh.h"

#include <fftw3.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

struct cpu_fft {
    fftwf_plan forward, inverse, forward_lines, inverse_lines;
};

static fftwf_plan plan_lines(const local_mesh *mesh, int sign, unsigned effort)
{
    const int lines = mesh_line_count(mesh);
    fftwf_complex *modes = (fftwf_complex *)mesh->modes;
    return fftwf_plan_many_dft(1, mesh->brick.size, lines, modes, NULL, lines, 1, modes, NULL,
                               lines, 1, sign, effort);
}

cpu_fft *cpu_fft_create(const local_mesh *mesh, int threads, bool measure)
{
    const real_transform t = mesh_real_transform(mesh);
    const int *size = mesh->brick.size + (3 - t.axes);
    const unsigned effort = measure ? FFTW_MEASURE : FFTW_ESTIMATE;
    fftwf_complex *modes = (fftwf_complex *)t.modes;
    fftwf_init_threads();
    fftwf_plan_with_nthreads(threads);
    /* FFTW's teams have the default size. Any other would replace pinned threads with new ones, all
     * on the main thread's core. */
    omp_set_num_threads(threads);
    fftwf_set_timelimit(2);
    cpu_fft *fft = memory_alloc(1, sizeof *fft);
    fft->forward = fftwf_plan_many_dft_r2c(t.axes, size, t.count, mesh->slab_charges, NULL, 1,
                                           t.points, modes, NULL, 1, t.mode_count, effort);
    fft->inverse = fftwf_plan_many_dft_c2r(t.axes, size, t.count, modes, NULL, 1, t.mode_count,
                                           mesh->slab_potential, NULL, 1, t.points, effort);
    if (mesh->plane_modes) {
        fft->forward_lines = plan_lines(mesh, FFTW_FORWARD, effort);
        fft->inverse_lines = plan_lines(mesh, FFTW_BACKWARD, effort);
    }
    memset(mesh->slab_charges, 0, (size_t)t.count * (size_t)t.points * sizeof(float));
    return fft;
}

void cpu_fft_run(const cpu_fft *fft, const local_mesh *mesh, stage which)
{
    fftwf_complex *modes = (fftwf_complex *)mesh_real_transform(mesh).modes;
    fftwf_complex *lines = (fftwf_complex *)mesh->modes;
    if (which == STAGE_FORWARD_FFT) {
        fftwf_execute_dft_r2c(fft->forward, mesh->slab_charges, modes);
    } else if (which == STAGE_INVERSE_FFT) {
        fftwf_execute_dft_c2r(fft->inverse, modes, mesh->slab_potential);
    } else {
        fftwf_execute_dft(which == STAGE_FORWARD_LINES ? fft->forward_lines : fft->inverse_lines,
                          lines, lines);
    }
}

void cpu_fft_destroy(cpu_fft *fft)
{
    if (fft) {
        fftwf_destroy_plan(fft->forward);
        fftwf_destroy_plan(fft->inverse);
        fftwf_destroy_plan(fft->forward_lines);
        fftwf_destroy_plan(fft->inverse_lines);
        free(fft);
    }
}

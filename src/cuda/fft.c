#include "cuda/fft.h"

#include "stages/mesh.h"

enum { PLAN_FORWARD, PLAN_INVERSE, PLAN_LINES };

/* What STAGE_FORWARD_FFT does: `count` transforms over the last `axes` axes, into `modes`. */
typedef struct {
    int axes, count;
    int points, mode_count; /* of each */
    mode_amplitude *modes;
} real_transform;

static real_transform mesh_real_transform(const local_mesh *mesh)
{
    const int *size = mesh->brick.size;
    const int planes = mesh->plane_modes ? 1 : size[0];
    const real_transform t = {mesh->plane_modes ? 2 : 3, mesh->slab.count[0] / planes,
                              planes * size[1] * size[2], planes * size[1] * mesh_row_modes(mesh),
                              mesh->plane_modes ? mesh->plane_modes : mesh->modes};
    return t;
}

static cufftResult make_plan(cufftHandle *plan, int which, const local_mesh *mesh)
{
    int size[3] = {mesh->brick.size[0], mesh->brick.size[1], mesh->brick.size[2]};
    if (which == PLAN_LINES) {
        const int lines = mesh_line_count(mesh);
        return cufftPlanMany(plan, 1, size, size, lines, 1, size, lines, 1, CUFFT_C2C, lines);
    }
    const real_transform t = mesh_real_transform(mesh);
    return cufftPlanMany(plan, t.axes, size + (3 - t.axes), NULL, 1, 0, NULL, 1, 0,
                         which == PLAN_FORWARD ? CUFFT_R2C : CUFFT_C2R, t.count);
}

cufftResult cuda_fft_create(cuda_fft *fft, const local_mesh *mesh, cudaStream_t stream)
{
    cufftResult result = CUFFT_SUCCESS;
    while (result == CUFFT_SUCCESS && fft->count < PLAN_LINES + (mesh->plane_modes != NULL)) {
        result = make_plan(&fft->plans[fft->count], fft->count, mesh);
        if (result == CUFFT_SUCCESS) {
            result = cufftSetStream(fft->plans[fft->count++], stream);
        }
    }
    return result;
}

cufftResult cuda_fft_run(const cuda_fft *fft, const local_mesh *mesh, stage which)
{
    cufftComplex *modes = (cufftComplex *)mesh_real_transform(mesh).modes;
    cufftComplex *lines = (cufftComplex *)mesh->modes;
    if (which == STAGE_FORWARD_FFT) {
        return cufftExecR2C(fft->plans[PLAN_FORWARD], mesh->slab_charges, modes);
    }
    if (which == STAGE_INVERSE_FFT) {
        return cufftExecC2R(fft->plans[PLAN_INVERSE], modes, mesh->slab_potential);
    }
    return cufftExecC2C(fft->plans[PLAN_LINES], lines, lines,
                        which == STAGE_FORWARD_LINES ? CUFFT_FORWARD : CUFFT_INVERSE);
}

void cuda_fft_destroy(cuda_fft *fft)
{
    while (fft->count > 0) {
        cufftDestroy(fft->plans[--fft->count]);
    }
}

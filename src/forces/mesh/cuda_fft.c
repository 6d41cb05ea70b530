#include "forces/mesh/cuda_fft.h"

#include "base/memory.h"
#include "device/cuda/transforms.h"

enum { PLAN_FORWARD, PLAN_INVERSE, PLAN_LINES, PLAN_KINDS };

typedef struct {
    error *failure;
    int count;
    cufftHandle plans[PLAN_KINDS];
} cuda_fft;

static bool note(const cuda_fft *fft, cufftResult result)
{
    return cufft_note(fft->failure, result);
}

/* What FORWARD_PLANES does: `count` transforms over the last `axes` axes, into `modes`. */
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

void *cuda_fft_create(const local_mesh *mesh, backend *device)
{
    cuda_fft *fft = memory_alloc(1, sizeof *fft);
    fft->failure = &device->failure;
    while (fft->failure->code == STATUS_OK && !device->is_batched &&
           fft->count < PLAN_LINES + (mesh->plane_modes != NULL) &&
           note(fft, make_plan(&fft->plans[fft->count], fft->count, mesh))) {
        fft->count++;
    }
    return fft;
}

static cufftResult execute(const cuda_fft *fft, const local_mesh *mesh, int which)
{
    cufftComplex *modes = (cufftComplex *)mesh_real_transform(mesh).modes;
    cufftComplex *lines = (cufftComplex *)mesh->modes;
    if (which == FORWARD_PLANES) {
        return cufftExecR2C(fft->plans[PLAN_FORWARD], mesh->slab_charges, modes);
    }
    if (which == INVERSE_PLANES) {
        return cufftExecC2R(fft->plans[PLAN_INVERSE], modes, mesh->slab_potential);
    }
    return cufftExecC2C(fft->plans[PLAN_LINES], lines, lines,
                        which == FORWARD_LINES ? CUFFT_FORWARD : CUFFT_INVERSE);
}

/* A member of a batch has the whole grid, and the batch has the plans. */
static void record(const gpu_queue *queue, const local_mesh *mesh, bool is_forward)
{
    const int *size = mesh->brick.size;
    const transform_shape shape = {{size[0], size[1], size[2]}, is_forward};
    const transform_ends ends = {is_forward ? mesh->slab_charges : &mesh->modes->re,
                                 is_forward ? &mesh->modes->re : mesh->slab_potential};
    queue_record(queue, LAUNCH_TRANSFORM, &shape, sizeof shape, &ends, sizeof ends, 0);
}

GPU_LAUNCHER(transform_on_gpu)
{
    const mesh_arguments *a = arguments;
    const cuda_fft *fft = a->fft;
    if (queue->tape) {
        record(queue, &a->s->mesh, launch->context.detail == FORWARD_PLANES);
        return;
    }
    for (int i = 0; i < fft->count; i++) {
        note(fft, cufftSetStream(fft->plans[i], queue->stream));
    }
    note(fft, execute(fft, &a->s->mesh, launch->context.detail));
}

void cuda_fft_destroy(void *transforms)
{
    cuda_fft *fft = transforms;
    while (fft->count > 0) {
        cufftDestroy(fft->plans[--fft->count]);
    }
    memory_free(fft);
}

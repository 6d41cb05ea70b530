#include "device/cuda/transforms.h"

#include <string.h>

/* It has no memory of its own, since a batch needs one for each number of members that it has had.
 */
typedef struct joint_plan {
    struct joint_plan *next;
    transform_shape shape;
    int members;
    cufftHandle handle;
    int numbers[2];    /* of each member: before the transform, and after it */
    size_t offsets[3]; /* in the scratch: of the rows after, of cuFFT's area, and of the end */
} joint_plan;

bool cufft_note(error *failure, cufftResult result)
{
    failure->blames_gpu |=
        failure->code == STATUS_OK && result != CUFFT_SUCCESS && result != CUFFT_ALLOC_FAILED;
    return result == CUFFT_SUCCESS ||
           error_set(failure, STATUS_FAILED, "cuFFT failed with code %d", (int)result);
}

static joint_plan *find_plan(const joint_transforms *all, const joint_launch *what)
{
    joint_plan *plan = all->plans;
    while (plan && (plan->members != what->members ||
                    memcmp(&plan->shape, what->launch.common.bytes, sizeof plan->shape) != 0)) {
        plan = plan->next;
    }
    return plan;
}

static size_t rows_bytes(const joint_plan *plan, int side)
{
    const size_t alignment = 256;
    const size_t bytes = (size_t)plan->members * (size_t)plan->numbers[side] * sizeof(float);
    return (bytes + alignment - 1) / alignment * alignment;
}

/* NULL on failure. */
static joint_plan *make_plan(joint_transforms *all, const joint_launch *what)
{
    error *failure = &all->device->failure;
    joint_plan *plan = ARENA_NEW(&all->pool, joint_plan, 1);
    *plan = (joint_plan){all->plans, *(const transform_shape *)what->launch.common.bytes,
                         .members = what->members};
    if (!cufft_note(failure, cufftCreate(&plan->handle))) {
        return NULL;
    }
    all->plans = plan;
    int *size = plan->shape.size;
    const bool is_forward = plan->shape.is_forward;
    plan->numbers[!is_forward] = size[0] * size[1] * size[2];
    plan->numbers[is_forward] = size[0] * size[1] * (size[2] / 2 + 1) * 2;
    size_t area = 0;
    cufft_note(failure, cufftSetAutoAllocation(plan->handle, false));
    cufft_note(failure,
               cufftMakePlanMany(plan->handle, 3, size, NULL, 1, 0, NULL, 1, 0,
                                 is_forward ? CUFFT_R2C : CUFFT_C2R, plan->members, &area));
    plan->offsets[0] = rows_bytes(plan, 0);
    plan->offsets[1] = plan->offsets[0] + rows_bytes(plan, 1);
    plan->offsets[2] = plan->offsets[1] + area;
    return plan;
}

bool transforms_prepare(joint_transforms *all, const joint_launch *what)
{
    const joint_plan *plan = find_plan(all, what);
    plan = plan ? plan : make_plan(all, what);
    const stream_id on = what->launch.on;
    if (!plan || plan->offsets[2] <= all->scratch_bytes[on]) {
        return false;
    }
    all->device->release(all->device, all->scratch[on]);
    all->scratch_bytes[on] = plan->offsets[2];
    all->scratch[on] = all->device->alloc(all->device, all->scratch_bytes[on]);
    return true;
}

static void execute(error *failure, const joint_plan *plan, transform_ends ends)
{
    cufft_note(failure, plan->shape.is_forward
                            ? cufftExecR2C(plan->handle, ends.from, (cufftComplex *)ends.to)
                            : cufftExecC2R(plan->handle, (cufftComplex *)ends.from, ends.to));
}

void transforms_launch(joint_transforms *all, const joint_launch *what, const transform_ends *each)
{
    error *failure = &all->device->failure;
    const joint_plan *plan = find_plan(all, what);
    char *scratch = all->scratch[what->launch.on];
    cudaStream_t stream = all->device->stream(all->device, what->launch.on);
    cufft_note(failure, cufftSetStream(plan->handle, stream));
    cufft_note(failure, cufftSetWorkArea(plan->handle, scratch + plan->offsets[1]));
    if (plan->members == 1) {
        execute(failure, plan, *(const transform_ends *)what->launch.own.bytes);
        return;
    }
    const transform_ends rows = {(float *)scratch, (float *)(scratch + plan->offsets[0])};
    launch_row_copies(each, plan->members, rows.from, plan->numbers[0], true, stream);
    execute(failure, plan, rows);
    launch_row_copies(each, plan->members, rows.to, plan->numbers[1], false, stream);
}

void transforms_destroy(joint_transforms *all)
{
    for (const joint_plan *plan = all->plans; plan; plan = plan->next) {
        cufftDestroy(plan->handle);
    }
    for (int on = 0; on < STREAM_COUNT; on++) {
        all->device->release(all->device, all->scratch[on]);
    }
    arena_free(&all->pool);
}

#include "formats/frames_summary.h"

#include <inttypes.h>

static const char *const block_names[] = {"box", "positions", "velocities", "forces"};
enum { BLOCK_BOX, BLOCK_POSITIONS };

/* Each value is from the first or last frame that has it. */
typedef struct {
    int atom_count;
    int64_t frames, with_step, with_time, with_block[LENGTH(block_names)];
    int64_t first_step, last_step;
    double first_time, last_time;
    periodic_box box;
    vec3 low, high;
} frames_summary;

static void add_frame(frames_summary *sum, const stored_frame *stored)
{
    const frame *fr = &stored->frame;
    const bool present[] = {stored->has_box, fr->x != NULL, fr->v != NULL, fr->f != NULL};
    sum->frames++;
    sum->atom_count = fr->atom_count;
    for (int b = 0; b < LENGTH(present); b++) {
        sum->with_block[b] += present[b];
    }
    if (stored->has_step) {
        sum->first_step = sum->with_step++ ? sum->first_step : fr->step;
        sum->last_step = fr->step;
    }
    if (stored->has_time) {
        sum->first_time = sum->with_time++ ? sum->first_time : fr->time;
        sum->last_time = fr->time;
    }
    if (stored->has_box) {
        sum->box = fr->box;
    }
    for (int i = 0; fr->x && i < fr->atom_count; i++) {
        sum->low = i ? vec3_min(sum->low, fr->x[i]) : fr->x[i];
        sum->high = i ? vec3_max(sum->high, fr->x[i]) : fr->x[i];
    }
}

static void print_blocks(FILE *out, const frames_summary *sum)
{
    const char *before = "Holds:          ";
    for (int b = 0; b < LENGTH(block_names); b++) {
        if (sum->with_block[b] == 0) {
            continue;
        }
        fprintf(out, "%s%s", before, block_names[b]);
        if (sum->with_block[b] < sum->frames) {
            fprintf(out, " (in %" PRId64 ")", sum->with_block[b]);
        }
        before = ", ";
    }
    fputc('\n', out);
}

static void print_vector(FILE *out, const char *before, vec3 v, const char *after)
{
    fprintf(out, "%s(%.7g, %.7g, %.7g)%s", before, v.x, v.y, v.z, after);
}

void frames_print_box(FILE *out, const char *label, const periodic_box *box)
{
    fprintf(out, "%-16s", label);
    print_vector(out, "", box->a, " ");
    print_vector(out, "", box->b, " ");
    print_vector(out, "", box->c, " nm\n");
}

static void print_summary(FILE *out, const frames_summary *sum)
{
    fprintf(out, "Atoms:          %d\nFrames:         %" PRId64 "\n", sum->atom_count, sum->frames);
    if (sum->with_step > 0) {
        fprintf(out, "Steps:          %" PRId64 " to %" PRId64 "\n", sum->first_step,
                sum->last_step);
    }
    if (sum->with_time > 0) {
        fprintf(out, "Time:           %.7g to %.7g ps\n", sum->first_time, sum->last_time);
    }
    print_blocks(out, sum);
    if (sum->with_block[BLOCK_BOX] > 0) {
        frames_print_box(out, "Last box:", &sum->box);
    }
    if (sum->with_block[BLOCK_POSITIONS] > 0 && sum->atom_count > 0) {
        print_vector(out, "Last positions: from ", sum->low, "");
        print_vector(out, " to ", sum->high, " nm\n");
    }
}

bool frames_describe(FILE *out, const char *path, error *err)
{
    frame_reader *frames = frames_open(path, err);
    frames_summary sum = {0};
    frames_status status = FRAMES_FAILED;
    stored_frame stored;
    while (frames && (status = frames_next(frames, &stored, err)) == FRAMES_READ) {
        add_frame(&sum, &stored);
    }
    frames_close(frames);
    if (sum.frames > 0) {
        print_summary(out, &sum);
    }
    return status == FRAMES_END;
}

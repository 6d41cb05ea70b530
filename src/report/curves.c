#include "report/curves.h"

#include "formats/input.h"

#include <string.h>

enum { RELEASE_BYTES = 4 << 20 };

static const char *const term_names[CURVE_COUNT] = {"Potential",     "Kinetic En.", "Total Energy",
                                                    "Conserved En.", "Temperature", "Pressure",
                                                    "Density"};

/* Chan's rule for joining two sets of samples. */
static void add_samples(curve *c, double count, double mean, double squared_deviations)
{
    const double shift = mean - c->mean;
    const double share = count / (c->samples + count);
    c->squared_deviations += squared_deviations + shift * shift * c->samples * share;
    c->mean += shift * share;
    c->samples += count;
}

static void add_to_fit(curve *c, double time, double value)
{
    const double ahead = time - c->fit.time;
    c->fit.count++;
    c->fit.time += ahead / c->fit.count;
    c->fit.value += (value - c->fit.value) / c->fit.count;
    c->fit.time_time += ahead * (time - c->fit.time);
    c->fit.time_value += ahead * (value - c->fit.value);
}

/* The sums of the first frame are from before it, and GROMACS leaves those of some terms at 0. */
static void add_term(curve *c, const edr_frame *frame, edr_term term)
{
    const bool has_sums = frame->samples > 0 && c->shape.values > 0 && term.sum != 0 &&
                          series_accepts(term.sum) && series_accepts(term.squared_deviations);
    series_add(&c->shape, frame->time, frame->time, term.value);
    c->last = series_accepts(term.value) ? term.value : NAN;
    if (isnan(c->last)) {
        return;
    }
    add_to_fit(c, frame->time, term.value);
    if (has_sums) {
        add_samples(c, frame->samples, term.sum / frame->samples, term.squared_deviations);
    } else {
        add_samples(c, 1, term.value, 0);
    }
}

static int find_term(const edr_reader *file, const char *name)
{
    int index = file->count - 1;
    while (index >= 0 && strcmp(file->terms[index].name, name) != 0) {
        index--;
    }
    return index;
}

bool curves_add(curves *all, edr_reader *file, int64_t end_step, bool is_mapped, error *err)
{
    int places[CURVE_COUNT];
    for (int kind = 0; kind < CURVE_COUNT; kind++) {
        places[kind] = find_term(file, term_names[kind]);
    }
    size_t released = 0;
    while (edr_next(file, err) && file->frame.step < end_step) {
        if (all->frames++ == 0) {
            all->first = file->frame;
        } else if (file->frame.time <= all->last.time) {
            all->is_unordered = true;
        }
        all->last = file->frame;
        for (int kind = 0; kind < CURVE_COUNT; kind++) {
            if (places[kind] >= 0) {
                add_term(&all->of[kind], &file->frame, edr_read_term(file, places[kind]));
            }
        }
        if (is_mapped && file->in.at - released > RELEASE_BYTES) {
            input_release(&(input_file){file->in.data, file->in.size}, released, file->in.at);
            released = file->in.at;
        }
    }
    all->is_cut = file->is_cut;
    return err->code == STATUS_OK;
}

/* Lowers *step to the file's first, if `all` is NULL. Otherwise adds the frames before *step. */
static bool visit(const char *path, curves *all, int64_t *step, error *err)
{
    arena pool = {0};
    input_file bytes;
    edr_reader file;
    if (input_open(&bytes, path, err) &&
        edr_open(&file, bytes.data, bytes.size, path, &pool, err)) {
        if (all) {
            curves_add(all, &file, *step, true, err);
        } else if (edr_next(&file, err) && file.frame.step < *step) {
            *step = file.frame.step;
        }
    }
    input_close(&bytes);
    arena_free(&pool);
    return err->code == STATUS_OK;
}

/* A part that was killed ran past its last checkpoint, and the next repeats those steps. */
bool curves_read(curves *all, const char *const *paths, int count, error *err)
{
    arena pool = {0};
    int64_t *ends = ARENA_NEW(&pool, int64_t, count);
    ends[count - 1] = INT64_MAX;
    for (int i = count - 1; i > 0 && err->code == STATUS_OK; i--) {
        ends[i - 1] = ends[i];
        visit(paths[i], NULL, &ends[i - 1], err);
    }
    for (int i = 0; i < count && err->code == STATUS_OK; i++) {
        visit(paths[i], all, &ends[i], err);
    }
    for (int kind = 0; kind < CURVE_COUNT && all->is_unordered; kind++) {
        series_renumber(&all->of[kind].shape);
    }
    arena_free(&pool);
    return err->code == STATUS_OK;
}

double curve_mean(const curve *c)
{
    return c->samples > 0 ? c->mean : NAN;
}

double curve_deviation(const curve *c)
{
    return c->samples > 1 ? sqrt(fmax(0, c->squared_deviations) / c->samples) : NAN;
}

double curve_slope(const curve *c)
{
    return c->fit.time_time > 0 ? c->fit.time_value / c->fit.time_time : NAN;
}

#include "plan/mesh_choice.h"

#include "model/limits.h"
#include "physics/pme.h"
#include "physics/pme_error.h"
#include "physics/prolate.h"
#include "physics/window.h"

#include <string.h>

/* With four points an atom, the grid would need five times as many. */
enum { LEAST_ORDER = 5 };

/* Real charges have more order than the estimates allow for, so each of ours may be only this share
 * of the input's. Water and molten salt have set it. */
static const double error_share = 0.7;
/* The modes that are left out get little of that. A wider band also makes the pressure more exact,
 * and the pairs' force weaker near the cut-off, so that their lists need less buffer. */
static const double truncation_share = 0.17;
/* The virial of those modes may be this share of the input's error of the force, both for unit
 * charges and a unit cut-off. That is 1 bar for water at the usual settings. A liquid's sample adds
 * noise, of up to the second number over the root of its volume. */
static const double virial_share = 2.5e-3;
static const double virial_noise = 0.03;
/* The band is the least that suits the input's one configuration, and later ones scatter about
 * that. So a run keeps its band until the virial is this many times the limit. Water stays below 1.
 * The input's PME has the better pressure from about 3 for ice, and from 6 for NaCl. */
static const double virial_leeway = 2;
static const double bandwidth_step = 0.25;
/* By this factor a barostat may stretch the box before the grid has to follow. */
static const double barostat_room = 1.02;

static bool has_small_factors(int n)
{
    for (int factor = 2; factor <= 7; factor++) {
        while (n % factor == 0) {
            n /= factor;
        }
    }
    return n == 1;
}

/* A positive size itself if it has no prime factor above 7, or else the next even one of that kind.
 */
static int smooth_size(int size)
{
    while (!has_small_factors(size)) {
        size += 2 - size % 2;
    }
    return size;
}

static double points_of(const int grid[3])
{
    return (double)grid[0] * grid[1] * grid[2];
}

/* cuFFT is a third slower for sizes with a prime factor above 7. A finer grid with the same cut-off
 * has a smaller error. */
void mesh_choose_smooth(run_settings *s)
{
    const int finer[3] = {smooth_size(s->grid[0]), smooth_size(s->grid[1]),
                          smooth_size(s->grid[2])};
    if (points_of(finer) <= MAX_GRID_POINTS) {
        memcpy(s->grid, finer, sizeof finer);
    }
}

static vec3 edge_of(const periodic_box *box, int axis)
{
    return axis == 0 ? box->a : axis == 1 ? box->b : box->c;
}

static double edge_length(const periodic_box *box, int axis)
{
    return sqrt((double)vec3_norm2(edge_of(box, axis)));
}

/* Along z it must be even, and the exchanges move 16 bytes at a time if it is a multiple of 4. */
static int row_size(int needed)
{
    const int even = smooth_size(needed + needed % 2);
    int aligned = even + even % 4;
    while (!has_small_factors(aligned)) {
        aligned += 4;
    }
    return aligned <= 1.05 * even ? aligned : even;
}

static int size_along(int axis, int needed)
{
    return axis == 2 ? row_size(needed) : smooth_size(needed);
}

/* The grid need never be finer than the input's: on that, the narrower spectrum has less error. */
bool mesh_follow_box(run_settings *s, const periodic_box *box)
{
    bool grows = false;
    for (int axis = 0; axis < 3 && settings_use_prolate(s); axis++) {
        const int needed =
            (int)fmin(ceil(edge_length(box, axis) / s->prolate.spacing), s->prolate.finest[axis]);
        if (needed > s->grid[axis]) {
            s->grid[axis] = size_along(axis, needed);
            grows = true;
        }
    }
    return grows;
}

/* The window does best with a zero among the first aliases of the modes that the mesh keeps. The
 * line is fitted to the zeros with the least error. */
static void set_spacing(run_settings *s, double spacing)
{
    const double highest =
        prolate_band_limit(s->prolate.bandwidth) * spacing / (2 * PI * s->rcoulomb);
    const double zero = fmin((s->pme_order == 5 ? 1.21 : 1.17) - highest, 0.93);
    s->prolate.spacing = spacing;
    s->prolate.widening = window_widening_for(zero);
}

static bool errors_are_within(pme_error found, pme_error allowed)
{
    return found.pairs <= allowed.pairs && found.screened <= allowed.screened &&
           found.self <= allowed.self;
}

/* On a grid with exactly the settings' spacing, in a box of about this size and shape. */
static bool is_within(run_settings s, const pair_model *model, const periodic_box *box,
                      pme_error allowed)
{
    vec3 edges[3];
    for (int axis = 0; axis < 3; axis++) {
        const double points = edge_length(box, axis) / s.prolate.spacing;
        s.grid[axis] = (int)fmax(ceil(points), s.pme_order);
        edges[axis] = vec3_scale((float)(s.grid[axis] / points), edge_of(box, axis));
    }
    const periodic_box stretched = box_of(edges[0], edges[1], edges[2]);
    return errors_are_within(pme_error_of(&s, model, &stretched), allowed);
}

/* Up to the spacing at which the grid just holds all modes. False if not even a quarter will do. */
static bool choose_spacing(run_settings *s, const periodic_box *box, pme_error allowed)
{
    const pair_model model = pair_model_of(s);
    double high = PI * s->rcoulomb / prolate_band_limit(s->prolate.bandwidth);
    const double least = high / 4;
    double low = least;
    for (int i = 0; i < 8; i++) {
        set_spacing(s, (low + high) / 2);
        *(is_within(*s, &model, box, allowed) ? &low : &high) = s->prolate.spacing;
    }
    set_spacing(s, low);
    return low > least;
}

/* The largest part of the virial of the modes that are left out, if the charges were `stretch`
 * times as far apart. */
static double missing_virial(const charge_spectrum *charges, double bandwidth, double stretch)
{
    const double limit = prolate_band_limit(bandwidth);
    const double h = 1e-4;
    double virial[TENSOR_PARTS] = {0};
    for (int shell = 0; shell < SPECTRUM_SHELLS; shell++) {
        const double k2 = pow(shell_wave_number(shell) / stretch, 2);
        if (k2 > limit * limit) {
            const float *energy = charges->shells[shell];
            const double amplitude = prolate_transform(bandwidth, k2);
            const double slope = (prolate_transform(bandwidth, k2 * (1 + h)) - amplitude) / h;
            const double own = amplitude * (energy[0] + energy[1] + energy[2]) / 2;
            for (int part = 0; part < TENSOR_PARTS; part++) {
                virial[part] += (amplitude - slope) * energy[part] - (part < 3 ? own : 0);
            }
        }
    }
    double most = 0;
    for (int part = 0; part < TENSOR_PARTS; part++) {
        most = fmax(most, fabs(virial[part]));
    }
    return most;
}

/* The virial swings about zero as a peak moves through the wave numbers. So it is also taken for
 * boxes that a barostat might bring about, which cannot all be at a zero. */
static bool suits_charges(const charge_spectrum *charges, double bandwidth, double force_error)
{
    const double allowed = (virial_share + virial_noise / sqrt(charges->volume)) * force_error;
    for (int step = -2; step <= 2; step++) {
        if (missing_virial(charges, bandwidth, 1 + 0.02 * step) > allowed) {
            return false;
        }
    }
    return true;
}

/* The least that is wide enough for a liquid, and then for these charges. The errors of the grid
 * must fall by the same factor as that of the band, since order strengthens them too. */
static bool choose_bandwidth(run_settings *s, const charge_spectrum *charges, pme_error own,
                             pme_error *allowed)
{
    const double error2 = own.screened * s->rcoulomb;
    double c = PROLATE_LEAST_BANDWIDTH;
    while (c <= PROLATE_MOST_BANDWIDTH &&
           prolate_truncation_error(c) > pow(truncation_share, 2) * error2) {
        c += bandwidth_step;
    }
    const double for_liquid = prolate_truncation_error(c);
    while (c <= PROLATE_MOST_BANDWIDTH && !suits_charges(charges, c, sqrt(error2))) {
        c += bandwidth_step;
    }
    const double share2 = pow(error_share, 2) * prolate_truncation_error(c) / for_liquid;
    *allowed = (pme_error){share2 * own.pairs, share2 * own.screened, share2 * own.self};
    s->prolate.bandwidth = c;
    return c <= PROLATE_MOST_BANDWIDTH;
}

bool mesh_choose_prolate(run_settings *s, const periodic_box *box, const charge_spectrum *charges)
{
    const pair_model model = pair_model_of(s);
    run_settings trial = *s;
    trial.pme_order = int_max(s->pme_order, LEAST_ORDER);
    pme_error allowed;
    if (!choose_bandwidth(&trial, charges, pme_error_of(s, &model, box), &allowed) ||
        !choose_spacing(&trial, box, allowed)) {
        return false;
    }
    const periodic_box roomy = box_scaled(box, settings_have_barostat(s) ? barostat_room : 1);
    for (int axis = 0; axis < 3; axis++) {
        if (edge_length(&roomy, axis) > trial.prolate.spacing * s->grid[axis]) {
            return false;
        }
        trial.prolate.finest[axis] = s->grid[axis];
        trial.grid[axis] = PME_MOST_ORDER;
    }
    trial.prolate.input_order = s->pme_order;
    mesh_follow_box(&trial, &roomy);
    if (2 * points_of(trial.grid) > points_of(s->grid)) {
        return false;
    }
    *s = trial;
    return true;
}

void mesh_leave_prolate(run_settings *s, bool smooths)
{
    memcpy(s->grid, s->prolate.finest, sizeof s->grid);
    s->pme_order = s->prolate.input_order;
    s->prolate = (prolate_settings){.input_order = s->pme_order};
    if (smooths) {
        mesh_choose_smooth(s);
    }
}

static pme_error error_in(const run_settings *s, const periodic_box *box)
{
    const pair_model model = pair_model_of(s);
    return pme_error_of(s, &model, box);
}

mesh_verdict mesh_judge_prolate(const md_system *now, spectrum_sample sample)
{
    const run_settings *s = &now->settings;
    run_settings input = *s;
    mesh_leave_prolate(&input, false);
    const pme_error own = error_in(&input, &now->box);
    if (!errors_are_within(error_in(s, &now->box), own)) {
        return MESH_FAILS_BOX;
    }
    charge_spectrum charges;
    charge_spectrum_measure(now, sample, &charges);
    const double force_error = virial_leeway * sqrt(own.screened * s->rcoulomb);
    return suits_charges(&charges, s->prolate.bandwidth, force_error) ? MESH_HOLDS
                                                                      : MESH_FAILS_ORDER;
}

const char *mesh_verdict_text(mesh_verdict verdict)
{
    return verdict == MESH_FAILS_BOX     ? "the box has changed too much"
           : verdict == MESH_FAILS_ORDER ? "the charges have become ordered"
                                         : "an earlier part of the run did";
}

void mesh_restore_grid(run_settings *s, const int grid[3])
{
    for (int axis = 0; axis < 3; axis++) {
        const bool is_possible = grid[axis] > s->grid[axis] && (axis < 2 || grid[axis] % 2 == 0) &&
                                 grid[axis] <= size_along(axis, s->prolate.finest[axis]);
        s->grid[axis] = is_possible ? grid[axis] : s->grid[axis];
    }
}

#include "plan/charge_spectrum.h"

#include "physics/pme.h"

#include <fftw3.h>
#include <string.h>

enum { ORDER = 4 };

/* In cut-offs. The grid holds the last shell with little aliasing. */
static const double longest_edge = 6.5;
static const double points_per_cutoff = 17;
/* Its multiples leave no large gaps between their fractional parts. */
static const double golden_ratio = 1.618033988749895;
static const double fade_from = 0.6; /* of the last shell */

/* A part of the box, in the box's shape. It is taken as periodic, which joins its faces wrongly
 * where it was cut, and changes the height of a peak by a fraction. */
typedef struct {
    float share[3]; /* of the box's edges */
    periodic_box box;
    int size[3];
    size_t row; /* floats along z, with room for the modes */
    float *grid;
    double *corrections[3];
} piece;

static size_t floats_of(const piece *p)
{
    return (size_t)p->size[0] * (size_t)p->size[1] * p->row;
}

static piece piece_of(const md_system *sys, arena *pool)
{
    const periodic_box box = box_scaled(&sys->box, 1 / sys->settings.rcoulomb);
    vec3 edges[3] = {box.a, box.b, box.c};
    piece p;
    for (int axis = 0; axis < 3; axis++) {
        const double whole = sqrt((double)vec3_norm2(edges[axis]));
        const double length = fmin(whole, longest_edge);
        p.share[axis] = (float)(length / whole);
        edges[axis] = vec3_scale(p.share[axis], edges[axis]);
        const int size = p.size[axis] = 16 * (int)ceil(length * points_per_cutoff / 16);
        p.corrections[axis] = ARENA_NEW(pool, double, size);
        for (int m = 0; m < size; m++) {
            p.corrections[axis][m] = spline_correction(m, size, ORDER);
        }
    }
    p.box = box_of(edges[0], edges[1], edges[2]);
    p.row = (size_t)p.size[2] + 2;
    p.grid = ARENA_NEW(pool, float, floats_of(&p));
    return p;
}

/* `offset` is from the piece's centre, in fractions of the box. False if that lies outside. */
static bool spread(const piece *p, vec3 offset, float charge)
{
    float at[3];
    for (int axis = 0; axis < 3; axis++) {
        at[axis] = vec3_at(offset, axis) - rintf(vec3_at(offset, axis));
        if (!(2 * fabsf(at[axis]) <= p->share[axis])) {
            return false;
        }
    }
    spline along[3];
    size_t points[3][ORDER];
    for (int axis = 0; axis < 3; axis++) {
        const float u = (at[axis] / p->share[axis] + 1) * (float)p->size[axis];
        along[axis] = spline_at(u - floorf(u), ORDER, 0);
        for (int k = 0; k < ORDER; k++) {
            points[axis][k] = (size_t)(((int)u + k) % p->size[axis]);
        }
    }
    for (int x = 0; x < ORDER; x++) {
        for (int y = 0; y < ORDER; y++) {
            float *row = p->grid + (points[0][x] * (size_t)p->size[1] + points[1][y]) * p->row;
            for (int z = 0; z < ORDER; z++) {
                row[points[2][z]] +=
                    charge * along[0].weight[x] * along[1].weight[y] * along[2].weight[z];
            }
        }
    }
    return true;
}

/* Returns the sum of the squared charges in the piece. A perturbed atom has its larger charge. */
static double spread_around(const piece *p, const md_system *sys, vec3 centre)
{
    memset(p->grid, 0, floats_of(p) * sizeof *p->grid);
    double squares = 0;
    for (molecule m = {0}; topology_next_molecule(&sys->top, &m);) {
        for (int i = 0; i < m.type->atom_count; i++) {
            const float a = m.type->atoms[i].charge;
            const float b = atom_charge(&m.type->atoms[i], END_B);
            const float charge = fabsf(b) > fabsf(a) ? b : a;
            const vec3 d = vec3_sub(sys->x[m.first_atom + i], centre);
            if (charge != 0 && spread(p, box_fractions(&sys->box, d), charge)) {
                squares += (double)charge * charge;
            }
        }
    }
    return squares;
}

static float signed_mode(int m, int size)
{
    return (float)(2 * m < size ? m : m - size);
}

/* Adds |S|^2 m m^T / m^4 of the modes along z, and of their mirror images. */
static void add_row(const piece *p, int x, int y, charge_spectrum *spectrum)
{
    const float *row = p->grid + (size_t)(x * p->size[1] + y) * p->row;
    const double across = p->corrections[0][x] * p->corrections[1][y];
    for (size_t z = 0; 2 * z < (size_t)p->size[2]; z++) {
        const vec3 m = box_combine_reciprocal(
            &p->box, vec3_of(signed_mode(x, p->size[0]), signed_mode(y, p->size[1]), (float)z));
        const float m2 = vec3_norm2(m);
        const float shell = 2 * (float)PI * SHELLS_PER_UNIT * sqrtf(m2);
        if (m2 > 0 && shell < SPECTRUM_SHELLS) {
            const float power = row[2 * z] * row[2 * z] + row[2 * z + 1] * row[2 * z + 1];
            const float weight =
                (float)((z > 0 ? 2 : 1) * across * p->corrections[2][z]) * power / (m2 * m2);
            const float parts[TENSOR_PARTS] = {m.x * m.x, m.y * m.y, m.z * m.z,
                                               m.x * m.y, m.x * m.z, m.y * m.z};
            for (int part = 0; part < TENSOR_PARTS; part++) {
                spectrum->shells[(int)shell][part] += weight * parts[part];
            }
        }
    }
}

static void scale_and_fade(charge_spectrum *spectrum, double scale)
{
    for (int shell = 0; shell < SPECTRUM_SHELLS; shell++) {
        const double faded = fmax((double)shell / SPECTRUM_SHELLS - fade_from, 0) / (1 - fade_from);
        for (int part = 0; part < TENSOR_PARTS; part++) {
            spectrum->shells[shell][part] *= (float)(scale * pow(cos(PI / 2 * faded), 2));
        }
    }
}

/* The pieces lie around atoms at even steps through the input. So they follow the matter and not
 * the vacuum, and each kind of molecule gets its share. */
void charge_spectrum_measure(const md_system *sys, spectrum_sample sample,
                             charge_spectrum *spectrum)
{
    arena pool = {0};
    const piece p = piece_of(sys, &pool);
    fftwf_make_planner_thread_safe();
    fftwf_plan transform = fftwf_plan_dft_r2c_3d(p.size[0], p.size[1], p.size[2], p.grid,
                                                 (fftwf_complex *)p.grid, FFTW_ESTIMATE);
    const double share = (double)p.share[0] * p.share[1] * p.share[2];
    const int pieces =
        (int)fmin(ceil(1 / share), int_clamp(sample.pieces, 1, SPECTRUM_MOST_PIECES));
    const double phase = fmod(0.5 + golden_ratio * fabs((double)sample.turn), 1);
    *spectrum = (charge_spectrum){.volume = box_volume(&p.box) * fmin(pieces, 1 / share)};
    double squares = 0;
    for (int n = 0; n < pieces; n++) {
        const int centre = (int)((n + phase) / pieces * sys->top.atom_count);
        squares += spread_around(&p, sys, sys->x[centre % sys->top.atom_count]);
        fftwf_execute(transform);
        for (int row = 0; row < p.size[0] * p.size[1]; row++) {
            add_row(&p, row / p.size[1], row % p.size[1], spectrum);
        }
    }
    scale_and_fade(spectrum, squares > 0 ? 1 / (2 * PI * box_volume(&p.box) * squares) : 0);
    fftwf_destroy_plan(transform);
    arena_free(&pool);
}

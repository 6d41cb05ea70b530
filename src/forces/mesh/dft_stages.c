/* A team takes one line of the grid, and each member one number of the result at a time. That
 * number is a polynomial in a root of unity, so Horner's rule needs no table of its powers. */
#include "device/define_stage.h"
#include "forces/mesh/dft.h"
#include "forces/mesh/stencil.h"

/* So many numbers are loaded before the first is used. */
enum { CHUNK = 8 };

STAGE_CODE mode_amplitude multiply_add(mode_amplitude a, mode_amplitude b, mode_amplitude c)
{
    const mode_amplitude result = {c.re + a.re * b.re - a.im * b.im,
                                   c.im + a.re * b.im + a.im * b.re};
    return result;
}

STAGE_CODE mode_amplitude conjugate(mode_amplitude a)
{
    const mode_amplitude result = {a.re, -a.im};
    return result;
}

/* The sum of values[j * stride] root^j over j < count. The values are pairs of floats, unless they
 * `are_real`. */
STAGE_CODE mode_amplitude polynomial_at(const float *values, bool are_real, int stride, int count,
                                        mode_amplitude root)
{
    mode_amplitude sum = {0, 0};
    NO_UNROLL
    for (int first = (count - 1) / CHUNK * CHUNK; first >= 0; first -= CHUNK) {
        mode_amplitude chunk[CHUNK] = {{0, 0}};
        UNROLL
        for (int k = 0; k < CHUNK; k++) {
            if (first + k < count && are_real) {
                chunk[k].re = values[(first + k) * stride];
            } else if (first + k < count) {
                chunk[k] = ((const mode_amplitude *)values)[(first + k) * stride];
            }
        }
        UNROLL
        for (int k = CHUNK - 1; k >= 0; k--) {
            sum = multiply_add(sum, root, chunk[k]);
        }
    }
    return sum;
}

STAGE_CODE mode_amplitude line_at(const mode_amplitude *line, int count, mode_amplitude root)
{
    return polynomial_at(&line->re, false, 1, count, root);
}

/* Mode k along an axis, of the brick's points that `values` has. */
STAGE_CODE mode_amplitude mode_of_points(const local_mesh *mesh, int axis, int k,
                                         const float *values, bool are_real, int stride)
{
    const grid_brick *brick = &mesh->brick;
    const mode_amplitude *roots = mesh->dft.roots[axis];
    const mode_amplitude shift = roots[k * brick->origin[axis] % brick->size[axis]];
    const mode_amplitude zero = {0, 0};
    return multiply_add(polynomial_at(values, are_real, stride, brick->extent[axis], roots[k]),
                        shift, zero);
}

/* The root that transforms back to the brick's point i. */
STAGE_CODE mode_amplitude root_of_point(const local_mesh *mesh, int axis, int i)
{
    const grid_brick *brick = &mesh->brick;
    return conjugate(mesh->dft.roots[axis][brick_point(brick, axis, brick->origin[axis], i)]);
}

STAGE_CODE int opposite(int k, int size)
{
    return k == 0 ? 0 : size - k;
}

/* For each plane of the brick, and each ky up to half the size. The charges are real, so the modes
 * of -ky are the conjugates of these. */
STAGE_CODE void stage_dft_planes(const dft_arguments *a, int item, stage_context context)
{
    TEAM_ARRAY(mode_amplitude, line, DFT_MOST_POINTS);
    const local_mesh *mesh = &a->s.mesh;
    const grid_brick *brick = &mesh->brick;
    const int row = mesh_row_modes(mesh);
    const int plane = item / (brick->size[1] / 2 + 1);
    const int ky = item % (brick->size[1] / 2 + 1);
    const float *charges = mesh->charges + plane * brick->extent[1] * brick->extent[2];
    TEAM_FOR (k, 0, brick->extent[2]) {
        line[k] = mode_of_points(mesh, 1, ky, charges + k, true, brick->extent[2]);
    }
    team_sync();
    mode_amplitude *out = mesh->dft.own_planes + plane;
    TEAM_FOR (kz, 0, brick->size[2]) {
        const mode_amplitude mode = mode_of_points(mesh, 2, kz, &line->re, false, 1);
        const int minus_ky = opposite(ky, brick->size[1]);
        const int minus_kz = opposite(kz, brick->size[2]);
        if (kz < row) {
            out[(ky * row + kz) * brick->extent[0]] = mode;
        }
        if (minus_kz < row && minus_ky != ky) {
            out[(minus_ky * row + minus_kz) * brick->extent[0]] = conjugate(mode);
        }
    }
    (void)context;
}

/* In the order of the ranks, so that all get the same bits. */
STAGE_CODE mode_amplitude sum_over_ranks(const local_system *s, int line, int x)
{
    const local_dft *dft = &s->mesh.dft;
    if (s->layout.ranks == 1) {
        return dft->planes[line * s->mesh.brick.size[0] + x];
    }
    mode_amplitude sum = {0, 0};
    UNROLL_BY_4
    for (int rank = 0; rank < s->layout.ranks; rank++) {
        const plane_block block = dft->blocks[rank];
        const int i = x - block.origin + (x < block.origin ? s->mesh.brick.size[0] : 0);
        const mode_amplitude part =
            dft->planes[block.first + line * block.extent + int_min(i, block.extent - 1)];
        sum.re += i < block.extent ? part.re : 0;
        sum.im += i < block.extent ? part.im : 0;
    }
    return sum;
}

/* For each ky and kz: transforms along x, solves, and transforms back to the brick's planes. Each
 * line's energy is counted by one rank. */
STAGE_CODE void stage_dft_lines(const dft_arguments *a, int item, stage_context context)
{
    TEAM_ARRAY(mode_amplitude, line, DFT_MOST_POINTS);
    TEAM_ARRAY(mode_amplitude, solved, DFT_MOST_POINTS);
    const local_system *s = &a->s;
    const local_mesh *mesh = &s->mesh;
    const int size = mesh->brick.size[0];
    const bool sums = context.kind & STEP_VIRIAL && item % s->layout.ranks == s->layout.rank;
    float virial[TENSOR_SIZE] = {0, 0, 0, 0, 0, 0};
    float energy = 0;
    TEAM_FOR (x, 0, size) {
        line[x] = sum_over_ranks(s, item, x);
    }
    team_sync();
    TEAM_FOR (kx, 0, size) {
        const mode_amplitude root = mesh->dft.roots[0][kx];
        const grid_mode at =
            grid_mode_at(s, kx, item / mesh_row_modes(mesh), item % mesh_row_modes(mesh));
        const mode_amplitude charge = line_at(line, size, root);
        solved[kx].re = at.copies * at.mode.influence * charge.re;
        solved[kx].im = at.copies * at.mode.influence * charge.im;
        if (sums) {
            energy += mode_energy(&at, charge, virial);
        }
    }
    team_sync();
    TEAM_FOR (i, 0, mesh->brick.extent[0]) {
        mesh->dft.solved[i * dft_lines_items(mesh) + item] =
            line_at(solved, size, root_of_point(mesh, 0, i));
    }
    if (sums) {
        team_add(context.sums, a->energy_sum, energy);
        team_add_tensor(context.sums, a->energy_sum + 1, virial);
    }
}

/* For each few rows of the brick. A row has half as many modes as points, so two fill a team. */
STAGE_CODE void stage_dft_potential(const dft_arguments *a, int item, stage_context context)
{
    enum { MOST_MODES = DFT_MOST_POINTS / 2 + 1 };
    TEAM_ARRAY(mode_amplitude, lines, DFT_TEAM_ROWS * MOST_MODES);
    const local_mesh *mesh = &a->s.mesh;
    const grid_brick *brick = &mesh->brick;
    const int modes = mesh_row_modes(mesh);
    const int first = item * DFT_TEAM_ROWS;
    const int rows = int_min(DFT_TEAM_ROWS, brick->extent[0] * brick->extent[1] - first);
    TEAM_FOR (k, 0, rows * modes) {
        const int row = first + (k >= modes);
        const mode_amplitude *column = mesh->dft.solved +
                                       row / brick->extent[1] * dft_lines_items(mesh) +
                                       (k < modes ? k : k - modes);
        lines[k] = polynomial_at(&column->re, false, modes, brick->size[1],
                                 root_of_point(mesh, 1, row % brick->extent[1]));
    }
    team_sync();
    TEAM_FOR (k, 0, brick->extent[2]) {
        const mode_amplitude root = root_of_point(mesh, 2, k);
        for (int row = 0; row < rows; row++) {
            const int point = (first + row) * brick->extent[2] + k;
            mesh->potential[point] = line_at(lines + row * modes, modes, root).re;
            mesh->charges[point] = 0;
        }
    }
    (void)context;
}

DEFINE_TEAM_STAGE(dft_planes, dft_arguments);
DEFINE_TEAM_STAGE(dft_lines, dft_arguments);
DEFINE_TEAM_STAGE(dft_potential, dft_arguments);

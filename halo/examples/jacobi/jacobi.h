/* The problem that jacobi.c and jacobi.cu solve: 27 u - (the sum of its 26 neighbours) = f, on a
 * periodic grid. A cell takes only additions in a fixed order and one division, so its bits depend
 * neither on the ranks nor on whether the processor fuses multiplications with additions. */
#ifndef JACOBI_H
#define JACOBI_H

#include <halo.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#ifdef __CUDACC__
#define HOST_DEVICE static inline __host__ __device__
#else
#define HOST_DEVICE static inline
#endif

enum { NX = 29, NY = 23, NZ = 19 }; /* primes, so that the blocks are uneven */
static const double tolerance = 0.01;

/* This rank's part of the grid. Its arrays have one layer of ghosts around the cells. */
typedef struct {
    int ranks[3], first[3], size[3];
    int cells, entries;
} block;

static inline block block_of_rank(void)
{
    const int whole[3] = {NX, NY, NZ};
    block b = {{0}, {0}, {0}, 1, 1};
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, 3, b.ranks);
    for (int k = 2; k >= 0; rank /= b.ranks[k], k--) {
        const int here = rank % b.ranks[k];
        b.first[k] = whole[k] * here / b.ranks[k];
        b.size[k] = whole[k] * (here + 1) / b.ranks[k] - b.first[k];
        b.cells *= b.size[k];
        b.entries *= b.size[k] + 2;
    }
    return b;
}

typedef struct {
    int entry, global; /* its index in this rank's arrays, and in the whole grid */
    bool inner;        /* no neighbour is a ghost */
} cell;

HOST_DEVICE cell block_cell(block b, int n)
{
    const int x = n / b.size[2] / b.size[1];
    const int y = n / b.size[2] % b.size[1];
    const int z = n % b.size[2];
    const cell c = {((x + 1) * (b.size[1] + 2) + y + 1) * (b.size[2] + 2) + z + 1,
                    ((b.first[0] + x) * NY + b.first[1] + y) * NZ + b.first[2] + z,
                    x > 0 && y > 0 && z > 0 && x < b.size[0] - 1 && y < b.size[1] - 1 &&
                        z < b.size[2] - 1};
    return c;
}

/* Writes the cell's next value, and returns the size of the residual that u has there. */
HOST_DEVICE double cell_relax(block b, cell c, const double *u, double *next)
{
    double sum = c.global * c.global % 101 < 50 ? 1 : 0; /* f, which has no symmetry to hide in */
    for (int n = 0; n < 27; n++) {
        const int step =
            ((n / 9 - 1) * (b.size[1] + 2) + n / 3 % 3 - 1) * (b.size[2] + 2) + n % 3 - 1;
        sum += step ? u[c.entry + step] : 0;
    }
    next[c.entry] = sum / 27;
    return 27 * fabs(next[c.entry] - u[c.entry]);
}

/* Collective. The checksum adds integers, which any order does alike. Each cell has an odd weight
 * of its own, so that a single wrong bit changes it. */
static inline void report(block b, const double *u, int sweeps, double residual)
{
    uint64_t checksum = 0;
    for (int n = 0; n < b.cells; n++) {
        const cell c = block_cell(b, n);
        uint64_t bits = 0;
        memcpy(&bits, &u[c.entry], sizeof bits);
        checksum += bits * (2 * (uint64_t)c.global + 1);
    }
    MPI_Allreduce(MPI_IN_PLACE, &checksum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        printf("%d x %d x %d ranks\n", b.ranks[0], b.ranks[1], b.ranks[2]);
        printf("%d sweeps, residual %.17g, checksum %016" PRIx64 "\n", sweeps, residual, checksum);
    }
}

static inline void check(halo_status status)
{
    if (status != HALO_OK) {
        fprintf(stderr, "jacobi: %s\n", halo_error_text());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

#endif

/* Jacobi's iteration in host memory. Its last line of output is the same on any number of ranks.
 * Usage: mpiexec -n RANKS jacobi [TRANSPORT] */
#include "jacobi.h"

typedef struct {
    block b;
    halo_context *context;
    halo_plan *plan;
    halo_field *fields[2]; /* a sweep reads one and writes the other */
    halo_exchange *exchanges[2];
    halo_allreduce *residual;
} solver;

static solver solver_create(const char *transport)
{
    solver s = {.b = block_of_rank()};
    halo_options options = {.memory = HALO_MEMORY_HOST};
    check(halo_options_parse(transport, &options));
    check(halo_context_create(MPI_COMM_WORLD, &options, &s.context));

    halo_grid grid = {.width = {1, 1, 1}, .periodic = {1, 1, 1}};
    memcpy(grid.ranks, s.b.ranks, sizeof grid.ranks);
    memcpy(grid.size, s.b.size, sizeof grid.size);
    check(halo_plan_create_grid(s.context, &grid, &s.plan));

    const halo_array array = {.entries = (size_t)s.b.entries, .entry_bytes = sizeof(double)};
    for (int i = 0; i < 2; i++) {
        check(halo_field_create(s.context, &array, &s.fields[i]));
        check(halo_exchange_create(s.plan, 1, &s.fields[i], HALO_FILL, &s.exchanges[i]));
    }
    check(halo_allreduce_create(s.context, 1, HALO_DOUBLE, HALO_MAX, &s.residual));
    return s;
}

static void solver_destroy(const solver *s)
{
    halo_allreduce_destroy(s->residual);
    for (int i = 0; i < 2; i++) {
        halo_exchange_destroy(s->exchanges[i]);
        halo_field_destroy(s->fields[i]);
    }
    halo_plan_destroy(s->plan);
    halo_context_destroy(s->context);
}

static void relax(block b, bool inner, const double *u, double *next, double *residual)
{
    for (int n = 0; n < b.cells; n++) {
        const cell c = block_cell(b, n);
        if (c.inner == inner) {
            *residual = fmax(*residual, cell_relax(b, c, u, next));
        }
    }
}

/* The inner cells need no ghosts, so they are done while those travel. */
static void sweep(const solver *s, int from)
{
    const double *u = halo_field_data(s->fields[from]);
    double *next = halo_field_data(s->fields[1 - from]);
    double *residual = halo_allreduce_data(s->residual);
    *residual = 0;
    check(halo_fill_begin(s->exchanges[from], NULL));
    relax(s->b, true, u, next, residual);
    check(halo_fill_end(s->exchanges[from], NULL));
    relax(s->b, false, u, next, residual);
}

int main(int argc, char **argv)
{
    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &threading); /* for some transports */
    const solver s = solver_create(argc > 1 ? argv[1] : "auto");

    const double *residual = halo_allreduce_data(s.residual);
    int sweeps = 0;
    do {
        sweep(&s, 0);
        sweep(&s, 1);
        check(halo_allreduce_run(s.residual, NULL));
        check(halo_context_check(s.context, NULL));
        sweeps += 2;
    } while (*residual > tolerance);
    report(s.b, halo_field_data(s.fields[0]), sweeps, *residual);

    solver_destroy(&s);
    MPI_Finalize();
    return 0;
}

/* jacobi.c on GPUs, with the same output. A step, with its exchanges, is one CUDA graph.
 * Usage: mpiexec -n RANKS jacobi_gpu [TRANSPORT] */
#include "jacobi.h"

#include <vector>

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "jacobi: %s\n", cudaGetErrorString(error));
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

/* The ranks of a node take its GPUs in turn. */
static void choose_device()
{
    MPI_Comm node;
    int rank = 0, devices = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Comm_free(&node);
    check(cudaGetDeviceCount(&devices));
    check(cudaSetDevice(rank % devices));
}

struct solver {
    block b;
    cudaStream_t stream;
    halo_context *context;
    halo_plan *plan;
    halo_field *fields[2]; /* a sweep reads one and writes the other */
    halo_exchange *exchanges[2];
    halo_allreduce *residual;
};

static solver solver_create(const char *transport)
{
    solver s = {};
    s.b = block_of_rank();
    check(cudaStreamCreate(&s.stream));
    halo_options options = {};
    options.memory = HALO_MEMORY_DEVICE;
    check(halo_options_parse(transport, &options));
    check(halo_context_create(MPI_COMM_WORLD, &options, &s.context));

    halo_grid grid = {};
    for (int k = 0; k < 3; k++) {
        grid.ranks[k] = s.b.ranks[k];
        grid.size[k] = s.b.size[k];
        grid.width[k] = grid.periodic[k] = 1;
    }
    check(halo_plan_create_grid(s.context, &grid, &s.plan));

    halo_array array = {};
    array.entries = s.b.entries;
    array.entry_bytes = sizeof(double);
    for (int i = 0; i < 2; i++) {
        check(halo_field_create(s.context, &array, &s.fields[i]));
        check(halo_exchange_create(s.plan, 1, &s.fields[i], HALO_FILL, &s.exchanges[i]));
    }
    check(halo_allreduce_create(s.context, 1, HALO_DOUBLE, HALO_MAX, &s.residual));
    return s;
}

static void solver_destroy(const solver &s)
{
    halo_allreduce_destroy(s.residual);
    for (int i = 0; i < 2; i++) {
        halo_exchange_destroy(s.exchanges[i]);
        halo_field_destroy(s.fields[i]);
    }
    halo_plan_destroy(s.plan);
    halo_context_destroy(s.context);
    check(cudaStreamDestroy(s.stream));
}

/* Doubles that are not negative are ordered as their bits are. */
__global__ void relax(block b, bool inner, const double *u, double *next, long long *residual)
{
    const int n = blockIdx.x * blockDim.x + threadIdx.x;
    if (n < b.cells && block_cell(b, n).inner == inner) {
        atomicMax(residual, __double_as_longlong(cell_relax(b, block_cell(b, n), u, next)));
    }
}

/* Two sweeps. The inner cells need no ghosts, so they are done while those travel. */
static void step(const solver &s)
{
    const int threads = 128, blocks = s.b.cells / threads + 1;
    auto *residual = (long long *)halo_allreduce_data(s.residual);
    for (int from = 0; from < 2; from++) {
        auto *u = (const double *)halo_field_data(s.fields[from]);
        auto *next = (double *)halo_field_data(s.fields[1 - from]);
        check(cudaMemsetAsync(residual, 0, sizeof *residual, s.stream));
        check(halo_fill_begin(s.exchanges[from], s.stream));
        relax<<<blocks, threads, 0, s.stream>>>(s.b, true, u, next, residual);
        check(halo_fill_end(s.exchanges[from], s.stream));
        relax<<<blocks, threads, 0, s.stream>>>(s.b, false, u, next, residual);
    }
    check(halo_allreduce_run(s.residual, s.stream));
    check(cudaGetLastError());
}

/* Null for the transport mpi, whose calls wait for the stream. */
static cudaGraphExec_t capture(const solver &s)
{
    cudaGraphExec_t runnable = nullptr;
    if (halo_context_can_capture(s.context)) {
        cudaGraph_t graph;
        check(cudaStreamBeginCapture(s.stream, cudaStreamCaptureModeThreadLocal));
        step(s);
        check(cudaStreamEndCapture(s.stream, &graph));
        check(cudaGraphInstantiate(&runnable, graph));
        check(cudaGraphDestroy(graph));
    }
    return runnable;
}

/* What went wrong inside an exchange is known once the stream has run. */
static void download(const solver &s, double *to, const void *from, size_t count)
{
    check(cudaStreamSynchronize(s.stream));
    check(halo_context_check(s.context, nullptr));
    check(cudaMemcpy(to, from, count * sizeof *to, cudaMemcpyDeviceToHost));
}

int main(int argc, char **argv)
{
    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &threading); /* for some transports */
    choose_device();
    const solver s = solver_create(argc > 1 ? argv[1] : "auto");
    const cudaGraphExec_t graph = capture(s);

    double residual = 0;
    int sweeps = 0;
    do {
        graph ? check(cudaGraphLaunch(graph, s.stream)) : step(s);
        download(s, &residual, halo_allreduce_data(s.residual), 1);
        sweeps += 2;
    } while (residual > tolerance);
    std::vector<double> u(s.b.entries);
    download(s, u.data(), halo_field_data(s.fields[0]), u.size());
    report(s.b, u.data(), sweeps, residual);

    if (graph) {
        check(cudaGraphExecDestroy(graph));
    }
    solver_destroy(s);
    MPI_Finalize();
    return 0;
}

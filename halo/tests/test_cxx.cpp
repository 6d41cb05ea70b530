/* Uses both headers as C++: each rank hands two numbers to the next through halo_device.h.
 * Usage: mpiexec -n RANKS test_cxx RANKS */
#include <halo.h>
#include <halo_device.h>

#include <cstdio>
#include <memory>
#include <string>

namespace
{

template <typename T> using owner = std::unique_ptr<T, void (*)(T *)>;

void expect(bool holds, const char *what)
{
    if (!holds) {
        std::fprintf(stderr, "wrong: %s\n", what);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

void check(halo_status status)
{
    expect(status == HALO_OK, halo_error_text());
}

template <typename T, typename Create, typename... Arguments>
owner<T> make(Create create, void (*destroy)(T *), Arguments... arguments)
{
    T *handle = nullptr;
    check(create(arguments..., &handle));
    return {handle, destroy};
}

/* Entries 0 and 1 go to the next rank's entries 2 and 3. */
owner<halo_plan> make_ring(halo_context *context, int next, int previous)
{
    halo_export to{};
    to.rank = next;
    to.entries.count = 2;
    halo_import from{};
    from.rank = previous;
    from.ghosts.first = from.ghosts.count = 2;
    const halo_pattern pattern{4, 1, 1, &to, &from};
    return make(halo_plan_create, halo_plan_destroy, context, &pattern);
}

void pass_around(const char *transport, int rank, int ranks)
{
    const int previous = (rank + ranks - 1) % ranks;
    halo_options options{};
    check(halo_options_parse(transport, &options));
    const auto context = make(halo_context_create, halo_context_destroy, MPI_COMM_WORLD, &options);
    const auto plan = make_ring(context.get(), (rank + 1) % ranks, previous);
    const halo_array array{4, sizeof(int), HALO_INT32, 0, nullptr};
    const auto field = make(halo_field_create, halo_field_destroy, context.get(), &array);
    halo_field *const fields[] = {field.get()};
    const auto exchange =
        make(halo_exchange_create, halo_exchange_destroy, plan.get(), 1, fields, HALO_FILL);
    const halo_port *port = nullptr;
    check(halo_exchange_port(exchange.get(), HALO_FILL, &port));

    for (int round = 0; round < 3; round++) {
        const halo_turn turn = halo_device_begin(port);
        expect(turn.ok, "the turn");
        int *out = static_cast<int *>(halo_device_outbox(turn, 0, 0));
        out[0] = rank;
        out[1] = round;
        halo_device_send(turn);
        check(halo_relay(exchange.get(), HALO_FILL, nullptr));

        expect(halo_device_wait(halo_device_turn(port), 0) == 2, "the count");
        const int *in = static_cast<const int *>(halo_device_inbox(turn, 0, 0, 2));
        expect(in[0] == previous && in[1] == round, "the entries");
    }
    check(halo_context_check(context.get(), nullptr));
}

void expect_no_context()
{
    const halo_options options = {};
    halo_context *context = nullptr;
    expect(halo_context_create(MPI_COMM_WORLD, &options, &context) == HALO_ERROR_UNAVAILABLE,
           "the status without MPI");
}

} // namespace

int main(int argc, char **argv)
{
    int rank = 0;
    int ranks = 0;
    expect_no_context();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    expect(argc == 2 && std::to_string(ranks) == argv[1], "the number of ranks");
    pass_around("direct", rank, ranks);
    pass_around("mpi", rank, ranks);
    MPI_Finalize();
    expect_no_context();
    if (rank == 0) {
        std::puts("PASSED");
    }
    return 0;
}

#include "context.h"

#include <stdlib.h>

static const double default_deadline_seconds = 120;

static halo_status apply_options(halo_context *context, const halo_options *options)
{
    const int64_t shared[] = {options->memory, options->transport, options->fallback,
                              options->switches};
    halo_status status = halo_same_everywhere(context->comm, shared, 4, "the options");
    status = status == HALO_OK ? halo_options_check(options) : status;
    if (status != HALO_OK) {
        return status;
    }
    const double seconds =
        options->deadline_seconds > 0 ? options->deadline_seconds : default_deadline_seconds;
    context->deadline_ns = (uint64_t)(seconds * 1e9);
    context->switches = options->switches;
    context->space = options->memory == HALO_MEMORY_HOST ? &halo_host_space : halo_device_space();
    if (!context->space) {
        return HALO_FAIL(HALO_ERROR_UNAVAILABLE, "there is no device memory: %s",
                         halo_error_text());
    }
    if (options->memory == HALO_MEMORY_DEVICE && options->transport == HALO_TRANSPORT_NVSHMEM) {
        status = halo_nvshmem_load(context);
    }
    context->faults = context->space->alloc_staging(sizeof *context->faults);
    context->stopped = context->space->alloc(sizeof *context->stopped);
    context->maps = calloc((size_t)context->ranks, sizeof *context->maps);
    return status == HALO_OK ? halo_allocated(context->faults && context->stopped && context->maps)
                             : status;
}

/* Collective. */
static halo_status choose_transport(halo_context *context, const halo_options *options)
{
    halo_choice *choice = &context->choice;
    halo_status status = halo_choose(context->rank_infos, context->ranks, options, choice);
    if (status == HALO_OK && choice->mapper == HALO_TRANSPORT_NVSHMEM) {
        context->mapper = &halo_symmetric_mapper;
        status = halo_nvshmem_join(context);
        if (status == HALO_OK || options->transport != HALO_TRANSPORT_AUTO) {
            return status;
        }
        context->rank_infos[0].nvshmem = false;
        status = halo_choose(context->rank_infos, context->ranks, options, choice);
    }
    context->mapper =
        choice->mapper && context->ranks > 1 ? context->space->mapper : &halo_private_mapper;
    for (int peer = 0; peer < context->ranks; peer++) {
        context->maps[peer] = halo_choice_maps(choice, &context->rank_infos[context->rank],
                                               &context->rank_infos[peer]);
    }
    return status;
}

static void release(halo_context *context)
{
    if (context->space) {
        context->space->release(context->stopped);
        context->space->release_staging(context->faults);
    }
    if (!context->abandoned) {
        MPI_Comm_free(&context->node);
        MPI_Comm_free(&context->comm);
    }
    free(context->rank_infos);
    free(context->maps);
}

halo_status halo_context_open(MPI_Comm comm, const halo_options *options, bool thorough,
                              halo_context **context)
{
    *context = NULL;
    int is_inter = false;
    if (comm == MPI_COMM_NULL || (MPI_Comm_test_inter(comm, &is_inter), is_inter)) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "a context needs an intra-communicator");
    }
    halo_context made = {0};
    MPI_Comm_dup(comm, &made.comm);
    /* No call to MPI is checked, so none may return an error. */
    MPI_Comm_set_errhandler(made.comm, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(made.comm, &made.rank);
    MPI_Comm_size(made.comm, &made.ranks);
    MPI_Comm_split_type(made.comm, MPI_COMM_TYPE_SHARED, made.rank, MPI_INFO_NULL, &made.node);
    halo_context *kept = malloc(sizeof made);
    halo_status status = apply_options(&made, options);
    status = halo_agree(made.comm, status == HALO_OK ? halo_allocated(kept) : status);
    status = status == HALO_OK ? halo_survey(&made, options, thorough) : status;
    status = status == HALO_OK ? choose_transport(&made, options) : status;
    if (status != HALO_OK) {
        release(&made);
        free(kept);
        return status;
    }
    halo_choice_name(&made.choice, made.transport);
    *kept = made;
    *context = kept;
    return HALO_OK;
}

halo_status halo_context_create(MPI_Comm comm, const halo_options *options, halo_context **context)
{
    return halo_context_open(comm, options, false, context);
}

halo_status halo_context_create_fortran(MPI_Fint comm, const halo_options *options,
                                        halo_context **context)
{
    return halo_context_create(MPI_Comm_f2c(comm), options, context);
}

void halo_context_destroy(halo_context *context)
{
    if (context) {
        release(context);
        free(context->abandoned ? NULL : context);
    }
}

const char *halo_context_transport(const halo_context *context)
{
    return context->transport;
}

const char *halo_context_reason(const halo_context *context)
{
    return context->choice.reason;
}

int halo_context_can_capture(const halo_context *context)
{
    return context->choice.carrier != HALO_TRANSPORT_MPI;
}

int halo_context_needs_relay(const halo_context *context)
{
    return context->choice.carrier && context->choice.carrier != HALO_TRANSPORT_MPI_KERNEL;
}

int halo_context_sharers(const halo_context *context)
{
    return context->sharers;
}

halo_status halo_context_check(const halo_context *context, int *peer)
{
    const volatile halo_faults *faults = context->faults;
    const int silent = faults->silent_peer - 1;
    const int faulty = faults->faulty_list - 1;
    if (peer) {
        *peer = silent >= 0 ? silent : faulty;
    }
    if (silent >= 0) {
        return HALO_FAIL(HALO_ERROR_TIMEOUT, "rank %d waited %g s in vain for rank %d",
                         context->rank, 1e-9 * (double)context->deadline_ns, silent);
    }
    return faulty < 0 ? HALO_OK
                      : HALO_FAIL(HALO_ERROR_LIST,
                                  "the lists between ranks %d and %d are out of range, or a "
                                  "migration names an entry twice or brings too many",
                                  context->rank, faulty);
}

void halo_context_clear(halo_context *context)
{
    ((volatile halo_faults *)context->faults)->faulty_list = 0;
}

int halo_context_node_rank(const halo_context *context, int peer)
{
    int before = 0;
    for (int rank = context->rank_infos[peer].node; rank < peer; rank++) {
        before += context->rank_infos[rank].node == context->rank_infos[peer].node;
    }
    return before;
}

bool halo_context_quiesce(halo_context *context)
{
    if (context->space->finish) {
        context->space->finish();
    }
    if (context->abandoned) {
        return false;
    }
    MPI_Request vote;
    halo_stopwatch watch = {0, 0};
    const bool timed_out = halo_has_timed_out(context->faults);
    context->any_timed_out = timed_out;
    MPI_Iallreduce(MPI_IN_PLACE, &context->any_timed_out, 1, MPI_INT, MPI_MAX, context->comm,
                   &vote);
    int all_voted = 0;
    while (!all_voted && !(timed_out && halo_stopwatch_read(&watch) > context->deadline_ns)) {
        MPI_Test(&vote, &all_voted, MPI_STATUS_IGNORE);
        halo_pause();
    }
    // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it is tested, or given up
    context->abandoned = timed_out || context->any_timed_out;
    return !context->abandoned;
}

#include "objects.h"

#include <stdlib.h>

static const double default_deadline_seconds = 120;

const char *halo_status_text(halo_status status)
{
    switch (status) {
    case HALO_OK:
        return "no error";
    case HALO_ERROR_ARGUMENT:
        return "an argument is out of range, or the ranks disagree about it";
    case HALO_ERROR_MEMORY:
        return "out of memory";
    case HALO_ERROR_DEVICE:
        return "the GPU reported an error";
    case HALO_ERROR_UNAVAILABLE:
        return "that transport or memory cannot be used among these ranks";
    case HALO_ERROR_TIMEOUT:
        return "a peer did not answer within the deadline";
    }
    return "unknown status";
}

halo_status halo_agree(const halo_context *context, halo_status status)
{
    int worst = (int)status;
    MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_INT, MPI_MAX, context->comm);
    return worst > (int)status ? (halo_status)worst : status;
}

static bool on_one_node(const halo_context *context)
{
    MPI_Comm node;
    int neighbours = 0;
    MPI_Comm_split_type(context->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    return neighbours == context->ranks;
}

static bool can_map_peers(const halo_context *context)
{
    bool *wanted = malloc((size_t)context->ranks * sizeof *wanted);
    halo_window window = {.peers = calloc((size_t)context->ranks, sizeof(char *))};
    halo_status status = halo_agree(context, wanted && window.peers ? HALO_OK : HALO_ERROR_MEMORY);
    if (status == HALO_OK && wanted) {
        for (int rank = 0; rank < context->ranks; rank++) {
            wanted[rank] = true;
        }
        status =
            halo_agree(context, context->space->window_open(context->comm, 1, wanted, &window));
        context->space->window_close(context->comm, &window);
    }
    free(wanted);
    free(window.peers);
    return status == HALO_OK;
}

static halo_status choose_transport(halo_context *context, halo_transport wanted)
{
    context->sharing = context->space->sharing(context->comm);
    context->transport = wanted;
    context->reason = "as requested";
    if (wanted == HALO_TRANSPORT_MPI) {
        return HALO_OK;
    }
    const char *obstacle = !on_one_node(context)     ? "the ranks are on several nodes"
                           : !can_map_peers(context) ? "the ranks cannot map each other's memory"
                                                     : NULL;
    if (wanted == HALO_TRANSPORT_DIRECT) {
        return obstacle ? HALO_ERROR_UNAVAILABLE : HALO_OK;
    }
    if (!obstacle && context->sharing.time_sliced) {
        obstacle = "ranks share a GPU without MPS";
    }
    context->transport = obstacle ? HALO_TRANSPORT_MPI : HALO_TRANSPORT_DIRECT;
    context->reason = obstacle ? obstacle : "the ranks can store into each other's memory";
    return HALO_OK;
}

static halo_status apply_options(halo_context *context, const halo_options *options)
{
    const int mine[] = {(int)options->memory, (int)options->transport};
    int first[] = {mine[0], mine[1]};
    MPI_Bcast(first, 2, MPI_INT, 0, context->comm);
    if (first[0] != mine[0] || first[1] != mine[1] || options->memory > HALO_MEMORY_DEVICE ||
        options->transport > HALO_TRANSPORT_MPI ||
        !(options->deadline_seconds >= 0 && options->deadline_seconds < 1e9)) {
        return HALO_ERROR_ARGUMENT;
    }
    const double seconds =
        options->deadline_seconds > 0 ? options->deadline_seconds : default_deadline_seconds;
    context->deadline_ns = (uint64_t)(seconds * 1e9);
    context->space = options->memory == HALO_MEMORY_HOST ? &halo_host_space : halo_device_space();
    if (!context->space) {
        return HALO_ERROR_UNAVAILABLE;
    }
    context->silent_peer = context->space->alloc_staging(sizeof(int));
    return context->silent_peer ? HALO_OK : HALO_ERROR_MEMORY;
}

static void release(halo_context *context)
{
    if (context->silent_peer) {
        context->space->release_staging(context->silent_peer);
    }
    MPI_Comm_free(&context->comm);
}

halo_status halo_context_create(MPI_Comm comm, const halo_options *options, halo_context **context)
{
    halo_context made = {0};
    MPI_Comm_dup(comm, &made.comm);
    MPI_Comm_rank(made.comm, &made.rank);
    MPI_Comm_size(made.comm, &made.ranks);
    halo_status status = apply_options(&made, options);
    *context = malloc(sizeof made);
    status = halo_agree(&made, *context ? status : HALO_ERROR_MEMORY);
    if (status == HALO_OK) {
        status = choose_transport(&made, options->transport);
    }
    if (status == HALO_OK && *context) {
        **context = made;
    } else {
        release(&made);
        free(*context);
        *context = NULL;
    }
    return status;
}

void halo_context_destroy(halo_context *context)
{
    if (context) {
        release(context);
        free(context);
    }
}

halo_transport halo_context_transport(const halo_context *context)
{
    return context->transport;
}

const char *halo_context_reason(const halo_context *context)
{
    return context->reason;
}

halo_status halo_context_check(const halo_context *context, int *peer)
{
    *peer = *(volatile int *)context->silent_peer - 1;
    return *peer < 0 ? HALO_OK : HALO_ERROR_TIMEOUT;
}

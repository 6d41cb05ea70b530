/* The protocol's own packing and unpacking, with MPI carrying a staged copy in between. A message
 * is the strands' signals followed by the entries, so it brings its count along. */
#include "objects.h"
#include "primitives.h"

#include <stdlib.h>

enum { FIRST_TAG = 16, FIELD_TAGS = 8192 };

static size_t header_bytes(const halo_field *field, const halo_link *link)
{
    return halo_round_up((size_t)halo_link_strands(field, link) * sizeof(uint64_t));
}

static size_t message_bytes(const halo_field *field, const halo_link *link, int count)
{
    return header_bytes(field, link) + (size_t)count * field->entry_bytes;
}

static size_t box_bytes(const halo_field *field, const halo_link *link)
{
    return halo_round_up(message_bytes(field, link, link->capacity));
}

static halo_status mpi_open(halo_field *field)
{
    const halo_plan *plan = field->plan;
    halo_context *context = plan->context;
    field->tag = FIRST_TAG + DIRECTIONS * (context->fields_made++ % FIELD_TAGS);
    size_t bytes = 0;
    for (int i = 0; i < plan->link_count; i++) {
        bytes += 2 * box_bytes(field, &plan->links[i]);
    }
    field->data = context->space->alloc(field->entries * field->entry_bytes);
    field->staging = context->space->alloc_staging(bytes);
    field->requests = calloc((size_t)plan->link_count + 1, sizeof(MPI_Request));
    if (!field->data || !field->staging || !field->requests) {
        return HALO_ERROR_MEMORY;
    }
    char *out = field->staging;
    for (int i = 0; i < plan->link_count; i++) {
        const halo_link *link = &plan->links[i];
        char *in = out + box_bytes(field, link);
        field->wiring[i] = (halo_wiring){.outbox = out + header_bytes(field, link),
                                         .inbox = in + header_bytes(field, link),
                                         .signal_out = (uint64_t *)out,
                                         .signal_in = (uint64_t *)in};
        out = in + box_bytes(field, link);
    }
    return HALO_OK;
}

static void mpi_close(halo_field *field)
{
    const halo_context *context = field->plan->context;
    context->space->release(field->data);
    /* After a time-out, MPI may still be using the staging memory. */
    if (*context->silent_peer == 0) {
        context->space->release_staging(field->staging);
    }
    free(field->requests);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): await_messages completes these requests
static void start_messages(halo_field *field, halo_direction direction)
{
    const halo_plan *plan = field->plan;
    const int tag = field->tag + (int)direction;
    for (int i = 0; i < plan->link_count; i++) {
        const halo_link *link = &plan->links[i];
        const halo_wiring *wiring = &field->wiring[i];
        if (halo_link_sends(link, direction)) {
            const int count = (int)(uint32_t)wiring->signal_out[0];
            MPI_Isend(wiring->signal_out, (int)message_bytes(field, link, count), MPI_BYTE,
                      link->peer, tag, plan->context->comm, &field->requests[i]);
        } else {
            MPI_Irecv(wiring->signal_in, (int)message_bytes(field, link, link->capacity), MPI_BYTE,
                      link->peer, tag, plan->context->comm, &field->requests[i]);
        }
    }
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static halo_status await_messages(halo_field *field)
{
    const halo_plan *plan = field->plan;
    stopwatch watch = {0, 0};
    for (int i = 0; i < plan->link_count;) {
        int done = 0;
        MPI_Test(&field->requests[i], &done, MPI_STATUS_IGNORE);
        if (done) {
            i++;
        } else if (stopwatch_read(&watch) > plan->context->deadline_ns) {
            *plan->context->silent_peer = 1 + plan->links[i].peer;
            return HALO_ERROR_TIMEOUT;
        } else {
            worker_pause();
        }
    }
    return HALO_OK;
}

static halo_status mpi_begin(halo_field *field, halo_direction direction, halo_stream stream)
{
    const halo_context *context = field->plan->context;
    const halo_status status = *context->silent_peer
                                   ? HALO_ERROR_TIMEOUT
                                   : context->space->begin(&field->routes[direction], stream);
    if (status == HALO_OK && !context->space->finish) {
        start_messages(field, direction);
    }
    return status;
}

static halo_status mpi_end(halo_field *field, halo_direction direction, halo_stream stream)
{
    const halo_context *context = field->plan->context;
    halo_status status = *context->silent_peer ? HALO_ERROR_TIMEOUT : HALO_OK;
    if (status == HALO_OK && context->space->finish) {
        status = context->space->finish(stream);
        if (status == HALO_OK) {
            start_messages(field, direction);
        }
    }
    status = status == HALO_OK ? await_messages(field) : status;
    return status == HALO_OK ? context->space->end(&field->routes[direction], stream) : status;
}

const halo_transport_table halo_mpi_transport = {mpi_open, mpi_close, mpi_begin, mpi_end};

#include "channel_setup.h"

#include "wiring.h"

#include <stdlib.h>

/* Addresses are handed out twice: first from NULL, to learn how much to allocate. */
typedef struct {
    char *base;
    size_t used;
} heap;

static void *take(heap *from, size_t bytes)
{
    void *memory = from->base ? from->base + from->used : NULL;
    from->used += halo_round_up(bytes);
    return memory;
}

typedef struct {
    halo_mpi_channel *channel;
    heap flags, buffers;
    int *order; /* the links, by pulse, kind and peer */
} layout;

static bool share_a_message(const halo_link *a, const halo_link *b)
{
    return a->pulse == b->pulse && a->is_export == b->is_export && a->peer == b->peer;
}

/* Stable, so that the two ends of a message agree on the order of its links. */
static int compare_links(const void *first, const void *second, void *links)
{
    const int i = *(const int *)first;
    const int j = *(const int *)second;
    const halo_link *a = (const halo_link *)links + i;
    const halo_link *b = (const halo_link *)links + j;
    return a->pulse != b->pulse           ? a->pulse - b->pulse
           : a->is_export != b->is_export ? a->is_export - b->is_export
           : a->peer != b->peer           ? a->peer - b->peer
                                          : i - j;
}

static void wire_message(const halo_mpi_channel *channel, const halo_mpi_message *message,
                         halo_host_schedule *host, const int *links)
{
    const halo_exchange *exchange = channel->exchange;
    uint64_t *header = (uint64_t *)message->buffer;
    uint64_t *signals = message->signals;
    char *entries = message->buffer + halo_round_up((size_t)message->link_count * sizeof *header);
    for (int k = 0; k < message->link_count; k++) {
        halo_wire *wire = &host->wires[links[k]];
        halo_end *end = &wire->end;
        halo_wire_pack(wire, entries);
        entries += halo_link_bytes(exchange, &exchange->plan->links[links[k]]);
        /* Where the stream waits, a kernel finds the outbox free and the header already there. */
        end->credit = channel->kernels_wait || !message->sends ? message->credit : NULL;
        end->signals = channel->kernels_wait || message->sends ? signals : &header[k];
        end->header = message->sends ? &header[k] : NULL;
        end->one_signal = !message->sends;
        signals += message->sends ? end->parts : 1;
    }
    if (message->sends) {
        *message->credit = halo_flag_of(1, 0);
    }
}

/* Of the links from `links` on that belong together. Returns its size in bytes. */
static size_t make_message(layout *l, halo_direction direction, const int *links,
                           halo_mpi_message *message)
{
    halo_exchange *exchange = l->channel->exchange;
    const halo_plan *plan = exchange->plan;
    const halo_link *first = &plan->links[*links];
    halo_host_schedule *host = &exchange->schedules[direction];
    *message = (halo_mpi_message){.end = &host->wires[*links].end,
                                  .tag = (int)direction * HALO_MOST_PULSES + first->pulse,
                                  .sends = halo_link_sends(first, direction),
                                  .request = MPI_REQUEST_NULL};
    size_t bytes = 0;
    for (const int *i = links;
         i < l->order + plan->link_count && share_a_message(first, &plan->links[*i]); i++) {
        message->link_count++;
        message->signal_count += message->sends ? host->wires[*i].end.parts : 1;
        message->last_offset = bytes;
        message->last_capacity = plan->links[*i].capacity;
        bytes += halo_link_bytes(exchange, &plan->links[*i]);
    }
    const size_t header = halo_round_up((size_t)message->link_count * sizeof(uint64_t));
    message->last_offset += header;
    message->credit = take(&l->flags, sizeof(uint64_t));
    message->signals = take(&l->flags, (size_t)message->signal_count * sizeof(uint64_t));
    message->buffer = take(&l->buffers, header + bytes);
    if (message->buffer) {
        wire_message(l->channel, message, host, links);
    }
    return header + bytes;
}

static halo_status make_messages(layout *l, halo_direction direction)
{
    halo_mpi_channel *channel = l->channel;
    halo_exchange *exchange = channel->exchange;
    const halo_plan *plan = exchange->plan;
    for (int k = 0; k < plan->link_count;) {
        const halo_link *link = &plan->links[l->order[k]];
        if (!halo_link_uses_ops(exchange, link)) {
            k++;
            continue;
        }
        const int stage = halo_link_stage(plan, link, direction);
        halo_batch *batch = halo_channel_batch(exchange, direction, stage);
        halo_mpi_message *message = &channel->messages[channel->message_count++];
        if (batch->message_count++ == 0) {
            batch->messages = message;
            batch->gate = take(&l->flags, sizeof *batch->gate);
        }
        if (make_message(l, direction, &l->order[k], message) > INT32_MAX) {
            return HALO_FAIL(HALO_ERROR_ARGUMENT,
                             "the messages between here and rank %d have over "
                             "2 GiB in one pulse",
                             link->peer);
        }
        exchange->schedules[direction].ops_act[stage] = !channel->kernels_wait;
        k += message->link_count;
    }
    return HALO_OK;
}

static halo_status lay_out(layout *l)
{
    halo_mpi_channel *channel = l->channel;
    l->flags = (heap){channel->flags, 0};
    l->buffers = (heap){channel->buffers, 0};
    channel->message_count = 0;
    for (int i = 0; i < channel->batch_count; i++) {
        channel->batches[i] = (halo_batch){0};
    }
    halo_status status = HALO_OK;
    for (int direction = 0; direction < channel->exchange->direction_count && status == HALO_OK;
         direction++) {
        status = make_messages(l, (halo_direction)direction);
    }
    return status;
}

static halo_status allocate(halo_mpi_channel *channel)
{
    const halo_exchange *exchange = channel->exchange;
    const halo_context *context = exchange->context;
    const size_t links = (size_t)exchange->plan->link_count;
    layout l = {.channel = channel, .order = calloc(links + 1, sizeof(int))};
    channel->messages = calloc(2 * links + 1, sizeof *channel->messages);
    channel->batches = calloc(2 * (size_t)exchange->plan->pulses, sizeof *channel->batches);
    halo_status status = halo_allocated(l.order && channel->messages && channel->batches);
    if (status == HALO_OK) {
        for (size_t i = 0; i < links; i++) {
            l.order[i] = (int)i;
        }
        qsort_r(l.order, links, sizeof *l.order, compare_links, exchange->plan->links);
        channel->batch_count = 2 * exchange->plan->pulses;
        status = lay_out(&l);
    }
    if (status == HALO_OK) {
        channel->flags = context->space->alloc_staging(l.flags.used);
        channel->buffers = context->choice.device_buffers
                               ? context->space->alloc(l.buffers.used)
                               : context->space->alloc_staging(l.buffers.used);
        status = halo_allocated(channel->flags && channel->buffers);
    }
    status = status == HALO_OK ? lay_out(&l) : status;
    free(l.order);
    return status;
}

halo_status halo_channel_open(halo_exchange *exchange, bool kernels_wait)
{
    MPI_Comm comm = exchange->context->comm;
    halo_mpi_channel *channel = calloc(1, sizeof *channel);
    const halo_status status = halo_agree(comm, halo_allocated(channel));
    if (status != HALO_OK) {
        free(channel);
        return status;
    }
    exchange->ops_data = channel;
    channel->exchange = exchange;
    channel->kernels_wait = kernels_wait;
    channel->receipts = exchange->context->choice.mapped != NULL;
    MPI_Comm_dup(comm, &channel->comm);
    return allocate(channel);
}

/* Whether MPI has let go of every message. A kernel does not wait for its last sends. */
static bool drain(halo_mpi_channel *channel)
{
    halo_faults *faults = channel->exchange->context->faults;
    bool drained = true;
    for (int i = 0; i < channel->message_count; i++) {
        halo_mpi_message *message = &channel->messages[i];
        halo_stopwatch watch = {0, 0};
        while (message->request != MPI_REQUEST_NULL && !channel->exchange->context->abandoned &&
               !halo_is_overdue(faults, message->end, &watch)) {
            halo_message_advance(channel, message);
        }
        if (message->request != MPI_REQUEST_NULL) {
            if (!halo_message_request_sends(message)) {
                MPI_Cancel(&message->request);
            }
            MPI_Request_free(&message->request);
            drained = false;
        }
    }
    return drained;
}

void halo_channel_close(halo_exchange *exchange)
{
    halo_mpi_channel *channel = halo_channel_of(exchange);
    const halo_context *context = exchange->context;
    const halo_space *space = context->space;
    if (drain(channel)) {
        (context->choice.device_buffers ? space->release
                                        : space->release_staging)(channel->buffers);
    }
    /* A message that was never received must not meet a later exchange's. */
    if (!context->abandoned && !halo_has_timed_out(context->faults)) {
        MPI_Comm_free(&channel->comm);
    }
    if (channel->marker) {
        space->release_mark(channel->marker);
    }
    space->release_staging(channel->flags);
    free(channel->messages);
    free(channel->batches);
    free(channel);
}

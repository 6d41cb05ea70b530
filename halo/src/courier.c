/* Lays out a courier's parcels, and wires their links. */
#include "courier.h"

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
    halo_courier *courier;
    heap flags, messages;
    int *order; /* the links, by pulse, kind and peer */
} layout;

static bool share_a_parcel(const halo_link *a, const halo_link *b)
{
    return a->pulse == b->pulse && a->is_export == b->is_export && a->peer == b->peer;
}

/* Stable, so that the two ends of a parcel agree on the order of its links. */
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

static void wire_parcel(const halo_courier *courier, const halo_parcel *parcel, halo_way *way,
                        const int *links)
{
    const halo_exchange *exchange = courier->exchange;
    uint64_t *header = (uint64_t *)parcel->message;
    uint64_t *signals = parcel->signals;
    char *entries = parcel->message + halo_round_up((size_t)parcel->link_count * sizeof *header);
    for (int k = 0; k < parcel->link_count; k++) {
        halo_wire *wire = &way->wires[links[k]];
        halo_end *end = &wire->end;
        halo_wire_pack(wire, entries);
        entries += halo_link_bytes(exchange, &exchange->plan->links[links[k]]);
        /* Where the stream waits, a kernel finds the outbox free and the header already there. */
        end->credit = courier->kernels_wait || !parcel->sends ? parcel->credit : NULL;
        end->signals = courier->kernels_wait || parcel->sends ? signals : &header[k];
        end->header = parcel->sends ? &header[k] : NULL;
        end->one_signal = !parcel->sends;
        signals += parcel->sends ? end->parts : 1;
    }
    if (parcel->sends) {
        *parcel->credit = halo_flag_of(1, 0);
    }
}

/* Of the links from `links` on that belong together. Returns its size in bytes. */
static size_t make_parcel(layout *l, halo_direction direction, const int *links,
                          halo_parcel *parcel)
{
    halo_exchange *exchange = l->courier->exchange;
    const halo_plan *plan = exchange->plan;
    const halo_link *first = &plan->links[*links];
    halo_way *way = &exchange->ways[direction];
    *parcel = (halo_parcel){.end = &way->wires[*links].end,
                            .tag = (int)direction * HALO_MOST_PULSES + first->pulse,
                            .sends = halo_link_sends(first, direction),
                            .request = MPI_REQUEST_NULL};
    size_t bytes = 0;
    for (const int *i = links;
         i < l->order + plan->link_count && share_a_parcel(first, &plan->links[*i]); i++) {
        parcel->link_count++;
        parcel->signal_count += parcel->sends ? way->wires[*i].end.parts : 1;
        parcel->last_offset = bytes;
        parcel->last_capacity = plan->links[*i].capacity;
        bytes += halo_link_bytes(exchange, &plan->links[*i]);
    }
    const size_t header = halo_round_up((size_t)parcel->link_count * sizeof(uint64_t));
    parcel->last_offset += header;
    parcel->credit = take(&l->flags, sizeof(uint64_t));
    parcel->signals = take(&l->flags, (size_t)parcel->signal_count * sizeof(uint64_t));
    parcel->message = take(&l->messages, header + bytes);
    if (parcel->message) {
        wire_parcel(l->courier, parcel, way, links);
    }
    return header + bytes;
}

static halo_status make_parcels(layout *l, halo_direction direction)
{
    halo_courier *courier = l->courier;
    halo_exchange *exchange = courier->exchange;
    const halo_plan *plan = exchange->plan;
    for (int k = 0; k < plan->link_count;) {
        const halo_link *link = &plan->links[l->order[k]];
        if (!halo_link_is_carried(exchange, link)) {
            k++;
            continue;
        }
        const int stage = halo_link_stage(plan, link, direction);
        halo_round *round = halo_courier_round(exchange, direction, stage);
        halo_parcel *parcel = &courier->parcels[courier->parcel_count++];
        if (round->parcel_count++ == 0) {
            round->parcels = parcel;
            round->gate = take(&l->flags, sizeof *round->gate);
        }
        if (make_parcel(l, direction, &l->order[k], parcel) > INT32_MAX) {
            return HALO_FAIL(HALO_ERROR_ARGUMENT,
                             "the messages between here and rank %d have over "
                             "2 GiB in one pulse",
                             link->peer);
        }
        exchange->ways[direction].handed_over[stage] = !courier->kernels_wait;
        k += parcel->link_count;
    }
    return HALO_OK;
}

static halo_status lay_out(layout *l)
{
    halo_courier *courier = l->courier;
    l->flags = (heap){courier->flags, 0};
    l->messages = (heap){courier->messages, 0};
    courier->parcel_count = 0;
    for (int i = 0; i < courier->round_count; i++) {
        courier->rounds[i] = (halo_round){0};
    }
    halo_status status = HALO_OK;
    for (int way = 0; way < courier->exchange->way_count && status == HALO_OK; way++) {
        status = make_parcels(l, (halo_direction)way);
    }
    return status;
}

static halo_status furnish(halo_courier *courier)
{
    const halo_exchange *exchange = courier->exchange;
    const halo_context *context = exchange->context;
    const size_t links = (size_t)exchange->plan->link_count;
    layout l = {.courier = courier, .order = calloc(links + 1, sizeof(int))};
    courier->parcels = calloc(2 * links + 1, sizeof *courier->parcels);
    courier->rounds = calloc(2 * (size_t)exchange->plan->pulses, sizeof *courier->rounds);
    halo_status status = halo_allocated(l.order && courier->parcels && courier->rounds);
    if (status == HALO_OK) {
        for (size_t i = 0; i < links; i++) {
            l.order[i] = (int)i;
        }
        qsort_r(l.order, links, sizeof *l.order, compare_links, exchange->plan->links);
        courier->round_count = 2 * exchange->plan->pulses;
        status = lay_out(&l);
    }
    if (status == HALO_OK) {
        courier->flags = context->space->alloc_staging(l.flags.used);
        courier->messages = context->choice.device_buffers
                                ? context->space->alloc(l.messages.used)
                                : context->space->alloc_staging(l.messages.used);
        status = halo_allocated(courier->flags && courier->messages);
    }
    status = status == HALO_OK ? lay_out(&l) : status;
    free(l.order);
    return status;
}

halo_status halo_courier_open(halo_exchange *exchange, bool kernels_wait)
{
    MPI_Comm comm = exchange->context->comm;
    halo_courier *courier = calloc(1, sizeof *courier);
    const halo_status status = halo_agree(comm, halo_allocated(courier));
    if (status != HALO_OK) {
        free(courier);
        return status;
    }
    exchange->courier = courier;
    courier->exchange = exchange;
    courier->kernels_wait = kernels_wait;
    courier->receipts = exchange->context->choice.mapper != HALO_TRANSPORT_AUTO;
    MPI_Comm_dup(comm, &courier->comm);
    return furnish(courier);
}

/* Whether MPI has let go of every message. A kernel does not wait for its last sends. */
static bool drain(halo_courier *courier)
{
    halo_faults *faults = courier->exchange->context->faults;
    bool drained = true;
    for (int i = 0; i < courier->parcel_count; i++) {
        halo_parcel *parcel = &courier->parcels[i];
        halo_stopwatch watch = {0, 0};
        while (parcel->request != MPI_REQUEST_NULL && !courier->exchange->context->abandoned &&
               !halo_is_overdue(faults, parcel->end, &watch)) {
            halo_parcel_advance(courier, parcel);
        }
        if (parcel->request != MPI_REQUEST_NULL) {
            if (!halo_parcel_request_sends(parcel)) {
                MPI_Cancel(&parcel->request);
            }
            MPI_Request_free(&parcel->request);
            drained = false;
        }
    }
    return drained;
}

void halo_courier_close(halo_exchange *exchange)
{
    halo_courier *courier = exchange->courier;
    const halo_context *context = exchange->context;
    const halo_space *space = context->space;
    if (drain(courier)) {
        (context->choice.device_buffers ? space->release
                                        : space->release_staging)(courier->messages);
    }
    /* A message that was never received must not meet a later exchange's. */
    if (!context->abandoned && !halo_has_timed_out(context->faults)) {
        MPI_Comm_free(&courier->comm);
    }
    if (courier->marker) {
        space->release_mark(courier->marker);
    }
    space->release_staging(courier->flags);
    free(courier->parcels);
    free(courier->rounds);
    free(courier);
}

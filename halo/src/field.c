#include "objects.h"

#include <limits.h>
#include <stdlib.h>

enum {
    WORDS_PER_STRAND = 1024,
    MOST_STRANDS = 48, /* of one rank, unless it has more links than that */
    /* Blocks that wait must leave whole multiprocessors free for the ranks that they wait for: a
     * kernel that needs another split of shared memory and cache cannot join them on one. */
    MOST_STRANDS_PER_DEVICE = 96,
};

static const halo_transport_table *transport_of(const halo_field *field)
{
    return field->plan->context->transport == HALO_TRANSPORT_DIRECT ? &halo_direct_transport
                                                                    : &halo_mpi_transport;
}

static size_t entry_words(const halo_field *field)
{
    return field->entry_bytes / (field->entry_bytes % 16 == 0 ? 16 : 4);
}

int halo_link_strands(const halo_field *field, const halo_link *link)
{
    const size_t useful = (size_t)link->capacity * entry_words(field) / WORDS_PER_STRAND;
    const int share = MOST_STRANDS_PER_DEVICE / field->plan->context->sharing.ranks_per_device;
    const size_t allowed =
        (size_t)((share < MOST_STRANDS ? share : MOST_STRANDS) / field->plan->most_links);
    const size_t strands = useful < allowed ? useful : allowed;
    return strands > 1 && field->plan->context->space->finish ? (int)strands : 1;
}

static uint64_t *flag_at(uint64_t *flags, int part)
{
    return flags ? flags + part : NULL;
}

static halo_strand make_strand(const halo_field *field, int link_index, bool sends, int part)
{
    const halo_plan *plan = field->plan;
    const halo_link *link = &plan->links[link_index];
    const halo_wiring *wiring = &field->wiring[link_index];
    return (halo_strand){
        .indices = link->is_export ? plan->indices + link->first : NULL,
        .count = &plan->counts[link_index],
        .buffer = sends ? wiring->outbox : wiring->inbox,
        .await = flag_at(sends ? wiring->credit_in : wiring->signal_in, part),
        .post = flag_at(sends ? wiring->signal_out : wiring->credit_out, part),
        .first = link->first,
        .capacity = link->capacity,
        .part = part,
        .parts = halo_link_strands(field, link),
        .peer = link->peer,
    };
}

static halo_status make_strands(const halo_field *field, halo_direction direction, bool sends,
                                halo_strand **strands, int *count)
{
    const halo_plan *plan = field->plan;
    halo_strand *list = calloc(MOST_STRANDS + (size_t)plan->link_count, sizeof *list);
    if (!list) {
        return HALO_ERROR_MEMORY;
    }
    for (int i = 0; i < plan->link_count; i++) {
        const halo_link *link = &plan->links[i];
        const int parts =
            halo_link_sends(link, direction) == sends ? halo_link_strands(field, link) : 0;
        for (int part = 0; part < parts; part++) {
            list[(*count)++] = make_strand(field, i, sends, part);
        }
    }
    const size_t bytes = (size_t)*count * sizeof *list;
    *strands = plan->context->space->alloc(bytes);
    const halo_status status =
        *strands ? plan->context->space->upload(*strands, list, bytes) : HALO_ERROR_MEMORY;
    free(list);
    return status;
}

static halo_status make_route(halo_field *field, halo_direction direction)
{
    halo_route *route = &field->routes[direction];
    *route = (halo_route){
        .data = field->data,
        .entry_words = (int)entry_words(field),
        .wide = field->entry_bytes % 16 == 0,
        .sums = direction == REDUCE,
        .deadline_ns = field->plan->context->deadline_ns,
        .silent_peer = field->plan->context->silent_peer,
    };
    const halo_status status =
        make_strands(field, direction, true, &route->senders, &route->sender_count);
    return status != HALO_OK
               ? status
               : make_strands(field, direction, false, &route->receivers, &route->receiver_count);
}

static halo_status check_arguments(const halo_plan *plan, size_t entries, size_t entry_bytes,
                                   halo_field_kind kind)
{
    uint64_t first[] = {entry_bytes, kind};
    MPI_Bcast(first, 2, MPI_UINT64_T, 0, plan->context->comm);
    bool valid = first[0] == entry_bytes && first[1] == kind && kind <= HALO_FIELD_SUM_FLOAT &&
                 entry_bytes > 0 && entry_bytes % 4 == 0 && entry_bytes <= INT_MAX &&
                 entries >= plan->entries_needed && entries <= INT_MAX;
    for (int i = 0; valid && i < plan->link_count; i++) {
        valid = (size_t)plan->links[i].capacity * entry_bytes <= INT_MAX - 4096;
    }
    return valid ? HALO_OK : HALO_ERROR_ARGUMENT;
}

halo_status halo_field_create(halo_plan *plan, size_t entries, size_t entry_bytes,
                              halo_field_kind kind, halo_field **field)
{
    *field = NULL;
    halo_status status = check_arguments(plan, entries, entry_bytes, kind);
    halo_field *made = calloc(1, sizeof *made);
    halo_wiring *wiring = calloc((size_t)plan->link_count + 1, sizeof *wiring);
    status = halo_agree(plan->context, made && wiring ? status : HALO_ERROR_MEMORY);
    if (status != HALO_OK || !made) {
        free(made);
        free(wiring);
        return status;
    }
    *made = (halo_field){.plan = plan,
                         .entries = entries,
                         .entry_bytes = entry_bytes,
                         .kind = kind,
                         .wiring = wiring};
    status = transport_of(made)->open(made);
    status = status == HALO_OK ? make_route(made, FILL) : status;
    if (status == HALO_OK && kind != HALO_FIELD_FILL) {
        status = make_route(made, REDUCE);
    }
    /* This also keeps any rank from storing into a peer that is still clearing its memory. */
    status = halo_agree(plan->context, status);
    if (status == HALO_OK) {
        *field = made;
    } else {
        halo_field_destroy(made);
    }
    return status;
}

void halo_field_destroy(halo_field *field)
{
    if (!field) {
        return;
    }
    transport_of(field)->close(field);
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        field->plan->context->space->release(field->routes[direction].senders);
        field->plan->context->space->release(field->routes[direction].receivers);
    }
    free(field->wiring);
    free(field);
}

void *halo_field_data(const halo_field *field)
{
    return field->data;
}

halo_status halo_fill_begin(halo_field *field, halo_stream stream)
{
    return transport_of(field)->begin(field, FILL, stream);
}

halo_status halo_fill_end(halo_field *field, halo_stream stream)
{
    return transport_of(field)->end(field, FILL, stream);
}

halo_status halo_reduce_begin(halo_field *field, halo_stream stream)
{
    return field->kind == HALO_FIELD_FILL ? HALO_ERROR_ARGUMENT
                                          : transport_of(field)->begin(field, REDUCE, stream);
}

halo_status halo_reduce_end(halo_field *field, halo_stream stream)
{
    return field->kind == HALO_FIELD_FILL ? HALO_ERROR_ARGUMENT
                                          : transport_of(field)->end(field, REDUCE, stream);
}

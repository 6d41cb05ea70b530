/* Each rank's window holds the field, then for each link its flags and, for an export of a field
 * that sums, an inbox for returning ghosts. A fill needs no inbox: it lands in place. */
#include "objects.h"

#include <stdlib.h>

/* Offsets in the window, which the two ends of a link tell each other. */
enum { INBOX, SIGNALS, CREDITS, OFFSETS };

static size_t lay_out(const halo_field *field, int64_t *offsets)
{
    size_t used = halo_round_up(field->entries * field->entry_bytes);
    for (int i = 0; i < field->plan->link_count; i++, offsets += OFFSETS) {
        const halo_link *link = &field->plan->links[i];
        const size_t flags =
            halo_round_up((size_t)halo_link_strands(field, link) * sizeof(uint64_t));
        offsets[SIGNALS] = (int64_t)used;
        offsets[CREDITS] = (int64_t)(used + flags);
        used += 2 * flags;
        offsets[INBOX] =
            (int64_t)(link->is_export ? used : (size_t)link->first * field->entry_bytes);
        if (link->is_export && field->kind != HALO_FIELD_FILL) {
            used += halo_round_up((size_t)link->capacity * field->entry_bytes);
        }
    }
    return used;
}

static void wire(halo_field *field, const int64_t *mine, const int64_t *theirs)
{
    char *here = field->data = field->window.base;
    for (int i = 0; i < field->plan->link_count; i++, mine += OFFSETS, theirs += OFFSETS) {
        const halo_link *link = &field->plan->links[i];
        char *there = field->window.peers[link->peer];
        field->wiring[i] = (halo_wiring){
            .outbox = there + theirs[INBOX],
            .inbox = link->is_export ? here + mine[INBOX] : NULL,
            .signal_out = (uint64_t *)(there + theirs[SIGNALS]),
            .signal_in = (uint64_t *)(here + mine[SIGNALS]),
            .credit_out = (uint64_t *)(there + theirs[CREDITS]),
            .credit_in = (uint64_t *)(here + mine[CREDITS]),
        };
    }
}

static halo_status open_window(halo_field *field, bool *wanted, int64_t *mine, int64_t *theirs)
{
    const halo_plan *plan = field->plan;
    const halo_context *context = plan->context;
    for (int i = 0; i < plan->link_count; i++) {
        wanted[plan->links[i].peer] = true;
    }
    halo_status status =
        halo_agree(context, context->space->window_open(context->comm, lay_out(field, mine), wanted,
                                                        &field->window));
    status = status == HALO_OK ? halo_links_swap(plan, mine, theirs, OFFSETS) : status;
    if (status == HALO_OK) {
        wire(field, mine, theirs);
    }
    return status;
}

static halo_status direct_open(halo_field *field)
{
    const halo_context *context = field->plan->context;
    const size_t numbers = OFFSETS * (size_t)field->plan->link_count;
    int64_t *offsets = calloc(2 * numbers + 1, sizeof *offsets);
    bool *wanted = calloc((size_t)context->ranks, sizeof *wanted);
    char **peers = calloc((size_t)context->ranks, sizeof *peers);
    halo_status status =
        halo_agree(context, offsets && wanted && peers ? HALO_OK : HALO_ERROR_MEMORY);
    if (status == HALO_OK && offsets && wanted) {
        field->window.peers = peers;
        status = open_window(field, wanted, offsets, offsets + numbers);
    } else {
        free(peers);
    }
    free(offsets);
    free(wanted);
    return status;
}

static void direct_close(halo_field *field)
{
    const halo_context *context = field->plan->context;
    if (field->window.peers) {
        context->space->window_close(context->comm, &field->window);
        free(field->window.peers);
    }
}

static halo_status direct_begin(halo_field *field, halo_direction direction, halo_stream stream)
{
    return field->plan->context->space->begin(&field->routes[direction], stream);
}

static halo_status direct_end(halo_field *field, halo_direction direction, halo_stream stream)
{
    return field->plan->context->space->end(&field->routes[direction], stream);
}

const halo_transport_table halo_direct_transport = {direct_open, direct_close, direct_begin,
                                                    direct_end};

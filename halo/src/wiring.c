/* Wires the links whose ends store or put into each other's windows.
 *
 * A sender's share of the window is its credit, and an outbox if it puts. A receiver's is its
 * signals, and an inbox unless the entries can land in place. */
#include "wiring.h"

#include <stdlib.h>

/* What the two ends of a link tell each other, for each direction: offsets in the window, or -1,
 * and the receiver's first ghost. */
enum { FLAGS, BOX, FIRST, TERMS };

void halo_wire_pack(halo_wire *wire, char *buffer)
{
    wire->end.packed = true;
    for (int field = 0; field < HALO_MOST_FIELDS; field++) {
        wire->places[field] = buffer;
    }
}

static bool link_puts(const halo_exchange *exchange, const halo_link *link)
{
    return !exchange->ops && !exchange->context->maps[link->peer];
}

static bool lands_in_place(const halo_exchange *exchange, const halo_link *link)
{
    bool in_place = !link->is_export && link->is_range && !link_puts(exchange, link);
    for (int field = 0; field < exchange->field_count; field++) {
        in_place &= exchange->fields[field]->window.mapper != NULL;
    }
    return in_place;
}

static size_t lay_out(const halo_exchange *exchange, int64_t *terms)
{
    size_t used = 0;
    for (int i = 0; i < exchange->plan->link_count; i++) {
        const halo_link *link = &exchange->plan->links[i];
        for (int direction = 0; direction < exchange->direction_count;
             direction++, terms += TERMS) {
            if (halo_link_uses_ops(exchange, link)) {
                continue;
            }
            const bool sends = halo_link_sends(link, (halo_direction)direction);
            const bool has_box =
                sends ? link_puts(exchange, link) : !lands_in_place(exchange, link);
            const int flags = sends ? 1 : exchange->schedules[direction].wires[i].end.parts;
            terms[FLAGS] = (int64_t)used;
            used += halo_round_up((size_t)flags * sizeof(uint64_t));
            terms[BOX] = has_box ? (int64_t)used : -1;
            used += has_box ? halo_link_bytes(exchange, link) : 0;
            terms[FIRST] = link->first;
        }
    }
    return used;
}

static bool place_at_ghosts(halo_exchange *exchange, halo_wire *wire, int holder, int64_t first)
{
    for (int i = 0; i < exchange->field_count; i++) {
        halo_field *field = exchange->fields[i];
        char *data = halo_window_map(exchange->context, &field->window, holder);
        if (!data) {
            return false;
        }
        wire->places[i] = data + first * field->column.entry_bytes;
    }
    return true;
}

/* False if the peer's memory cannot be mapped after all. */
static bool wire_end(halo_exchange *exchange, halo_wire *wire, bool sends, const int64_t *mine,
                     const int64_t *theirs)
{
    halo_end *end = &wire->end;
    char *here = exchange->window.base;
    char *there =
        end->puts ? here : halo_window_map(exchange->context, &exchange->window, end->peer);
    if (!there) {
        return false;
    }
    uint64_t *own_flags = (uint64_t *)(here + mine[FLAGS]);
    uint64_t *their_flags = (uint64_t *)(there + theirs[FLAGS]);
    end->credit = sends ? own_flags : their_flags;
    end->signals = sends ? their_flags : own_flags;
    end->put_target = sends && end->puts ? there + theirs[BOX] : NULL;
    if (mine[BOX] >= 0) {
        halo_wire_pack(wire, here + mine[BOX]);
    } else if (!sends) {
        return place_at_ghosts(exchange, wire, exchange->context->rank, mine[FIRST]);
    } else if (theirs[BOX] >= 0) {
        halo_wire_pack(wire, there + theirs[BOX]);
    } else {
        return place_at_ghosts(exchange, wire, end->peer, theirs[FIRST]);
    }
    return true;
}

static halo_status wire_links(halo_exchange *exchange, const int64_t *mine, const int64_t *theirs)
{
    for (int i = 0; i < exchange->plan->link_count; i++) {
        const halo_link *link = &exchange->plan->links[i];
        for (int direction = 0; direction < exchange->direction_count;
             direction++, mine += TERMS, theirs += TERMS) {
            halo_wire *wire = &exchange->schedules[direction].wires[i];
            wire->end.puts = link_puts(exchange, link);
            exchange->schedules[direction].puts |= wire->end.puts;
            if (!halo_link_uses_ops(exchange, link) &&
                !wire_end(exchange, wire, halo_link_sends(link, (halo_direction)direction), mine,
                          theirs)) {
                return HALO_FAIL(HALO_ERROR_DEVICE, "the memory of rank %d could not be mapped",
                                 link->peer);
            }
        }
    }
    return HALO_OK;
}

halo_status halo_wire_windows(halo_exchange *exchange)
{
    halo_context *context = exchange->context;
    const int width = TERMS * exchange->direction_count;
    const size_t numbers = (size_t)width * (size_t)exchange->plan->link_count;
    int64_t *mine = calloc(2 * numbers + 1, sizeof *mine);
    halo_status status = halo_agree(context->comm, halo_allocated(mine));
    if (status == HALO_OK) {
        status =
            halo_window_open(context, context->mapper, lay_out(exchange, mine), &exchange->window);
    }
    if (status == HALO_OK) {
        status = halo_links_swap(exchange->plan, mine, mine + numbers, width);
    }
    if (status == HALO_OK) {
        status = halo_agree(context->comm, wire_links(exchange, mine, mine + numbers));
    }
    free(mine);
    return status;
}

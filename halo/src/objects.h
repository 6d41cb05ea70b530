/* The objects behind the public handles, and the table that a transport fills in. */
#ifndef HALO_OBJECTS_H
#define HALO_OBJECTS_H

#include "space.h"

typedef enum { FILL, REDUCE, DIRECTIONS } halo_direction;

/* Where one end of a link sends and receives. Flags are arrays with an element for each strand. */
typedef struct {
    char *outbox, *inbox;
    uint64_t *signal_out, *signal_in, *credit_out, *credit_in;
} halo_wiring;

typedef struct {
    /* Collective. Allocates the field's data and wires each link. The status is this rank's alone;
     * close undoes a failure too. */
    halo_status (*open)(halo_field *field);
    void (*close)(halo_field *field);
    halo_status (*begin)(halo_field *field, halo_direction direction, halo_stream stream);
    halo_status (*end)(halo_field *field, halo_direction direction, halo_stream stream);
} halo_transport_table;

extern const halo_transport_table halo_direct_transport, halo_mpi_transport;

struct halo_context {
    MPI_Comm comm;
    int rank, ranks;
    const halo_space *space;
    halo_sharing sharing;
    halo_transport transport;
    const char *reason;
    uint64_t deadline_ns;
    int *silent_peer; /* in staging memory */
    int fields_made;  /* gives each field its MPI tags */
};

/* This rank's end of an export or an import. Exports send in a fill and imports in a reduce. */
typedef struct {
    int peer, capacity;
    bool is_export;
    int first; /* of its indices if an export, and of its ghosts if an import */
} halo_link;

struct halo_plan {
    halo_context *context;
    int export_count, link_count;
    halo_link *links;      /* exports, then imports */
    int most_links;        /* of one kind, on any rank */
    size_t entries_needed; /* by the first lists and the ghosts */
    int *indices, *counts; /* in the space's memory; one count for each link */
};

struct halo_field {
    halo_plan *plan;
    size_t entries, entry_bytes;
    halo_field_kind kind;
    char *data;
    halo_wiring *wiring; /* for each link */
    halo_route routes[DIRECTIONS];
    /* For the direct transport. */
    halo_window window;
    /* For the MPI transport. */
    char *staging;
    MPI_Request *requests;
    int tag;
};

/* Collective. The worst of the ranks' statuses. */
halo_status halo_agree(const halo_context *context, halo_status status);

/* Collective. Sends `width` numbers from each link to its other end. */
halo_status halo_links_swap(const halo_plan *plan, const int64_t *mine, int64_t *theirs, int width);

/* The number of strands that a link's messages are cut into; the same at both ends. */
int halo_link_strands(const halo_field *field, const halo_link *link);

static inline bool halo_link_sends(const halo_link *link, halo_direction direction)
{
    return link->is_export == (direction == FILL);
}

static inline size_t halo_round_up(size_t bytes)
{
    return (bytes + 127) / 128 * 128;
}

#endif

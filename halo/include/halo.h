/* libhalo: halo exchange that the GPU starts and finishes itself.
 *
 * Each rank owns some entries of an array, and holds ghost copies of other ranks' entries. A plan
 * says which entries go where; a field is an array that is exchanged by a plan. A fill copies owned
 * entries to their ghosts, and a reduce adds ghosts back into their owners.
 *
 * Functions return errors; they never print or exit. A collective function is called by every rank
 * of the context, in the same order, and returns the same status on all of them. */
#ifndef HALO_H
#define HALO_H

#include <mpi.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    HALO_OK = 0,
    HALO_ERROR_ARGUMENT,    /* a value is out of range, or the ranks' patterns disagree */
    HALO_ERROR_MEMORY,      /* an allocation failed */
    HALO_ERROR_DEVICE,      /* CUDA reported an error */
    HALO_ERROR_UNAVAILABLE, /* the transport or memory cannot be used here */
    HALO_ERROR_TIMEOUT,     /* a peer did not answer within the deadline */
} halo_status;

const char *halo_status_text(halo_status status);

/* A cudaStream_t for device memory. Ignored for host memory, where calls do their work at once. */
typedef void *halo_stream;

/* ---- Contexts: the ranks, where their arrays live, and who moves the data ---- */

typedef struct halo_context halo_context;

typedef enum { HALO_MEMORY_HOST, HALO_MEMORY_DEVICE } halo_memory;

typedef enum {
    HALO_TRANSPORT_AUTO,
    /* The sender stores into its peer's memory and signals. It needs all ranks on one node. For
     * device memory the host takes no part, so exchanges can be captured in a CUDA graph. */
    HALO_TRANSPORT_DIRECT,
    /* The host synchronises with the stream, and sends packed entries through MPI. */
    HALO_TRANSPORT_MPI,
} halo_transport;

typedef struct {
    halo_memory memory; /* device memory is on the current CUDA device */
    halo_transport transport;
    double deadline_seconds; /* for each wait; 0 means two minutes */
} halo_options;

/* Collective. Duplicates comm. On failure *context is NULL. */
halo_status halo_context_create(MPI_Comm comm, const halo_options *options, halo_context **context);
/* Collective, after its plans. Like the other destructors, it accepts NULL. */
void halo_context_destroy(halo_context *context);

/* The transport in use, which is never AUTO, and a phrase that says why. */
halo_transport halo_context_transport(const halo_context *context);
const char *halo_context_reason(const halo_context *context);

/* HALO_ERROR_TIMEOUT if a wait has passed its deadline, with the silent rank in *peer. From then on
 * exchanges return without their data. Device waits show here once their stream has run. */
halo_status halo_context_check(const halo_context *context, int *peer);

/* ---- Plans ---- */

typedef struct halo_plan halo_plan;

/* Entries of this rank that `rank` holds ghosts of. */
typedef struct {
    int rank;
    int capacity;       /* the most that the list may ever hold */
    int count;          /* what it holds at first */
    const int *indices; /* `count` of them, in host memory; may be NULL if there are none */
} halo_export;

/* Ghosts of `rank`'s entries. They lie at [first, first + count), in the order of its list. */
typedef struct {
    int rank;
    int capacity; /* the same as in the matching export */
    int first;
} halo_import;

/* A rank's nth export to a peer matches that peer's nth import from it. A rank may be its own
 * peer, and may have no peers at all. */
typedef struct {
    int export_count, import_count;
    const halo_export *exports;
    const halo_import *imports;
} halo_pattern;

/* Collective. Copies the pattern. On failure *plan is NULL. */
halo_status halo_plan_create(halo_context *context, const halo_pattern *pattern, halo_plan **plan);
/* Collective, after its fields. */
void halo_plan_destroy(halo_plan *plan);

/* A plan's lists, in the context's kind of memory. The caller may rewrite the exports between
 * exchanges, from a kernel too, and captured graphs stay valid. New lists take effect with a fill,
 * which brings the import counts up to date, so a fill must come before the next reduce. Rewritten
 * indices are not checked; a count above the capacity is cut to it. */
typedef struct {
    int *export_indices; /* each export's list starts where the capacity of the one before ends */
    int *export_counts;
    const int *import_counts;
} halo_lists;

halo_lists halo_plan_lists(const halo_plan *plan);

/* ---- Fields and exchanges ---- */

typedef struct halo_field halo_field;

typedef enum {
    HALO_FIELD_FILL,      /* fill only; entries may hold anything */
    HALO_FIELD_SUM_FLOAT, /* fill and reduce; entries consist of floats */
} halo_field_kind;

/* Collective. Allocates `entries` zeroed entries, owned and ghost, where peers can store into them.
 * `entry_bytes` is a multiple of 4 and, like `kind`, the same on all ranks. On failure *field is
 * NULL. */
halo_status halo_field_create(halo_plan *plan, size_t entries, size_t entry_bytes,
                              halo_field_kind kind, halo_field **field);
/* Collective. No exchange of the field may be under way. */
void halo_field_destroy(halo_field *field);
void *halo_field_data(const halo_field *field);

/* Every rank makes the same exchanges in the same order, and ends a field's exchange before it
 * begins that field's next. Either call may wait for a peer, so with several streams the calls must
 * be ordered among themselves by events. Work on other streams runs meanwhile.
 *
 * From begin to end, exported entries are read-only and ghosts are undefined. */
halo_status halo_fill_begin(halo_field *field, halo_stream stream);
halo_status halo_fill_end(halo_field *field, halo_stream stream);

/* Begin sends the ghosts and sets them to zero. End adds what arrived to the owned entries; on a
 * device it does so atomically, so other kernels may be adding to them too. */
halo_status halo_reduce_begin(halo_field *field, halo_stream stream);
halo_status halo_reduce_end(halo_field *field, halo_stream stream);

#ifdef __cplusplus
}
#endif

#endif

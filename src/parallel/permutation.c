#include "parallel/permutation.h"

#include <halo.h>

/* A block is so many entries of libhalo's, since those cannot be of any size. */
enum { PIECE_BYTES = 4096 };

/* Another process, with which blocks may be traded. Places count blocks. */
typedef struct {
    int process, capacity;
    int first_listed, first_ghost;
} peer;

struct permutation {
    MPI_Comm comm;
    const int *starts;
    int process, processes;
    int pieces; /* of a block; 0 until it is opened */
    int peer_count;
    peer *peers;
    halo_export *exports;
    halo_import *imports;
    int *arrivals; /* for each of this process's blocks: the place of what it has wanted */
    halo_context *context;
    halo_plan *plan;
    halo_field *field;
    halo_exchange *fill;
};

static bool check(halo_status status, error *err)
{
    return status == HALO_OK ||
           error_set(err, STATUS_FAILED, "cannot pass states between ranks: %s", halo_error_text());
}

static int blocks_of(const permutation *p, int process)
{
    return p->starts[process + 1] - p->starts[process];
}

static bool is_of(const permutation *p, int process, int block)
{
    return block >= p->starts[process] && block < p->starts[process + 1];
}

/* The field has this process's blocks, and then the ghosts of each peer's. */
static halo_pattern find_peers(permutation *p, bool moves_far)
{
    const int own = blocks_of(p, p->process);
    int listed = 0;
    for (int other = 0; other < p->processes; other++) {
        const int apart = int_max(other - p->process, p->process - other);
        if (apart == 1 || (apart > 1 && moves_far)) {
            const int capacity = moves_far ? int_min(own, blocks_of(p, other)) : 1;
            const int entries = capacity * p->pieces;
            p->exports[p->peer_count] = (halo_export){other, .capacity = entries};
            p->imports[p->peer_count] =
                (halo_import){other, .ghosts = {entries, .first = (own + listed) * p->pieces}};
            p->peers[p->peer_count++] = (peer){other, capacity, listed, own + listed};
            listed += capacity;
        }
    }
    return (halo_pattern){(own + listed) * p->pieces, p->peer_count, p->peer_count, p->exports,
                          p->imports};
}

permutation *permutation_create(MPI_Comm comm, const int *starts, arena *pool)
{
    permutation *p = ARENA_NEW(pool, permutation, 1);
    *p = (permutation){comm, .starts = starts};
    MPI_Comm_size(comm, &p->processes);
    MPI_Comm_rank(comm, &p->process);
    p->peers = ARENA_NEW(pool, peer, p->processes);
    p->exports = ARENA_NEW(pool, halo_export, p->processes);
    p->imports = ARENA_NEW(pool, halo_import, p->processes);
    p->arrivals = ARENA_NEW(pool, int, blocks_of(p, p->process));
    return p;
}

bool permutation_open(permutation *p, size_t block_bytes, bool moves_far, error *err)
{
    if (p->pieces > 0) {
        return true;
    }
    p->pieces = (int)((block_bytes + PIECE_BYTES - 1) / PIECE_BYTES);
    const halo_pattern pattern = find_peers(p, moves_far);
    const halo_array array = {(size_t)pattern.entries, .entry_bytes = PIECE_BYTES};
    const halo_options options = {.memory = HALO_MEMORY_HOST};
    return check(halo_context_create(p->comm, &options, &p->context), err) &&
           check(halo_plan_create(p->context, &pattern, &p->plan), err) &&
           check(halo_field_create(p->context, &array, &p->field), err) &&
           check(halo_exchange_create(p->plan, 1, &p->field, HALO_FILL, &p->fill), err);
}

void permutation_close(permutation *p)
{
    halo_exchange_destroy(p->fill);
    halo_field_destroy(p->field);
    halo_plan_destroy(p->plan);
    halo_context_destroy(p->context);
}

static void *block_at(const permutation *p, int place)
{
    return (char *)halo_field_data(p->field) + (size_t)place * (size_t)p->pieces * PIECE_BYTES;
}

void *permutation_outgoing(const permutation *p, int block)
{
    return block_at(p, block - p->starts[p->process]);
}

const void *permutation_incoming(const permutation *p, int block)
{
    return block_at(p, p->arrivals[block - p->starts[p->process]]);
}

/* Blocks travel in the order of those that want them. */
static void list_trade(permutation *p, int link, const int *sources)
{
    const peer *other = &p->peers[link];
    const halo_lists lists = halo_plan_lists(p->plan);
    const int first = p->starts[p->process];
    int *indices = lists.export_indices + other->first_listed * p->pieces;
    int count = 0;
    for (int block = p->starts[other->process]; is_of(p, other->process, block); block++) {
        for (int k = 0; k < p->pieces && is_of(p, p->process, sources[block]); k++) {
            indices[count++] = (sources[block] - first) * p->pieces + k;
        }
    }
    lists.export_counts[link] = count;
    for (int block = first, ghost = other->first_ghost; is_of(p, p->process, block); block++) {
        if (is_of(p, other->process, sources[block])) {
            p->arrivals[block - first] = ghost++;
        }
    }
}

bool permutation_run(permutation *p, const int *sources, error *err)
{
    const int first = p->starts[p->process];
    for (int block = first; is_of(p, p->process, block); block++) {
        p->arrivals[block - first] = sources[block] - first;
    }
    for (int link = 0; link < p->peer_count; link++) {
        list_trade(p, link, sources);
    }
    return check(halo_fill(p->fill, NULL), err) && check(halo_context_check(p->context, NULL), err);
}

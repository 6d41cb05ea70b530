#ifndef HALO_PLAN_H
#define HALO_PLAN_H

#include "context.h"

/* This rank's end of an export or an import. Exports send in a fill and imports in a reduce. */
typedef struct {
    int peer, pulse, capacity;
    bool is_export, is_rewritable;
    bool is_range; /* its entries are contiguous, for good */
    int first;     /* of its entries if so, or else of its share of the plan's indices */
} halo_link;

struct halo_plan {
    halo_context *context;
    int64_t serial; /* the same on all ranks */
    int entries;
    int first_ghost; /* or `entries` */
    int pulses;      /* on any rank */
    int export_count, link_count;
    halo_link *links; /* exports, then imports */
    /* In the space's memory. */
    int *indices;
    int *counts; /* for each link */
    double *shifts;
    uint8_t *ghost_pulses; /* from the first ghost on; NULL if no list can name a ghost */
};

/* Collective. Sends `width` numbers from each link to its other end. */
halo_status halo_links_swap(const halo_plan *plan, const int64_t *mine, int64_t *theirs, int width);

#endif

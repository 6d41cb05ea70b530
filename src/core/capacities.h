/* How large a domain's arrays are. All ranks have the same capacities, so each knows where its
 * ghosts land in any other. An estimate that is too small costs time, never a pair. */
#ifndef SUNDOG_CORE_CAPACITIES_H
#define SUNDOG_CORE_CAPACITIES_H

#include "core/engine.h"

typedef struct {
    int64_t atoms, columns, bins;
} domain_size;

/* The first capacities, from the most that any rank starts with. With SUNDOG_TINY_BUFFERS set, they
 * are as small as they can be, to test growth. */
void capacities_estimate(engine *e, const periodic_box *box, const domain_size *most);

/* Whether the layout can have the depths and hops that are needed. */
bool capacities_can_grow(const local_system *s, const int64_t needed[CAPACITY_KINDS]);
/* It also gives the layout those. */
void capacities_grow(local_system *s, const int64_t needed[CAPACITY_KINDS], bool planes_move);

/* Sets the sizes that follow from the capacities. Fails if slots would not fit in a list entry. */
bool capacities_lay_out(local_system *s, error *err);

#endif

/* A domain's arrays on its back end. engine_check tells whether there was room. */
#ifndef SUNDOG_RUN_STORAGE_H
#define SUNDOG_RUN_STORAGE_H

#include "run/engine.h"

/* Zeroed memory on the back end, noted in `list`. */
void *storage_alloc(engine *e, block_list *list, size_t count, size_t size);

void storage_release(engine *e, block_list *list);

/* Those of e->lasting, with the tables in them. */
void storage_create_lasting(engine *e, const engine_input *in);
/* Collective. Those of e->sized and the exchanges, for the present capacities. */
void storage_create_sized(engine *e);

#endif

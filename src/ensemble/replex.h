/* Replica exchange. States move and ensembles stay, so a directory's files are of one ensemble.
 *
 * An exchange step is done twice. The first time gives its output, and the energies that decide.
 * Then every replica goes back to the start of the step, with its own state or another's. So the
 * positions that move are the very ones that were judged. */
#ifndef SUNDOG_ENSEMBLE_REPLEX_H
#define SUNDOG_ENSEMBLE_REPLEX_H

#include "core/energy_record.h"
#include "ensemble/profile.h"

typedef struct replex replex;

/* NULL unless the run exchanges. */
replex *replex_of(const engine *e);

bool replex_is_due(const replex *x, int64_t step);

/* The rest are collective over the replicas, and over the domains of each. */

/* Before any output. The inputs must have passed profiles_check. */
bool replex_join(replex *x, engine *e, const replica_profile *own, error *err);

/* What an attempt needs of the loop. */
typedef struct {
    FILE *const *log; /* it points to NULL on all ranks but the first, and after a failure */
    void *context;
    /* After a state has been loaded: makes the lists for it, in this box. */
    bool (*search)(void *context, const periodic_box *box);
    /* After that: finds its energy. */
    bool (*evaluate)(void *context, double *potential);
    error *err;
} replex_host;

/* After a step that is due, which has followed a search, has been judged and has passed on its
 * output. `record` is its own. Leaves the engine ready to do that step again. */
bool replex_attempt(replex *x, engine *e, const energy_record *record, const replex_host *host);

#endif

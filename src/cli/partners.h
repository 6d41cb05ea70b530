/* Which runs of a set keep in step: those that are coupled, by a shared AWH bias or by replica
 * exchange, or else independent ones that are alike in their steps. */
#ifndef SUNDOG_CLI_PARTNERS_H
#define SUNDOG_CLI_PARTNERS_H

#include "cli/run_set.h"

typedef struct {
    int share_group;   /* 0 for all that keep in step */
    int64_t *includes; /* for each directory */
    replica_set *set;
} partnership;

/* Starts as {0}. */
typedef struct {
    partnership *all;
    int count;
} partners;

/* These three are collective, and come in this order. */

/* From the rehearsals. Notes in the facts which runs are coupled. */
bool partners_find(partners *p, run_set *set, error *err);
/* Whether the coupled runs can meet after the same steps. If one must run, then all do. */
bool partners_check(run_set *set, error *err);
/* Gives the members their replicas. */
void partners_join(partners *p, run_set *set);

/* When a run has ended, or will not start with the others. */
void partners_leave(member *m);
/* Once all of this rank's runs have left; see replicas_close. */
void partners_close(const partners *p, void (*meanwhile)(void *), void *context);

#endif

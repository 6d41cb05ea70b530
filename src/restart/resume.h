/* What -cpi and -append come to: a fresh start, or a checkpoint that fits the input. */
#ifndef SUNDOG_RESTART_RESUME_H
#define SUNDOG_RESTART_RESUME_H

#include "formats/cpt.h"
#include "options/options.h"
#include "parallel/ranks.h"

typedef struct {
    const char *path; /* of the checkpoint; NULL for a fresh start */
    checkpoint cpt;   /* zeros for a fresh start */
    bool appends;
    bool overlooks_others; /* the checkpoint is missing, but previous or numbered ones are not */
    int part;              /* of this run, from 1 */
} resumption;

/* Collective. Rank 0 reads the file for all, so they cannot see different ones. Whatever the
 * outcome, arena_free(&from->cpt.memory) must follow. */
bool resume_find(const run_options *options, const md_system *sys, const rank_set *ranks,
                 resumption *from, error *err);

/* Adds .part0002 or the like to the names of the outputs, if they need it. */
void resume_name_outputs(const resumption *from, run_options *options, arena *pool);

/* Adds to the message about a damaged checkpoint whether the one before it can be used. */
void resume_name_previous(const char *path, error *err);

#endif

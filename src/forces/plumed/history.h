/* Has PLUMED take every step of a run once, though the engine repeats steps, evaluates them, and
 * does a checkpoint's step both before and after a restart. On the first rank. */
#ifndef SUNDOG_FORCES_PLUMED_HISTORY_H
#define SUNDOG_FORCES_PLUMED_HISTORY_H

#include "core/host_part.h"
#include "core/setup.h"
#include "forces/plumed/journal.h"
#include "forces/plumed/marks.h"

/* Starts as {0}, and must stay in place. */
typedef struct {
    session plumed;
    journal recent;
    marks tables;
    bool is_dynamics, resumes;
    int64_t next_step;  /* that PLUMED has not taken */
    int64_t seen_until; /* the steps before it have had their forces in this part */
    int64_t warned_until;
    char warning[512];
} history;

/* Writes no file. history_close must follow even after a failure. */
bool history_open(history *h, const setup *at);
void history_close(history *h);

/* `step` is the run's first. */
bool history_start(history *h, int64_t step, error *err);

/* Before the checkpoint that precedes this step. */
bool history_mark(history *h, int64_t step, error *err);

/* Returns the atoms that the step needs, which last until the next call; NULL for all, in order. */
bool history_ask(history *h, const hosted_step *step, bias_request *request, const int **atoms,
                 error *err);

/* It does not follow in a void step. `searched` is the step of the last search. */
bool history_answer(history *h, hosted_step *step, int64_t searched, const bias_view *view,
                    bias_result *result, atom_force *forces, error *err);

#endif

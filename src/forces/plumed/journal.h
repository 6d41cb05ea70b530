/* What PLUMED saw and answered in the steps since the last search. Those steps may be repeated with
 * longer pair lists, but PLUMED cannot go back. As long as a repeated step finds the atoms where
 * PLUMED saw them, it gets the same answer, so the run is the one that PLUMED has recorded. */
#ifndef SUNDOG_FORCES_PLUMED_JOURNAL_H
#define SUNDOG_FORCES_PLUMED_JOURNAL_H

#include "forces/plumed/session.h"

/* Starts as {0}. Its room grows until it suits the run, and no further than a limit, beyond which
 * steps are not kept. */
typedef struct {
    char *bytes;
    size_t used, room;
} journal;

void journal_clear(journal *j);
void journal_free(journal *j);

void journal_add(journal *j, int64_t step, const bias_view *view, bool has_energy,
                 const bias_result *result, const atom_force *forces);

/* `whole` has the energy, and all atoms in order. Returns false unless the step was kept and they
 * are as they were then. */
bool journal_recall(const journal *j, int64_t step, const bias_view *whole, bias_result *result,
                    atom_force *forces);

#endif

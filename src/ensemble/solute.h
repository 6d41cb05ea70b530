/* The atoms that -rest2 names. */
#ifndef SUNDOG_ENSEMBLE_SOLUTE_H
#define SUNDOG_ENSEMBLE_SOLUTE_H

#include "base/error.h"
#include "base/memory.h"
#include "model/topology.h"

/* Returns whether each atom is among them, or NULL after a failure. With an index file, `name` is
 * one of its groups. With NULL it is System, Protein, or the name of residues or of molecules. As
 * in GROMACS, capitals do not matter. */
const bool *solute_find(const topology *top, const char *name, const char *index_path, arena *pool,
                        error *err);

#endif

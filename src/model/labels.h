/* What an atom is called in structure files and in messages. */
#ifndef SUNDOG_MODEL_LABELS_H
#define SUNDOG_MODEL_LABELS_H

#include "base/memory.h"
#include "model/topology.h"

/* The strings live as long as the topology. */
typedef struct {
    const char *name, *residue_name;
    int64_t residue_number; /* whole; a file keeps only its last digits */
    char insertion_code;    /* a blank if there is none */
    const char *element;    /* "" if it is not known */
} atom_label;

/* `atom` is a global number, from 0. Files and messages count from 1. */
atom_label labels_of_atom(const topology *top, int atom);

/* Sets each block's residues_before, which labels_of_atom needs. */
void labels_number_residues(topology *top);

/* "atoms 5 and 9 (OW of SOL 2, CA of ALA 3)", numbered from 1. `more` adds "and others". */
const char *labels_name_atoms(const topology *top, const int *atoms, int count, bool more,
                              arena *pool);

#endif

/* The types of listed terms, and their parameters. The formulas are in bonded.h. */
#ifndef SUNDOG_PHYSICS_TERMS_H
#define SUNDOG_PHYSICS_TERMS_H

#include "base/portable.h"

enum { TERM_MAX_ATOMS = 4 };

/* In the order of their energies in an .edr file. */
typedef enum {
    TERM_BOND,
    TERM_ANGLE,
    TERM_PROPER,
    TERM_RYCKAERT_BELLEMANS,
    TERM_IMPROPER,
    TERM_PERIODIC_IMPROPER,
    TERM_PAIR_14,
    TERM_TYPES,
} term_type;

typedef union ALIGNED(16) {
    struct {
        float rest, k; /* nm or radians */
    } harmonic;
    struct {
        float cos0, sin0, k; /* of the phase or the rest angle */
        int multiplicity;    /* not negative */
    } torsion;
    float ryckaert[6];
    struct {
        float c6, c12; /* as in lj_parameters */
        float coulomb; /* the Coulomb constant times fudgeQQ */
    } pair;
} term_parameters;

HOST_DEVICE int term_atoms(int type)
{
    return type == TERM_BOND || type == TERM_PAIR_14 ? 2 : type == TERM_ANGLE ? 3 : 4;
}

#endif

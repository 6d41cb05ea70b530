/* The types of listed terms. */
#ifndef SUNDOG_MODEL_TERM_TYPES_H
#define SUNDOG_MODEL_TERM_TYPES_H

#include "model/functions.h"
#include "model/sites.h"

enum { TERM_MAX_ATOMS = 5 };

/* A row for each type that has forces, in the order of their energies in an .edr file: its name,
 * GROMACS's function, its atoms, the name of its energy, the convert_ function of
 * physics/term_parameters.c, and the term_ function of physics/bonded.h. */
// clang-format off
#define LISTED_TERMS(X)                                                                                        \
    X(BOND, FUNCTION_BOND, 2, "Bond", plain, bond)                                                             \
    X(GROMOS_BOND, FUNCTION_GROMOS_BOND, 2, "G96Bond", plain, gromos_bond)                                     \
    X(HARMONIC, FUNCTION_HARMONIC, 2, "Harmonic Pot.", plain, bond)                                            \
    X(RESTRAINT_POTENTIAL, FUNCTION_RESTRAINT_POTENTIAL, 2, "Restraint Pot.", series, restraint_potential)     \
    X(ANGLE, FUNCTION_ANGLE, 3, "Angle", angle, harmonic_angle)                                                \
    X(GROMOS_ANGLE, FUNCTION_GROMOS_ANGLE, 3, "G96Angle", plain, gromos_angle)                                 \
    X(RESTRICTED_ANGLE, FUNCTION_RESTRICTED_ANGLE, 3, "Restr. Angles", cosine, restricted_angle)               \
    X(UREY_BRADLEY, FUNCTION_UREY_BRADLEY, 3, "U-B", angle, urey_bradley)                                      \
    X(PROPER, FUNCTION_PROPER, 4, "Proper Dih.", periodic, periodic_dihedral)                                  \
    X(RYCKAERT_BELLEMANS, FUNCTION_RYCKAERT_BELLEMANS, 4, "Ryckaert-Bell.", series, dihedral_series)           \
    X(BENDING_TORSION, FUNCTION_BENDING_TORSION, 4, "CBT Dih.", bending_torsion, bending_torsion)              \
    X(FOURIER, FUNCTION_FOURIER, 4, "Fourier Dih.", series, dihedral_series)                                   \
    X(IMPROPER, FUNCTION_IMPROPER, 4, "Improper Dih.", improper, harmonic_dihedral)                            \
    X(PERIODIC_IMPROPER, FUNCTION_PERIODIC_IMPROPER, 4, "Per. Imp. Dih.", periodic, periodic_dihedral)         \
    X(CMAP, FUNCTION_CMAP, 5, "CMAP Dih.", map, cmap)                                                          \
    X(PAIR_14, FUNCTION_PAIR_14, 2, "LJ-14", pair, pair)                                                       \
    X(POSITION_RESTRAINT, FUNCTION_POSITION_RESTRAINT, 1, "Position Rest.", restraint, position_restraint)     \
    X(FLAT_BOTTOM, FUNCTION_FLAT_BOTTOM, 1, "Flat-b. P-R.", flat_bottom, flat_bottom)                          \
    X(DIHEDRAL_RESTRAINT, FUNCTION_DIHEDRAL_RESTRAINT, 4, "Dih. Rest.", dihedral_restraint, harmonic_dihedral)

#define TERM_ENUMERATOR(NAME, ...) TERM_##NAME,
typedef enum {
    LISTED_TERMS(TERM_ENUMERATOR)
    TERM_FORCE_TYPES,
    /* Any of those that depends on lambda, a listed non-bonded pair, or an excluded pair with a
     * perturbed atom. forces/alchemy/ has their forces. */
    TERM_PERTURBED = TERM_FORCE_TYPES,
    /* Coupled constraints, and the sites that are in no update group, may cross domains. So they
     * are assigned to ranks in the same way. */
    TERM_CONSTRAINT,
    TERM_TRIANGLE_SIDE,
    TERM_SITE, /* one type for each level; the site is the first atom */
    TERM_TYPES = TERM_SITE + MAX_SITE_LEVELS,
} term_type;
// clang-format on

#define TERM_BIT_IF_MORE(NAME, function, atoms, ...) | (uint64_t)((atoms) > k) << TERM_##NAME

/* A bit for each type with forces that has more than k atoms. */
HOST_DEVICE uint64_t terms_longer_than(int k)
{
    return 0 LISTED_TERMS(TERM_BIT_IF_MORE);
}

/* A site or a perturbed term with fewer repeats its last. */
HOST_DEVICE int term_atoms(int type)
{
    if (type >= TERM_FORCE_TYPES) {
        return type >= TERM_CONSTRAINT && type < TERM_SITE ? 2 : TERM_MAX_ATOMS;
    }
    int atoms = 1;
    UNROLL
    for (int k = 1; k < TERM_MAX_ATOMS; k++) {
        atoms += (int)(terms_longer_than(k) >> type & 1);
    }
    return atoms;
}

#define TERM_OF_FUNCTION(NAME, function, ...)                                                      \
    case function:                                                                                 \
        return TERM_##NAME;

/* TERM_FORCE_TYPES if the function is not that of a term with forces. */
static inline int term_of_function(int function)
{
    switch (function == FUNCTION_CHARGED_PAIR_14 ? FUNCTION_PAIR_14 : function) {
        LISTED_TERMS(TERM_OF_FUNCTION)
    default:
        return TERM_FORCE_TYPES;
    }
}

#endif

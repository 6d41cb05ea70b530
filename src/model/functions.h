/* GROMACS's interaction functions, numbered as its newest files number them. */
#ifndef SUNDOG_MODEL_FUNCTIONS_H
#define SUNDOG_MODEL_FUNCTIONS_H

#include <stdbool.h>

/* Only those that code refers to have a name here. */
enum {
    FUNCTION_BOND = 0,
    FUNCTION_GROMOS_BOND = 1,
    FUNCTION_CONNECTION = 4,
    FUNCTION_HARMONIC = 5,
    FUNCTION_RESTRAINT_POTENTIAL = 9,
    FUNCTION_ANGLE = 10,
    FUNCTION_GROMOS_ANGLE = 11,
    FUNCTION_RESTRICTED_ANGLE = 12,
    FUNCTION_UREY_BRADLEY = 16,
    FUNCTION_PROPER = 19,
    FUNCTION_RYCKAERT_BELLEMANS = 20,
    FUNCTION_BENDING_TORSION = 22,
    FUNCTION_FOURIER = 23,
    FUNCTION_IMPROPER = 24,
    FUNCTION_PERIODIC_IMPROPER = 25,
    FUNCTION_CMAP = 27,
    FUNCTION_PAIR_14 = 33,
    FUNCTION_CHARGED_PAIR_14 = 35,
    FUNCTION_LISTED_PAIR = 36,
    FUNCTION_LENNARD_JONES = 37,
    FUNCTION_POSITION_RESTRAINT = 52,
    FUNCTION_FLAT_BOTTOM = 53,
    FUNCTION_DIHEDRAL_RESTRAINT = 60,
    FUNCTION_CONSTRAINT = 62,
    FUNCTION_BARE_CONSTRAINT = 63, /* without exclusions */
    FUNCTION_SETTLE = 64,
    FUNCTION_SITE_1 = 65,
    FUNCTION_SITE_2,
    FUNCTION_SITE_2FD,
    FUNCTION_SITE_3,
    FUNCTION_SITE_3FD,
    FUNCTION_SITE_3FAD,
    FUNCTION_SITE_3OUT,
    FUNCTION_SITE_4FD,
    FUNCTION_SITE_4FDN,
    FUNCTION_SITE_N,
    FUNCTION_COUNT = 95,
};

enum { FUNCTION_MAX_PARAMETERS = 12, FLAT_BOTTOM_SHAPES = 8 };

typedef struct {
    const char *name; /* NULL for a number that only labels an energy term */
    int atoms;
    /* The stored parameters: r for a real and i for an integer. R is a real that files hold from
     * the version `changed` on, and o one that they held before it. */
    const char *layout;
    int changed;
    int since; /* the first file version that has this number */
} function_info;

const function_info *function_describe(int function);

/* One that LINCS solves. */
static inline bool function_is_constraint(int function)
{
    return function == FUNCTION_CONSTRAINT || function == FUNCTION_BARE_CONSTRAINT;
}

#endif

/* GROMACS's interaction functions, numbered as its newest files number them. */
#ifndef SUNDOG_MODEL_FUNCTIONS_H
#define SUNDOG_MODEL_FUNCTIONS_H

/* Only those that code refers to have a name here. */
enum {
    FUNCTION_BOND = 0,
    FUNCTION_ANGLE = 10,
    FUNCTION_PROPER = 19,
    FUNCTION_RYCKAERT_BELLEMANS = 20,
    FUNCTION_IMPROPER = 24,
    FUNCTION_PERIODIC_IMPROPER = 25,
    FUNCTION_PAIR_14 = 33,
    FUNCTION_LENNARD_JONES = 37,
    FUNCTION_CONSTRAINT = 62,
    FUNCTION_SETTLE = 64,
    FUNCTION_COUNT = 95,
};

enum { FUNCTION_MAX_PARAMETERS = 12 };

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

#endif

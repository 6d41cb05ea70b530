/* The parameters of listed terms, and what their formulas take and give. */
#ifndef SUNDOG_PHYSICS_TERMS_H
#define SUNDOG_PHYSICS_TERMS_H

#include "base/vec.h"
#include "model/term_types.h"

typedef union ALIGNED(16) {
    struct {
        float rest, k; /* nm or radians; for GROMOS and restricted terms nm^2 or a cosine */
        float outer_rest, outer_k; /* Urey-Bradley's bond between the ends */
    } harmonic;
    struct {
        float length, change; /* nm; the second from end state A to B */
    } constraint;
    struct {
        float cos0, sin0, k; /* of the phase or the rest angle */
        int multiplicity;    /* not negative */
        float slack;         /* radians to either side within which a restraint has no force */
    } torsion;
    float series[6]; /* in powers of a cosine; or a restraint potential's three distances and k */
    struct {
        int first, side; /* among the maps' points */
    } map;
    struct {
        float c6, c12;     /* as in lj_parameters */
        float coulomb;     /* the Coulomb constant times fudgeQQ */
        float own_coulomb; /* instead, that times the pair's own charges */
    } pair;
    struct {
        vec3 k;       /* along each axis; a flat bottom has the same or 0 on all */
        float radius; /* of a flat bottom; negative if the atom is kept out */
    } restraint;
    struct {
        int function;
        float a, b, c;
    } site;
} term_parameters;

typedef struct {
    const term_parameters *parameters;
    const vec3 *links; /* from each atom to the next; a restraint's is from its reference */
    const vec4 *maps;
    float charges; /* the product of the first two atoms' */
} term_input;

/* Starts as zeros. */
typedef struct {
    float energy;
    float coulomb; /* a 1-4 pair's second energy */
    vec3 gradient[TERM_MAX_ATOMS - 1];
} term_output;

#endif

/* The types of listed terms, and their parameters. */
#ifndef SUNDOG_PHYSICS_TERMS_H
#define SUNDOG_PHYSICS_TERMS_H

#include "base/vec.h"
#include "model/sites.h"

enum { TERM_MAX_ATOMS = 5 };

typedef enum {
    /* Those with forces, in the order of their energies in an .edr file: see bonded.h. */
    TERM_BOND,
    TERM_GROMOS_BOND,
    TERM_HARMONIC,
    TERM_ANGLE,
    TERM_GROMOS_ANGLE,
    TERM_RESTRICTED_ANGLE,
    TERM_UREY_BRADLEY,
    TERM_PROPER,
    TERM_RYCKAERT_BELLEMANS,
    TERM_BENDING_TORSION,
    TERM_FOURIER,
    TERM_IMPROPER,
    TERM_PERIODIC_IMPROPER,
    TERM_CMAP,
    TERM_PAIR_14,
    TERM_POSITION_RESTRAINT, /* these two are in restraints.h */
    TERM_FLAT_BOTTOM,
    TERM_DIHEDRAL_RESTRAINT,
    TERM_FORCE_TYPES,
    /* Constraints in chains, and the sites that are in no group, may cross domains. So they are
     * assigned to ranks in the same way. */
    TERM_CONSTRAINT = TERM_FORCE_TYPES,
    TERM_TRIANGLE_SIDE,
    TERM_SITE, /* one type for each level; the site is the first atom */
    TERM_TYPES = TERM_SITE + MAX_SITE_LEVELS,
} term_type;

typedef union ALIGNED(16) {
    struct {
        float rest, k; /* nm or radians; for GROMOS and restricted terms nm^2 or a cosine */
        float outer_rest, outer_k; /* Urey-Bradley's bond between the ends */
    } harmonic;
    struct {
        float cos0, sin0, k; /* of the phase or the rest angle */
        int multiplicity;    /* not negative */
        float slack;         /* radians to either side within which a restraint has no force */
    } torsion;
    float series[6]; /* in powers of a cosine */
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

/* A site with fewer repeats its last. */
HOST_DEVICE int term_atoms(int type)
{
    if (type == TERM_CMAP || type >= TERM_SITE) {
        return 5;
    }
    if (type == TERM_POSITION_RESTRAINT || type == TERM_FLAT_BOTTOM) {
        return 1;
    }
    if (type < TERM_ANGLE || type == TERM_PAIR_14 || type >= TERM_CONSTRAINT) {
        return 2;
    }
    return type < TERM_PROPER ? 3 : 4;
}

#endif

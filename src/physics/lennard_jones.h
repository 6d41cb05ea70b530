/* V = C12 r^-12 - C6 r^-6, with c6 and c12 as in lj_parameters. These are macros, so that one file
 * can use them on floats and on vectors. */
#ifndef SUNDOG_PHYSICS_LENNARD_JONES_H
#define SUNDOG_PHYSICS_LENNARD_JONES_H

/* Added to r^2, so that r^-6 stays finite for atoms on top of each other. That is legal when they
 * are excluded or do not interact. */
#define PAIR_LEAST_R2 1e-12F

/* The force over r. */
#define LJ_FORCE(c6, c12, r6inv, r2inv) (((c12) * (r6inv) - (c6)) * (r6inv) * (r2inv))

#define LJ_ENERGY(c6, c12, r6inv, shift6, shift12)                                                 \
    (((c12) * (r6inv) * (r6inv) - (c12) * (shift12)) * (1.0F / 12) -                               \
     (c6) * ((r6inv) - (shift6)) * (1.0F / 6))

#endif

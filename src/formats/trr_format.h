/* What the writer and the reader of .trr files share. */
#ifndef SUNDOG_FORMATS_TRR_FORMAT_H
#define SUNDOG_FORMATS_TRR_FORMAT_H

enum { TRR_MAGIC = 1993 };

/* A frame's header gives the size of each, in this order. GROMACS writes only the box and the last
 * three, and skips the virial and the pressure of old files. */
enum {
    TRR_SETTINGS,
    TRR_ENERGIES,
    TRR_BOX,
    TRR_VIRIAL,
    TRR_PRESSURE,
    TRR_TOPOLOGY,
    TRR_SYMBOLS,
    TRR_POSITIONS,
    TRR_VELOCITIES,
    TRR_FORCES,
    TRR_BLOCKS,
};

#endif

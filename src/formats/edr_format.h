/* What the reader and the writer of energy files share. */
#ifndef SUNDOG_FORMATS_EDR_FORMAT_H
#define SUNDOG_FORMATS_EDR_FORMAT_H

enum { EDR_NAMES_MAGIC = -55555, EDR_FRAME_MAGIC = -7777777, EDR_VERSION = 5 };

/* A frame opens with this real, where the first version had the time. It gives the precision. */
#define EDR_FRAME_OPENING (-2e10)

/* Of the lists in a frame's blocks, which hold restraints, free energies and the like. */
enum { EDR_INTS, EDR_FLOATS, EDR_DOUBLES, EDR_WIDE_INTS, EDR_CHARS, EDR_STRINGS, EDR_LIST_TYPES };

#endif

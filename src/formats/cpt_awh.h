/* AWH's part of GROMACS's checkpoints, to and from the section of model/awh_history.h. */
#ifndef SUNDOG_FORMATS_CPT_AWH_H
#define SUNDOG_FORMATS_CPT_AWH_H

#include "formats/reader.h"
#include "model/state.h"

#include <stdio.h>

/* In the header. They come together or not at all. */
enum { AWH_HISTORY_ENTRIES = 0x3ff };

/* In the form of version 22. */
void cpt_write_awh(FILE *out, const state_section *section);

/* Version 23 added each walker's own weights. */
state_section cpt_read_awh(reader *in, bool has_own_weights);

#endif

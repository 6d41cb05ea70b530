/* Finds out where the ranks are, and what they can reach. */
#ifndef HALO_SURVEY_H
#define HALO_SURVEY_H

#include "context.h"

/* Collective. Fills in the context's rank infos and sharers. With `thorough` it also finds out
 * what these options do not need. */
halo_status halo_survey(halo_context *context, const halo_options *options, bool thorough);

#endif

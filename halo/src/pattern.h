/* Reads and checks a caller's pattern, as far as one rank can. */
#ifndef HALO_PATTERN_H
#define HALO_PATTERN_H

#include "halo.h"

#include <stdint.h>

/* Entry k of a list. */
int64_t halo_list_at(const halo_list *list, int k);

/* What one rank can tell of its own pattern. On success *ghost_pulses is the caller's to free:
 * for each entry 0, or 1 + the pulse in which it comes as a ghost. */
halo_status halo_pattern_check(const halo_pattern *pattern, int ranks, uint8_t **ghost_pulses);

#endif

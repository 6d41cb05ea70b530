/* The order in which a molecule's virtual sites are built. */
#ifndef SUNDOG_MODEL_SITES_H
#define SUNDOG_MODEL_SITES_H

#include "model/rigid.h"

/* A site of level 1 is built from atoms alone, and one of level n + 1 also from sites up to n. */
enum { MAX_SITE_LEVELS = 4 };

/* Makes the site of each four-site water the last atom of its group. Sets *levels to the level of
 * every other site, and 0 for the rest. Returns NULL, or the name of what Sundog would need. */
const char *molecule_find_sites(const topology *top, const molecule_type *type, arena *pool,
                                molecule_groups *groups, int **levels);

#endif

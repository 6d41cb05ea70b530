/* Every stage that is written once, for the file of a back end that wraps them. */
#ifndef SUNDOG_STAGES_SHARED_H
#define SUNDOG_STAGES_SHARED_H

#include "stages/assign.h"
#include "stages/cells.h"
#include "stages/chains.h"
#include "stages/clocks.h"
#include "stages/descent.h"
#include "stages/ghosts.h"
#include "stages/globals.h"
#include "stages/group_energies.h"
#include "stages/listed.h"
#include "stages/motion.h"
#include "stages/neighbours.h"
#include "stages/partners.h"
#include "stages/reset.h"
#include "stages/sites.h"
#include "stages/sort.h"
#include "stages/stages.h"
#include "stages/update.h"

#endif

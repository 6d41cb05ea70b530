/* The values that the stages read and that no step changes, from the input and the plan. */
#ifndef SUNDOG_RUN_CONSTANTS_H
#define SUNDOG_RUN_CONSTANTS_H

#include "run/engine.h"

void constants_set(engine *e, const engine_input *in);
/* Those among them that a revised plan can change. */
void constants_follow_plan(engine *e);

#endif

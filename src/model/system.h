/* Everything in a run input, as plain data. */
#ifndef SUNDOG_MODEL_SYSTEM_H
#define SUNDOG_MODEL_SYSTEM_H

#include "base/box.h"
#include "base/memory.h"
#include "model/settings.h"
#include "model/topology.h"

typedef struct {
    arena memory; /* owns all that the other members point to */
    const char *written_by;
    int file_version;
    bool double_precision;
    run_settings settings;
    topology top;
    periodic_box box;
    vec3 *x; /* nm */
    vec3 *v; /* nm/ps, half a step behind x */
} md_system;

#endif

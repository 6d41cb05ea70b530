/* What a checkpoint says of the mesh, in a run that began with the prolate split. */
#ifndef SUNDOG_CORE_MESH_SECTION_H
#define SUNDOG_CORE_MESH_SECTION_H

#include "core/setup.h"

typedef struct {
    bool is_known;   /* false if the state has no such section; the rest is then zero */
    bool is_prolate; /* still */
    int grid[3];
} saved_mesh;

saved_mesh mesh_section_read(const md_state *state);

void mesh_section_declare(const setup *at);
/* After the settings' mesh has changed, in a search that has yet to be accepted. */
void mesh_section_update(engine *e, const run_settings *settings);

#endif

#include "core/mesh_section.h"

#include "model/limits.h"

enum { SAVED_IS_PROLATE, SAVED_GRID, SAVED_COUNT = SAVED_GRID + 3 };

saved_mesh mesh_section_read(const md_state *state)
{
    const state_section *section = state_find_section(state, SECTION_OF_MESH);
    if (!section || section->count != SAVED_COUNT) {
        return (saved_mesh){0};
    }
    saved_mesh saved = {true, .is_prolate = section->values[SAVED_IS_PROLATE] != 0};
    for (int axis = 0; axis < 3; axis++) {
        saved.grid[axis] = (int)fmin(fmax(section->values[SAVED_GRID + axis], 0), MAX_GRID_POINTS);
    }
    return saved;
}

static void describe(const run_settings *settings, double values[SAVED_COUNT])
{
    values[SAVED_IS_PROLATE] = settings_use_prolate(settings);
    for (int axis = 0; axis < 3; axis++) {
        values[SAVED_GRID + axis] = settings->grid[axis];
    }
}

void mesh_section_declare(const setup *at)
{
    if (settings_began_prolate(&at->sys->settings)) {
        double values[SAVED_COUNT];
        describe(&at->sys->settings, values);
        at->e->saved_mesh = setup_fresh_state(at, SECTION_OF_MESH, values, SAVED_COUNT);
    }
}

void mesh_section_update(engine *e, const run_settings *settings)
{
    double values[SAVED_COUNT];
    describe(settings, values);
    e->device->upload(e->device, e->saved_mesh, values, sizeof values);
}

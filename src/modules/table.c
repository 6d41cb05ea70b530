#include "modules/table.h"

#include "output/file_set.h"

#include <stdio.h>
#include <string.h>

/* A row for each module: NAME stands for `const module_type NAME_module`. Their hooks run in this
 * order. */
// clang-format off
#define MODULES(X) \
    X(alchemy) \
    X(pull) \
    X(awh) \
    X(field) \
    X(plumed) \
    X(rest2) \
    X(replex) \
    X(coupling) \
    X(leap_frog) \
    X(steep)
// clang-format on

#define DECLARE(name) extern const module_type name##_module;
#define ROW(name) &name##_module,

MODULES(DECLARE)

static const module_type *const table[] = {MODULES(ROW) NULL};

static const module_type *provider_of(const char *feature)
{
    for (const module_type *const *type = table; *type; type++) {
        for (const char *const *name = (*type)->provides; name && *name; name++) {
            if (strcmp(*name, feature) == 0) {
                return *type;
            }
        }
    }
    return NULL;
}

const module_type *modules_integrator(const run_settings *settings)
{
    char feature[64];
    snprintf(feature, sizeof feature, "%s = %s", choice_option(CHOICE_INTEGRATOR),
             choice_value(settings, CHOICE_INTEGRATOR));
    return provider_of(feature);
}

const module_type *const *modules_for(const run_settings *settings, arena *pool)
{
    const module_type **chosen = arena_alloc(pool, 1, sizeof table);
    int count = 0;
    for (const module_type *const *type = table; *type; type++) {
        if (!(*type)->constrain_start || *type == modules_integrator(settings)) {
            chosen[count++] = *type;
        }
    }
    return chosen;
}

static bool approach_constraints(md_system *sys, const host_tables *tables, error *err)
{
    bool has_moved = false;
    for (const module_type *const *type = table; *type; type++) {
        has_moved |=
            (*type)->approach_constraints && (*type)->approach_constraints(sys, tables, err);
    }
    return has_moved;
}

bool modules_constrain_start(md_system *sys, const host_tables *tables, error *err)
{
    enum { MOST_TURNS = 200 };
    const module_type *integrator = modules_integrator(&sys->settings);
    approach_constraints(sys, tables, err);
    for (int turn = 1; err->code == STATUS_OK && integrator->constrain_start(sys, tables, err) &&
                       turn < MOST_TURNS && approach_constraints(sys, tables, err);) {
        turn++;
    }
    return err->code == STATUS_OK;
}

bool modules_provide(const char *feature)
{
    return provider_of(feature) != NULL;
}

bool modules_check_support(const md_system *sys, const char *path, error *err)
{
    return support_check(sys, modules_provide, path, err);
}

const file_type *modules_file_type(int index)
{
    if (index < CORE_FILES) {
        return &core_file_types[index];
    }
    int passed = CORE_FILES;
    for (const module_type *const *type = table; *type; type++) {
        for (const file_type *const *file = (*type)->files; file && *file; file++) {
            if (passed++ == index) {
                return *file;
            }
        }
    }
    return NULL;
}

int modules_count_file_types(void)
{
    int count = 0;
    while (modules_file_type(count)) {
        count++;
    }
    return count;
}

#include "scaling.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The place for a new system, or NULL. */
static scaling *add_system(scaling_table *table, const char *name)
{
    if (table->count == 0 || strcmp(table->networks[table->count - 1].name, name) != 0) {
        if (table->count == MOST_NETWORKS) {
            return NULL;
        }
        network *added = &table->networks[table->count++];
        snprintf(added->name, sizeof added->name, "%s", name);
    }
    network *last = &table->networks[table->count - 1];
    return last->count < MOST_SYSTEMS ? &last->systems[last->count++] : NULL;
}

static bool read_rows(FILE *file, scaling_table *table)
{
    scaling *system = NULL;
    int expected = 1;
    for (char line[256]; fgets(line, sizeof line, file);) {
        if (line[0] == '#') {
            continue;
        }
        char name[sizeof table->networks[0].name];
        int atoms = 0;
        int nodes = 0;
        double step = 0;
        double efficiency = 0;
        if (sscanf(line, "%31s %9d %9d %lf %lf", name, &atoms, &nodes, &step, &efficiency) != 5) {
            return false;
        }
        system = expected == 1 ? add_system(table, name) : system;
        if (!system || nodes != expected || !(step > 0 && isfinite(step))) {
            return false;
        }
        system->atoms = atoms;
        system->speed[nodes] = 1e6 / step;
        system->efficiency[nodes] = efficiency;
        expected = expected % MOST_NODES + 1;
    }
    return system && expected == 1;
}

bool scaling_read(const char *path, scaling_table *table)
{
    *table = (scaling_table){0};
    FILE *file = fopen(path, "r");
    if (!file) {
        return false;
    }
    const bool whole = read_rows(file, table);
    fclose(file);
    return whole;
}

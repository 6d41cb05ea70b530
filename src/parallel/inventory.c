#include "parallel/inventory.h"

#include "parallel/machine.h"

#include <unistd.h>

/* hwloc files these under the socket, or under the machine if it finds no sockets. */
static void copy_cpu_info(hwloc_topology_t machine, const char *key, char *into)
{
    hwloc_obj_t socket = hwloc_get_obj_by_type(machine, HWLOC_OBJ_PACKAGE, 0);
    const char *text =
        hwloc_obj_get_info_by_name(socket ? socket : hwloc_get_root_obj(machine), key);
    snprintf(into, INVENTORY_NAME_SIZE, "%s", text ? text : "");
}

static inventory survey_node(const node_view *node)
{
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    for (int rank = 0; rank < node->count; rank++) {
        CPU_OR(&allowed, &allowed, &node->ranks[rank].allowed);
    }
    arena pool = {0};
    hwloc_topology_t machine = machine_load_topology();
    const cpu_list cpus = cpu_list_of(machine, &allowed, &pool);
    inventory found = {.cores = cpu_list_count_parts(cpus, LEVEL_CORE), .cpus = cpus.count};
    gethostname(found.host, sizeof found.host - 1);
    if (machine) {
        copy_cpu_info(machine, "CPUVendor", found.vendor);
        copy_cpu_info(machine, "CPUModel", found.brand);
    }
    machine_free_topology(machine);
    arena_free(&pool);
    return found;
}

inventory inventory_take(const rank_set *ranks, const node_view *node)
{
    inventory found = ranks->rank == 0 || node->own == 0 ? survey_node(node) : (inventory){0};
    found.cores = (int)ranks_sum(ranks, found.cores);
    found.cpus = (int)ranks_sum(ranks, found.cpus);
    return found;
}

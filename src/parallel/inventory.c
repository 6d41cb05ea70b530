#include "parallel/inventory.h"

#include <unistd.h>

/* hwloc files these under the socket, or under the machine if it finds no sockets. */
static void copy_cpu_info(hwloc_topology_t machine, const char *key, char *into)
{
    hwloc_obj_t socket = hwloc_get_obj_by_type(machine, HWLOC_OBJ_PACKAGE, 0);
    const char *text =
        hwloc_obj_get_info_by_name(socket ? socket : hwloc_get_root_obj(machine), key);
    snprintf(into, INVENTORY_NAME_SIZE, "%s", text ? text : "");
}

inventory inventory_take(const rank_set *ranks, hwloc_topology_t machine, const rank_place *place,
                         bool counts)
{
    inventory found = {0};
    found.cores = (int)ranks_sum(ranks, counts ? place->node_cores : 0);
    found.cpus = (int)ranks_sum(ranks, counts ? place->node_cpus : 0);
    gethostname(found.host, sizeof found.host - 1);
    if (machine) {
        copy_cpu_info(machine, "CPUVendor", found.vendor);
        copy_cpu_info(machine, "CPUModel", found.brand);
    }
    return found;
}

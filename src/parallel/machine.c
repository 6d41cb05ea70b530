#include "parallel/machine.h"

#include "device/cuda/backend.h"

#include <ctype.h>
#include <hwloc/glibc-sched.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { BUS_ID_SIZE = 32 };

hwloc_topology_t machine_load_topology(void)
{
    hwloc_topology_t machine = NULL;
    if (hwloc_topology_init(&machine) != 0) {
        return NULL;
    }
    hwloc_topology_set_all_types_filter(machine, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(machine, HWLOC_OBJ_PACKAGE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_type_filter(machine, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
    /* The NUMA nodes within a socket hang from these. */
    hwloc_topology_set_type_filter(machine, HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
    hwloc_topology_set_flags(machine, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    /* It would move this thread to each CPU in turn, to learn what Linux has told already. */
    hwloc_topology_set_components(machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (hwloc_topology_load(machine) != 0) {
        hwloc_topology_destroy(machine);
        return NULL;
    }
    return machine;
}

void machine_free_topology(hwloc_topology_t machine)
{
    if (machine) {
        hwloc_topology_destroy(machine);
    }
}

/* If OpenMP has places, it has tied this thread to the first of them before main. */
static cpu_set_t allowed_cpus(void)
{
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int place = 0; place < omp_get_num_places(); place++) {
        int cpus[CPU_SETSIZE];
        const int count = omp_get_place_num_procs(place);
        if (count <= CPU_SETSIZE) {
            omp_get_place_proc_ids(place, cpus);
            for (int i = 0; i < count; i++) {
                CPU_SET((size_t)cpus[i], &allowed);
            }
        }
    }
    return allowed;
}

/* From sysfs, since hwloc would look at every device of the machine. */
static void find_cpus_near(const char *bus_id, cpu_set_t *near)
{
    char text[4096];
    snprintf(text, sizeof text, "/sys/bus/pci/devices/%s/local_cpulist", bus_id);
    FILE *file = fopen(text, "re");
    if (!file) {
        return;
    }
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    if (cpus && fscanf(file, "%4095s", text) == 1 && hwloc_bitmap_list_sscanf(cpus, text) == 0) {
        hwloc_cpuset_to_glibc_sched_affinity(NULL, cpus, near, sizeof *near);
    }
    hwloc_bitmap_free(cpus);
    fclose(file);
}

/* A launcher may show each rank other GPUs under the same numbers, so a GPU goes by its bus id.
 * Only CUDA_VISIBLE_DEVICES tells the MIG instances of one card apart. */
static void name_gpu(int gpu, const char *bus_id, char name[GPU_NAME_SIZE])
{
    const char *entry = getenv("CUDA_VISIBLE_DEVICES");
    for (int skipped = 0; entry && skipped < gpu; skipped++) {
        entry = strchr(entry, ',');
        entry = entry ? entry + 1 : NULL;
    }
    if (entry && (!bus_id[0] || strncmp(entry, "MIG-", 4) == 0)) {
        snprintf(name, GPU_NAME_SIZE, "%.*s", (int)strcspn(entry, ","), entry);
    } else if (bus_id[0]) {
        snprintf(name, GPU_NAME_SIZE, "%s", bus_id);
    } else {
        snprintf(name, GPU_NAME_SIZE, "%d", gpu);
    }
}

void machine_view(int gpu_count, rank_view *view)
{
    *view = (rank_view){.allowed = allowed_cpus(), .gpu_count = int_min(gpu_count, MAX_GPU_IDS)};
    for (int gpu = 0; gpu < view->gpu_count; gpu++) {
        char bus_id[BUS_ID_SIZE] = "";
        if (!cuda_device_bus_id(gpu, bus_id, sizeof bus_id)) {
            bus_id[0] = '\0';
        }
        for (char *c = bus_id; *c; c++) {
            *c = (char)tolower((unsigned char)*c);
        }
        name_gpu(gpu, bus_id, view->gpus[gpu].name);
        find_cpus_near(bus_id, &view->gpus[gpu].near);
    }
}

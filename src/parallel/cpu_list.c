#include "parallel/cpu_list.h"

bool cpus_include(const cpu_set_t *set, int number)
{
    return CPU_ISSET((size_t)number, set);
}

bool cpus_overlap(const cpu_set_t *a, const cpu_set_t *b)
{
    cpu_set_t both;
    CPU_AND(&both, a, b);
    return CPU_COUNT(&both) > 0;
}

static int first_cpu_of(hwloc_topology_t machine, hwloc_obj_type_t type, hwloc_obj_t pu, int none)
{
    const struct hwloc_obj *parent = hwloc_get_ancestor_obj_by_type(machine, type, pu);
    return parent ? hwloc_bitmap_first(parent->cpuset) : none;
}

cpu_list cpu_list_of(hwloc_topology_t machine, const cpu_set_t *set, arena *pool)
{
    cpu_entry *cpus = ARENA_NEW(pool, cpu_entry, CPU_COUNT(set));
    int count = 0;
    cpu_set_t left = *set;
    hwloc_obj_t pu = NULL;
    while (machine && (pu = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, pu))) {
        const int number = (int)pu->os_index;
        if (cpus_include(&left, number)) {
            CPU_CLR((size_t)number, &left);
            cpus[count++] = (cpu_entry){number,
                                        {first_cpu_of(machine, HWLOC_OBJ_CORE, pu, number),
                                         hwloc_bitmap_first(pu->nodeset),
                                         first_cpu_of(machine, HWLOC_OBJ_PACKAGE, pu, -1)}};
        }
    }
    for (int number = 0; number < CPU_SETSIZE; number++) {
        if (cpus_include(&left, number)) {
            cpus[count++] = (cpu_entry){number, {number, -1, -1}};
        }
    }
    return (cpu_list){cpus, count};
}

cpu_set_t cpu_list_to_set(cpu_list list)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    for (int i = 0; i < list.count; i++) {
        CPU_SET((size_t)list.at[i].number, &set);
    }
    return set;
}

bool cpu_list_starts_part(cpu_list list, int i, cpu_level of)
{
    bool starts = i == 0;
    for (int above = (int)of; above < LEVEL_NODE && !starts; above++) {
        starts = list.at[i].within[above] != list.at[i - 1].within[above];
    }
    return starts;
}

int cpu_list_count_parts(cpu_list list, cpu_level of)
{
    int parts = 0;
    for (int i = 0; i < list.count; i++) {
        parts += cpu_list_starts_part(list, i, of);
    }
    return parts;
}

cpu_list cpu_list_take_parts(cpu_list list, cpu_level of, int first, int end)
{
    cpu_list taken = {list.at, 0};
    for (int i = 0, part = -1; i < list.count; i++) {
        part += cpu_list_starts_part(list, i, of);
        taken.at += part < first;
        taken.count += part >= first && part < end;
    }
    return taken;
}

void cpus_print(FILE *out, const cpu_set_t *set)
{
    fputs(CPU_COUNT(set) == 1 ? "core" : "cores", out);
    char separator = ' ';
    for (int number = 0; number < CPU_SETSIZE; number++) {
        if (cpus_include(set, number) && (number == 0 || !cpus_include(set, number - 1))) {
            fprintf(out, "%c%d", separator, number);
            separator = ',';
        } else if (cpus_include(set, number) && !cpus_include(set, number + 1)) {
            fprintf(out, "-%d", number);
        }
    }
}

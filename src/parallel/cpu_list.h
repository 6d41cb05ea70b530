/* Sets of CPUs, and how they fall into cores, NUMA nodes and sockets. A CPU is a hardware thread,
 * by the operating system's number. */
#ifndef SUNDOG_PARALLEL_CPU_LIST_H
#define SUNDOG_PARALLEL_CPU_LIST_H

#include "base/memory.h"

#include <hwloc.h>
#include <sched.h>
#include <stdio.h>

typedef enum { LEVEL_CORE, LEVEL_NUMA, LEVEL_SOCKET, LEVEL_NODE } cpu_level;

typedef struct {
    int number;
    int within[LEVEL_NODE]; /* equal for the CPUs of one core, NUMA node or socket */
} cpu_entry;

/* In the topology's order, in which each core, NUMA node and socket is a run of neighbours. */
typedef struct {
    const cpu_entry *at;
    int count;
} cpu_list;

bool cpus_include(const cpu_set_t *set, int number);

bool cpus_overlap(const cpu_set_t *a, const cpu_set_t *b);

void cpus_print(FILE *out, const cpu_set_t *set);

cpu_list cpu_list_of(hwloc_topology_t machine, const cpu_set_t *set, arena *pool);

cpu_set_t cpu_list_to_set(cpu_list list);

bool cpu_list_starts_part(cpu_list list, int i, cpu_level of);

int cpu_list_count_parts(cpu_list list, cpu_level of);

/* The list's cores, NUMA nodes or sockets from `first` to before `end`. */
cpu_list cpu_list_take_parts(cpu_list list, cpu_level of, int first, int end);

#endif

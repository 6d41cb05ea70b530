#include "cli/commands.h"
#include "device/cpu/instruction_sets.h"
#include "device/cuda/backend.h"
#include "options/testing.h"

#include <halo.h>
#include <mpi.h>
#include <stdio.h>

static void print_instruction_sets(void)
{
    instruction_set chosen = INSTRUCTION_SETS;
    instruction_set_choose(testing_read().instruction_set, &chosen, &(error){0});
    printf("Instruction sets:");
    for (instruction_set set = 0; set < INSTRUCTION_SETS; set++) {
        printf("%s %s%s", set > 0 ? "," : "", instruction_set_name(set),
               set == chosen ? " (in use here)" : "");
    }
    putchar('\n');
}

static void print_transports(void)
{
    const char *separator = "Transports:       ";
    for (halo_transport each = HALO_TRANSPORT_AUTO + 1; halo_transport_name(each); each++) {
        if (halo_transport_traits(each) & HALO_TRAIT_BUILT) {
            printf("%s%s", separator, halo_transport_name(each));
            separator = ", ";
        }
    }
    putchar('\n');
}

static void print_mpi(void)
{
    char text[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    MPI_Get_library_version(text, &length);
    text[strcspn(text, ",\n")] = '\0';
    for (char *tab = strchr(text, '\t'); tab; tab = strchr(tab, '\t')) {
        *tab = ' ';
    }
    printf("MPI:              %s\n", text);
}

void command_version(void)
{
    const char *cuda = cuda_describe_build();
    printf("Sundog %s\n", SUNDOG_VERSION);
    printf("Back ends:        cpu%s%s\n", cuda ? ", " : "", cuda ? cuda : "");
    print_instruction_sets();
    print_transports();
    print_mpi();
}

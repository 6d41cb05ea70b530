#include "cli/commands.h"
#include "cpu/kernels.h"
#include "cuda/backend.h"

#include <mpi.h>
#include <stdio.h>

static void print_instruction_sets(void)
{
    const cpu_kernels *chosen = cpu_kernels_choose(&(error){0});
    printf("Instruction sets:");
    for (int i = 0; cpu_kernels_built(i); i++) {
        printf("%s %s%s", i > 0 ? "," : "", cpu_kernels_built(i)->name,
               cpu_kernels_built(i) == chosen ? " (in use here)" : "");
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
    printf("Transports:       direct, %smpi, mpi-stream, mpi-kernel\n",
           SUNDOG_HAS_NVSHMEM ? "nvshmem, " : "");
    print_mpi();
}

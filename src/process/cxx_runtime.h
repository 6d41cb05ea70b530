/* A process has one libstdc++, the first that anything loads, and CUDA, MPI and hwloc load the
 * system's. A PLUMED from conda brings a newer one, and does not load with the older. */
#ifndef SUNDOG_PROCESS_CXX_RUNTIME_H
#define SUNDOG_PROCESS_CXX_RUNTIME_H

/* If a newer libstdc++ lies beside that library, starts the program again with it preloaded.
 * Otherwise it returns. Nothing may have been done yet. */
void cxx_runtime_suit(const char *library, char **argv);

#endif

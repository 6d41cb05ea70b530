/* A kernel that keeps all but a few multiprocessors to itself, as another process may under MPS. */
#ifndef HALO_CROWD_H
#define HALO_CROWD_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Calls `work` while the crowd is there. False if that took so long that the crowd had to leave. */
bool crowd_during(void (*work)(const void *), const void *argument);

#ifdef __cplusplus
}
#endif

#endif

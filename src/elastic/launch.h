/* One start of some ranks, as their supervisor sees it. control.h has the protocol. */
#ifndef SUNDOG_ELASTIC_LAUNCH_H
#define SUNDOG_ELASTIC_LAUNCH_H

#include "elastic/control.h"
#include "elastic/process.h"

/* Starts as {0}. */
typedef struct {
    bool is_open;
    control_path folder;
    int lock;
    pid_t child; /* not positive once it has ended */
    int status;  /* then */
    char program[64];
} launch;

/* Makes the folder. launch_close must follow, unless this fails. */
bool launch_open(launch *l, error *err);
/* Adds to the command's settings. */
void launch_start(launch *l, command *what);
bool launch_has_ended(launch *l);

/* Whether a rank has reported one. */
bool launch_outcome(const launch *l, int run, error *outcome);
/* Why it has ended without. */
void launch_explain_silence(const launch *l, error *err);

/* Ends what still runs. */
void launch_close(launch *l);

/* Begins a command with the launcher of Sundog's MPI. Sundog's own words are to follow. */
void launch_use_mpiexec(command *what, int ranks);
/* The same, for ranks on this machine. */
void launch_use_local_mpiexec(command *what, int ranks);

#endif

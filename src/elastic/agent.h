/* Starting one MPI world on the nodes of several Slurm jobs. mpiexec is given a list of hosts, and
 * in place of ssh an agent, which reaches each host by a step of the job that holds it. */
#ifndef SUNDOG_ELASTIC_AGENT_H
#define SUNDOG_ELASTIC_AGENT_H

#include "elastic/process.h"

typedef struct {
    char host[256];
    char job[32];
} held_node;

/* Begins a command. `folder` is the launch's. */
void agent_use_mpiexec(command *what, const held_node *nodes, int count, int ranks_per_node,
                       const char *folder);
/* The same with plain srun, for the first nodes of this job alone. */
void agent_use_srun(command *what, const held_node *nodes, int count, int ranks_per_node);

/* The agent, with ssh's arguments. It returns only if they are wrong. */
void agent_connect(int argc, char **argv, error *err);
/* Its other end, which runs the launcher's line as sshd would. */
_Noreturn void agent_enter(const char *line);

#endif

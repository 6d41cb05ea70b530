/* What a sundog_sim holds, on one rank. */
#ifndef SUNDOG_SIM_HANDLE_H
#define SUNDOG_SIM_HANDLE_H

#include "loop/loop.h"
#include "sim/preparation.h"

#include <locale.h>

struct sundog_sim {
    memory_owner memory;
    locale_t locale; /* "C" */
    arena pool;
    error failure;    /* of the run, after which it cannot go on */
    error refusal;    /* of a call that has changed nothing */
    bool is_stranded; /* this rank has run out of memory, and left a call without the others */
    bool had_writer;  /* when its outputs were closed */
    bool has_ended;   /* the files are complete */

    bool owns_job; /* its communicator */
    rank_set job;
    rank_set domains; /* the ranks that have one; the count is 0 on any other */
    preparation p;
    schedule steps; /* as they were asked for */
    backend *device;
    replanner replanner;
    outputs *out; /* NULL on all ranks but the first, and once the run has ended */
    checkpointer checkpoints;
    stepper stepper;
    loop loop;

    /* For evaluations. */
    energy_table energies;
    sundog_term *terms;
};

#endif

/* libsundog: molecular dynamics from GROMACS run inputs. The manual's library.md is the guide.
 *
 * A process may hold any number of simulations. Each may be used from any thread, by one thread at
 * a time. With several ranks, every call but sundog_error is collective. The library never exits,
 * prints or changes the working directory.
 *
 * Units are GROMACS's: nm, ps and kJ/mol. */
#ifndef SUNDOG_H
#define SUNDOG_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sundog_sim sundog_sim;

/* These are the exit statuses of the sundog program too. */
typedef enum {
    SUNDOG_OK = 0,
    SUNDOG_STOPPED = 1,     /* on request; dynamics has written a checkpoint */
    SUNDOG_BAD_INPUT = 2,   /* a wrong argument, or a missing or damaged file */
    SUNDOG_UNSUPPORTED = 3, /* a valid input that needs a feature which Sundog lacks */
    SUNDOG_FAILED = 4       /* every later call on this simulation fails in the same way */
} sundog_status;

typedef enum { SUNDOG_NOTE, SUNDOG_WARNING } sundog_message_kind;

typedef struct {
    int64_t first_step, last_step; /* that were asked for; the last is -1 if there is no end */
    int64_t step;                  /* the latest that is done */
    double seconds_per_step, ns_per_day;
    bool is_last;
} sundog_progress;

/* Each may be NULL. They are called on the thread that has called the library, and must not call it
 * for the same simulation. That thread's locale is "C" meanwhile. */
typedef struct {
    /* On the first rank. The text is one or more whole lines, and lasts only for the call. */
    void (*message)(void *context, sundog_message_kind kind, const char *text);
    /* On the first rank, about once for each pair search of dynamics. */
    void (*progress)(void *context, const sundog_progress *progress);
    /* On every rank, as often. If any returns true, the run ends with SUNDOG_STOPPED. */
    bool (*should_stop)(void *context);
    void *context;
} sundog_callbacks;

/* Members that are zero ask for the default. */
typedef struct {
    const char *input;          /* the .tpr; by default the options name it */
    const char *folder;         /* for all relative names; the working directory at creation */
    const char *const *options; /* words as after `sundog mdrun`, up to a NULL */
    const void *communicator;   /* points to an MPI_Comm; one rank, which needs no MPI_Init */
    sundog_callbacks callbacks;
} sundog_config;

/* Reads the input, starts the device and opens the output files. Copies what it needs of config.
 * *sim is set even after a failure, for sundog_error, and sundog_destroy must follow. */
sundog_status sundog_create(const sundog_config *config, sundog_sim **sim);

/* Closes the files and releases everything. It writes neither a checkpoint nor a final structure,
 * and drops the output of steps that were not waited for. Accepts NULL. */
void sundog_destroy(sundog_sim *sim);

/* One line on the latest call that failed, or "". It lasts until the next call. */
const char *sundog_error(const sundog_sim *sim);

/* Starts so many more steps of dynamics, which may not pass the run's last step. It waits for the
 * device only at pair searches, so it may return while the last steps are under way. */
sundog_status sundog_enqueue(sundog_sim *sim, int64_t steps);

/* Returns when those steps are done, and their output is in the files. The calls below wait too. */
sundog_status sundog_wait(sundog_sim *sim);

/* Does all that is left of the dynamics, the minimisation or the rerun, and completes the files as
 * `sundog mdrun` does. Afterwards the state can still be read and evaluated. In dynamics it is one
 * step past the final structure, since the last step moves the atoms too. */
sundog_status sundog_run(sundog_sim *sim);

/* Writes the checkpoint of the present step of dynamics, and returns when it is on the disk. */
sundog_status sundog_checkpoint(sundog_sim *sim);

typedef struct {
    int atoms;
    int64_t step; /* the next to be done */
    double time;
    double box[3][3]; /* a vector in each row */
    /* The caller's arrays, with x, y and z of each atom in the input's order; or NULL. Molecules
     * may be split by the box. Velocities are half a step behind positions, as in GROMACS. */
    float *positions, *velocities;
} sundog_state;

/* Fills the members, and those arrays that are not NULL. */
sundog_status sundog_get_state(sundog_sim *sim, sundog_state *state);

/* For dynamics. Replaces the box, and the positions and the velocities unless they are NULL. The
 * step and the time stay. Positions must meet the constraints, and virtual sites are placed anew.
 * With PME, the box may be at most a quarter longer than the input's along each axis.
 * After SUNDOG_BAD_INPUT or SUNDOG_UNSUPPORTED nothing has changed. */
sundog_status sundog_set_state(sundog_sim *sim, const sundog_state *state);

typedef struct {
    const char *name, *unit; /* as in an .edr file */
    double value;
} sundog_term;

typedef struct {
    float *forces; /* the caller's array, like positions; or NULL */
    double potential;
    /* The parts of the potential energy. They last until the next call. */
    int term_count;
    const sundog_term *terms;
} sundog_evaluation;

/* Finds the energies and the forces at the present positions. It writes nothing and changes
 * nothing. Forces that are not finite fail the simulation, as in a step. */
sundog_status sundog_evaluate(sundog_sim *sim, sundog_evaluation *found);

#ifdef __cplusplus
}
#endif

#endif

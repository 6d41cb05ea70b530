/* The runs of -multidir, as one rank knows them. */
#ifndef SUNDOG_CLI_RUN_SET_H
#define SUNDOG_CLI_RUN_SET_H

#include "elastic/roster.h"
#include "ensemble/profile.h"
#include "formats/file_lock.h"
#include "parallel/hardware.h"
#include "parallel/replicas.h"

/* What every rank knows of a run once it has been checked. All are numbers, to be shared as such.
 */
typedef struct {
    int64_t atoms, is_dynamics, input_step, first_step, last_step;
    int64_t resumes, part;
    int64_t ending;                      /* a log_ending, of the part that it resumes from */
    int64_t has_previous, previous_step; /* of its checkpoints, if that has been looked for */
    int64_t has_young_log;               /* of a first part, with one checkpoint at most */
    int64_t is_complete;                 /* so it is not run again */
    int64_t is_coupled;
    int64_t last_turn; /* with -cpi: when it last wrote, in ns since 1970; or 0 */
    int64_t awh_sample_interval, awh_samples_per_update, awh_output_interval;
    replica_profile profile; /* with -replex; its bytes pass for numbers */
} run_facts;

/* A bias that a run is willing to share. */
typedef struct {
    int group;         /* positive */
    int64_t signature; /* not negative, and the same in all runs of the group */
} walker_offer;

/* A run that this rank takes part in. */
typedef struct {
    int number; /* of its directory */
    arena pool;
    char *label; /* the directory, fit to be printed */
    bool is_rehearsed;
    walker_offer *offers;
    int offer_count;
    const char *checkpoint; /* in place of that of -cpi; or NULL */
    bool starts_afresh;     /* in spite of -cpi */
    name_lock reservation;  /* while it waits its turn */
    replica in_step;        /* without a set if it is on its own */
    replica *walkers;
    int walker_count;
    error outcome;
} member;

/* Must stay in place. */
typedef struct {
    const run_options *whole;
    int argc;
    char **argv;
    const rank_set *job;
    int count;                 /* of directories */
    bool has_threads;          /* each run is a thread of one rank */
    rank_set ranks;            /* of each of this rank's runs */
    run_options rank_options;  /* those of the whole, with what this rank shares of its node */
    hardware_choice hardware;  /* with threads: what the process would take for a single run */
    struct batch_set *batches; /* NULL without threads */
    roster_entry *roster;      /* for each directory; NULL unless the set is elastic */
    member *members;           /* for each directory */
    int *first_ranks;          /* of the job, for each directory; they never fall */
    member *own;               /* a stretch of the members, which may be empty */
    int own_count;
    int own_to_run;   /* of those, the ones that are not complete */
    run_facts *facts; /* for each directory */
    bool has_coupled;
    bool takes_turns;    /* this rank does not start all its runs at once */
    int64_t common_step; /* that runs go back to */
    pthread_mutex_t mpi_lock;
    arena pool;
} run_set;

/* Whether the runs are threads: on fewer ranks than directories, and in an elastic set. */
bool run_set_has_threads(const run_options *whole, long ranks);
/* For a process whose runs are threads, before it starts CUDA. */
void run_set_precede_cuda(void);

/* Collective. run_set_close must follow, even after a failure. */
bool run_set_open(run_set *set, const run_options *whole, int argc, char **argv,
                  const rank_set *job, error *err);
void run_set_close(run_set *set);

/* With threads, gives each rank a block of directories with an equal share of the runs that are not
 * complete. It is the same on all ranks, and returns whether any run has moved. */
bool run_set_spread(run_set *set);

/* The job rank of that run's first rank. */
int run_set_first_rank(const run_set *set, int number);

/* The options of one run. `pool` holds them. */
bool run_set_options(const run_set *set, member *m, arena *pool, run_options *options);

/* Starts work(context) in a thread, which ends the job if it runs out of memory outside a
 * simulation. The struct must stay in place until the thread has been joined. */
typedef struct {
    void (*work)(void *context);
    void *context;
    memory_owner *memory;
    pthread_t id;
} set_thread;
bool set_thread_start(set_thread *thread, void (*work)(void *context), void *context);

/* Collective. Calls `visit` for each of this rank's runs, several at a time, and then tells every
 * rank their facts. Fails like run_set_agree, and after many failures leaves the other runs out. */
bool run_set_visit(run_set *set, void (*visit)(run_set *set, member *m), error *err);

/* Collective, once all ranks have arrived. Gives each the worst outcome of the runs, after the name
 * of its directory. Of equal ones the first stands. That of a run which another has deserted counts
 * only if there is no other failure. */
bool run_set_agree(const run_set *set, error *err);

#endif

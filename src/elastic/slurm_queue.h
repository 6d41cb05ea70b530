/* Slurm's commands, and what they answer. */
#ifndef SUNDOG_ELASTIC_SLURM_QUEUE_H
#define SUNDOG_ELASTIC_SLURM_QUEUE_H

#include "elastic/process.h"

/* The start of every expander's name. The number of its supervisor's job follows. */
#define EXPANDER_NAME "sundog-expander-"

typedef enum { JOB_GONE, JOB_QUEUED, JOB_RUNNING } job_state;

typedef struct {
    const char *number;
    job_state state;
    bool lacks_nodes;                /* it is queued for no other reason */
    const char *nodes;               /* as Slurm abbreviates them */
    double seconds_left, time_limit; /* INFINITY for none */
} slurm_job;

typedef struct {
    int count;
    slurm_job *jobs;
} slurm_jobs;

/* This user's. */
bool slurm_list_jobs(arena *pool, slurm_jobs *found, error *err);
/* One that is not listed has gone. */
slurm_job slurm_find_job(const slurm_jobs *found, const char *number);
/* False if Slurm does not say. */
bool slurm_job_has_ended(const char *number);

/* Whether Slurm has started this job before. */
bool slurm_job_is_requeued(void);

/* Empty on failure. */
word_list slurm_list_hosts(arena *pool, const char *nodes, error *err);

typedef struct {
    int idle;      /* nodes, those that soon will be included */
    int first_job; /* the nodes of the first job that waits for some; 0 if none does */
} slurm_demand;

/* In this job's partition. It overlooks expanders, and the job `ignored`. Zeros if Slurm does not
 * say. */
slurm_demand slurm_read_demand(const char *ignored);

/* The options of sbatch for nodes like those of this job, which has that number. */
bool slurm_describe_job(const char *number, word_list *options, error *err);

/* Submits a job that runs `program`. Returns its number, in the pool of `options`, or NULL. */
const char *slurm_submit(const word_list *options, const word_list *program, error *err);

/* A job's number, or any other word that makes scancel choose among this user's jobs. */
bool slurm_cancel(const char *which);

#endif

/* Which size a run should have. It is a pure function of what it is told: no clock, no files, no
 * random numbers. A size counts nodes, or ranks for the local launcher. */
#ifndef SUNDOG_ELASTIC_POLICY_H
#define SUNDOG_ELASTIC_POLICY_H

#include "base/portable.h"
#include "elastic/policy_window.h"
#include "elastic/set_load.h"

typedef struct {
    int least, most;
    double target; /* of the communication efficiency */
} policy_settings;

/* What is known at the end of one sample of the run. */
typedef struct {
    int size;           /* on which the sample ran */
    double seconds;     /* that it covers */
    double speed;       /* steps per second */
    double efficiency;  /* of communication */
    double steps_left;  /* INFINITY for a run without an end */
    double resize_cost; /* seconds, of the last resize, or else of the run's start */
    int held;           /* nodes at hand, those in use included */
    int awaited;        /* further nodes that would let a waiting job start; 0 if none waits */
    /* NULL for a single run. A set counts each step once for each atom, and has no efficiency. */
    const set_load *set;
    int ranks_per_node; /* for a set */
} policy_sample;

typedef enum {
    REASON_NONE,
    REASON_START,
    REASON_PLAN,
    REASON_EFFICIENT,   /* growth, as the efficiency is above the target */
    REASON_INEFFICIENT, /* it is below */
    REASON_NO_GAIN,     /* a growth is undone */
    REASON_TRIAL,       /* a smaller size is tried */
    REASON_TRIAL_LOST,  /* and was too much slower */
    REASON_OTHERS_WAIT,
    REASON_NODE_LOST,
    REASON_SIZE_FAILED, /* a new size could not be run */
    REASON_TIME_LIMIT,
    REASON_SPREAD,     /* growth, as a set's runs fill more nodes */
    REASON_RUNS_ENDED, /* they fill fewer */
    REASON_REBALANCE,  /* they are dealt out again, on the same size */
    REASON_COUNT,
} resize_reason;

typedef struct {
    int size;             /* to run on from now; at most `held` */
    int wanted;           /* to hold or to queue for; at least `size` */
    resize_reason reason; /* if `size` is a new one */
} policy_decision;

/* The run since it came to its size. */
typedef struct {
    int size;
    double since;
    int samples; /* with figures or without */
    int skipped; /* as warm-up */
    policy_window speeds, efficiencies;
} policy_stay;

/* The last resize that was decided, until it has been judged. */
typedef struct {
    policy_decision decision;
    int from;
    double speed; /* before it */
    int repeats;  /* of the decision, while it was not yet carried out */
} policy_move;

/* A size that was found wrong. */
typedef struct {
    int size;
    int repeats; /* of this finding */
    double until;
} policy_finding;

/* Plain data, which a successor job copies. The settings may be narrowed between two
 * decisions, and only policy.c reads the rest. */
typedef struct {
    policy_settings settings;
    double clock; /* seconds that the samples covered; all times here are on it */
    policy_stay stay;
    policy_move move;
    policy_finding too_small, too_large;
    int asked;         /* the size that it is queuing for, or 0 */
    double idle_since; /* when no node was last idle */
    double rest_until; /* no nodes are asked for before */
    int held, needed;  /* for so many samples in a row, some of those held were awaited */
} policy;

policy policy_start(policy_settings settings);

/* A decision takes a moment to carry out, and may fail. So the next sample can have any size, even
 * one below the least. */
policy_decision policy_decide(policy *p, const policy_sample *sample);

/* In snake case, as the ledger has it. */
const char *resize_reason_name(resize_reason reason);

#endif

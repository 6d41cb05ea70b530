/* What a run chose and how fast it went: for people, and as JSON for programs. */
#ifndef SUNDOG_SIM_SUMMARY_H
#define SUNDOG_SIM_SUMMARY_H

#include "loop/loop.h"
#include "sim/preparation.h"

typedef struct {
    const preparation *p;
    const schedule *steps;
    const engine *e;
    const checkpointer *checkpoints;
} run_summary;

void summary_print_choices(FILE *out, const run_summary *run);

/* A table of the time in each stage. */
void summary_print_times(FILE *out, const run_summary *run, const loop_result *result);
/* A line, if there are several domains. */
void summary_print_efficiency(FILE *out, const run_summary *run, const loop_result *result);
/* mdrun's Time and Performance lines. */
void summary_print_speed(FILE *out, const run_summary *run, const loop_result *result);

bool summary_write_json(const run_summary *run, const loop_result *result, error *err);

#endif

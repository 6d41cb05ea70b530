/* The text of the log. Where people's scripts read mdrun's, this has the same layout. */
#ifndef SUNDOG_OUTPUT_LOG_H
#define SUNDOG_OUTPUT_LOG_H

#include "output/energies.h"

/* A few lines on what an input holds. `sundog inspect` prints the same. */
void log_describe_system(FILE *out, const md_system *sys);

/* "<event> mdrun on rank 0 <date>" */
void log_milestone(FILE *out, const char *event);

void log_energies(FILE *out, const energy_table *table, int64_t step, double time);

/* The conserved energy at the first and the latest record. */
typedef struct {
    bool has_begun;
    double first_time, first_value, last_time, last_value;
} drift_record;

/* `end` is the step after the last. */
void log_averages(FILE *out, const energy_table *table, const drift_record *drift, int64_t end);

#endif

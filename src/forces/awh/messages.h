/* What AWH says in the log, and when it stops a run. */
#ifndef SUNDOG_FORCES_AWH_MESSAGES_H
#define SUNDOG_FORCES_AWH_MESSAGES_H

#include "forces/awh/biases.h"

/* `number` counts the biases from 1. */
void bias_introduce(FILE *log, const host_bias *b, int number);
/* `sums` are those of the bias, in a record. */
void bias_tell_events(FILE *log, const host_bias *b, int number, const double *sums, double time);

const char *bias_explain_fault(const host_bias *b, const module_fault *what, arena *pool);

#endif

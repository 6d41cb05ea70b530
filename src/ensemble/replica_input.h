/* What -replex and -rest2 make of a run's input. */
#ifndef SUNDOG_ENSEMBLE_REPLICA_INPUT_H
#define SUNDOG_ENSEMBLE_REPLICA_INPUT_H

#include "ensemble/profile.h"
#include "model/state.h"

/* For an input that has just been read and found to be supported. Without those options it does
 * nothing. Otherwise it describes the input, scales its solute, and gives it noise of its own. */
bool replica_input_prepare(md_system *sys, const run_options *options, replica_profile *profile,
                           error *err);

/* Fails unless the state of that checkpoint was made with the same scaling, or with none either. */
bool replica_input_check_scaling(const md_system *sys, const md_state *resumed, const char *path,
                                 error *err);

#endif

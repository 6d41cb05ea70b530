/* Runs a trial on a GPU. */
#ifndef HALO_TRIAL_KERNEL_H
#define HALO_TRIAL_KERNEL_H

#include "trials.h"

#ifdef __cplusplus
extern "C" {
#endif

void trial_launch(const harness *h, const trial_job *job);

#ifdef __cplusplus
}
#endif

#endif

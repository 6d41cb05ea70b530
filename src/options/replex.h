/* The options of replica exchange, besides its interval. */
#ifndef SUNDOG_OPTIONS_REPLEX_H
#define SUNDOG_OPTIONS_REPLEX_H

#include <stdbool.h>

enum { SEED_FROM_INPUT = -1 };

typedef struct {
    int trials; /* of any two replicas in each attempt; 0 for neighbours */
    int seed;
    bool between_hamiltonians;
    const char *solute; /* the group of -rest2; NULL without it */
    const char *index;  /* the file that has it; NULL without -n */
    double hottest;     /* K, of the last replica's solute */
} replex_options;

/* Whether a replica must find the energy of another's state itself. */
static inline bool replex_options_evaluate(const replex_options *options)
{
    return options->between_hamiltonians || options->solute;
}

#endif

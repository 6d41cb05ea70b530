/* What a replica tells the others about its input, and whether such inputs can be exchanged. */
#ifndef SUNDOG_ENSEMBLE_PROFILE_H
#define SUNDOG_ENSEMBLE_PROFILE_H

#include "ensemble/traits.h"
#include "options/options.h"

/* Plain data, which may be sent as bytes. */
typedef struct replica_profile {
    input_traits traits;
    int64_t seed;
    double temperature; /* K */
    int lambda_state;   /* negative if it has none */
    double mass_lambda;
    bool pulls_changing_masses; /* so that a centre of mass depends on lambda */
    bool has_barostat, has_berendsen_thermostat;
    /* The barostat works against pressure V - tension A, in bar and bar nm, unless it is uneven:
     * then no function of the box gives its work. */
    bool is_uneven;
    double pressure, tension;
    matrix reference_pressures;
    matrix fixed_box; /* nm; 0 for an element that the barostat changes */
} replica_profile;

/* Of the input as it was read. `is_solute` is for each atom, or NULL.
 * Fails unless the input holds one temperature, and with an exchange if it has what no replica may.
 */
bool profile_make(const md_system *sys, const run_options *options, const bool *is_solute,
                  replica_profile *profile, error *err);

/* kJ/mol that it takes to make room for this box. */
double profile_work(const replica_profile *profile, const matrix *box);

/* What differs between the replicas, apart from the Hamiltonian. */
typedef struct {
    bool temperature, lambda, pressure;
} ladder_kind;

ladder_kind profiles_ladder(const replica_profile *all, int count);

/* For those of all directories. Fails with the first difference that rules an exchange out. */
bool profiles_check(const replica_profile *all, const run_options *options, error *err);

#endif

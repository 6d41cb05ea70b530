/* Hashes of the parts of an input, by which replicas are compared. */
#ifndef SUNDOG_ENSEMBLE_TRAITS_H
#define SUNDOG_ENSEMBLE_TRAITS_H

#include "model/system.h"

typedef enum {
    /* A state of one replica is no state of another that differs in these. */
    TRAIT_ATOMS,
    TRAIT_MASSES,
    TRAIT_PERTURBED_CONSTRAINTS,
    TRAIT_CONSTRAINTS,
    TRAIT_SITES,
    TRAIT_FROZEN,
    TRAIT_INTEGRATOR,
    TRAIT_THERMOSTAT,
    TRAIT_COM_REMOVAL,
    TRAIT_BAROSTAT,
    TRAIT_PULL_GROUPS,
    TRAIT_SOLUTE,
    /* These make up the Hamiltonian. */
    TRAIT_CHARGES,
    TRAIT_LENNARD_JONES,
    TRAIT_BONDED,
    TRAIT_REFERENCES,
    TRAIT_CUTOFFS,
    TRAIT_PULL_POTENTIALS,
    TRAIT_FREE_ENERGY,
    TRAIT_USER_VALUES,
    TRAITS,
    FIRST_HAMILTONIAN_TRAIT = TRAIT_CHARGES,
} input_trait;

typedef struct {
    uint64_t of[TRAITS];
} input_traits;

/* `is_solute` is for each atom, or NULL. With `masses_may_follow_lambda`, perturbed masses count by
 * their end states. What only sets the accuracy, such as PME's grid, is left out. */
input_traits traits_of(const md_system *sys, const bool *is_solute, bool masses_may_follow_lambda);

/* To follow "they differ in their". */
const char *trait_name(input_trait which);

#endif

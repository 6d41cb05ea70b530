/* The terms of an energy file, with GROMACS's names and order, and their running sums. */
#ifndef SUNDOG_OUTPUT_ENERGIES_H
#define SUNDOG_OUTPUT_ENERGIES_H

#include "core/energy_record.h"
#include "formats/cpt.h"
#include "formats/edr.h"

typedef struct {
    const md_system *sys;
    const engine *e;
    arena *pool;
    bool is_rerun; /* which has only potential energies and the box */
    double mass;
    /* For each pair of energy groups: the constant part of its short-range Coulomb energy. */
    double *self_energies;
    int count;
    edr_term *terms;
    /* Where some of them are. Those before `box` are the ones that a log shows. */
    int conserved; /* negative if the dynamics conserves nothing */
    int potential, temperature, box, virial, pressure, group_pairs, group_temperatures;
    int group_energy_kinds;         /* the terms that each pair of energy groups has */
    int64_t frame_start, run_start; /* the first steps that the two kinds of sum cover */
    int frame_samples;
    int64_t run_samples;
    double *run_sums;
    edr_samples waiting; /* those that a module has declared */
    int room;            /* for so many */
} energy_table;

void energies_start(energy_table *table, const md_system *sys, const engine *e, bool is_rerun,
                    int64_t first_step, arena *pool);

/* Sets the values. Returns false if any is not finite. */
bool energies_take(energy_table *table, const energy_record *record);

/* Adds the values to the sums, of the frame and of the run. */
void energies_sample(energy_table *table);

/* Keeps the record's sample for the next frame, if a module wants one. */
void energies_gather(energy_table *table, const energy_record *record, double time);

/* A copy of the sums and the samples, once every step before `step` has been added. */
energy_history energies_save(const energy_table *table, int64_t step, arena *pool);
/* Directly after energies_start. Sums over other terms are dropped. */
void energies_restore(energy_table *table, const energy_history *history);

#endif

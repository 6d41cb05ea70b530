/* The conversation with PLUMED, on the first rank. PLUMED sees one system in the input's order, of
 * which only the atoms that it has asked for are up to date. Units are nm, ps and kJ/mol. */
#ifndef SUNDOG_FORCES_PLUMED_SESSION_H
#define SUNDOG_FORCES_PLUMED_SESSION_H

#include "base/memory.h"
#include "forces/plumed/arguments.h"
#include "forces/plumed/folder_thread.h"
#include "forces/plumed/kernel.h"
#include "options/options.h"

/* What PLUMED needs for a step. */
typedef struct {
    int count; /* of atoms */
    bool needs_energy;
} bias_request;

/* The system, as far as it was asked for. */
typedef struct {
    int count;
    const int *atoms;
    const vec3 *x;
    periodic_box box;
    double energy;
} bias_view;

/* What a step gets from PLUMED, beside the forces on single atoms. */
typedef struct {
    int count;     /* of those forces */
    double factor; /* for the forces and the virial of the potential energy */
    matrix virial; /* -1/2 of an arm along the row's axis times a force along the column's */
    bool asks_to_stop;
} bias_result;

typedef enum {
    TAKE_NOTHING,  /* PLUMED only gives its forces */
    TAKE_STEP,     /* it also writes its rows, adds its hills, and so on */
    TAKE_AND_SAVE, /* and then saves its state and flushes its files */
} step_taking;

/* Starts as {0}, and must stay in place. */
typedef struct {
    arena pool;
    plumed_kernel kernel;
    folder_thread thread;
    const run_options *options;
    const char *log_path;
    FILE *log;
    long log_start;
    int atom_count;
    double time_step, kt; /* the second is not positive if the temperature is not constant */
    /* PLUMED keeps pointers to these. */
    double *masses, *charges, (*x)[3], (*f)[3];
    matrix box, virial;
    int stop_flag;
    /* The atoms of the step under way. */
    const int *wanted;
    bias_request request;
} session;

/* Loads the library, and writes no file. session_close must follow even after a failure. */
bool session_open(session *s, const md_system *sys, const run_options *options, error *err);
void session_close(session *s);

/* PLUMED reads its input, and opens its files. */
bool session_start(session *s, bool resumes, error *err);
/* Whether what PLUMED has said about this input has that phrase. */
bool session_log_mentions(const session *s, const char *phrase);

/* Sets `request` and `wanted`. */
bool session_prepare(session *s, int64_t step, error *err);
/* After that. The view must have the wanted atoms at least. `forces` gets those that are not zero.
 */
bool session_calculate(session *s, int64_t step, const bias_view *view, step_taking taking,
                       bias_result *result, atom_force *forces, error *err);

/* Has PLUMED do what it keeps for the end of a run. */
bool session_finish(session *s, error *err);

#endif

/* Molecule types, and how many of each the system has. */
#ifndef SUNDOG_MODEL_TOPOLOGY_H
#define SUNDOG_MODEL_TOPOLOGY_H

#include "base/vec.h"
#include "model/free_energy.h"
#include "model/functions.h"

typedef struct {
    int function;
    bool is_perturbed;                      /* see model/perturbation.h */
    double values[FUNCTION_MAX_PARAMETERS]; /* in the file's order and units */
} parameter_set;

/* Each entry is the index of a parameter set, then the function's atoms within the molecule. */
typedef struct {
    int count;
    int stride;
    const int *entries;
} interaction_list;

enum { PARTICLE_ATOM = 0, PARTICLE_SITE = 4 };

typedef struct {
    float mass, charge;
    int lj_type;
    int particle;
    int residue;
    const char *name;
    int atomic_number; /* not positive if it is not known */
    /* The B state, which only free-energy runs use. */
    float mass_b, charge_b;
    int lj_type_b;
    /* See model/perturbation.h. */
    bool is_perturbed;
    float mass_change;
} topology_atom;

typedef struct {
    const char *name;
    int number;
    uint8_t insertion_code;
} topology_residue;

typedef struct {
    const char *name;
    int copies; /* in the whole system; may be 0 */
    int atom_count, residue_count;
    topology_atom *atoms;
    topology_residue *residues;
    interaction_list lists[FUNCTION_COUNT];
    /* Atom i has no non-bonded forces with excluded[excluded_start[i] .. excluded_start[i + 1]),
     * which includes i itself. */
    const int *excluded_start;
    const int *excluded;
} molecule_type;

/* Has at least one atom. */
typedef struct {
    const molecule_type *type;
    int molecules;
    int first_atom;
    const vec3 *references;   /* of position restraints, for each atom; or NULL */
    int64_t residues_before;  /* molecules of one residue are numbered on from this */
    const vec3 *references_b; /* the same pointer, unless the B state has its own */
} molecule_block;

/* The ways in which a run input divides the atoms into groups, in the file's order. */
enum {
    GROUPING_TEMPERATURE,
    GROUPING_ENERGY,
    GROUPING_ACCELERATION,
    GROUPING_FREEZE,
    GROUPING_USER_1,
    GROUPING_USER_2,
    GROUPING_CENTRE_OF_MASS,
    GROUPING_COMPRESSED_OUTPUT,
    GROUPING_ORIENTATION_FIT,
    GROUPING_QUANTUM,
    GROUPING_COUNT,
};

typedef struct {
    int count;
    const char **names;
    const uint8_t *of_atom; /* NULL when every atom is in group 0 */
} grouping;

typedef struct {
    const char *title;
    int atom_count;
    /* Parameter set i * lj_type_count + j holds C6 and C12 for the types i and j. */
    int lj_type_count;
    int parameter_count;
    parameter_set *parameters;
    double repulsion_power;
    double fudge_qq; /* scales the Coulomb energy of 1-4 pairs */
    int type_count, block_count;
    molecule_type *types;
    molecule_block *blocks;
    interaction_list intermolecular[FUNCTION_COUNT]; /* with global numbers */
    /* No two of these atoms have non-bonded forces between them. The numbers are global. */
    int exclusion_group_size;
    const int *exclusion_group;
    /* CMAP's square grids: at each point the energy, and its derivatives in phi, psi and both, per
     * degree. */
    int map_count, map_side;
    const vec4 *maps;
    grouping groupings[GROUPING_COUNT];
} topology;

static inline const int *interaction_entry(const interaction_list *list, int index)
{
    return list->entries + (size_t)index * (size_t)list->stride;
}

static inline int grouping_of_atom(const grouping *groups, int atom)
{
    return groups->of_atom ? groups->of_atom[atom] : 0;
}

/* Visits every molecule: for (molecule m = {0}; topology_next_molecule(top, &m);) */
typedef struct {
    const molecule_type *type;
    int first_atom;
    int block, visited; /* where the walk stands */
} molecule;

bool topology_next_molecule(const topology *top, molecule *at);

/* By its global number. */
const topology_atom *topology_atom_at(const topology *top, int atom);

static inline float atom_charge(const topology_atom *atom, int end)
{
    return end == END_B && atom->is_perturbed ? atom->charge_b : atom->charge;
}

static inline int atom_lj_type(const topology_atom *atom, int end)
{
    return end == END_B && atom->is_perturbed ? atom->lj_type_b : atom->lj_type;
}

/* The number of interactions of one function in the whole system. */
int64_t topology_count(const topology *top, int function);

/* Those that LINCS solves. */
int64_t topology_count_constraints(const topology *top);

/* C6 and C12. */
const double *topology_lennard_jones(const topology *top, int type_i, int type_j);

typedef struct {
    double mass, mass_change, charge, charge_change;
    double charge_squared; /* of the atoms that are not perturbed */
    int64_t perturbed_atoms;
} topology_totals;

topology_totals topology_sum(const topology *top);

#endif

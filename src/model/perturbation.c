#include "model/perturbation.h"

#include "model/lambda.h"

int perturbation_parameter_count(int function)
{
    switch (function) {
    case FUNCTION_CONSTRAINT:
    case FUNCTION_BARE_CONSTRAINT:
        return 1;
    case FUNCTION_BOND:
    case FUNCTION_GROMOS_BOND:
    case FUNCTION_HARMONIC:
    case FUNCTION_ANGLE:
    case FUNCTION_GROMOS_ANGLE:
    case FUNCTION_RESTRICTED_ANGLE:
    case FUNCTION_PROPER:
    case FUNCTION_IMPROPER:
    case FUNCTION_PERIODIC_IMPROPER:
    case FUNCTION_PAIR_14:
        return 2;
    case FUNCTION_DIHEDRAL_RESTRAINT:
        return 3;
    case FUNCTION_UREY_BRADLEY:
    case FUNCTION_RESTRAINT_POTENTIAL:
        return 4;
    case FUNCTION_RYCKAERT_BELLEMANS:
    case FUNCTION_FOURIER:
    case FUNCTION_BENDING_TORSION:
    case FUNCTION_POSITION_RESTRAINT:
        return 6;
    default:
        return 0;
    }
}

static bool vectors_differ(const vec3 *a, const vec3 *b, int count)
{
    bool differ = false;
    for (int i = 0; a && b && a != b && i < count; i++) {
        differ |= a[i].x != b[i].x || a[i].y != b[i].y || a[i].z != b[i].z;
    }
    return differ;
}

static bool references_move(const md_system *sys)
{
    const run_settings *s = &sys->settings;
    bool move =
        s->choices[CHOICE_REFERENCES] == REFERENCES_CENTRED &&
        vectors_differ(s->reference_centres, s->reference_centres_b, s->reference_centre_count);
    for (int b = 0; b < sys->top.block_count; b++) {
        const molecule_block *block = &sys->top.blocks[b];
        move |= vectors_differ(block->references, block->references_b,
                               block->molecules * block->type->atom_count);
    }
    return move;
}

static void mark_parameters(md_system *sys)
{
    const double lambda = settings_lambda(&sys->settings, LAMBDA_BONDED, sys->settings.first_step);
    const bool restraints_move = references_move(sys);
    for (int i = 0; i < sys->top.parameter_count; i++) {
        parameter_set *set = &sys->top.parameters[i];
        const bool has_b_state = sys->file_version >= function_describe(set->function)->changed;
        const int count = has_b_state ? perturbation_parameter_count(set->function) : 0;
        set->is_perturbed = set->function == FUNCTION_POSITION_RESTRAINT && restraints_move;
        for (int k = 0; k < count; k++) {
            set->is_perturbed |= set->values[k] != set->values[count + k];
        }
        if (function_is_constraint(set->function)) {
            set->values[CONSTRAINT_CHANGE] = set->values[1] - set->values[0];
            set->values[0] += lambda * set->values[CONSTRAINT_CHANGE];
        }
    }
}

/* As in GROMACS, an atom of which only the mass changes has a soft core too. */
static void mark_atoms(md_system *sys)
{
    const double lambda = settings_lambda(&sys->settings, LAMBDA_MASS, sys->settings.first_step);
    for (int t = 0; t < sys->top.type_count; t++) {
        const molecule_type *type = &sys->top.types[t];
        for (topology_atom *atom = type->atoms; atom < type->atoms + type->atom_count; atom++) {
            atom->is_perturbed = atom->mass != atom->mass_b || atom->charge != atom->charge_b ||
                                 atom->lj_type != atom->lj_type_b;
            atom->mass_change = atom->mass_b - atom->mass;
            atom->mass = (float)(atom->mass + lambda * atom->mass_change);
        }
    }
}

void perturbation_mark(md_system *sys)
{
    if (settings_have_free_energy(&sys->settings)) {
        mark_parameters(sys);
        mark_atoms(sys);
    }
}

static const char *find_in_molecule(const md_system *sys, const molecule_type *type)
{
    const bool moves = lambda_path_of(&sys->settings).per_step != 0;
    for (const topology_atom *atom = type->atoms; atom < type->atoms + type->atom_count; atom++) {
        const float ends = fminf(atom->mass_b, atom->mass_b - atom->mass_change);
        if (atom->mass_change != 0 && !(atom->mass > 0 && (ends > 0 || !moves))) {
            return "a perturbed mass that reaches 0";
        }
        if (atom->is_perturbed && (atom->charge != 0 || atom->charge_b != 0) &&
            settings_have_field(&sys->settings)) {
            return "electric fields together with perturbed atoms that have a charge";
        }
    }
    const interaction_list *waters = &type->lists[FUNCTION_SETTLE];
    for (int n = 0; n < waters->count; n++) {
        const int *entry = interaction_entry(waters, n);
        if (type->atoms[entry[2]].mass_change != type->atoms[entry[3]].mass_change) {
            return "SETTLE with unequal hydrogen masses";
        }
    }
    return NULL;
}

static const char *find_in_parameters(const topology *top, arena *pool)
{
    for (int i = 0; i < top->parameter_count; i++) {
        const parameter_set *set = &top->parameters[i];
        if (set->is_perturbed && (set->function == FUNCTION_RESTRICTED_ANGLE ||
                                  set->function == FUNCTION_BENDING_TORSION)) {
            return arena_printf(pool, "a B state of %s", function_describe(set->function)->name);
        }
        if (function_is_constraint(set->function) && set->is_perturbed &&
            !(set->values[1] > fmax(set->values[CONSTRAINT_CHANGE], 0))) {
            return "flexible constraints";
        }
    }
    return NULL;
}

static const char *find_in_settings(const free_energy_settings *fep, arena *pool)
{
    const soft_core_settings *core = &fep->soft_core;
    const bool has_beutler = core->function == SOFT_CORE_BEUTLER && core->alpha != 0;
    const struct {
        const char *name;
        double value;
        bool is_refused;
    } values[] = {
        {"init-lambda", fep->initial_lambda, fep->initial_lambda < 0 && fep->initial_state < 0},
        {"sc-alpha", core->alpha, has_beutler && core->alpha < 0},
        {"sc-power", core->lambda_power,
         has_beutler && core->lambda_power != 1 && core->lambda_power != 2},
        {"sc-r-power", core->r_power, has_beutler && core->r_power != 6},
    };
    for (int i = 0; i < LENGTH(values); i++) {
        if (values[i].is_refused) {
            return arena_printf(pool, "%s = %g", values[i].name, values[i].value);
        }
    }
    return NULL;
}

const char *perturbation_find_missing(const md_system *sys, arena *pool)
{
    if (!settings_have_free_energy(&sys->settings)) {
        return topology_count(&sys->top, FUNCTION_LISTED_PAIR) > 0
                   ? "listed non-bonded pairs without free energy"
                   : NULL;
    }
    const char *missing = find_in_settings(&sys->settings.free_energy, pool);
    for (int t = 0; t < sys->top.type_count && !missing; t++) {
        missing = sys->top.types[t].copies > 0 ? find_in_molecule(sys, &sys->top.types[t]) : NULL;
    }
    return missing ? missing : find_in_parameters(&sys->top, pool);
}

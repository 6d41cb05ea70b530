#include "forces/alchemy/tables.h"

#include "model/perturbation.h"
#include "physics/term_parameters.h"

#include <string.h>

static void convert_torsion(int type, const double *given, double sign, float *values)
{
    const bool has_slack = type == TERM_DIHEDRAL_RESTRAINT;
    values[TORSION_ANGLE] = (float)(sign * given[0] * RADIANS_PER_DEGREE);
    values[TORSION_K] = (float)given[has_slack ? 2 : 1];
    values[TORSION_SLACK] = has_slack ? (float)(given[1] * RADIANS_PER_DEGREE) : 0;
}

static perturbed_parameters convert(const topology *top, const parameter_set *set,
                                    const pair_model *model)
{
    const bool is_listed_pair = set->function == FUNCTION_LISTED_PAIR;
    perturbed_parameters out = {.type = is_listed_pair ? PERTURBED_LISTED_PAIR
                                                       : term_of_function(set->function)};
    const int count = perturbation_parameter_count(set->function);
    for (int end = 0; end < ENDS; end++) {
        parameter_set one = *set;
        memcpy(one.values, set->values + (size_t)(end * count), (size_t)count * sizeof *one.values);
        if (is_listed_pair) {
            /* It is such a pair with a fudgeQQ of 1. */
            const double *v = set->values;
            one = (parameter_set){FUNCTION_CHARGED_PAIR_14, .values = {1, v[0], v[1], v[2], v[3]}};
        }
        const term_parameters converted = parameters_convert_set(top, &one, model);
        if (term_is_torsion(out.type)) {
            out.multiplicity = converted.torsion.multiplicity;
            convert_torsion(out.type, one.values,
                            term_is_periodic(out.type) && set->values[4] < 0 ? -1 : 1,
                            out.ends[end]);
        } else {
            memcpy(out.ends[end], converted.series, sizeof out.ends[end]);
        }
    }
    return out;
}

void alchemy_describe_interactions(const setup *at, interaction_arguments *a)
{
    const topology *top = &at->sys->top;
    const run_settings *s = &at->sys->settings;
    const pair_model *model = &at->e->s.model;
    a->core = soft_core_of(s);
    a->listed_model =
        (pair_model){.cutoff2 = INFINITY, .lj_cutoff2 = INFINITY, .coulomb = model->coulomb};

    const size_t count = (size_t)top->parameter_count + 1;
    perturbed_parameters *parameters = memory_alloc(count, sizeof *parameters);
    for (int i = 0; i < top->parameter_count; i++) {
        parameters[i] = convert(top, &top->parameters[i], model);
    }
    const term_parameters excluded = {.pair = {.coulomb = model->coulomb}};
    parameters[top->parameter_count].type = PERTURBED_EXCLUSION;
    for (int end = 0; end < ENDS; end++) {
        memcpy(parameters[top->parameter_count].ends[end], &excluded.pair, sizeof excluded.pair);
        a->references[end].scaling = s->choices[CHOICE_REFERENCES];
        a->references[end].centres =
            setup_upload(at, end == END_A ? s->reference_centres : s->reference_centres_b,
                         (size_t)s->reference_centre_count * sizeof(vec3));
    }
    a->parameters = setup_upload(at, parameters, count * sizeof *parameters);
    memory_free(parameters);
}

perturbed_summary alchemy_describe_atoms(const setup *at, atom_arguments *a)
{
    arena pool = {0};
    int *numbers = ARENA_NEW(&pool, int, at->e->s.perturbed.atoms);
    perturbed_atom *atoms = ARENA_NEW(&pool, perturbed_atom, at->e->s.perturbed.atoms);
    perturbed_summary found = {0};
    int count = 0;
    for (molecule m = {0}; topology_next_molecule(&at->sys->top, &m);) {
        for (int i = 0; i < m.type->atom_count; i++) {
            const topology_atom *atom = &m.type->atoms[i];
            if (atom->is_perturbed) {
                numbers[count] = m.first_atom + i;
                atoms[count++] = (perturbed_atom){atom->charge, atom->charge_b - atom->charge,
                                                  atom->mass_change};
                found.has_charges[END_A] |= atom->charge != 0;
                found.has_charges[END_B] |= atom->charge_b != 0;
                found.changes_charges |= atom->charge_b != atom->charge;
                found.changes_masses |= atom->mass_change != 0;
            }
        }
    }
    if (count > 0) {
        a->set = setup_atom_set(at, numbers, count);
        a->atoms = setup_upload(at, atoms, (size_t)count * sizeof *atoms);
    }
    a->teams = at->e->device->on_gpu ? count : 1;
    arena_free(&pool);
    return found;
}

/* Counts it, and stores it unless `list` is NULL. */
static int note_moving(moving_value *list, int count, moving_value value)
{
    if (list && value.change != 0) {
        list[count] = value;
    }
    return count + (value.change != 0);
}

static int visit_moving(const setup *at, moving_value *list)
{
    const local_tables *host = &at->tables->tables;
    group_shape *shapes = (group_shape *)at->e->s.tables.shapes;
    term_parameters *parameters = (term_parameters *)at->e->s.tables.parameters;
    int count = 0;
    for (int kind = 0; kind < at->tables->kind_count; kind++) {
        const group_shape *shape = &host->shapes[kind];
        for (int k = 0; k < shape->atoms; k++) {
            count = note_moving(list, count,
                                (moving_value){&shapes[kind].mass[k], shape->mass[k],
                                               shape->mass_change[k], false});
            count = note_moving(list, count,
                                (moving_value){&shapes[kind].length[k], shape->length[k],
                                               shape->length_change[k], true});
        }
    }
    for (int i = 0; i < at->sys->top.parameter_count; i++) {
        if (function_is_constraint(at->sys->top.parameters[i].function)) {
            const term_parameters *p = &host->parameters[i];
            count = note_moving(list, count,
                                (moving_value){&parameters[i].constraint.length,
                                               p->constraint.length, p->constraint.change, true});
        }
    }
    return count;
}

int alchemy_describe_moving(const setup *at, moving_arguments *a)
{
    const int count = visit_moving(at, NULL);
    moving_value *list = memory_alloc((size_t)count, sizeof *list);
    visit_moving(at, list);
    a->first_step = at->sys->settings.first_step;
    a->values = setup_upload(at, list, (size_t)count * sizeof *list);
    memory_free(list);
    return count;
}

uniform_terms alchemy_uniform_change(const engine *e)
{
    const uniform_terms *from = &e->s.uniform;
    const uniform_terms *to = &e->uniform_b;
    return (uniform_terms){.background = to->background - from->background,
                           .dispersion_offset = to->dispersion_offset - from->dispersion_offset,
                           .dispersion_energy = to->dispersion_energy - from->dispersion_energy,
                           .dispersion_virial = to->dispersion_virial - from->dispersion_virial};
}

void alchemy_describe_totals(const setup *at, totals_arguments *a)
{
    a->mass_change = topology_sum(&at->sys->top).mass_change;
    a->first_step = at->sys->settings.first_step;
    memcpy(a->is_separate, at->sys->settings.free_energy.dhdl.is_separate, sizeof a->is_separate);
}

const float *alchemy_describe_directions(const setup *at)
{
    const free_energy_settings *fep = &at->sys->settings.free_energy;
    const size_t count = (size_t)fep->state_count * LAMBDA_COMPONENTS;
    float *directions = memory_alloc(count, sizeof *directions);
    for (int from = 0; from + 1 < fep->state_count; from++) {
        for (int c = 0; c < LAMBDA_COMPONENTS; c++) {
            const double change = fep->lambdas[c][from + 1] - fep->lambdas[c][from];
            const float sign = (float)((change > 0) - (change < 0));
            directions[from * LAMBDA_COMPONENTS + c] += from == 0 ? sign : sign / 2;
            directions[(from + 1) * LAMBDA_COMPONENTS + c] +=
                from + 2 == fep->state_count ? sign : sign / 2;
        }
    }
    const float *copy = setup_upload(at, directions, count * sizeof *directions);
    memory_free(directions);
    return copy;
}

#include "stages/tables.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    int function;
    const char *energy_name;
} term_types[TERM_TYPES] = {
    [TERM_BOND] = {FUNCTION_BOND, "Bond"},
    [TERM_ANGLE] = {FUNCTION_ANGLE, "Angle"},
    [TERM_PROPER] = {FUNCTION_PROPER, "Proper Dih."},
    [TERM_RYCKAERT_BELLEMANS] = {FUNCTION_RYCKAERT_BELLEMANS, "Ryckaert-Bell."},
    [TERM_IMPROPER] = {FUNCTION_IMPROPER, "Improper Dih."},
    [TERM_PERIODIC_IMPROPER] = {FUNCTION_PERIODIC_IMPROPER, "Per. Imp. Dih."},
    [TERM_PAIR_14] = {FUNCTION_PAIR_14, "LJ-14"},
};

int term_function(int type)
{
    return term_types[type].function;
}

const char *term_energy_name(int type)
{
    return term_types[type].energy_name;
}

static lj_parameters lj_parameters_of(const double *c)
{
    return (lj_parameters){(float)(6 * c[0]), (float)(12 * c[1])};
}

static term_parameters torsion_parameters(const double *values, double multiplicity)
{
    const double phase = (multiplicity < 0 ? -values[0] : values[0]) * RADIANS_PER_DEGREE;
    return (term_parameters){.torsion = {(float)cos(phase), (float)sin(phase), (float)values[1],
                                         (int)fabs(multiplicity)}};
}

static term_parameters convert_parameters(const parameter_set *set, double coulomb_14)
{
    const double *v = set->values;
    term_parameters out = {.ryckaert = {0}};
    switch (set->function) {
    case FUNCTION_BOND:
        return (term_parameters){.harmonic = {(float)v[0], (float)v[1]}};
    case FUNCTION_ANGLE:
        return (term_parameters){.harmonic = {(float)(v[0] * RADIANS_PER_DEGREE), (float)v[1]}};
    case FUNCTION_PROPER:
    case FUNCTION_PERIODIC_IMPROPER:
        return torsion_parameters(v, v[4]);
    case FUNCTION_IMPROPER:
        return torsion_parameters(v, 1);
    case FUNCTION_RYCKAERT_BELLEMANS:
        for (int k = 0; k < LENGTH(out.ryckaert); k++) {
            out.ryckaert[k] = (float)v[k];
        }
        return out;
    case FUNCTION_PAIR_14:
        return (term_parameters){
            .pair = {lj_parameters_of(v).c6, lj_parameters_of(v).c12, (float)coulomb_14}};
    default:
        return out;
    }
}

/* Returns each type's new number. */
static int *build_lj_table(const topology *top, arena *pool, local_tables *tables)
{
    const int types = top->lj_type_count;
    int *renumbered = ARENA_NEW(pool, int, types);
    int count = TYPE_CHARGE_ONLY + 1;
    for (int i = 0; i < types; i++) {
        for (int j = 0; j < types && !renumbered[i]; j++) {
            const double *c = topology_lennard_jones(top, i, j);
            renumbered[i] = c[0] != 0 || c[1] != 0 ? count++ : TYPE_CHARGE_ONLY;
        }
    }
    lj_parameters *table = ARENA_NEW(pool, lj_parameters, count * count);
    for (int i = 0; i < types; i++) {
        for (int j = 0; j < types; j++) {
            table[renumbered[i] * count + renumbered[j]] =
                lj_parameters_of(topology_lennard_jones(top, i, j));
        }
    }
    tables->lj = table;
    tables->lj_type_count = count;
    return renumbered;
}

/* The tables while they are being filled. */
typedef struct {
    host_tables *done;
    atom_kind *kinds;
    group_shape *shapes;
    int *exclusions;
    term_template *terms;
} table_builder;

/* Sorts the molecule's terms by first atom and type, by counting. */
static void add_terms(const table_builder *b, const molecule_type *type, atom_kind *kinds)
{
    int(*next)[TERM_TYPES] = memory_alloc((size_t)type->atom_count, sizeof *next);
    for (int t = 0; t < TERM_TYPES; t++) {
        const interaction_list *list = &type->lists[term_function(t)];
        for (int n = 0; n < list->count; n++) {
            next[interaction_entry(list, n)[1]][t]++;
        }
    }
    for (int i = 0; i < type->atom_count; i++) {
        for (int t = 0; t < TERM_TYPES; t++) {
            kinds[i].term_start[t] = b->done->term_count;
            b->done->term_count += next[i][t];
            next[i][t] = kinds[i].term_start[t];
        }
        kinds[i].term_start[TERM_TYPES] = b->done->term_count;
    }
    for (int t = 0; t < TERM_TYPES; t++) {
        const interaction_list *list = &type->lists[term_function(t)];
        for (int n = 0; n < list->count; n++) {
            const int *entry = interaction_entry(list, n);
            term_template *term = &b->terms[next[entry[1]][t]++];
            term->parameters = entry[0];
            for (int k = 1; k < term_atoms(t); k++) {
                term->offset[k - 1] = entry[1 + k] - entry[1];
            }
        }
    }
    free(next);
}

static void add_molecule(const table_builder *b, const topology *top, const molecule_type *type,
                         const int *lj_types)
{
    host_tables *done = b->done;
    atom_kind *kinds = b->kinds + done->kind_count;
    arena scratch = {0};
    molecule_groups groups;
    molecule_find_groups(top, type, &scratch, &groups);
    memcpy(b->shapes + done->kind_count, groups.shapes,
           (size_t)type->atom_count * sizeof(group_shape));
    for (int i = 0; i < type->atom_count; i++) {
        const topology_atom *atom = &type->atoms[i];
        const int lj_type = lj_types[atom->lj_type];
        kinds[i].charge = atom->charge;
        kinds[i].lj_type = lj_type == TYPE_CHARGE_ONLY && atom->charge == 0 ? TYPE_INERT : lj_type;
        kinds[i].anchor_offset = groups.anchor[i] - i;
        kinds[i].exclusion_start = done->exclusion_count;
        for (int k = type->excluded_start[i]; k < type->excluded_start[i + 1]; k++) {
            if (type->excluded[k] != i) {
                b->exclusions[done->exclusion_count++] = type->excluded[k] - i;
            }
        }
        kinds[i].exclusion_end = done->exclusion_count;
    }
    add_terms(b, type, kinds);
    done->kind_count += type->atom_count;
    arena_free(&scratch);
}

static table_builder start_tables(const topology *top, arena *pool, host_tables *done)
{
    size_t kinds = 0;
    size_t exclusions = 0;
    size_t terms = 0;
    for (const molecule_type *type = top->types; type < top->types + top->type_count; type++) {
        kinds += (size_t)type->atom_count;
        exclusions += (size_t)type->excluded_start[type->atom_count];
        for (int t = 0; t < TERM_TYPES; t++) {
            terms += (size_t)type->lists[term_function(t)].count;
        }
    }
    return (table_builder){done, ARENA_NEW(pool, atom_kind, kinds),
                           ARENA_NEW(pool, group_shape, kinds), ARENA_NEW(pool, int, exclusions),
                           ARENA_NEW(pool, term_template, terms)};
}

host_tables tables_of(const md_system *sys, const pair_model *model, arena *pool)
{
    const topology *top = &sys->top;
    host_tables done = {.parameter_count = top->parameter_count,
                        .first_kind = ARENA_NEW(pool, int, top->type_count)};
    const table_builder b = start_tables(top, pool, &done);
    const int *lj_types = build_lj_table(top, pool, &done.tables);
    for (int t = 0; t < top->type_count; t++) {
        done.first_kind[t] = done.kind_count;
        add_molecule(&b, top, &top->types[t], lj_types);
    }
    term_parameters *parameters = ARENA_NEW(pool, term_parameters, top->parameter_count);
    for (int i = 0; i < top->parameter_count; i++) {
        parameters[i] = convert_parameters(&top->parameters[i], model->coulomb * top->fudge_qq);
    }
    done.tables.kinds = b.kinds;
    done.tables.shapes = b.shapes;
    done.tables.exclusion_offsets = b.exclusions;
    done.tables.terms = b.terms;
    done.tables.parameters = parameters;
    done.tables.thermostat_groups = sys->settings.thermostat_groups;
    return done;
}

#include "core/templates.h"

size_t templates_most(const interaction_list *lists)
{
    size_t count = 0;
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        count += (size_t)lists[function].count;
    }
    return count;
}

size_t templates_most_in(const molecule_type *type)
{
    size_t count = templates_most(type->lists);
    for (int i = 0; i < type->atom_count; i++) {
        const int exclusions = type->excluded_start[i + 1] - type->excluded_start[i];
        count += type->atoms[i].is_perturbed ? (size_t)exclusions : 0;
    }
    return count;
}

static loose_term *add(loose_terms *out, int type, const interaction_list *list, int index)
{
    const int *entry = interaction_entry(list, index);
    loose_term *added = &out->terms[out->count++];
    *added = (loose_term){entry[1], type, {.parameters = entry[0]}};
    for (int k = 1; k < term_atoms(type); k++) {
        added->term.offset[k - 1] = entry[int_min(1 + k, list->stride - 1)] - entry[1];
    }
    return added;
}

static bool is_perturbed(const topology *top, const molecule_type *type, int function,
                         const int *entry)
{
    bool found = function == FUNCTION_LISTED_PAIR || top->parameters[entry[0]].is_perturbed;
    for (int k = 1; k <= 2 && function == FUNCTION_PAIR_14; k++) {
        found |= (type ? &type->atoms[entry[k]] : topology_atom_at(top, entry[k]))->is_perturbed;
    }
    return found;
}

/* An atom is excluded from itself, which gives its self energy. */
static void add_perturbed_exclusions(const topology *top, const molecule_type *type,
                                     loose_terms *out)
{
    for (int i = 0; i < type->atom_count; i++) {
        for (int k = type->excluded_start[i]; k < type->excluded_start[i + 1]; k++) {
            const int apart = type->excluded[k] - i;
            const topology_atom *a = &type->atoms[i];
            const topology_atom *b = a + apart;
            if (apart >= 0 && (a->is_perturbed || b->is_perturbed) &&
                (a->charge * b->charge != 0 ||
                 atom_charge(a, END_B) * atom_charge(b, END_B) != 0)) {
                out->terms[out->count++] = (loose_term){
                    i, TERM_PERTURBED, {{apart, apart, apart, apart}, top->parameter_count}};
            }
        }
    }
}

void templates_add_forces(const topology *top, const molecule_type *type, loose_terms *out)
{
    const interaction_list *lists = type ? type->lists : top->intermolecular;
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        const int usual = term_of_function(function);
        const bool has_forces = usual < TERM_FORCE_TYPES || function == FUNCTION_LISTED_PAIR;
        for (int n = 0; has_forces && n < lists[function].count; n++) {
            const int *entry = interaction_entry(&lists[function], n);
            add(out, is_perturbed(top, type, function, entry) ? TERM_PERTURBED : usual,
                &lists[function], n);
        }
    }
    if (type) {
        add_perturbed_exclusions(top, type, out);
    }
}

/* Half-edge 2 n + k leads away from end k of constraint n. Each atom's are linked, as index + 1. */
static void mark_triangles(loose_term *constraints, int count, int atom_count)
{
    arena scratch = {0};
    int *first = ARENA_NEW(&scratch, int, atom_count);
    int *seen_by = ARENA_NEW(&scratch, int, atom_count);
    int *next = ARENA_NEW(&scratch, int, 2 * count);
    int *target = ARENA_NEW(&scratch, int, 2 * count);
    for (int edge = 0; edge < 2 * count; edge++) {
        const loose_term *c = &constraints[edge / 2];
        const int source = c->atom + (edge % 2 ? c->term.offset[0] : 0);
        target[edge] = c->atom + (edge % 2 ? 0 : c->term.offset[0]);
        next[edge] = first[source];
        first[source] = edge + 1;
    }
    for (int n = 0; n < count; n++) {
        loose_term *c = &constraints[n];
        for (int edge = first[c->atom]; edge; edge = next[edge - 1]) {
            seen_by[target[edge - 1]] = n + 1;
        }
        for (int edge = first[c->atom + c->term.offset[0]]; edge; edge = next[edge - 1]) {
            c->type = seen_by[target[edge - 1]] == n + 1 ? TERM_TRIANGLE_SIDE : c->type;
        }
    }
    arena_free(&scratch);
}

void templates_add_constraints_and_sites(const topology *top, const molecule_type *type,
                                         const molecule_groups *groups, const int *site_levels,
                                         loose_terms *out)
{
    const int before = out->count;
    for (int function = FUNCTION_CONSTRAINT; function <= FUNCTION_BARE_CONSTRAINT; function++) {
        const interaction_list *list = &type->lists[function];
        for (int n = 0; n < list->count; n++) {
            if (groups->shapes[interaction_entry(list, n)[1]].form == GROUP_COUPLED) {
                add(out, TERM_CONSTRAINT, list, n);
            }
        }
    }
    mark_triangles(out->terms + before, out->count - before, type->atom_count);
    for (int function = FUNCTION_SITE_1; function <= FUNCTION_SITE_N; function++) {
        const interaction_list *list = &type->lists[function];
        for (int n = 0; n < list->count; n++) {
            const int level = site_levels[interaction_entry(list, n)[1]];
            if (level > 0) {
                term_template *term = &add(out, TERM_SITE + level - 1, list, n)->term;
                term->parameters =
                    function == FUNCTION_SITE_1 ? top->parameter_count : term->parameters;
            }
        }
    }
}

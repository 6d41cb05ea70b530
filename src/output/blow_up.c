#include "output/blow_up.h"

#include "core/host_view.h"
#include "forces/alchemy/soft_core.h"
#include "forces/listed/terms.h"
#include "forces/pair/group_energies.h"
#include "formats/structure.h"
#include "model/labels.h"
#include "model/lambda.h"
#include "physics/term_parameters.h"
#include "search/perturbed.h"

#include <inttypes.h>

static const float surroundings = 0.6F; /* nm */

/* Every pair of them is tried, and a system that has collapsed may have any number. */
enum { MOST_NEAR_ATOMS = 3000 };

/* The image of the atom that is nearest to one of the blamed. */
static vec3 image_near(const blow_up *scene, int atom, float *distance2)
{
    vec3 image = scene->x[atom];
    *distance2 = INFINITY;
    for (int i = 0; i < scene->blamed_count; i++) {
        const vec3 centre = scene->x[scene->blamed[i]];
        const vec3 d = box_separation(&scene->state->box, scene->x[atom], centre);
        if (vec3_norm2(d) < *distance2) {
            *distance2 = vec3_norm2(d);
            image = vec3_add(centre, d);
        }
    }
    return image;
}

/* A flag for each atom. */
static bool *find_near_residues(const blow_up *scene, arena *pool)
{
    const topology *top = &scene->sys->top;
    bool *is_near = ARENA_NEW(pool, bool, top->atom_count);
    for (molecule m = {0}; topology_next_molecule(top, &m);) {
        const topology_atom *atoms = m.type->atoms;
        for (int first = 0, end = 0; first < m.type->atom_count; first = end) {
            bool has_any = false;
            for (; end < m.type->atom_count && atoms[end].residue == atoms[first].residue; end++) {
                float distance2 = 0;
                image_near(scene, m.first_atom + end, &distance2);
                has_any |= distance2 < surroundings * surroundings;
            }
            for (int i = first; i < end; i++) {
                is_near[m.first_atom + i] = has_any;
            }
        }
    }
    return is_near;
}

typedef struct {
    listed_arguments view;
    const bool *is_near;
    soft_core core;
    pair_lambdas lambda;
    float force;        /* the largest so far */
    local_term culprit; /* of type TERM_TYPES for a non-bonded pair */
} force_search;

static listed_arguments view_of(const blow_up *scene, arena *pool)
{
    const run_settings *settings = &scene->sys->settings;
    listed_arguments view = {
        host_view_of(scene->sys, scene->tables, &scene->state->box, scene->x, pool),
        {scene->tables->references, settings->reference_centres,
         settings->choices[CHOICE_REFERENCES]}};
    view.s.model = *scene->model;
    *view.s.state = *scene->state;
    return view;
}

static void consider(force_search *search, const local_term *term, vec3 f)
{
    const float size = hypotf(f.x, hypotf(f.y, f.z));
    if (!(size <= search->force) && search->force < INFINITY) {
        search->force = size < INFINITY ? size : INFINITY;
        search->culprit = *term;
    }
}

static vec3 separation_of(const local_system *s, const local_term *term)
{
    return box_separation(&s->state->box, position_of(s, term->slot[1]),
                          position_of(s, term->slot[0]));
}

static const vec3 boundless = {INFINITY, 0, 0};

static void consider_term(void *context, const local_term *term)
{
    force_search *search = context;
    const local_system *s = &search->view.s;
    bool is_near = false;
    for (int k = 0; k < term_atoms(term->type); k++) {
        is_near |= search->is_near[term->slot[k]];
    }
    float virial[TENSOR_SIZE] = {0};
    if (is_near && term->type == TERM_PAIR_14 && listed_pair_overlaps(s, term)) {
        consider(search, term, boundless);
    } else if (is_near) {
        apply_term(&search->view, term, plain_forces(s->f), virial);
    }
    for (int k = 0; k < term_atoms(term->type); k++) {
        consider(search, term, take_vector(&s->f[term->slot[k]]));
    }
}

static bool are_excluded(const local_system *s, int atom, int other)
{
    const atom_kind *kind = &s->tables.kinds[s->tags[atom].kind];
    bool is_excluded = false;
    for (int e = kind->exclusion_start; e < kind->exclusion_end; e++) {
        is_excluded |= atom + s->tables.exclusion_offsets[e] == other;
    }
    return is_excluded;
}

static void consider_pair(force_search *search, int atom, int other)
{
    const local_system *s = &search->view.s;
    const local_term pair = {{atom, other}, TERM_TYPES, 0};
    const vec3 d = separation_of(s, &pair);
    const atom_kind *kinds = s->tables.kinds;
    const bool is_perturbed =
        kinds[s->tags[atom].kind].is_perturbed || kinds[s->tags[other].kind].is_perturbed;
    const float r2 = vec3_norm2(d) + PAIR_LEAST_R2;
    pair_ends ends;
    if (are_excluded(s, atom, other)) {
        return;
    }
    if (is_perturbed && r2 < s->model.cutoff2 && find_pair_ends(s, atom, other, &ends)) {
        const perturbed_output out =
            perturbed_interact(&search->core, &s->model, &ends, r2, search->lambda);
        consider(search, &pair, vec3_scale(out.pair.f_over_r, d));
    } else if (slots_interact(s, atom, other)) {
        consider(search, &pair,
                 vec3_norm2(d) < ONE_SPOT * ONE_SPOT
                     ? boundless
                     : vec3_scale(pair_between(s, atom, other, d, false).f_over_r, d));
    }
}

static const char *describe(const blow_up *scene, const force_search *search, arena *pool)
{
    const local_term *term = &search->culprit;
    const bool is_pair = term->type == TERM_TYPES;
    const int count = is_pair ? 2 : term_atoms(term->type);
    const char *size = search->force < INFINITY
                           ? arena_printf(pool, "%.3g kJ/mol/nm", search->force)
                           : "not finite";
    const char *source =
        is_pair ? "non-bonded pair" : arena_printf(pool, "%s term", term_energy_name(term->type));
    const char *apart = count == 2
                            ? arena_printf(pool, ", %.3g nm apart",
                                           sqrtf(vec3_norm2(separation_of(&search->view.s, term))))
                            : "";
    return arena_printf(pool, " The largest force there, %s, is from the %s of %s%s.", size, source,
                        labels_name_atoms(&scene->sys->top, term->slot, count, false, pool), apart);
}

const char *blow_up_describe_force(const blow_up *scene, arena *pool)
{
    const run_settings *s = &scene->sys->settings;
    const int64_t step = scene->state->clock.step;
    const double state = scene->state->coupling.lambda_state;
    force_search search = {view_of(scene, pool),
                           find_near_residues(scene, pool),
                           soft_core_of(s),
                           {(float)settings_lambda_in(s, state, LAMBDA_COULOMB, step),
                            (float)settings_lambda_in(s, state, LAMBDA_VDW, step)},
                           .force = 0};
    tables_visit_terms(scene->tables, &scene->sys->top, 0, TERM_FORCE_TYPES, consider_term,
                       &search);
    int *near = ARENA_NEW(pool, int, MOST_NEAR_ATOMS);
    int count = 0;
    for (int atom = 0; atom < scene->sys->top.atom_count && count < MOST_NEAR_ATOMS; atom++) {
        for (int i = 0; i < count && search.is_near[atom]; i++) {
            consider_pair(&search, near[i], atom);
        }
        near[count] = atom;
        count += search.is_near[atom];
    }
    return search.force > 0 ? describe(scene, &search, pool) : "";
}

bool blow_up_save_surroundings(const blow_up *scene, const char *path, int most_backups, error *err)
{
    const topology *top = &scene->sys->top;
    arena pool = {0};
    const bool *is_near = find_near_residues(scene, &pool);
    int *atoms = ARENA_NEW(&pool, int, top->atom_count);
    vec3 *x = ARENA_NEW(&pool, vec3, top->atom_count);
    int count = 0;
    for (int atom = 0; atom < top->atom_count; atom++) {
        if (is_near[atom]) {
            x[count] = image_near(scene, atom, &(float){0});
            atoms[count++] = atom;
        }
    }
    const structure near = {
        top, "The last sound positions around a blow-up", scene->state->box, count, atoms, .x = x};
    const bool ok = structure_save(&near, path, most_backups, err);
    arena_free(&pool);
    return ok;
}

#include "physics/nonbonded.h"

#include "base/units.h"
#include "physics/rational_fit.h"

#include <stdlib.h>

/* The beta at which erfc(beta rc) = rtol. */
static double ewald_beta(double cutoff, double rtol)
{
    double low = 0;
    double high = 10;
    for (int i = 0; i < 60; i++) {
        const double middle = (low + high) / 2;
        *(erfc(middle) > rtol ? &low : &high) = middle;
    }
    return low / cutoff;
}

/* In z = (beta r)^2, and without their factors beta and beta^3. */
static double screen_shape(double z)
{
    return erf(sqrt(z)) / sqrt(z);
}

static double screen_force_shape(double z)
{
    return (screen_shape(z) - 2 / sqrt(PI) * exp(-z)) / z;
}

/* The fits have a relative error of 2e-8 at the default ewald-rtol of 1e-5, which grows to 1e-6
 * at 1e-9. They never cover less than the default's range, where they would be ill-conditioned. */
static void set_ewald(pair_model *model, const run_settings *s)
{
    const double beta = ewald_beta(s->rcoulomb, s->ewald_rtol);
    const double range = fmax(beta * beta * s->rcoulomb * s->rcoulomb, 9.7);
    model->ewald = true;
    model->beta = (float)beta;
    model->screen = rational_fit(screen_shape, range, beta * beta, beta);
    model->screen_force = rational_fit(screen_force_shape, range, beta * beta, pow(beta, 3));
    if (s->choices[CHOICE_COULOMB_MODIFIER] == MODIFIER_SHIFT) {
        model->shift = (float)(erfc(beta * s->rcoulomb) / s->rcoulomb);
    }
}

static void set_reaction_field(pair_model *model, const run_settings *s)
{
    const double rc = s->rcoulomb;
    if (s->choices[CHOICE_COULOMB] == COULOMB_CUTOFF) {
        model->c_rf = s->choices[CHOICE_COULOMB_MODIFIER] == MODIFIER_SHIFT ? (float)(1 / rc) : 0;
        return;
    }
    const double ratio = s->epsilon_rf == 0
                             ? 0.5
                             : (s->epsilon_rf - s->epsilon_r) / (2 * s->epsilon_rf + s->epsilon_r);
    model->k_rf = (float)(ratio / pow(rc, 3));
    model->c_rf = (float)((1 + ratio) / rc);
}

pair_model pair_model_of(const run_settings *s)
{
    pair_model model = {
        .cutoff2 = (float)(s->rvdw * s->rvdw),
        .coulomb = s->epsilon_r == 0 ? 0 : (float)(COULOMB_CONSTANT / s->epsilon_r),
    };
    if (settings_use_pme(s)) {
        set_ewald(&model, s);
    } else {
        set_reaction_field(&model, s);
    }
    if (s->choices[CHOICE_VDW_MODIFIER] == MODIFIER_SHIFT) {
        model.shift6 = (float)pow(s->rvdw, -6);
        model.shift12 = (float)pow(s->rvdw, -12);
    }
    return model;
}

typedef struct {
    double pairs, c6, c12;
} pair_sum;

static void add_pairs(pair_sum *sum, const topology *top, int type_i, int type_j, double pairs)
{
    const double *c = topology_lennard_jones(top, type_i, type_j);
    sum->pairs += pairs;
    sum->c6 += pairs * c[0];
    sum->c12 += pairs * c[1];
}

/* Over all ordered pairs of atoms that are not excluded. */
static pair_sum sum_over_pairs(const topology *top)
{
    pair_sum sum = {0};
    double *atoms_of = memory_alloc((size_t)top->lj_type_count, sizeof *atoms_of);
    for (const molecule_type *type = top->types; type < top->types + top->type_count; type++) {
        const double copies = type->copies;
        for (int i = 0; i < type->atom_count; i++) {
            const int own = type->atoms[i].lj_type;
            atoms_of[own] += copies;
            add_pairs(&sum, top, own, own, -copies);
            for (int k = type->excluded_start[i]; k < type->excluded_start[i + 1]; k++) {
                const int j = type->excluded[k];
                add_pairs(&sum, top, own, type->atoms[j].lj_type, j > i ? -2 * copies : 0);
            }
        }
    }
    for (int i = 0; i < top->lj_type_count; i++) {
        for (int j = 0; j < top->lj_type_count; j++) {
            add_pairs(&sum, top, i, j, atoms_of[i] * atoms_of[j]);
        }
    }
    free(atoms_of);
    return sum;
}

/* What the potential c r^-n adds for a uniform fluid beyond the cut-off, and what its shift took
 * away inside. */
static void add_tail(uniform_terms *terms, const md_system *sys, double c, int n, double shift)
{
    const double atoms = sys->top.atom_count;
    const double rc = sys->settings.rvdw;
    const double beyond = 4 * PI * pow(rc, 3 - n) / (n - 3);
    const double inside = 4 * PI * pow(rc, 3) / 3 * shift;
    terms->tail_energy += atoms * atoms / 2 * c * (beyond + inside);
    terms->tail_offset -= atoms / 2 * c * shift;
    const int kind = sys->settings.choices[CHOICE_TAIL];
    if (kind == TAIL_ENERGY_PRESSURE || kind == TAIL_ALL_ENERGY_PRESSURE) {
        terms->tail_virial -= atoms * atoms / 2 * c * beyond * n / 6;
    }
}

uniform_terms uniform_terms_of(const md_system *sys, const pair_model *model)
{
    const topology_totals totals = topology_sum(&sys->top);
    const double screen_at_zero = model->ewald ? 2 * model->beta / sqrt(PI) : model->c_rf;
    uniform_terms terms = {
        .self_energy = -model->coulomb * totals.charge_squared * screen_at_zero / 2,
    };
    if (model->ewald) {
        terms.background = -PI / 2 * model->coulomb * pow(totals.charge / model->beta, 2);
    }
    const int kind = sys->settings.choices[CHOICE_TAIL];
    const pair_sum sum = kind == TAIL_NONE ? (pair_sum){0} : sum_over_pairs(&sys->top);
    if (sum.pairs > 0) {
        add_tail(&terms, sys, -sum.c6 / sum.pairs, 6, model->shift6);
    }
    if (sum.pairs > 0 && (kind == TAIL_ALL_ENERGY || kind == TAIL_ALL_ENERGY_PRESSURE)) {
        add_tail(&terms, sys, sum.c12 / sum.pairs, 12, model->shift12);
    }
    return terms;
}

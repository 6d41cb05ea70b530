#include "physics/nonbonded.h"

#include "base/units.h"
#include "physics/fits.h"
#include "physics/pair.h"
#include "physics/prolate.h"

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
static double screen_shape(const void *unused, double z)
{
    (void)unused;
    return erf(sqrt(z)) / sqrt(z);
}

static double screen_force_shape(const void *unused, double z)
{
    return (screen_shape(unused, z) - 2 / sqrt(PI) * exp(-z)) / z;
}

/* The fits have a relative error of 2e-8 at the default ewald-rtol of 1e-5, which grows to 1e-6
 * at 1e-9. They never cover less than the default's range, where they would be ill-conditioned. */
static void set_ewald(pair_model *model, const run_settings *s)
{
    const double beta = ewald_beta(s->rcoulomb, s->ewald_rtol);
    const double range = fmax(beta * beta * s->rcoulomb * s->rcoulomb, 9.7);
    model->ewald = true;
    model->screening = SCREEN_RATIONAL;
    model->beta = (float)beta;
    model->screen = rational_fit((fitted_function){screen_shape, NULL}, range, beta * beta, beta);
    model->screen_force =
        rational_fit((fitted_function){screen_force_shape, NULL}, range, beta * beta, pow(beta, 3));
    if (s->choices[CHOICE_COULOMB_MODIFIER] == MODIFIER_SHIFT) {
        model->shift = (float)(erfc(beta * s->rcoulomb) / s->rcoulomb);
    }
}

static double prolate_shape(const void *cloud, double x2)
{
    return prolate_screen(cloud, x2);
}

static double prolate_force_shape(const void *cloud, double x2)
{
    return prolate_screen_force(cloud, x2);
}

/* The energy is zero at the cut-off without a shift. */
static void set_prolate(pair_model *model, const run_settings *s)
{
    const prolate_cloud cloud = prolate_of(s->prolate.bandwidth);
    const double rc = s->rcoulomb;
    model->ewald = true;
    model->screen = rational_fit((fitted_function){prolate_shape, &cloud}, 1, pow(rc, -2), 1 / rc);
    model->screen_force =
        rational_fit((fitted_function){prolate_force_shape, &cloud}, 1, pow(rc, -2), pow(rc, -3));
    model->screening = s->prolate.bandwidth <= PROLATE_MOST_POLYNOMIAL_BANDWIDTH && s->rvdw >= rc
                           ? SCREEN_POLYNOMIAL
                           : SCREEN_RATIONAL;
    polynomial_fit((fitted_function){prolate_force_shape, &cloud}, pow(rc, -2), pow(rc, -3),
                   SCREEN_TERMS, model->screen_force_terms);
    model->spectrum = prolate_spectrum(s->prolate.bandwidth, rc);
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

/* Brings the force of r^-n and its slope to zero at rc. */
static force_switch force_switch_of(int n, double rc, double width)
{
    const double force = pow(rc, -n - 1);
    const double bend = (n + 1) * width / rc;
    return (force_switch){(float)(-force * (3 + bend) / pow(width, 2)),
                          (float)(force * (2 + bend) / pow(width, 3))};
}

/* What would be left of r^-n at rc. Without a force switch, `power` is zero. */
static float shift_of(int n, force_switch power, double rc, double width)
{
    return (float)(pow(rc, -n) - n * pow(width, 3) * force_switch_energy(power, (float)width));
}

static void set_lennard_jones(pair_model *model, const run_settings *s)
{
    const int modifier = s->choices[CHOICE_VDW_MODIFIER];
    model->lj_cutoff2 = (float)(s->rvdw * s->rvdw);
    model->switching = modifier == MODIFIER_FORCE_SWITCH       ? LJ_FORCE_SWITCH
                       : modifier == MODIFIER_POTENTIAL_SWITCH ? LJ_POTENTIAL_SWITCH
                                                               : LJ_UNSWITCHED;
    const double width = model->switching == LJ_UNSWITCHED ? 0 : s->rvdw - s->rvdw_switch;
    model->switch_start = (float)(s->rvdw - width);
    if (model->switching != LJ_UNSWITCHED) {
        model->switch_inverse_width = (float)(1 / width);
    }
    if (modifier == MODIFIER_FORCE_SWITCH) {
        model->switch6 = force_switch_of(6, s->rvdw, width);
        model->switch12 = force_switch_of(12, s->rvdw, width);
    }
    if (modifier == MODIFIER_SHIFT || modifier == MODIFIER_FORCE_SWITCH) {
        model->shift6 = shift_of(6, model->switch6, s->rvdw, width);
        model->shift12 = shift_of(12, model->switch12, s->rvdw, width);
    }
}

pair_model pair_model_of(const run_settings *s)
{
    pair_model model = {
        .cutoff2 = (float)(settings_cutoff(s) * settings_cutoff(s)),
        .coulomb = s->epsilon_r == 0 ? 0 : (float)(COULOMB_CONSTANT / s->epsilon_r),
    };
    if (settings_use_prolate(s)) {
        set_prolate(&model, s);
    } else if (settings_use_pme(s)) {
        set_ewald(&model, s);
    } else {
        set_reaction_field(&model, s);
    }
    set_lennard_jones(&model, s);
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
static pair_sum sum_over_pairs(const topology *top, int end)
{
    pair_sum sum = {0};
    double *atoms_of = memory_alloc((size_t)top->lj_type_count, sizeof *atoms_of);
    for (const molecule_type *type = top->types; type < top->types + top->type_count; type++) {
        const double copies = type->copies;
        for (int i = 0; i < type->atom_count; i++) {
            const int own = atom_lj_type(&type->atoms[i], end);
            atoms_of[own] += copies;
            add_pairs(&sum, top, own, own, -copies);
            for (int k = type->excluded_start[i]; k < type->excluded_start[i + 1]; k++) {
                const int j = type->excluded[k];
                add_pairs(&sum, top, own, atom_lj_type(&type->atoms[j], end),
                          j > i ? -2 * copies : 0);
            }
        }
    }
    for (int i = 0; i < top->lj_type_count; i++) {
        for (int j = 0; j < top->lj_type_count; j++) {
            add_pairs(&sum, top, i, j, atoms_of[i] * atoms_of[j]);
        }
    }
    memory_free(atoms_of);
    return sum;
}

/* The volume integral of what a switch takes from r^-n inside the cut-off, besides the shift. With
 * this many points the midpoint rule is as good as single precision. */
static double switched_off(const pair_model *model, double rc, int n)
{
    const int points = model->switching == LJ_UNSWITCHED ? 0 : 4000;
    double sum = 0;
    for (int i = 0; i < points; i++) {
        const double width = rc - model->switch_start;
        const double u = (i + 0.5) / points;
        const double t = u * width;
        const double r = model->switch_start + t;
        const double loss =
            model->switching == LJ_FORCE_SWITCH
                ? n * pow(t, 3) *
                      force_switch_energy(n == 6 ? model->switch6 : model->switch12, (float)t)
                : pow(r, -n) * potential_switch_loss((float)u);
        sum += 4 * PI * r * r * loss * width / points;
    }
    return sum;
}

/* What the potential c r^-n adds for a uniform fluid beyond the cut-off, and what its shift and its
 * switch took away inside. By parts, the virial is minus half of that, if the potential is first
 * shifted to have no jump at the cut-off. */
static void add_dispersion_correction(uniform_terms *terms, const md_system *sys,
                                      const pair_model *model, double c, int n)
{
    const double atoms = sys->top.atom_count;
    const double rc = sys->settings.rvdw;
    const double shift = n == 6 ? model->shift6 : model->shift12;
    const double jump = model->switching == LJ_UNSWITCHED ? pow(rc, -n) - shift : 0;
    const double sphere = 4 * PI * pow(rc, 3) / 3;
    const double beyond = 4 * PI * pow(rc, 3 - n) / (n - 3);
    const double missing = beyond + sphere * shift + switched_off(model, rc, n);
    terms->dispersion_energy += atoms * atoms / 2 * c * missing;
    terms->dispersion_offset -= atoms / 2 * c * shift;
    const int kind = sys->settings.choices[CHOICE_DISPERSION];
    if (kind == DISPERSION_ENERGY_PRESSURE || kind == DISPERSION_ALL_ENERGY_PRESSURE) {
        terms->dispersion_virial -= atoms * atoms / 2 * c * (missing + sphere * jump) / 2;
    }
}

coulomb_shape coulomb_shape_of(const run_settings *s, const pair_model *model)
{
    const double rc = s->rcoulomb;
    if (!model->ewald) {
        return (coulomb_shape){model->c_rf, .force = 1 / (rc * rc) - 2 * model->k_rf * rc,
                               .curvature = 2 / pow(rc, 3) + 2 * model->k_rf};
    }
    if (settings_use_prolate(s)) {
        const prolate_cloud cloud = prolate_of(s->prolate.bandwidth);
        return (coulomb_shape){prolate_screen(&cloud, 0) / rc,
                               2 * PI * rc * rc * prolate_variance(&cloud),
                               .curvature = prolate_edge_curvature(&cloud) / pow(rc, 3)};
    }
    const double beta = model->beta;
    const double gaussian = 2 * beta / sqrt(PI) * exp(-pow(beta * rc, 2));
    const double screened = erfc(beta * rc) / rc + gaussian;
    return (coulomb_shape){2 * beta / sqrt(PI), PI / (beta * beta), screened / rc,
                           2 * screened / (rc * rc) + 2 * beta * beta * gaussian};
}

uniform_terms uniform_terms_of(const md_system *sys, const pair_model *model, int end)
{
    const topology_totals totals = topology_sum(&sys->top);
    const coulomb_shape shape = coulomb_shape_of(&sys->settings, model);
    const double charge = totals.charge + (end == END_B ? totals.charge_change : 0);
    uniform_terms terms = {
        .self_energy = -model->coulomb * totals.charge_squared * shape.screen_at_zero / 2,
        .background = -model->coulomb * charge * charge * shape.volume_integral / 2,
    };
    const int kind = sys->settings.choices[CHOICE_DISPERSION];
    const pair_sum sum = kind == DISPERSION_NONE ? (pair_sum){0} : sum_over_pairs(&sys->top, end);
    if (sum.pairs > 0) {
        add_dispersion_correction(&terms, sys, model, -sum.c6 / sum.pairs, 6);
    }
    if (sum.pairs > 0 &&
        (kind == DISPERSION_ALL_ENERGY || kind == DISPERSION_ALL_ENERGY_PRESSURE)) {
        add_dispersion_correction(&terms, sys, model, sum.c12 / sum.pairs, 12);
    }
    return terms;
}

double lj_core(const double c[2])
{
    return c[1] > 0 ? pow((sqrt(c[0] * c[0] + 4 * c[1]) - c[0]) / 2, 1.0 / 6) : 0;
}

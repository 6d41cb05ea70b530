/* The .mdp settings, in the file's order. A field is left out of run_settings only if it has no
 * effect unless a feature is on that is noted as an extra or refused as a choice. A setting that is
 * newer than the file is listed with the value that describes how such files run. */
#include "formats/tpr_fields.h"

#include "model/limits.h"

#include <float.h>
#include <string.h>

enum { ENSEMBLE_NONE, ENSEMBLE_CONSTANT, ENSEMBLE_VARIABLE };

static const double default_time_step = 0.001; /* ps */

bool tpr_note_extra(run_settings *settings, bool used, const char *name)
{
    bool fresh = used && settings->extra_count < SETTINGS_MAX_EXTRAS;
    for (int i = 0; fresh && i < settings->extra_count; i++) {
        fresh = strcmp(settings->extras[i], name) != 0;
    }
    if (fresh) {
        settings->extras[settings->extra_count++] = name;
    }
    return used;
}

/* A number that files have from the version `since` on, which may not be finite. */
static double read_real_since(const settings_reader *r, const char *name, int since, double before)
{
    const double value = r->version >= since ? field_unused_real(r, NULL) : before;
    listing_add_real(r->list, name, value);
    return value;
}

static void list_ensemble_temperature(const settings_reader *r, int kind, double temperature)
{
    static const char *const kinds[] = {"not available", "constant", "variable", "auto"};
    r->s->constant_temperature = kind == ENSEMBLE_CONSTANT ? temperature : -1;
    listing_add_text(r->list, "ensemble-temperature-setting",
                     kind >= 0 && kind < LENGTH(kinds) ? kinds[kind] : "(unknown)");
    listing_add_real(r->list, kind == ENSEMBLE_CONSTANT ? "ensemble-temperature" : NULL,
                     temperature);
}

/* Before it became a setting, it followed from the thermostat. */
static void list_implied_ensemble_temperature(const settings_reader *r)
{
    const run_settings *s = r->s;
    const bool is_held =
        s->choices[CHOICE_THERMOSTAT] != THERMOSTAT_NONE || settings_have_friction(s);
    int kind = is_held && s->thermostat_group_count > 0 ? ENSEMBLE_CONSTANT : ENSEMBLE_NONE;
    for (int g = 0; g < s->thermostat_group_count; g++) {
        kind = s->thermostat_groups[g].annealing ? ENSEMBLE_VARIABLE : kind;
    }
    kind = s->tempering.is_on ? ENSEMBLE_VARIABLE : kind;
    list_ensemble_temperature(r, kind,
                              kind == ENSEMBLE_CONSTANT ? s->thermostat_groups[0].temperature : -1);
}

static void read_integrator(const settings_reader *r)
{
    run_settings *s = r->s;
    field_choice(r, CHOICE_PERIODICITY);
    s->periodic_molecules = field_bool(r, "periodic-molecules");
    field_choice(r, CHOICE_INTEGRATOR);
    s->steps = field_int64(r, "nsteps");
    s->first_step = field_int64(r, "init-step");
    field_int(r, "simulation-part");
    if (tpr_note_extra(s, field_bool_since(r, "mts", TPR_MULTIPLE_TIME_STEPS),
                       "multiple time stepping (mts)")) {
        reader_skip_ints(r->in, 2 * (size_t)reader_count(r->in, 8));
    }
    /* The masses in the topology are repartitioned already. */
    read_real_since(r, "mass-repartition-factor", TPR_MASS_REPARTITIONING, 1);
    s->ensemble_temperature = -1;
    if (r->version >= TPR_ENSEMBLE_TEMPERATURE) {
        const int kind = reader_int(r->in);
        const double temperature = field_unused_real(r, NULL);
        if (kind == ENSEMBLE_CONSTANT) {
            s->ensemble_temperature = field_finite(r, "ensemble-temperature", temperature);
        }
        list_ensemble_temperature(r, kind, temperature);
    }
}

static void read_intervals(const settings_reader *r)
{
    run_settings *s = r->s;
    reader *in = r->in;
    const bool has_output = r->version < TPR_OUTPUT_IN_TREE;
    s->every.energy_sum = has_output ? reader_int(in) : 0;
    const bool verlet = reader_int(in) == (r->version >= TPR_VERLET_SCHEME_FIRST ? 0 : 1);
    listing_add_text(r->list, "cutoff-scheme", verlet ? "Verlet" : "Group");
    tpr_note_extra(s, !verlet, "cutoff-scheme = group");
    reader_skip_ints(in, 1); /* ns-type */
    s->every.search = field_int(r, "nstlist");
    reader_skip_ints(in, 1); /* ndelta */
    field_unused_real(r, "rtpi");
    s->every.com_removal = field_int(r, "nstcomm");
    field_choice(r, CHOICE_COM);
    reader_skip_ints(in, r->version < TPR_OBSOLETE_REMOVED); /* nstcheckpoint */
    field_int(r, "nstcgsteep");
    field_int(r, "nbfgscorr");
    if (has_output) {
        s->every.log = reader_int(in);
        s->every.positions = reader_int(in);
        s->every.velocities = reader_int(in);
        s->every.forces = reader_int(in);
        s->every.energy_file = reader_int(in);
        s->every.compressed = reader_int(in);
    }
    s->start_time = field_finite(r, "tinit", field_unused_double(r, "tinit"));
    const double dt = field_unused_double(r, "dt");
    /* It has no effect on a minimiser, so grompp checks nothing. */
    const bool is_void = settings_minimise(s) && !(dt >= MIN_TIME_STEP && dt <= MAX_TIME_STEP);
    s->dt = is_void ? default_time_step : field_finite(r, "dt", dt);
    s->compressed_precision = has_output ? field_unlisted_real(r, "compressed-x-precision") : 0;
}

/* An .mdp says 0 for infinity, but grompp also takes "inf". */
static double read_dielectric_constant(const settings_reader *r, const char *name, bool is_used)
{
    const double value = field_unused_real(r, NULL);
    listing_add_real(r->list, name, value == 0 ? INFINITY : value);
    return value > FLT_MAX || (!is_used && !isfinite(value)) ? 0 : field_finite(r, name, value);
}

static void read_cutoffs(const settings_reader *r)
{
    run_settings *s = r->s;
    s->drift_tolerance = field_real(r, "verlet-buffer-tolerance");
    const char *const name = "verlet-buffer-pressure-tolerance";
    s->pressure_tolerance =
        field_finite(r, name, read_real_since(r, name, TPR_PRESSURE_TOLERANCE, -1));
    s->rlist = field_real(r, "rlist");
    if (r->version < TPR_TWIN_RANGE_REMOVED) {
        const double long_list = field_unused_real(r, NULL);
        tpr_note_extra(s, s->rlist > 0 && (long_list == 0 || long_list > s->rlist),
                       "twin-range cut-offs");
    }
    reader_skip_ints(r->in, r->version != TPR_SIDE_BRANCH_FIRST); /* nstcalclr */
    field_choice(r, CHOICE_COULOMB);
    field_choice(r, CHOICE_COULOMB_MODIFIER);
    field_unused_real(r, "rcoulomb-switch");
    s->rcoulomb = field_real(r, "rcoulomb");
    s->choices[CHOICE_VDW] = reader_int(r->in);
    listing_add_text(r->list, "vdw-type", choice_value(s, CHOICE_VDW));
    field_choice(r, CHOICE_VDW_MODIFIER);
    s->rvdw_switch = field_real_if(r, "rvdw-switch", settings_switch_vdw(s));
    s->rvdw = field_real(r, "rvdw");
    field_choice(r, CHOICE_DISPERSION);
    s->epsilon_r = read_dielectric_constant(r, "epsilon-r", true);
    s->epsilon_rf = read_dielectric_constant(r, "epsilon-rf", !settings_use_pme(s));
    field_unused_real(r, "table-extension");
    if (r->version < TPR_IMPLICIT_SOLVENT_REMOVED) {
        reader_skip_ints(r->in, 2);
        reader_skip_reals(r->in, 2);
        tpr_note_extra(s, reader_int(r->in) > 0, "implicit solvent");
        reader_skip_ints(r->in, 1);
        reader_skip_reals(r->in, 6);
    }
}

static void read_ewald(const settings_reader *r)
{
    run_settings *s = r->s;
    const bool has_lj_pme = r->version >= TPR_LJ_PME;
    field_unused_real(r, "fourierspacing"); /* from which grompp chose the grid */
    s->grid[0] = field_int(r, "fourier-nx");
    s->grid[1] = field_int(r, "fourier-ny");
    s->grid[2] = field_int(r, "fourier-nz");
    s->pme_order = field_int(r, "pme-order");
    s->ewald_rtol = field_real_if(r, "ewald-rtol", settings_use_pme(s));
    listing_add_real(r->list, "ewald-rtol-lj",
                     has_lj_pme ? field_unused_real(r, NULL) : s->ewald_rtol);
    const bool is_slab = field_enum(r, "ewald-geometry", VALUE_NAMES("3d", "3dc")) != 0;
    tpr_note_extra(s, is_slab && settings_use_pme(s), "ewald-geometry = 3dc");
    tpr_note_extra(s, field_unused_real(r, "epsilon-surface") != 0 && settings_use_pme(s),
                   "epsilon-surface");
    reader_skip_ints(r->in, r->version < TPR_OBSOLETE_REMOVED); /* optimize-fft */
    listing_add_text(r->list, "lj-pme-comb-rule",
                     has_lj_pme && reader_int(r->in) ? "Lorentz-Berthelot" : "Geometric");
}

static void read_coupling(const settings_reader *r)
{
    run_settings *s = r->s;
    s->continuation = field_bool(r, "continuation");
    field_choice(r, CHOICE_THERMOSTAT);
    s->prints_friction = field_bool(r, "print-nose-hoover-chain-variables");
    s->every.thermostat = field_int(r, "nsttcouple");
    field_choice(r, CHOICE_BAROSTAT);
    if (s->choices[CHOICE_BAROSTAT] == BAROSTAT_NONE) {
        reader_skip_ints(r->in, 2);
        reader_skip_reals(r->in, 1 + 9 + 9);
        return;
    }
    field_choice(r, CHOICE_PRESSURE_SHAPE);
    s->every.barostat = field_int(r, "nstpcouple");
    s->tau_p = field_real(r, "tau-p");
    s->pressure = field_matrix(r, "ref-p");
    s->compressibility = field_matrix(r, "compressibility");
}

static const vec3 *read_centres(const settings_reader *r, const char *name, int count)
{
    const double *values = field_unused_rows(r, name, count);
    vec3 *centres = ARENA_NEW(r->in->pool, vec3, count);
    for (int i = 0; i < count; i++, values += 3) {
        centres[i] = vec3_of((float)values[0], (float)values[1], (float)values[2]);
    }
    return centres;
}

static void read_restraint_centres(const settings_reader *r)
{
    run_settings *s = r->s;
    field_choice(r, CHOICE_REFERENCES);
    const bool is_counted = r->version >= TPR_SEVERAL_RESTRAINT_CENTRES;
    const bool are_used = s->choices[CHOICE_REFERENCES] == REFERENCES_CENTRED &&
                          (topology_count(r->top, FUNCTION_POSITION_RESTRAINT) > 0 ||
                           topology_count(r->top, FUNCTION_FLAT_BOTTOM) > 0);
    const int centres = is_counted ? reader_count(r->in, 24) : are_used;
    if (is_counted && centres == 0) {
        listing_printf(r->list, "   posres-com: not available\n   posres-comB: not available\n");
        return;
    }
    /* An older file has room for one in any case. */
    reader_skip_reals(r->in, is_counted || are_used ? 0 : 6);
    s->reference_centre_count = centres;
    s->reference_centres = read_centres(r, "posres-com", centres);
    s->reference_centres_b = read_centres(r, "posres-comB", centres);
}

static void read_nmr_restraints(const settings_reader *r)
{
    field_enum(r, "disre", VALUE_NAMES("No", "Simple", "Ensemble"));
    field_enum(r, "disre-weighting", VALUE_NAMES("Conservative", "Equal"));
    field_bool(r, "disre-mixed");
    field_unused_real(r, "dr-fc");
    field_unused_real(r, "dr-tau");
    listing_add_real(r->list, "nstdisreout", reader_int(r->in));
    field_unused_real(r, "orire-fc");
    field_unused_real(r, "orire-tau");
    listing_add_real(r->list, "nstorireout", reader_int(r->in));
}

static void read_minimiser_and_constraints(const settings_reader *r)
{
    run_settings *s = r->s;
    s->descent_step = field_real_if(r, "emstep", settings_minimise(s));
    s->descent_tolerance = field_real_if(r, "emtol", settings_minimise(s));
    field_bool(r, "Shake-SOR");
    field_int(r, "niter");
    field_unused_real(r, "fcstep");
    s->choices[CHOICE_CONSTRAINTS] =
        field_enum(r, choice_option(CHOICE_CONSTRAINTS), VALUE_NAMES("Lincs", "Shake"));
    s->lincs_order = field_int(r, "lincs-order");
    s->lincs_warn_angle = field_real(r, "lincs-warnangle");
    s->lincs_iterations = field_int(r, "lincs-iter");
}

static void read_seed_and_driving(const settings_reader *r)
{
    run_settings *s = r->s;
    field_unused_real(r, "bd-fric");
    s->seed = r->version >= TPR_LONG_SEED ? reader_int64(r->in) : reader_int(r->in);
    listing_add_int(r->list, "ld-seed", s->seed);
    const double *rates = field_unused_rows(r, "deform", 3);
    for (int k = 0; k < 9; k++) {
        tpr_note_extra(s, rates[k] != 0, "deform");
    }
    tpr_note_extra(s, field_unused_real(r, "cos-acceleration") != 0, "cos-acceleration");

    for (int k = 1; k <= 4; k++) {
        s->user_integers[k - 1] = field_int(r, arena_printf(r->in->pool, "userint%d", k));
    }
    for (int k = 1; k <= 4; k++) {
        s->user_reals[k - 1] = field_unused_real(r, arena_printf(r->in->pool, "userreal%d", k));
    }
}

/* AdResS, enforced rotation and interactive MD, when on, are each followed by a block of their own
 * that is not read. Returns false if it stops at one. */
static bool read_biases(const settings_reader *r)
{
    run_settings *s = r->s;
    if (tpr_note_extra(s, r->version < TPR_ADRESS_REMOVED && reader_bool(r->in), "AdResS")) {
        return false;
    }
    tpr_read_pull(r);
    tpr_read_awh(r);
    return !tpr_note_extra(s, field_bool(r, "rotation"), "enforced rotation") &&
           !tpr_note_extra(s, field_bool_since(r, "interactiveMD", TPR_INTERACTIVE),
                           "interactive MD");
}

static void read_walls(const settings_reader *r)
{
    tpr_note_extra(r->s, field_int(r, "nwall") != 0, "walls");
    field_enum(r, "wall-type", VALUE_NAMES("9-3", "10-4", "table", "12-6"));
    field_unused_real(r, "wall-r-linpot");
    field_int(r, "wall-atomtype[0]");
    field_int(r, "wall-atomtype[1]");
    field_unused_real(r, "wall-density[0]");
    field_unused_real(r, "wall-density[1]");
    field_unused_real(r, "wall-ewald-zfac");
}

/* Each of these, when on, is followed by a block of its own that is not read. */
static bool starts_swapping_or_quantum_block(const settings_reader *r)
{
    const bool swaps = r->version >= TPR_ION_SWAPPING && reader_int(r->in) != 0;
    if (tpr_note_extra(r->s, swaps, "swapcoords") ||
        tpr_note_extra(r->s, field_bool(r, "QMMM"), "QM/MM")) {
        return true;
    }
    reader_skip_ints(r->in, 1); /* the rest of the old QM/MM settings */
    reader_skip_reals(r->in, 1);
    listing_printf(r->list, "qm-opts:\n");
    field_int(r, "ngQM");
    listing_add_text(r->list, "swapcoords", "no");
    return false;
}

/* Returns false if it stops at a block that it cannot read. */
static bool read_all(const settings_reader *r)
{
    read_integrator(r);
    read_intervals(r);
    read_cutoffs(r);
    read_ewald(r);
    read_coupling(r);
    read_restraint_centres(r);
    field_unused_real(r, "shake-tol");
    tpr_read_free_energy(r);
    tpr_read_tempering(r);
    tpr_read_expanded(r);
    read_nmr_restraints(r);
    read_minimiser_and_constraints(r);
    read_seed_and_driving(r);
    if (!read_biases(r)) {
        return false;
    }
    tpr_read_groups(r);
    read_walls(r);
    if (r->version < TPR_OPTION_TREE) {
        tpr_read_inline_fields(r);
    }
    if (starts_swapping_or_quantum_block(r)) {
        return false;
    }
    if (r->version >= TPR_OPTION_TREE) {
        tpr_read_option_tree(r);
    }
    if (r->version >= TPR_INTERNAL_TREE) {
        tpr_read_internal_tree(r);
    }
    return true;
}

void tpr_read_settings(reader *in, md_system *sys)
{
    arena scratch = {0};
    const settings_reader r = {in, sys->file_version, &sys->top, &sys->settings,
                               listing_start(&scratch)};
    sys->settings.complete = !in->problem && read_all(&r);
    if (sys->settings.complete) {
        tpr_list_output_intervals(&r);
        if (r.version < TPR_ENSEMBLE_TEMPERATURE) {
            list_implied_ensemble_temperature(&r);
        }
        sys->listing = listing_text(r.list, in->pool);
    }
    arena_free(&scratch);
}

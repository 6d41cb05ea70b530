/* The free-energy settings, which every file has whether or not they are used. */
#include "formats/tpr_fields.h"

#include "model/limits.h"

static const char *const methods[] = {"no", "yes", "static", "slow-growth", "expanded", NULL};
static const char *const components[LAMBDA_COMPONENTS] = {
    "fep-lambdas",    "mass-lambdas",      "coul-lambdas",        "vdw-lambdas",
    "bonded-lambdas", "restraint-lambdas", "temperature-lambdas",
};
static const char *const soft_cores[] = {"beutler", "gapsys", NULL};
static const char *const energies[] = {"no", "total", "potential", "yes", NULL};
static const char *const yes_first[] = {"yes", "no", NULL};

static void read_states(const settings_reader *r, free_energy_settings *fep)
{
    reader *in = r->in;
    const int state = reader_int(in);
    fep->initial_lambda = field_unlisted_double(r, "init-lambda");
    fep->lambda_per_step = field_unlisted_double(r, "delta-lambda");
    const int count = fep->state_count = reader_count_within(in, LAMBDA_COMPONENTS * sizeof(double),
                                                             MAX_LAMBDA_STATES, "lambda states");
    fep->initial_state = field_refuse(r, state >= count, "init-lambda-state", state) ? -1 : state;
    fep->dhdl.is_separate[LAMBDA_FEP] = fep->initial_lambda >= 0;
    for (int c = 0; c < LAMBDA_COMPONENTS; c++) {
        fep->lambdas[c] = field_unlisted_array(r, components[c], count, sizeof(double));
        /* The flags of all the components follow each of them. */
        for (int k = 0; count > 0 && k < LAMBDA_COMPONENTS; k++) {
            fep->dhdl.is_separate[k] = reader_bool(in);
        }
    }
}

static void read_beutler(const settings_reader *r, soft_core_settings *core)
{
    core->alpha = field_unlisted_real(r, "sc-alpha");
    core->lambda_power = reader_int(r->in);
    core->r_power = field_unlisted_real(r, "sc-r-power");
    core->sigma = field_unlisted_real(r, "sc-sigma");
    core->acts_on_coulomb = reader_bool(r->in);
}

static void read_output(const settings_reader *r, dhdl_settings *dhdl)
{
    dhdl->interval = reader_int(r->in);
    dhdl->has_own_file = field_unlisted_enum(r, "separate-dhdl-file", yes_first) == 0;
    dhdl->has_derivatives = field_unlisted_enum(r, "dhdl-derivatives", yes_first) == 0;
    dhdl->histogram_size = reader_int(r->in);
    dhdl->histogram_spacing = field_unlisted_double(r, "dh-hist-spacing");
    dhdl->printed_energy = field_unlisted_enum(r, "dhdl-print-energy", energies);
}

static void read_gapsys(const settings_reader *r, soft_core_settings *core)
{
    const bool has = r->version >= TPR_GAPSYS;
    core->function = has ? field_unlisted_enum(r, "sc-function", soft_cores) : SOFT_CORE_BEUTLER;
    core->gapsys_scale_lj = has ? field_unlisted_real(r, "sc-gapsys-scale-linpoint-lj") : 0.85;
    core->gapsys_scale_coulomb = has ? field_unlisted_real(r, "sc-gapsys-scale-linpoint-q") : 0.3;
    core->gapsys_sigma = has ? field_unlisted_real(r, "sc-gapsys-sigma-lj") : 0.3;
}

static void read_values(const settings_reader *r, free_energy_settings *fep)
{
    read_states(r, fep);
    read_beutler(r, &fep->soft_core);
    read_output(r, &fep->dhdl);
    read_gapsys(r, &fep->soft_core);
    const bool has_neighbours =
        r->version >= TPR_LAMBDA_NEIGHBOURS &&
        (r->version < TPR_SIDE_BRANCH_FIRST || r->version > TPR_SIDE_BRANCH_LAST);
    fep->dhdl.neighbours = has_neighbours ? reader_int(r->in) : -1;
}

static void list_states(tpr_listing *list, const free_energy_settings *fep)
{
    listing_printf(list, "%*sseparate-dvdl:\n", LISTING_INDENT, "");
    for (int c = 0; c < LAMBDA_COMPONENTS; c++) {
        listing_printf(list, "%18s =   %s\n", components[c],
                       fep->dhdl.is_separate[c] ? "TRUE" : "FALSE");
    }
    listing_printf(list, "all-lambdas:\n");
    for (int c = 0; c < LAMBDA_COMPONENTS; c++) {
        listing_printf(list, "%18s = ", components[c]);
        for (int state = 0; state < fep->state_count; state++) {
            listing_printf(list, "  %10g", fep->lambdas[c][state]);
        }
        listing_printf(list, "\n");
    }
}

static void list_values(tpr_listing *list, const free_energy_settings *fep)
{
    const soft_core_settings *core = &fep->soft_core;
    const dhdl_settings *dhdl = &fep->dhdl;
    listing_add_real(list, "init-lambda", fep->initial_lambda);
    listing_add_int(list, "init-lambda-state", fep->initial_state);
    listing_add_real(list, "delta-lambda", fep->lambda_per_step);
    listing_add_int(list, "nstdhdl", dhdl->interval);
    listing_add_int(list, "n-lambdas", fep->state_count);
    if (fep->state_count > 0) {
        list_states(list, fep);
    }
    listing_add_int(list, "calc-lambda-neighbors", dhdl->neighbours);
    listing_add_text(list, "dhdl-print-energy", energies[dhdl->printed_energy]);
    listing_add_real(list, "sc-alpha", core->alpha);
    listing_add_int(list, "sc-power", core->lambda_power);
    listing_add_real(list, "sc-r-power", core->r_power);
    listing_add_real(list, "sc-sigma", core->sigma);
    listing_add_real(list, "sc-sigma-min", core->sigma);
    listing_add_bool(list, "sc-coul", core->acts_on_coulomb);
    listing_add_int(list, "dh-hist-size", dhdl->histogram_size);
    listing_add_real(list, "dh-hist-spacing", dhdl->histogram_spacing);
    listing_add_text(list, "separate-dhdl-file", dhdl->has_own_file ? "yes" : "no");
    listing_add_text(list, "dhdl-derivatives", dhdl->has_derivatives ? "yes" : "no");
    listing_add_text(list, "sc-function", soft_cores[core->function]);
    listing_add_real(list, "sc-gapsys-scale-linpoint-lj", core->gapsys_scale_lj);
    listing_add_real(list, "sc-gapsys-scale-linpoint-q", core->gapsys_scale_coulomb);
    listing_add_real(list, "sc-gapsys-sigma-lj", core->gapsys_sigma);
}

void tpr_read_free_energy(const settings_reader *r)
{
    free_energy_settings *fep = &r->s->free_energy;
    fep->method = field_unlisted_enum(r, "free-energy", methods);
    listing_add_text(r->list, "free-energy", methods[fep->method]);
    const bool is_on = tpr_note_extra(r->s, fep->method != FREE_ENERGY_NONE, "free-energy");

    /* Unused values may be anything. Simulated tempering uses them too, and its switch comes next,
     * so what is wrong with them is held back until then. */
    run_settings flaws = {0};
    read_values(&(settings_reader){r->in, r->version, r->top, &flaws, NULL}, fep);
    reader ahead = *r->in;
    if (is_on || reader_bool(&ahead)) {
        for (int i = 0; i < flaws.extra_count; i++) {
            tpr_note_extra(r->s, true, flaws.extras[i]);
        }
        list_values(r->list, fep);
    }
}

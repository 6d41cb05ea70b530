/* The settings of expanded ensembles, of which simulated tempering is one kind. */
#include "formats/tpr_fields.h"

static const char *const scalings[] = {"geometric", "exponential", "linear", NULL};
static const char *const moves[] = {"no",    "metropolis",         "barker",
                                    "gibbs", "metropolized-gibbs", NULL};
static const char *const updates[] = {"no",     "metropolis-transition", "barker-transition",
                                      "minvar", "wang-landau",           "weighted-wang-landau",
                                      NULL};
static const char *const stops[] = {
    "no",          "yes", "wl-delta", "number-all-lambda", "number-steps", "number-samples",
    "count-ratio", NULL};

static const double *read_for_each_state(const settings_reader *r, const char *name)
{
    return field_unlisted_array(r, name, r->s->free_energy.state_count, r->in->real_size);
}

void tpr_read_tempering(const settings_reader *r)
{
    static const char *const title = "simulated tempering temperatures";
    tempering_settings *t = &r->s->tempering;
    t->is_on = field_bool(r, "simulated-tempering");
    if (!tpr_note_extra(r->s, t->is_on, "simulated tempering")) {
        return;
    }
    t->scaling = field_unlisted_enum(r, "simulated-tempering-scaling", scalings);
    t->high = field_unlisted_real(r, "sim-temp-high");
    t->low = field_unlisted_real(r, "sim-temp-low");
    t->temperatures = read_for_each_state(r, title);

    listing_add_text(r->list, "simulated-tempering-scaling", scalings[t->scaling]);
    listing_add_real(r->list, "sim-temp-low", t->low);
    listing_add_real(r->list, "sim-temp-high", t->high);
    listing_add_reals(r->list, title, t->temperatures, r->s->free_energy.state_count);
}

static void read_moves(const settings_reader *r, expanded_settings *e)
{
    reader *in = r->in;
    e->interval = reader_int(in);
    e->move = field_unlisted_enum(r, "lmc-move", moves);
    e->weight_update = field_unlisted_enum(r, "lmc-stats", updates);
    e->repeats = reader_int(in);
    e->gibbs_range = reader_int(in);
    e->forced_samples = reader_int(in);
    e->seed = reader_int(in);
    e->temperature = field_unlisted_real(r, "mc-temperature");
    e->symmetrises_matrix = reader_bool(in);
    e->matrix_interval = reader_int(in);
}

static void read_updates(const settings_reader *r, expanded_settings *e)
{
    reader *in = r->in;
    e->minimum_variance_samples = reader_int(in);
    e->weight_c_range = reader_int(in);
    e->wang_landau.scale = field_unlisted_real(r, "wl-scale");
    e->wang_landau.flatness = field_unlisted_real(r, "wl-ratio");
    e->wang_landau.initial_increment = field_unlisted_real(r, "init-wl-delta");
    e->wang_landau.ends_as_one_over_t = reader_bool(in);
    e->stop.rule = field_unlisted_enum(r, "lmc-weights-equil", stops);
    e->stop.steps = reader_int(in);
    e->stop.samples = reader_int(in);
    e->stop.samples_per_state = reader_int(in);
    e->stop.increment = field_unlisted_real(r, "weight-equil-wl-delta");
    e->stop.count_ratio = field_unlisted_real(r, "weight-equil-count-ratio");
}

/* In an older file they start at 0. */
static const double *read_counts(const settings_reader *r, const char *name)
{
    return r->version >= TPR_INITIAL_COUNTS
               ? read_for_each_state(r, name)
               : ARENA_NEW(r->in->pool, double, r->s->free_energy.state_count);
}

static void list_stop(tpr_listing *list, const weight_stop *stop)
{
    listing_add_text(list, "lmc-weights-equil", stops[stop->rule]);
    if (stop->rule == WEIGHT_STOP_SAMPLES_PER_STATE) {
        listing_add_int(list, "weight-equil-number-all-lambda", stop->samples_per_state);
    } else if (stop->rule == WEIGHT_STOP_SAMPLES) {
        listing_add_int(list, "weight-equil-number-samples", stop->samples);
    } else if (stop->rule == WEIGHT_STOP_STEPS) {
        listing_add_int(list, "weight-equil-number-steps", stop->steps);
    } else if (stop->rule == WEIGHT_STOP_INCREMENT) {
        listing_add_real(list, "weight-equil-wl-delta", stop->increment);
    } else if (stop->rule == WEIGHT_STOP_COUNT_RATIO) {
        listing_add_real(list, "weight-equil-count-ratio", stop->count_ratio);
    }
}

static void list_expanded(tpr_listing *list, const expanded_settings *e, int states)
{
    listing_seek(list, "free-energy");
    listing_add_int(list, "nstexpanded", e->interval);
    listing_add_text(list, "lmc-stats", updates[e->weight_update]);
    listing_add_text(list, "lmc-move", moves[e->move]);
    list_stop(list, &e->stop);
    listing_add_int(list, "lmc-seed", e->seed);
    listing_add_real(list, "mc-temperature", e->temperature);
    listing_add_int(list, "lmc-repeats", e->repeats);
    listing_add_int(list, "lmc-gibbsdelta", e->gibbs_range);
    listing_add_int(list, "lmc-forced-nstart", e->forced_samples);
    listing_add_bool(list, "symmetrized-transition-matrix", e->symmetrises_matrix);
    listing_add_int(list, "nst-transition-matrix", e->matrix_interval);
    listing_add_int(list, "mininum-var-min", e->minimum_variance_samples); /* as .mdp spells it */
    listing_add_int(list, "weight-c-range", e->weight_c_range);
    listing_add_real(list, "wl-scale", e->wang_landau.scale);
    listing_add_real(list, "wl-ratio", e->wang_landau.flatness);
    listing_add_real(list, "init-wl-delta", e->wang_landau.initial_increment);
    listing_add_bool(list, "wl-oneovert", e->wang_landau.ends_as_one_over_t);
    listing_printf(list, "%*s", LISTING_INDENT, ""); /* mdrun indents the next title twice */
    listing_add_reals(list, "init-lambda-weights", e->initial_weights, states);
    listing_add_reals(list, "init-lambda-counts", e->initial_counts, states);
    listing_add_reals(list, "init-wl-histogram-counts", e->wang_landau.initial_histogram, states);
}

void tpr_read_expanded(const settings_reader *r)
{
    expanded_settings *e = &r->s->expanded;
    const int states = r->s->free_energy.state_count;
    e->is_on = reader_bool(r->in);
    if (!tpr_note_extra(r->s, e->is_on, "expanded ensemble")) {
        return;
    }
    e->initial_weights = read_for_each_state(r, "init-lambda-weights");
    if (states > 0 && r->version < TPR_INITIAL_COUNTS) {
        reader_bool(r->in); /* whether the .mdp gave those weights, which are 0 otherwise */
    }
    read_moves(r, e);
    read_updates(r, e);
    e->initial_counts = read_counts(r, "init-lambda-counts");
    e->wang_landau.initial_histogram = read_counts(r, "init-wl-histogram-counts");
    list_expanded(r->list, e, states);
}

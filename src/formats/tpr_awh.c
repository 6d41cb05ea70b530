/* The settings of AWH. One that is newer than the file gets the value that GROMACS had built in. */
#include "formats/tpr_fields.h"

#include "base/units.h"
#include "model/limits.h"

/* In a file, at the least. */
enum { DIMENSION_BYTES = 64, BIAS_BYTES = 45 + DIMENSION_BYTES };
enum { NAME_SIZE = 64 };

static const char *const potentials[] = {"convolved", "umbrella", NULL};
static const char *const targets[] = {"constant", "cutoff", "boltzmann", "local-boltzmann", NULL};
static const char *const growths[] = {"exp-linear", "linear", NULL};
static const char *const providers[] = {"pull", "fep-lambda", NULL};
static const char *const inconsistent = "its AWH settings are inconsistent, so it is damaged";

static double checked_state(const settings_reader *r, const char *name, double state)
{
    const bool exists = state >= 0 && state < r->s->free_energy.state_count;
    return field_refuse(r, !exists, name, state) ? 0 : state;
}

static awh_dimension read_dimension(const settings_reader *r)
{
    const pull_settings *pull = &r->s->pull;
    awh_dimension d = {.provider = field_unlisted_enum(r, "awh-dim-coord-provider", providers)};
    const bool is_pulled = d.provider == AWH_FROM_PULL;
    d.coordinate = reader_index(r->in, is_pulled ? pull->coordinate_count : INT32_MAX);
    d.start = field_unlisted_double(r, "awh-dim-start");
    d.end = field_unlisted_double(r, "awh-dim-end");
    d.period = field_unlisted_double(r, "awh-dim-period");
    d.force_constant = field_unlisted_double(r, "awh-dim-force-constant");
    d.diffusion = field_unlisted_double(r, "awh-dim-diffusion");
    d.initial_value = field_unlisted_double(r, "the initial value of an AWH coordinate");
    d.cover_diameter = field_unlisted_double(r, "awh-dim-cover-diameter");
    if (!is_pulled) {
        d.start = checked_state(r, "awh-dim-start", d.start);
        d.end = checked_state(r, "awh-dim-end", d.end);
    } else if (r->version < TPR_COVER_IN_DEGREES && !r->in->problem &&
               pull_is_angular(&pull->coordinates[d.coordinate])) {
        d.cover_diameter /= RADIANS_PER_DEGREE;
    }
    return d;
}

static double read_double_since(const settings_reader *r, const char *name, int since,
                                double before)
{
    return r->version >= since ? field_unlisted_double(r, name) : before;
}

static void read_bias(const settings_reader *r, awh_bias *bias)
{
    reader *in = r->in;
    bias->target = field_unlisted_enum(r, "awh-target", targets);
    bias->target_beta_scaling = field_unlisted_double(r, "awh-target-beta-scaling");
    bias->target_cutoff = field_unlisted_double(r, "awh-target-cutoff");
    bias->growth = field_unlisted_enum(r, "awh-growth", growths);
    bias->growth_factor = read_double_since(r, "awh-growth-factor", TPR_AWH_GROWTH_FACTOR, 3);
    bias->has_user_data = reader_int(in) != 0;
    bias->scales_target_by_metric = r->version >= TPR_AWH_METRIC_SCALING && reader_bool(in);
    bias->metric_scaling_limit =
        read_double_since(r, "awh-target-metric-scaling-limit", TPR_AWH_METRIC_SCALING, 10);
    bias->initial_error = field_unlisted_double(r, "awh-error-init");
    bias->dimension_count =
        reader_count_within(in, DIMENSION_BYTES, AWH_MOST_DIMENSIONS, "dimensions in an AWH bias");
    if (bias->dimension_count == 0) {
        reader_fail(in, inconsistent);
    }
    bias->share_group = reader_int(in);
    bias->equilibrates_histogram = reader_bool(in);
    bias->histogram_tolerance =
        read_double_since(r, "awh-histogram-tolerance", TPR_AWH_HISTOGRAM_TOLERANCE, 0.2);
    for (int d = 0; d < bias->dimension_count; d++) {
        bias->dimensions[d] = read_dimension(r);
    }
}

static void list_dimension(tpr_listing *list, const awh_dimension *d)
{
    listing_shift(list, 1);
    listing_add_text(list, "coord-provider", providers[d->provider]);
    listing_add_int(list, "coord-index", d->coordinate + 1);
    listing_add_real(list, "start", d->start);
    listing_add_real(list, "end", d->end);
    listing_add_real(list, "period", d->period);
    listing_add_real(list, "force-constant", d->force_constant);
    listing_add_real(list, "diffusion", d->diffusion);
    listing_add_real(list, "cover-diameter", d->cover_diameter);
    listing_shift(list, -1);
}

/* Writes the name of a setting of the bias `number` to `name`, and returns that. */
static const char *option(char name[NAME_SIZE], int number, const char *setting)
{
    snprintf(name, NAME_SIZE, "awh%d-%s", number, setting);
    return name;
}

static void list_bias(tpr_listing *list, const awh_bias *b, int n)
{
    char name[NAME_SIZE];
    listing_add_real(list, option(name, n, "error-init"), b->initial_error);
    listing_add_text(list, option(name, n, "growth"), growths[b->growth]);
    listing_add_real(list, option(name, n, "growth-factor"), b->growth_factor);
    listing_add_text(list, option(name, n, "target"), targets[b->target]);
    listing_add_real(list, option(name, n, "target-beta-scaling"), b->target_beta_scaling);
    listing_add_real(list, option(name, n, "target-cutoff"), b->target_cutoff);
    listing_add_bool(list, option(name, n, "target-metric-scaling"), b->scales_target_by_metric);
    listing_add_real(list, option(name, n, "target-metric-scaling-limit"), b->metric_scaling_limit);
    listing_add_bool(list, option(name, n, "user-data"), b->has_user_data);
    listing_add_int(list, option(name, n, "share-group"), b->share_group);
    listing_add_bool(list, option(name, n, "equilibrate-histogram"), b->equilibrates_histogram);
    listing_add_real(list, option(name, n, "histogram-tolerance"), b->histogram_tolerance);
    listing_add_int(list, option(name, n, "ndim"), b->dimension_count);
    for (int d = 0; d < b->dimension_count; d++) {
        listing_printf(list, "%*sawh%d-dim%d:\n", LISTING_INDENT, "", n, d + 1);
        list_dimension(list, &b->dimensions[d]);
    }
}

static void list_awh(tpr_listing *list, const awh_settings *awh)
{
    listing_add_text(list, "awh-potential", potentials[awh->potential]);
    listing_add_int(list, "awh-seed", awh->seed);
    listing_add_int(list, "awh-nstout", awh->output_interval);
    listing_add_int(list, "awh-nstsample", awh->sample_interval);
    listing_add_int(list, "awh-nsamples-update", awh->samples_per_update);
    listing_add_bool(list, "awh-share-bias-multisim", awh->shares_between_simulations);
    listing_add_int(list, "awh-nbias", awh->bias_count);
    for (int b = 0; b < awh->bias_count; b++) {
        list_bias(list, &awh->biases[b], b + 1);
    }
}

void tpr_read_awh(const settings_reader *r)
{
    reader *in = r->in;
    awh_settings *awh = &r->s->awh;
    if (!tpr_note_extra(r->s, field_bool_since(r, "awh", TPR_AWH), "AWH")) {
        return;
    }
    awh->bias_count = reader_count_within(in, BIAS_BYTES, MAX_AWH_BIASES, "AWH biases");
    if (awh->bias_count == 0) {
        reader_fail(in, inconsistent);
    }
    awh->output_interval = reader_int(in);
    awh->seed = reader_int64(in);
    awh->sample_interval = reader_int(in);
    awh->samples_per_update = reader_int(in);
    awh->potential = field_unlisted_enum(r, "awh-potential", potentials);
    awh->shares_between_simulations = reader_bool(in);
    awh_bias *biases = ARENA_NEW(in->pool, awh_bias, awh->bias_count);
    awh->biases = biases;
    for (int b = 0; b < awh->bias_count && !in->problem; b++) {
        read_bias(r, &biases[b]);
    }
    if (!in->problem) {
        list_awh(r->list, awh);
    }
}

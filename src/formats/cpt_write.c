#include "base/clock.h"
#include "base/path.h"
#include "formats/cpt_awh.h"
#include "formats/cpt_layout.h"
#include "model/awh_history.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t cpt_checksum(const uint8_t *data, size_t size)
{
    return XXH64(data, size, 0);
}

unsigned cpt_entries_for(const run_settings *settings)
{
    unsigned entries = 1U << STATE_BOX | 1U << STATE_X | 1U << STATE_V;
    if (settings_have_free_energy(settings)) {
        entries |= 1U << STATE_LAMBDA | 1U << STATE_LAMBDA_STATE;
    }
    if (settings_have_thermostat(settings)) {
        entries |= settings_use_nose_hoover(settings)
                       ? 1U << STATE_FRICTION_INTEGRAL | 1U << STATE_FRICTION
                       : 1U << STATE_THERMOSTAT_WORK;
    }
    if (settings_have_barostat(settings)) {
        entries |= settings_use_parrinello_rahman(settings)
                       ? 1U << STATE_BOX_VELOCITY | 1U << STATE_PRESSURE
                       : 1U << STATE_BAROSTAT_WORK;
        entries |= settings->choices[CHOICE_PRESSURE_SHAPE] <= PRESSURE_SEMI_ISOTROPIC
                       ? 1U << STATE_BOX_SHAPE
                       : 0;
    }
    return entries | (unsigned)settings->pull.follows_previous_centre << STATE_PULL_CENTRES;
}

static void put_ints(FILE *out, const int *values, int count)
{
    for (int i = 0; i < count; i++) {
        xdr_put_int(out, values[i]);
    }
}

static void put_doubles(FILE *out, const double *values, int count)
{
    for (int i = 0; i < count; i++) {
        xdr_put_double(out, values[i]);
    }
}

static void put_entry_of_doubles(FILE *out, const double *values, int count)
{
    put_ints(out, (int[]){count, CPT_DOUBLES}, 2);
    put_doubles(out, values, count);
}

static void put_entry_of_vectors(FILE *out, const vec3 *vectors, int count)
{
    put_ints(out, (int[]){(int)(3 * (unsigned)count), CPT_FLOATS}, 2);
    xdr_put_vectors(out, vectors, count);
}

static unsigned history_entries(const energy_history *history)
{
    const unsigned frame =
        1U << HISTORY_SQUARED_DEVIATIONS | 1U << HISTORY_SUMS | 1U << HISTORY_FRAME_SAMPLES;
    const unsigned all =
        (1U << (history->waiting.series > 0 ? HISTORY_ENTRIES : HISTORY_SERIES)) - 1;
    return history->frame_samples > 0 ? all : all & ~frame;
}

/* NULL until there is something in them. */
static const state_section *pull_averages_of(const checkpoint *cpt)
{
    const state_section *found = state_find_section(&cpt->state, CPT_PULL_AVERAGES);
    return found && found->values[0] + found->values[1] > 0 ? found : NULL;
}

static void put_header(FILE *out, const checkpoint *cpt)
{
    const date_text now = clock_date();
    const char *const version = CPT_SIGNATURE SUNDOG_VERSION;
    const char *const origin[] = {version, "", "", "", "sundog", now.text};
    xdr_put_int(out, CPT_HEADER_MAGIC);
    for (int i = 0; i < LENGTH(origin); i++) {
        xdr_put_string(out, origin[i]);
    }
    put_ints(out, (int[]){CPT_VERSION, false /* double precision */}, 2);
    xdr_put_string(out, ""); /* the host */
    /* The zeros count the barostat's Nose-Hoover chains, and free-energy states. */
    const int chain_length = cpt_has(cpt->entries, STATE_FRICTION);
    const int system[] = {
        cpt->atom_count, cpt->thermostat_group_count, chain_length, 0, 0, cpt->integrator,
        cpt->part};
    put_ints(out, system, LENGTH(system));
    xdr_put_int64(out, cpt->state.step);
    xdr_put_double(out, cpt->time);
    const int *cells = cpt->cells;
    put_ints(out, (int[]){cells[0] * cells[1] * cells[2], cells[0], cells[1], cells[2], 0}, 5);
    /* There is no kinetic section, so GROMACS sums the velocities anew. */
    const int sections[9] = {
        (int)cpt->entries, 0, (int)history_entries(&cpt->energies),
        [6] = state_find_section(&cpt->state, AWH_SECTION) ? AWH_HISTORY_ENTRIES : 0,
        pull_averages_of(cpt) ? PULL_HISTORY_ENTRIES : 0};
    put_ints(out, sections, LENGTH(sections));
}

static void put_entry_of_matrix(FILE *out, matrix a)
{
    put_entry_of_vectors(out, (vec3[]){matrix_row(&a, 0), matrix_row(&a, 1), matrix_row(&a, 2)}, 3);
}

static void put_box(FILE *out, const checkpoint *cpt)
{
    const coupling_state *coupling = &cpt->state.coupling;
    put_entry_of_matrix(out, coupling->box);
    if (cpt_has(cpt->entries, STATE_BOX_SHAPE)) {
        matrix shape = matrix_add_scaled((matrix){0}, 1 / coupling->box.m[0][0], &coupling->box);
        shape.m[0][0] = 0;
        put_entry_of_matrix(out, shape);
    }
    if (cpt_has(cpt->entries, STATE_BOX_VELOCITY)) {
        put_entry_of_matrix(out, coupling->box_velocity);
        put_entry_of_matrix(out, matrix_of_tensor(coupling->pressure));
    }
}

/* GROMACS keeps the work of each thermostat group and of the barostat apart, but only ever uses
 * their sum. The first place gets it all. */
static void put_state(FILE *out, const checkpoint *cpt)
{
    const coupling_state *coupling = &cpt->state.coupling;
    const int groups = cpt->thermostat_group_count;
    const bool rescales = cpt_has(cpt->entries, STATE_THERMOSTAT_WORK);
    if (cpt_has(cpt->entries, STATE_LAMBDA)) {
        put_ints(out, (int[]){LAMBDA_COMPONENTS, CPT_FLOATS}, 2);
        for (int c = 0; c < LAMBDA_COMPONENTS; c++) {
            xdr_put_float(out, cpt->lambda[c]);
        }
    }
    put_box(out, cpt);
    if (cpt_has(cpt->entries, STATE_FRICTION_INTEGRAL)) {
        put_entry_of_doubles(out, coupling->friction_integral, groups);
    }
    if (rescales) {
        const double work[MAX_THERMOSTAT_GROUPS] = {coupling->work};
        put_entry_of_doubles(out, work, groups);
    }
    put_entry_of_vectors(out, cpt->state.x, cpt->atom_count);
    put_entry_of_vectors(out, cpt->state.v, cpt->atom_count);
    if (cpt_has(cpt->entries, STATE_FRICTION)) {
        put_entry_of_doubles(out, coupling->friction, groups);
    }
    if (cpt_has(cpt->entries, STATE_LAMBDA_STATE)) {
        put_ints(out, (int[]){1, CPT_INTS, (int)coupling->lambda_state}, 3);
    }
    if (cpt_has(cpt->entries, STATE_BAROSTAT_WORK)) {
        put_entry_of_doubles(out, &(double){rescales ? 0 : coupling->work}, 1);
    }
    if (cpt_has(cpt->entries, STATE_PULL_CENTRES)) {
        const state_section *centres = state_find_section(&cpt->state, CPT_PULL_CENTRES);
        put_entry_of_doubles(out, centres->values, centres->count);
    }
}

static void put_history(FILE *out, const energy_history *history)
{
    put_ints(out, (int[]){1, CPT_INTS, history->terms}, 3);
    if (cpt_has(history_entries(history), HISTORY_SUMS)) {
        put_entry_of_doubles(out, history->squared_deviations, history->terms);
        put_entry_of_doubles(out, history->sums, history->terms);
        xdr_put_int64(out, history->frame_samples);
    }
    put_entry_of_doubles(out, history->run_sums, history->terms);
    xdr_put_int64(out, history->run_samples);
    xdr_put_int64(out, history->frame_steps);
    xdr_put_int64(out, history->run_steps);
}

/* GROMACS ignores the lambda at their start. */
static void put_samples(FILE *out, const checkpoint *cpt)
{
    const edr_samples *samples = &cpt->energies.waiting;
    xdr_put_int(out, samples->series);
    for (int k = 0; k < samples->series; k++) {
        put_ints(out, (int[]){samples->count, CPT_FLOATS}, 2);
        for (int i = 0; i < samples->count; i++) {
            xdr_put_float(out, samples->values[(size_t)i * (size_t)samples->series + (size_t)k]);
        }
    }
    put_entry_of_doubles(out, &samples->start_time, 1);
    put_entry_of_doubles(out, &cpt->lambda[LAMBDA_FEP], 1);
}

static void put_pull_averages(FILE *out, const state_section *averages, int coordinates)
{
    const int groups = (averages->count - 2 - PULL_COORDINATE_SUMS * coordinates) / 3;
    put_ints(out, (int[]){coordinates, groups, (int)averages->values[0], (int)averages->values[1]},
             4);
    for (int i = 2; i < averages->count; i++) {
        put_entry_of_doubles(out, &averages->values[i], 1);
    }
}

static void put_files(FILE *out, const checkpoint *cpt)
{
    xdr_put_int(out, cpt->file_count);
    for (const output_mark *mark = cpt->files; mark < cpt->files + cpt->file_count; mark++) {
        const size_t length = strlen(mark->path);
        xdr_put_string(out,
                       mark->path + (length > CPT_LONGEST_TEXT ? length - CPT_LONGEST_TEXT : 0));
        xdr_put_int64(out, mark->size);
        xdr_put_int(out, mark->checked);
        for (int i = 0; i < MARK_DIGEST_SIZE; i++) {
            xdr_put_int(out, mark->digest[i]);
        }
    }
}

static void put_coupling(FILE *out, const md_state *state, int groups)
{
    const coupling_state *coupling = &state->coupling;
    for (int row = 0; row < 3; row++) {
        put_doubles(out, coupling->box.m[row], row + 1);
        put_doubles(out, coupling->box_velocity.m[row], row + 1);
    }
    put_doubles(out, coupling->pressure, TENSOR_SIZE);
    xdr_put_double(out, coupling->work);
    put_doubles(out, coupling->half_kinetic, groups);
    put_doubles(out, coupling->friction, groups);
    put_doubles(out, coupling->friction_integral, groups);
    put_doubles(out, (double[]){coupling->flips.ba, coupling->flips.ca, coupling->flips.cb}, 3);
}

static void put_conditions(FILE *out, const plan_conditions *conditions)
{
    xdr_put_int(out, conditions->is_revised);
    if (conditions->is_revised) {
        const periodic_box *box = &conditions->box;
        put_doubles(out, (double[]){conditions->temperature, conditions->density}, 2);
        put_doubles(out, conditions->speed, LIST_LEVELS);
        put_doubles(out, conditions->contraction, LIST_LEVELS);
        xdr_put_vectors(out, (vec3[]){box->a, box->b, box->c}, 3);
    }
}

/* The last search's state has the same ones. */
static void put_sections(FILE *out, const md_state *state, const md_state *searched)
{
    for (int i = 0; i < state->section_count; i++) {
        const state_section *section = &state->sections[i];
        xdr_put_string(out, section->name);
        xdr_put_int(out, section->count);
        put_doubles(out, section->values, section->count);
        if (searched) {
            put_doubles(out, searched->sections[i].values, section->count);
        }
    }
}

static void put_own_part(FILE *out, const checkpoint *cpt)
{
    xdr_put_int(out, CPT_OWN_VERSION);
    put_coupling(out, &cpt->state, cpt->thermostat_group_count);
    xdr_put_int(out, cpt->searched != NULL);
    if (cpt->searched) {
        xdr_put_int64(out, cpt->searched->step);
        put_coupling(out, cpt->searched, cpt->thermostat_group_count);
        xdr_put_vectors(out, cpt->searched->x, cpt->atom_count);
        xdr_put_vectors(out, cpt->searched->v, cpt->atom_count);
    }
    if (cpt->searched && cpt_has(cpt->entries, STATE_LAMBDA_STATE)) {
        xdr_put_int(out, (int)cpt->searched->coupling.lambda_state);
    }
    put_conditions(out, &cpt->conditions);
    put_sections(out, &cpt->state, cpt->searched);
    xdr_put_bytes(out, CPT_SIGNATURE, CPT_SIGNATURE_SIZE);
}

static void put_all(FILE *out, const void *content)
{
    const checkpoint *cpt = content;
    put_header(out, cpt);
    put_state(out, cpt);
    put_history(out, &cpt->energies);
    if (cpt->energies.waiting.series > 0) {
        put_samples(out, cpt);
    }
    if (pull_averages_of(cpt)) {
        put_pull_averages(out, pull_averages_of(cpt), cpt->pull_coordinates);
    }
    if (state_find_section(&cpt->state, AWH_SECTION)) {
        cpt_write_awh(out, state_find_section(&cpt->state, AWH_SECTION));
    }
    put_files(out, cpt);
    put_ints(out, (int[]){0, 0 /* two empty key-value trees */, CPT_FOOTER_MAGIC}, 3);
    put_own_part(out, cpt);
}

void cpt_write(FILE *out, const checkpoint *cpt)
{
    size_t size = 0;
    uint8_t *image = memory_written_by(put_all, cpt, &size);
    fwrite(image, 1, size, out);
    xdr_put_int64(out, (int64_t)cpt_checksum(image, size));
    free(image);
}

const char *cpt_previous_path(arena *pool, const char *path)
{
    return path_with_suffix(pool, path, "_prev");
}

const char *cpt_numbered_path(arena *pool, const char *path, int64_t step)
{
    return path_with_suffix(pool, path, arena_printf(pool, "_step%" PRId64, step));
}

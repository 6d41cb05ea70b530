#include "formats/cpt_awh.h"
#include "formats/cpt_layout.h"
#include "formats/input.h"
#include "formats/reader.h"

#include <string.h>

/* A file's record has the length of its name, its size, a count and a word for each digest byte. */
enum { SIGNATURE_AT = 8, LEAST_FILE_BYTES = 16 + 4 * MARK_DIGEST_SIZE };
static const int64_t most_steps = INT64_MAX / 2;
static const char *const inconsistent = "its counts do not fit together, so it is damaged";

typedef struct {
    reader in;
    checkpoint *cpt;
    const char *name;
    unsigned kinetic_entries, history_entries, awh_entries, pull_entries;
    error *err;
} cpt_reader;

static void require(reader *in, bool holds)
{
    if (!holds) {
        reader_fail(in, inconsistent);
    }
}

/* Unlike a .tpr's strings, these have one length. */
static char *read_text(reader *in)
{
    return reader_text(in, reader_index(in, CPT_LONGEST_TEXT + 2));
}

static const char *read_line(reader *in)
{
    char *text = read_text(in);
    text[strcspn(text, "\n")] = '\0';
    text_make_printable(text);
    return text;
}

static int64_t read_steps(reader *in)
{
    const int64_t steps = reader_int64(in);
    require(in, steps >= 0 && steps <= most_steps);
    return in->problem ? 0 : steps;
}

static bool lacks(const cpt_reader *r, bool needed, const char *feature)
{
    return needed && !r->in.problem &&
           !error_set(r->err, STATUS_UNSUPPORTED, "%s needs what Sundog does not support: %s",
                      r->name, feature);
}

static bool read_origin(cpt_reader *r)
{
    reader *in = &r->in;
    checkpoint *cpt = r->cpt;
    reader_skip_ints(in, 1);
    cpt->written_by = read_line(in);
    for (int unused = 0; unused < 4; unused++) {
        read_text(in);
    }
    cpt->written_at = read_line(in);
    cpt->file_version = reader_index(in, 1000);
    if (!in->problem &&
        (cpt->file_version < CPT_VERSION || cpt->file_version > CPT_NEWEST_VERSION)) {
        return error_set(r->err, STATUS_UNSUPPORTED,
                         "%s has checkpoint version %d; Sundog reads %d and %d, from GROMACS 2021 "
                         "to 2026. gmx grompp -t can take its state into a new .tpr",
                         r->name, cpt->file_version, CPT_VERSION, CPT_NEWEST_VERSION);
    }
    cpt->double_precision = reader_index(in, 2);
    read_text(in); /* the host */
    return true;
}

static bool read_header(cpt_reader *r)
{
    static const char *const other_sections[] = {"expanded ensembles", "essential dynamics",
                                                 "ion swapping"};
    reader *in = &r->in;
    checkpoint *cpt = r->cpt;
    cpt->atom_count = reader_count_within(in, sizeof(vec3), MAX_ATOMS, "atoms");
    cpt->thermostat_group_count = reader_index(in, 1 << 16);
    reader_skip_ints(in, 3);
    cpt->integrator = reader_int(in);
    cpt->part = reader_index(in, INT32_MAX - 1);
    cpt->state.step = read_steps(in);
    cpt->time = reader_double(in);
    reader_skip_ints(in, 1);
    for (int axis = 0; axis < 3; axis++) {
        cpt->cells[axis] = reader_int(in);
    }
    reader_skip_ints(in, 1);
    cpt->entries = (unsigned)reader_index(in, 1 << STATE_ENTRIES);
    r->kinetic_entries = (unsigned)reader_index(in, 1 << KINETIC_ENTRIES);
    r->history_entries = (unsigned)reader_int(in);
    require(in, cpt->atom_count > 0 && cpt_has(cpt->entries, STATE_X));
    for (int i = 0; i < LENGTH(other_sections); i++) {
        lacks(r, reader_int(in) != 0, other_sections[i]);
    }
    r->awh_entries = (unsigned)reader_int(in);
    require(in, r->awh_entries == 0 || r->awh_entries == AWH_HISTORY_ENTRIES);
    r->pull_entries = (unsigned)reader_int(in);
    require(in, r->pull_entries == 0 || r->pull_entries == PULL_HISTORY_ENTRIES);
    lacks(r, reader_int(in) != 0, "the modular simulator (md-vv)");
    const unsigned of_samples = r->history_entries >> HISTORY_SERIES;
    require(in, of_samples == 0 || of_samples == (1U << (HISTORY_ENTRIES - HISTORY_SERIES)) - 1);
    reader_within(in, cpt->thermostat_group_count, MAX_THERMOSTAT_GROUPS, "tc-grps");
    lacks(r, !cpt_has(cpt->entries, STATE_BOX) || !cpt_has(cpt->entries, STATE_V),
          "a state without a box or without velocities");
    return r->err->code == STATUS_OK;
}

/* Returns the entry's count, and leaves the size of its values in real_size. */
static int64_t start_entry(reader *in)
{
    const int64_t count = (uint32_t)reader_int(in);
    in->real_size = reader_index(in, CPT_DOUBLES + 1) == CPT_DOUBLES ? 8 : 4;
    return reader_has(in, count, (size_t)in->real_size) ? count : 0;
}

static void skip_entry(reader *in)
{
    reader_skip_reals(in, (size_t)start_entry(in));
}

static void check_box(reader *in, const matrix *vectors)
{
    const periodic_box box = box_of_matrix(vectors);
    const float longest2 = fmaxf(vec3_norm2(box.a), fmaxf(vec3_norm2(box.b), vec3_norm2(box.c)));
    if (box.a.y != 0 || box.a.z != 0 || box.b.z != 0 ||
        !(box_least_diagonal(&box) >= MIN_CUTOFF && longest2 <= 3 * MAX_LENGTH * MAX_LENGTH)) {
        reader_fail(in, "its box is impossible, so it is damaged");
    }
}

static void read_reals(reader *in, double *values, int count)
{
    for (int i = 0; i < count && !in->problem; i++) {
        values[i] = reader_real(in);
    }
}

static double *add_section(reader *in, md_state *state, const char *name, int64_t count)
{
    const int length =
        reader_within(in, count, MAX_LIST_LENGTH, "numbers in a section") ? (int)count : 0;
    const state_section section = {name, length, ARENA_NEW(in->pool, double, length)};
    return (ARENA_APPEND(in->pool, state->sections, state->section_count) = section).values;
}

/* GROMACS leaves NaN for the groups whose centres it does not need. */
static void read_pull_centres(reader *in, md_state *state, int64_t count)
{
    double *centres = add_section(in, state, CPT_PULL_CENTRES, count);
    for (int64_t i = 0; i < count && !in->problem; i++) {
        reader number = *in;
        centres[i] = reader_real(&number);
        centres[i] = isfinite(centres[i]) && !number.problem ? centres[i] : 0;
        reader_skip_reals(in, 1);
    }
}

static void read_state_entry(reader *in, checkpoint *cpt, int entry)
{
    coupling_state *coupling = &cpt->state.coupling;
    const int64_t count = start_entry(in);
    if (entry == STATE_BOX || entry == STATE_BOX_VELOCITY) {
        require(in, count == 9);
        *(entry == STATE_BOX ? &coupling->box : &coupling->box_velocity) = reader_matrix(in);
        check_box(in, &coupling->box);
    } else if (entry == STATE_LAMBDA) {
        require(in, count == LAMBDA_COMPONENTS);
        read_reals(in, cpt->lambda, LAMBDA_COMPONENTS);
    } else if (entry == STATE_LAMBDA_STATE) {
        require(in, count == 1);
        coupling->lambda_state = reader_int(in);
    } else if (entry == STATE_PULL_CENTRES) {
        read_pull_centres(in, &cpt->state, count);
    } else if (entry == STATE_PRESSURE) {
        require(in, count == 9);
        const matrix p = reader_matrix(in);
        const double tensor[] = {p.m[0][0], p.m[1][1], p.m[2][2], p.m[1][0], p.m[2][0], p.m[2][1]};
        memcpy(coupling->pressure, tensor, sizeof tensor);
    } else if ((entry == STATE_FRICTION || entry == STATE_FRICTION_INTEGRAL) &&
               count == cpt->thermostat_group_count) {
        read_reals(in, entry == STATE_FRICTION ? coupling->friction : coupling->friction_integral,
                   cpt->thermostat_group_count);
    } else if (entry == STATE_X || entry == STATE_V) {
        require(in, count == 3 * (int64_t)cpt->atom_count);
        *(entry == STATE_X ? &cpt->state.x : &cpt->state.v) = reader_vectors(in, cpt->atom_count);
    } else if (entry == STATE_THERMOSTAT_WORK || entry == STATE_BAROSTAT_WORK) {
        for (int64_t i = 0; i < count; i++) {
            coupling->work += reader_real(in);
        }
    } else {
        /* Longer chains belong to another integrator. */
        require(in, entry != STATE_FRICTION || cpt->integrator != INTEGRATOR_LEAP_FROG);
        reader_skip_reals(in, (size_t)count);
    }
}

static void read_state(cpt_reader *r)
{
    for (int entry = 0; entry < STATE_ENTRIES; entry++) {
        if (cpt_has(r->cpt->entries, entry)) {
            read_state_entry(&r->in, r->cpt, entry);
        }
    }
    /* The velocities say the same. An entry of tensors starts with their number. */
    const unsigned tensors = 1U << 1 | 1U << 4 | 1U << 5;
    for (int entry = 0; entry < KINETIC_ENTRIES; entry++) {
        if (cpt_has(r->kinetic_entries, entry)) {
            reader_skip_ints(&r->in, cpt_has(tensors, entry));
            skip_entry(&r->in);
        }
    }
}

/* Zeros if the entry is absent. */
static double *read_sums(cpt_reader *r, int entry)
{
    reader *in = &r->in;
    const int terms = r->cpt->energies.terms;
    double *sums = ARENA_NEW(in->pool, double, terms);
    if (cpt_has(r->history_entries, entry)) {
        require(in, start_entry(in) == terms);
        read_reals(in, sums, terms);
    }
    return sums;
}

static int64_t read_tally(cpt_reader *r, int entry)
{
    return cpt_has(r->history_entries, entry) ? read_steps(&r->in) : 0;
}

static void read_history(cpt_reader *r)
{
    energy_history *history = &r->cpt->energies;
    if (cpt_has(r->history_entries, HISTORY_TERMS)) {
        require(&r->in, start_entry(&r->in) == 1);
        history->terms =
            reader_count_within(&r->in, sizeof(float), MAX_ENERGY_TERMS, "energy terms");
    }
    history->squared_deviations = read_sums(r, HISTORY_SQUARED_DEVIATIONS);
    history->sums = read_sums(r, HISTORY_SUMS);
    history->frame_samples = read_tally(r, HISTORY_FRAME_SAMPLES);
    history->run_sums = read_sums(r, HISTORY_RUN_SUMS);
    history->run_samples = read_tally(r, HISTORY_RUN_SAMPLES);
    history->frame_steps = read_tally(r, HISTORY_FRAME_STEPS);
    history->run_steps = read_tally(r, HISTORY_RUN_STEPS);
}

static void read_samples(reader *in, edr_samples *samples)
{
    samples->series = reader_count(in, 2 * sizeof(int32_t));
    for (int k = 0; k < samples->series && !in->problem; k++) {
        const int64_t count = start_entry(in);
        if (k == 0 && reader_has(in, count * samples->series, sizeof(float)) &&
            count <= INT32_MAX / 2) {
            samples->count = (int)count;
            samples->values = ARENA_NEW(in->pool, float, count * samples->series);
        }
        require(in, count == samples->count);
        for (int i = 0; i < samples->count && !in->problem; i++) {
            samples->values[(size_t)i * (size_t)samples->series + (size_t)k] =
                (float)reader_real(in);
        }
    }
    require(in, start_entry(in) == 1);
    samples->start_time = reader_real(in);
    skip_entry(in);
}

/* Each number is an entry of its own. */
static void read_pull_averages(reader *in, md_state *state)
{
    const int coordinates = reader_count_within(in, 1, MAX_PULL_COORDINATES, "pull coordinates");
    const int groups = reader_count_within(in, 1, MAX_PULL_GROUPS, "pull groups");
    const int count = 2 + PULL_COORDINATE_SUMS * coordinates + 3 * groups;
    double *values = add_section(in, state, CPT_PULL_AVERAGES, count);
    for (int i = 0; i < count && !in->problem; i++) {
        require(in, i < 2 || start_entry(in) == 1);
        values[i] = i < 2 ? reader_index(in, INT32_MAX) : reader_real(in);
    }
}

static void read_files(reader *in, checkpoint *cpt)
{
    cpt->file_count =
        reader_count_within(in, LEAST_FILE_BYTES, MAX_CHECKPOINT_FILES, "output files");
    cpt->files = ARENA_NEW(in->pool, output_mark, cpt->file_count);
    require(in, cpt->file_count > 0);
    for (output_mark *mark = cpt->files; mark < cpt->files + cpt->file_count; mark++) {
        mark->path = read_text(in);
        mark->size = reader_int64(in);
        mark->checked = reader_int(in);
        require(in, mark->size >= 0 && mark->checked >= -1 && mark->checked <= mark->size &&
                        mark->checked <= MARK_MOST_CHECKED);
        for (int i = 0; i < MARK_DIGEST_SIZE; i++) {
            mark->digest[i] = (uint8_t)reader_byte(in);
        }
    }
}

/* Before version 3 no box was flipped. */
static void read_coupling(reader *in, const checkpoint *cpt, md_state *state)
{
    coupling_state *coupling = &state->coupling;
    const int groups = cpt->thermostat_group_count;
    *coupling = (coupling_state){.lambda_state = coupling->lambda_state};
    in->real_size = 8;
    for (int row = 0; row < 3; row++) {
        read_reals(in, coupling->box.m[row], row + 1);
        read_reals(in, coupling->box_velocity.m[row], row + 1);
    }
    read_reals(in, coupling->pressure, TENSOR_SIZE);
    read_reals(in, &coupling->work, 1);
    read_reals(in, coupling->half_kinetic, groups);
    read_reals(in, coupling->friction, groups);
    read_reals(in, coupling->friction_integral, groups);
    double flips[3] = {0};
    read_reals(in, flips, cpt->own_version > 2 ? LENGTH(flips) : 0);
    for (int i = 0; i < LENGTH(flips); i++) {
        require(in, fabs(flips[i]) < 1e9 && flips[i] == rint(flips[i]));
    }
    coupling->flips = (box_flips){flips[0], flips[1], flips[2]};
    in->real_size = 4;
    check_box(in, &coupling->box);
}

static void read_conditions(reader *in, plan_conditions *conditions)
{
    conditions->is_revised = true;
    in->real_size = 8;
    read_reals(in, &conditions->temperature, 1);
    read_reals(in, &conditions->density, 1);
    read_reals(in, conditions->speed, LIST_LEVELS);
    read_reals(in, conditions->contraction, LIST_LEVELS);
    in->real_size = 4;
    const matrix box = reader_matrix(in);
    check_box(in, &box);
    conditions->box = box_of_matrix(&box);
    require(in, conditions->temperature >= 0 && conditions->temperature <= 2 * MAX_TEMPERATURE &&
                    conditions->density >= pow(2 * MAX_LENGTH, -3) && conditions->density < 1e30);
    for (int level = 0; level < LIST_LEVELS; level++) {
        require(in, conditions->speed[level] >= 0 && conditions->speed[level] < MAX_LENGTH &&
                        conditions->contraction[level] >= 0 && conditions->contraction[level] < 1);
    }
}

static void read_section(reader *in, state_section *section, state_section *at_search)
{
    section->name = read_line(in);
    section->count = reader_count(in, sizeof(double));
    section->values = ARENA_NEW(in->pool, double, section->count);
    read_reals(in, section->values, section->count);
    if (at_search) {
        *at_search = *section;
        at_search->values = ARENA_NEW(in->pool, double, section->count);
        read_reals(in, at_search->values, section->count);
    }
}

/* They fill what is left before the signature, and include those that GROMACS has entries for. */
static void read_sections(reader *in, md_state *state, md_state *searched)
{
    in->real_size = 8;
    state->section_count = 0;
    while (in->size - in->at > CPT_SIGNATURE_SIZE + CPT_CHECKSUM_SIZE &&
           reader_within(in, state->section_count + 1, CPT_MOST_SECTIONS, "sections")) {
        read_section(in, &ARENA_APPEND(in->pool, state->sections, state->section_count),
                     searched ? &ARENA_APPEND(in->pool, searched->sections, searched->section_count)
                              : NULL);
    }
}

static bool read_own_part(cpt_reader *r)
{
    reader *in = &r->in;
    checkpoint *cpt = r->cpt;
    cpt->own_version = reader_int(in);
    require(in, cpt->own_version >= CPT_OLDEST_OWN_VERSION);
    if (!in->problem && cpt->own_version > CPT_OWN_VERSION) {
        return error_set(r->err, STATUS_UNSUPPORTED,
                         "%s is from a newer Sundog: its own part has version %d, and this one "
                         "reads up to %d",
                         r->name, cpt->own_version, CPT_OWN_VERSION);
    }
    read_coupling(in, cpt, &cpt->state);
    if (reader_bool(in)) {
        cpt->searched = ARENA_NEW(in->pool, md_state, 1);
        cpt->searched->is_resumed = true;
        cpt->searched->step = read_steps(in);
        require(in, cpt->searched->step < cpt->state.step);
        read_coupling(in, cpt, cpt->searched);
        cpt->searched->x = reader_vectors(in, cpt->atom_count);
        cpt->searched->v = reader_vectors(in, cpt->atom_count);
        cpt->searched->coupling.lambda_state =
            cpt->own_version > 2 && cpt_has(cpt->entries, STATE_LAMBDA_STATE) ? reader_int(in) : 0;
    }
    if (cpt->own_version > 2 && reader_bool(in)) {
        read_conditions(in, &cpt->conditions);
    }
    if (cpt->own_version > 2) {
        read_sections(in, &cpt->state, cpt->searched);
    }
    require(in, in->size - in->at == CPT_SIGNATURE_SIZE + CPT_CHECKSUM_SIZE);
    return true;
}

static bool is_signed_at(const reader *in, size_t at)
{
    return at < in->size && in->size - at >= CPT_SIGNATURE_SIZE &&
           memcmp(in->data + at, CPT_SIGNATURE, CPT_SIGNATURE_SIZE) == 0;
}

/* Either signature marks a file as Sundog's, so no single fault can switch the check off. It comes
 * first, so that damage is never mistaken for a feature or a version. */
static bool check_integrity(const cpt_reader *r, bool *is_own)
{
    const size_t size = r->in.size;
    reader start = r->in;
    *is_own = is_signed_at(&start, SIGNATURE_AT) ||
              is_signed_at(&start, size - CPT_SIGNATURE_SIZE - CPT_CHECKSUM_SIZE);
    if (!*is_own) {
        return reader_int(&start) == CPT_HEADER_MAGIC ||
               error_set(r->err, STATUS_BAD_INPUT, "%s is %s", r->name,
                         size ? "damaged, or not a checkpoint (.cpt)" : "empty, so it is damaged");
    }
    reader end = r->in;
    end.at = size - CPT_CHECKSUM_SIZE;
    return (uint64_t)reader_int64(&end) == cpt_checksum(r->in.data, size - CPT_CHECKSUM_SIZE) ||
           error_set(r->err, STATUS_BAD_INPUT,
                     "%s is damaged or truncated: its checksum does not match", r->name);
}

static bool read_all(cpt_reader *r)
{
    reader *in = &r->in;
    bool is_own = false;
    if (!check_integrity(r, &is_own) || !read_origin(r) || !read_header(r)) {
        return false;
    }
    read_state(r);
    read_history(r);
    if (cpt_has(r->history_entries, HISTORY_SERIES)) {
        read_samples(in, &r->cpt->energies.waiting);
    }
    if (r->pull_entries) {
        read_pull_averages(in, &r->cpt->state);
    }
    if (r->awh_entries) {
        const state_section history = cpt_read_awh(in, r->cpt->file_version > CPT_VERSION);
        ARENA_APPEND(in->pool, r->cpt->state.sections, r->cpt->state.section_count) = history;
    }
    read_files(in, r->cpt);
    if (lacks(r, reader_int64(in) != 0, "the state of a module, such as Colvars")) {
        return false;
    }
    require(in, reader_int(in) == CPT_FOOTER_MAGIC);
    if (is_own && !in->problem && !read_own_part(r)) {
        return false;
    }
    return reader_report(in, r->name, r->err);
}

bool cpt_parse(const uint8_t *data, size_t size, const char *name, checkpoint *cpt, error *err)
{
    *cpt = (checkpoint){.state.is_resumed = true};
    cpt_reader r = {.in = {.data = data, .size = size, .real_size = 4, .pool = &cpt->memory},
                    .cpt = cpt,
                    .name = name,
                    .err = err};
    const bool ok = read_all(&r);
    if (!ok) {
        arena_free(&cpt->memory);
    }
    return ok;
}

bool cpt_read(const char *path, checkpoint *cpt, error *err)
{
    *cpt = (checkpoint){0};
    input_file file;
    const bool ok = input_open(&file, path, err) && cpt_parse(file.data, file.size, path, cpt, err);
    input_close(&file);
    return ok;
}

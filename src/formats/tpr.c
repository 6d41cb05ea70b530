#include "formats/tpr.h"

#include "formats/input.h"
#include "formats/tpr_fields.h"
#include "model/limits.h"
#include "model/perturbation.h"

#include <float.h>
#include <string.h>

enum { SIZED_BODY_GENERATION = 27 };

typedef struct {
    int atom_count, thermostat_groups;
    int lambda_state;
    double lambda;
    bool has_velocities, has_forces;
    size_t body_end; /* 0 if the file does not say */
} tpr_header;

/* The file opens with the string "VERSION ...", after its two lengths. */
static bool looks_like_tpr(const uint8_t *data, size_t size)
{
    static const char mark[] = "VERSION";
    const size_t at = 8;
    if (size <= at) {
        return size > 0 && data[0] == 0;
    }
    const size_t present = size - at < sizeof mark - 1 ? size - at : sizeof mark - 1;
    return memcmp(data + at, mark, present) == 0;
}

static bool read_identity(reader *in, const char *name, md_system *sys, int *generation, error *err)
{
    sys->written_by = reader_string(in);
    in->real_size = reader_int(in);
    if (in->real_size != 4 && in->real_size != 8) {
        reader_fail(in, "its precision is neither single nor double, so it is damaged");
    }
    sys->double_precision = in->real_size == 8;
    sys->file_version = reader_int(in);
    if (!in->problem &&
        (sys->file_version < TPR_OLDEST_VERSION || sys->file_version > TPR_NEWEST_VERSION)) {
        return error_set(err, STATUS_UNSUPPORTED,
                         "%s has .tpr version %d (GROMACS %s), which is too %s: Sundog reads "
                         "versions %d to %d; make it again with gmx grompp of 4.6 to 2026",
                         name, sys->file_version, sys->written_by,
                         sys->file_version < TPR_OLDEST_VERSION ? "old" : "new", TPR_OLDEST_VERSION,
                         TPR_NEWEST_VERSION);
    }
    *generation = reader_int(in);
    const char *tag = reader_string(in);
    if (!in->problem && strcmp(tag, "release") != 0) {
        return error_set(err, STATUS_UNSUPPORTED,
                         "%s was written by a modified GROMACS, with the format tag '%s'", name,
                         tag);
    }
    return true;
}

static tpr_header read_header(reader *in, int version, int generation)
{
    tpr_header header = {0};
    header.atom_count = reader_count_within(in, 3 * (size_t)in->real_size, MAX_ATOMS, "atoms");
    header.thermostat_groups = reader_count(in, (size_t)in->real_size);
    header.lambda_state = reader_int(in);
    header.lambda = field_any_number(in, in->real_size);
    bool whole = reader_bool(in); /* settings, */
    whole &= reader_bool(in);     /* topology, */
    whole &= reader_bool(in);     /* positions */
    header.has_velocities = reader_bool(in);
    header.has_forces = reader_bool(in);
    whole &= reader_bool(in); /* and box */
    if (!whole || header.atom_count == 0) {
        reader_fail(in, "it lacks the settings, the topology, the positions or the box");
    }
    if (version >= TPR_SIZED_BODY && generation >= SIZED_BODY_GENERATION) {
        const int64_t body = reader_int64(in);
        header.body_end = reader_has(in, body, 1) ? in->at + (size_t)body : 0;
        in->packed = true;
    }
    return header;
}

/* They gave each byte of the body a word of its own. */
static bool is_from_2020_beta(const reader *in, const tpr_header *header, int version)
{
    return version == TPR_SIZED_BODY && header->body_end > 0 &&
           in->size - in->at == 4 * (header->body_end - in->at);
}

/* These repeat some of the settings, among which a flaw has been named if it matters. */
static void keep_lambda(const tpr_header *header, md_system *sys)
{
    const bool exists = header->lambda_state < sys->settings.free_energy.state_count;
    sys->lambda_state = exists ? header->lambda_state : -1;
    sys->lambda = fabs(header->lambda) <= FLT_MAX ? header->lambda : 0;
}

static void read_body(reader *in, const tpr_header *header, md_system *sys)
{
    sys->box = reader_box(in);
    reader_skip_reals(in, 9); /* its shape */
    sys->box_velocity = reader_matrix(in);
    reader_skip_reals(in, (size_t)header->thermostat_groups); /* obsolete */
    const bool has_sound_b_state = tpr_read_topology(in, header->atom_count, sys);
    sys->x = reader_vectors(in, header->atom_count);
    sys->v = header->has_velocities || in->problem ? reader_vectors(in, header->atom_count)
                                                   : ARENA_NEW(in->pool, vec3, header->atom_count);
    reader_skip_reals(in, header->has_forces ? 3 * (size_t)header->atom_count : 0);
    tpr_read_settings(in, sys);
    keep_lambda(header, sys);
    if (!in->problem && sys->settings.complete) {
        perturbation_mark(sys);
    }
    tpr_note_extra(&sys->settings,
                   !has_sound_b_state && sys->settings.free_energy.method != FREE_ENERGY_NONE,
                   "a B state with a mass, charge or restraint reference that has no meaning");
    /* Like GROMACS, this ignores what follows the body. What is left inside it went unread. */
    tpr_note_extra(&sys->settings, sys->settings.complete && in->at < header->body_end,
                   "unknown data after the settings");
}

bool tpr_parse(const uint8_t *data, size_t size, const char *name, md_system *sys, error *err)
{
    *sys = (md_system){0};
    if (!looks_like_tpr(data, size)) {
        return error_set(err, STATUS_BAD_INPUT, "%s is %s; gmx grompp writes one", name,
                         size ? "not a GROMACS run input (.tpr)" : "empty, not a run input (.tpr)");
    }
    reader in = {.data = data, .size = size, .real_size = 4, .pool = &sys->memory};
    int generation = 0;
    bool ok = read_identity(&in, name, sys, &generation, err);
    if (ok && !in.problem) {
        const tpr_header header = read_header(&in, sys->file_version, generation);
        ok = !is_from_2020_beta(&in, &header, sys->file_version) ||
             error_set(err, STATUS_UNSUPPORTED,
                       "%s has the encoding of GROMACS 2020's betas, which no release reads", name);
        read_body(&in, &header, sys);
    }
    ok = ok && reader_report(&in, name, err);
    if (!ok) {
        arena_free(&sys->memory);
    }
    return ok;
}

bool tpr_read(const char *path, md_system *sys, error *err)
{
    *sys = (md_system){0};
    input_file file;
    const bool ok = input_open(&file, path, err) && tpr_parse(file.data, file.size, path, sys, err);
    input_close(&file);
    return ok;
}

#include "formats/tpr.h"

#include "formats/input.h"
#include "formats/tpr_parts.h"
#include "model/limits.h"

#include <string.h>

enum { SIZED_BODY_GENERATION = 27 };

typedef struct {
    int atom_count, thermostat_groups;
    bool has_velocities, has_forces;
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
                         "%s has .tpr version %d (GROMACS %s); Sundog reads versions %d to %d, "
                         "from GROMACS 4.6 to 2026",
                         name, sys->file_version, sys->written_by, TPR_OLDEST_VERSION,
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
    reader_skip_ints(in, 1); /* the free-energy state */
    reader_skip_reals(in, 1);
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
        if (reader_has(in, body, 1) && in->size - in->at == 4 * (size_t)body) {
            reader_fail(in, "it has the encoding of GROMACS 2020's betas, which no release reads");
        }
        in->packed = true;
    }
    return header;
}

static void read_body(reader *in, const tpr_header *header, md_system *sys)
{
    sys->box = reader_box(in);
    reader_skip_reals(in, 9); /* its shape */
    sys->box_velocity = reader_matrix(in);
    reader_skip_reals(in, (size_t)header->thermostat_groups); /* obsolete */
    tpr_read_topology(in, sys->file_version, header->atom_count, &sys->top);
    sys->x = reader_vectors(in, header->atom_count);
    sys->v = header->has_velocities || in->problem ? reader_vectors(in, header->atom_count)
                                                   : ARENA_NEW(in->pool, vec3, header->atom_count);
    reader_skip_reals(in, header->has_forces ? 3 * (size_t)header->atom_count : 0);
    tpr_read_settings(in, sys->file_version, &sys->settings);
    /* The body is padded to four bytes. More than that would be settings that went unread. */
    if (sys->settings.complete && in->size - in->at >= 4) {
        reader_fail(in, "unknown data follows the settings");
    }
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

/* The pull settings. Older layouts are converted to the newest. */
#include "formats/tpr_fields.h"

#include "model/limits.h"

#include <string.h>

/* In a file, at the least. */
enum { GROUP_BYTES = 12, COORDINATE_BYTES = 48 };
/* Files from before TPR_PULL_COORDINATES have this geometry, and later ones in the next places. */
enum { OLD_GEOMETRY_POSITION = 3 };

static const char *const types[] = {"umbrella",    "constraint",       "constant-force",
                                    "flat-bottom", "flat-bottom-high", "external-potential",
                                    NULL};
static const char *const geometries[] = {
    "distance", "direction", "cylinder",   "direction-periodic", "direction-relative",
    "angle",    "dihedral",  "angle-axis", "transformation",     NULL};
static const char *const inconsistent = "its pull settings are inconsistent, so it is damaged";

static int groups_of_geometry(int geometry)
{
    switch (geometry) {
    case PULL_TRANSFORMATION:
        return 0;
    case PULL_DIRECTION_RELATIVE:
    case PULL_ANGLE:
        return 4;
    case PULL_DIHEDRAL:
        return 6;
    default:
        return 2;
    }
}

/* gmx convert-tpr -n keeps the groups as they were in the whole system. */
static int checked_atom(const settings_reader *r, int atom, int least)
{
    if (atom < least) {
        reader_fail(r->in, inconsistent);
    }
    const bool is_absent =
        tpr_note_extra(r->s, atom >= r->top->atom_count,
                       "pull groups with atoms that the system lacks, as after gmx convert-tpr -n");
    return is_absent ? 0 : atom;
}

static pull_group read_group(const settings_reader *r)
{
    reader *in = r->in;
    const int count = reader_count(in, 4);
    int *atoms = ARENA_NEW(in->pool, int, count);
    for (int i = 0; i < count; i++) {
        atoms[i] = checked_atom(r, reader_int(in), 0);
    }
    const int weighted = reader_int(in);
    if (weighted != 0 && weighted != count) {
        reader_fail(in, inconsistent);
    }
    const double *weights =
        weighted ? field_unlisted_array(r, "pull-group-weights", count, in->real_size) : NULL;
    return (pull_group){count, atoms, weights, checked_atom(r, reader_int(in), -1)};
}

static unsigned read_axes(reader *in)
{
    unsigned axes = 0;
    for (int axis = 0; axis < 3; axis++) {
        axes |= (unsigned)(reader_int(in) != 0) << axis;
    }
    return axes;
}

static void read_vector(const settings_reader *r, const char *name, double *vector)
{
    for (int axis = 0; axis < 3; axis++) {
        vector[axis] = field_unlisted_real(r, name);
    }
}

static const char *read_text(reader *in, bool is_stored, const char *unit)
{
    const char *text = is_stored ? reader_string(in) : "";
    reader_within(in, (int64_t)strlen(text), MAX_NAME_BYTES, unit);
    return text;
}

static void read_group_indices(const settings_reader *r, pull_coordinate *c, int first, int end)
{
    for (int k = first; k < end; k++) {
        c->groups[k] = reader_index(r->in, r->s->pull.group_count);
    }
}

static void read_definition(const settings_reader *r, pull_coordinate *c)
{
    reader *in = r->in;
    c->type = field_unlisted_enum(r, "pull-coord-type", types);
    c->provider = read_text(
        in, r->version >= TPR_PULL_EXTERNAL_POTENTIAL && c->type == PULL_EXTERNAL_POTENTIAL,
        "bytes in a name");
    reader stored_geometry = *in;
    c->geometry = field_unlisted_enum(r, "pull-coord-geometry", geometries);
    c->group_count = groups_of_geometry(c->geometry);
    const int count = reader_count(in, 4);
    if (reader_int(&stored_geometry) != c->geometry) {
        /* GROMACS may add a geometry without a new file version. It has been named as an extra. */
        reader_skip_ints(in, (size_t)count);
    } else if (count == c->group_count) {
        read_group_indices(r, c, 0, count);
    } else {
        reader_fail(in, inconsistent);
    }
    c->axes = read_axes(in);
    c->expression = read_text(in, r->version >= TPR_PULL_TRANSFORMATION, "bytes in an expression");
}

/* From before TPR_PULL_GROUP_COUNT. `c` holds what all the coordinates share, if anything. */
static void read_older_definition(const settings_reader *r, pull_coordinate *c)
{
    read_group_indices(r, c, 0, 2);
    if (r->version >= TPR_PULL_OWN_GEOMETRY) {
        c->type = reader_index(r->in, PULL_FLAT_BOTTOM + 1);
        c->geometry = reader_index(r->in, PULL_DIRECTION_RELATIVE + 1);
        c->group_count = groups_of_geometry(c->geometry);
        read_group_indices(r, c, 2, c->group_count);
        c->axes = read_axes(r->in);
    }
}

static void read_rate_and_constants(const settings_reader *r, pull_coordinate *c)
{
    c->rate = field_unlisted_real(r, "pull-coord-rate");
    c->k = field_unlisted_real(r, "pull-coord-k");
    c->k_b = field_unlisted_real(r, "pull-coord-kB");
}

static pull_coordinate read_coordinate(const settings_reader *r, const pull_coordinate *shared)
{
    pull_coordinate c = *shared;
    (r->version >= TPR_PULL_GROUP_COUNT ? read_definition : read_older_definition)(r, &c);
    read_vector(r, "pull-coord-origin", c.origin);
    read_vector(r, "pull-coord-vec", c.direction);
    c.adds_start = r->version >= TPR_PULL_OWN_GEOMETRY && reader_bool(r->in);
    c.reference = field_unlisted_real(r, "pull-coord-init");
    read_rate_and_constants(r, &c);
    return c;
}

/* Before TPR_PULL_COORDINATES, each group is followed by its coordinate from group 0. */
static pull_coordinate read_coordinate_of_group(const settings_reader *r,
                                                const pull_coordinate *shared, int group)
{
    pull_coordinate c = *shared;
    c.groups[1] = group;
    read_vector(r, "pull-coord-vec", c.direction);
    c.reference = field_unlisted_real(r, "pull-coord-init");
    reader_skip_reals(r->in, 2); /* the rest of the reference of a position */
    read_rate_and_constants(r, &c);
    return c;
}

/* Before TPR_PULL_OWN_GEOMETRY, all coordinates have one type, geometry and set of axes. */
static void read_shared_definition(const settings_reader *r, pull_coordinate *shared)
{
    const bool has_position = r->version < TPR_PULL_COORDINATES;
    const int stored = reader_index(r->in, PULL_DIRECTION_PERIODIC + 1 + has_position);
    tpr_note_extra(r->s, has_position && stored == OLD_GEOMETRY_POSITION,
                   "pull-geometry = position");
    shared->geometry = stored - (has_position && stored > OLD_GEOMETRY_POSITION);
    shared->axes = read_axes(r->in);
    /* It had other weights, which were 1 up to this radius. */
    reader_skip_reals(r->in, 1);
    tpr_note_extra(r->s, shared->geometry == PULL_CYLINDER,
                   "pull-geometry = cylinder with pull-r1");
}

static void read_options(const settings_reader *r, pull_settings *pull)
{
    reader *in = r->in;
    const bool has_choices = r->version >= TPR_PULL_OWN_GEOMETRY;
    pull->cylinder_radius = field_unlisted_real(r, "pull-cylinder-r");
    pull->constraint_tolerance = field_unlisted_real(r, "pull-constr-tol");
    pull->prints_centres = r->version >= TPR_PULL_COORDINATES && reader_bool(in);
    reader_skip_ints(in, has_choices && r->version < TPR_PULL_PRINT_COM); /* pull-print-com2 */
    pull->prints_reference = has_choices && reader_bool(in);
    pull->prints_components = !has_choices || reader_bool(in);
    pull->value_interval = reader_int(in);
    pull->force_interval = reader_int(in);
    pull->follows_previous_centre = r->version >= TPR_PULL_PREVIOUS_CENTRE && reader_bool(in);
}

static void read_counts(const settings_reader *r, pull_settings *pull)
{
    const bool has_both = r->version >= TPR_PULL_COORDINATES;
    const int groups =
        has_both ? reader_count_within(r->in, GROUP_BYTES, MAX_PULL_GROUPS, "pull groups") : 0;
    pull->coordinate_count =
        reader_count_within(r->in, COORDINATE_BYTES, MAX_PULL_COORDINATES, "pull coordinates");
    pull->group_count = has_both ? groups : pull->coordinate_count + 1;
    if (pull->group_count == 0 || pull->coordinate_count == 0) {
        reader_fail(r->in, inconsistent);
    }
}

static void read_members(const settings_reader *r, pull_settings *pull,
                         const pull_coordinate *shared)
{
    reader *in = r->in;
    const bool are_apart = r->version >= TPR_PULL_COORDINATES;
    pull_group *groups = ARENA_NEW(in->pool, pull_group, pull->group_count);
    pull_coordinate *coordinates = ARENA_NEW(in->pool, pull_coordinate, pull->coordinate_count);
    pull->groups = groups;
    pull->coordinates = coordinates;
    for (int g = 0; g < pull->group_count && !in->problem; g++) {
        groups[g] = read_group(r);
        if (!are_apart && g == 0) {
            reader_skip_reals(in, 9); /* a coordinate without a meaning */
            pull->prints_centres = groups[0].atom_count > 0;
        } else if (!are_apart) {
            coordinates[g - 1] = read_coordinate_of_group(r, shared, g);
        }
    }
    for (int c = 0; are_apart && c < pull->coordinate_count && !in->problem; c++) {
        coordinates[c] = read_coordinate(r, shared);
    }
}

static void list_group(tpr_listing *list, const pull_group *group, int number)
{
    enum { SHIFT = 2 };
    listing_printf(list, "%*spull-group %d:\n", LISTING_INDENT, "", number);
    listing_shift(list, SHIFT);
    listing_add_indices(list, "atom", group->atoms, group->atom_count);
    listing_add_reals(list, "weight", group->weights, group->weights ? group->atom_count : 0);
    listing_add_int(list, "pbcatom", group->pbc_atom);
    listing_shift(list, -SHIFT);
}

static void list_coordinate(tpr_listing *list, const pull_coordinate *c, int number)
{
    listing_printf(list, "%*spull-coord %d:\n", LISTING_INDENT, "", number);
    listing_add_text(list, "type", types[c->type]);
    if (c->type == PULL_EXTERNAL_POTENTIAL) {
        listing_add_text(list, "potential-provider", c->provider);
    }
    listing_add_text(list, "geometry", geometries[c->geometry]);
    for (int k = 0; k < c->group_count; k++) {
        char name[] = "group[0]";
        name[strlen("group[")] = (char)('0' + k);
        listing_add_int(list, name, c->groups[k]);
    }
    /* No three flags count upwards, so none are joined. */
    const int flags[] = {(c->axes & 1) != 0, (c->axes & 2) != 0, (c->axes & 4) != 0};
    listing_add_indices(list, "dim", flags, 3);
    listing_add_reals(list, "origin", c->origin, 3);
    listing_add_reals(list, "vec", c->direction, 3);
    listing_add_bool(list, "start", c->adds_start);
    listing_add_real(list, "init", c->reference);
    listing_add_real(list, "rate", c->rate);
    listing_add_real(list, "k", c->k);
    listing_add_real(list, "kB", c->k_b);
}

static void list_pull(tpr_listing *list, const pull_settings *pull)
{
    listing_add_real(list, "pull-cylinder-r", pull->cylinder_radius);
    listing_add_real(list, "pull-constr-tol", pull->constraint_tolerance);
    listing_add_bool(list, "pull-print-COM", pull->prints_centres);
    listing_add_bool(list, "pull-print-ref-value", pull->prints_reference);
    listing_add_bool(list, "pull-print-components", pull->prints_components);
    listing_add_int(list, "pull-nstxout", pull->value_interval);
    listing_add_int(list, "pull-nstfout", pull->force_interval);
    listing_add_bool(list, "pull-pbc-ref-prev-step-com", pull->follows_previous_centre);
    listing_add_bool(list, "pull-xout-average", pull->averages_values);
    listing_add_bool(list, "pull-fout-average", pull->averages_forces);
    listing_add_int(list, "pull-ngroups", pull->group_count);
    for (int g = 0; g < pull->group_count; g++) {
        list_group(list, &pull->groups[g], g);
    }
    listing_add_int(list, "pull-ncoords", pull->coordinate_count);
    for (int c = 0; c < pull->coordinate_count; c++) {
        list_coordinate(list, &pull->coordinates[c], c);
    }
}

void tpr_read_pull(const settings_reader *r)
{
    reader *in = r->in;
    pull_settings *pull = &r->s->pull;
    const bool is_shared = r->version < TPR_PULL_OWN_GEOMETRY;
    /* In place of the switch, the oldest files have 0 for none or the shared type plus 1. */
    const int method = is_shared ? reader_index(in, PULL_CONSTANT_FORCE + 2) : reader_bool(in);
    listing_add_bool(r->list, "pull", method != 0);
    if (!tpr_note_extra(r->s, method != 0, "pulling")) {
        return;
    }
    pull_coordinate shared = {
        .type = method - 1, .group_count = 2, .provider = "", .expression = ""};
    read_counts(r, pull);
    if (is_shared) {
        read_shared_definition(r, &shared);
    }
    read_options(r, pull);
    read_members(r, pull, &shared);
    pull->averages_values = r->version >= TPR_PULL_AVERAGES && reader_bool(in);
    pull->averages_forces = r->version >= TPR_PULL_AVERAGES && reader_bool(in);
    if (!in->problem) {
        list_pull(r->list, pull);
    }
}

#include "forces/pull/tables.h"

#include "forces/pull/parser.h"

#include <stdarg.h>
#include <stdlib.h>

typedef struct {
    const setup *at;
    const pull_settings *pull;
    pull_arguments *a;
    const int *fills_box;
    arena pool;
    group_plan *groups;
    coordinate_plan *coordinates;
    int *atoms; /* in rising order */
    int atom_count, member_count;
    pull_member *members;
} builder;

#define UPLOAD(b, items, count) setup_upload((b)->at, items, (size_t)(count) * sizeof *(items))
#define SCRATCH(b, type, count)                                                                    \
    ((type *)setup_upload((b)->at, NULL, (size_t)(count) * sizeof(type)))

PRINTF_LIKE(3, 4) static void refuse_if(builder *b, bool is_wrong, const char *format, ...)
{
    if (is_wrong) {
        va_list arguments;
        va_start(arguments, format);
        error_set(b->at->err, STATUS_BAD_INPUT, "the input cannot be run: %s",
                  arena_vprintf(&b->pool, format, arguments));
        va_end(arguments);
    }
}

/* The input's group that one takes its atoms from. */
static const pull_group *source_of(const builder *b, int g)
{
    return &b->pull->groups[g < b->pull->group_count
                                ? g
                                : b->coordinates[b->groups[g].coordinate].whole_group];
}

static unsigned axes_of_direction(const double *direction)
{
    return (unsigned)(direction[0] != 0) | (unsigned)(direction[1] != 0) << 1 |
           (unsigned)(direction[2] != 0) << 2;
}

static coordinate_plan plan_coordinate(const pull_coordinate *c)
{
    const bool is_external = c->type == PULL_EXTERNAL_POTENTIAL;
    const bool is_along = c->geometry == PULL_DIRECTION || c->geometry == PULL_CYLINDER ||
                          c->geometry == PULL_DIRECTION_PERIODIC;
    const wide_vec direction = wide_load(c->direction);
    const double length = wide_norm(direction);
    coordinate_plan plan = {c->type,
                            c->geometry,
                            c->group_count / 2,
                            .whole_group = c->groups[0],
                            .axes = c->axes,
                            .felt_axes =
                                c->axes & (is_along ? axes_of_direction(c->direction) : ALL_AXES),
                            .origin = wide_load(c->origin),
                            .direction = wide_scale(length > 0 ? 1 / length : 0, direction),
                            .reference = is_external ? 0 : c->reference * pull_unit(c),
                            .rate = is_external ? 0 : c->rate * pull_unit(c),
                            .k = c->k,
                            .k_b = c->k_b};
    memcpy(plan.groups, c->groups, sizeof plan.groups);
    return plan;
}

static void need_centre(builder *b, int g, unsigned axes)
{
    const pull_group *given = &b->pull->groups[g];
    b->groups[g].axes |= axes;
    b->groups[g].rule = given->atom_count == 0             ? CENTRE_NONE
                        : given->atom_count == 1           ? CENTRE_NEAR_ANCHOR
                        : given->pbc_atom < 0              ? CENTRE_BY_COSINE
                        : b->pull->follows_previous_centre ? CENTRE_NEAR_PREVIOUS
                                                           : CENTRE_NEAR_ANCHOR;
}

/* The axis of a cylinder goes through the pulled group, whose place across it matters too. */
static void plan_cylinder(builder *b, int c)
{
    coordinate_plan *plan = &b->coordinates[c];
    refuse_if(
        b,
        b->pull->groups[plan->groups[0]].atom_count == 0 ||
            b->pull->groups[plan->groups[1]].atom_count == 0 || !(b->pull->cylinder_radius > 0),
        "the cylinder of pull coordinate %d needs two groups with atoms, and a radius", c + 1);
    if (plan->type == PULL_EXTERNAL_POTENTIAL) {
        need_centre(b, plan->whole_group, plan->felt_axes);
    }
    need_centre(b, plan->groups[1], ALL_AXES);
    plan->groups[0] = b->a->group_count++;
    b->groups[plan->groups[0]] = (group_plan){CENTRE_OF_CYLINDER, plan->felt_axes, .coordinate = c};
}

static void plan_coordinates(builder *b)
{
    const run_settings *s = &b->at->sys->settings;
    const bool shears = settings_have_barostat(s) && matrix_shears(&s->compressibility);
    for (int c = 0; c < b->pull->coordinate_count; c++) {
        coordinate_plan *plan = &b->coordinates[c];
        *plan = plan_coordinate(&b->pull->coordinates[c]);
        const bool is_constraint = plan->type == PULL_CONSTRAINT;
        /* The other axes only add to the virial's off-diagonal, and a group may have no centre
         * along them. So as in GROMACS they are left out, unless the barostat acts on that. */
        plan->arm_axes = shears ? ALL_AXES : is_constraint ? plan->felt_axes : plan->axes;
        refuse_if(
            b,
            is_constraint && plan->geometry != PULL_DISTANCE && plan->geometry != PULL_DIRECTION &&
                plan->geometry != PULL_DIRECTION_PERIODIC,
            "pull coordinate %d is a constraint, which needs the geometry distance, direction "
            "or direction-periodic",
            c + 1);
        if (plan->geometry == PULL_CYLINDER) {
            plan_cylinder(b, c);
            continue;
        }
        for (int k = 0; k < 2 * plan->link_count; k++) {
            need_centre(b, plan->groups[k], plan->felt_axes);
            b->groups[plan->groups[k]].is_constrained |= is_constraint;
        }
    }
}

static int compare_ints(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static int anchor_of(const builder *b, int g)
{
    const pull_group *given = source_of(b, g);
    const int rule = b->groups[g].rule;
    return rule != CENTRE_NEAR_ANCHOR && rule != CENTRE_NEAR_PREVIOUS ? -1
           : given->atom_count == 1                                   ? given->atoms[0]
                                                                      : given->pbc_atom;
}

static int member_count_of(const builder *b, int g)
{
    return b->groups[g].rule == CENTRE_NONE ? 0 : source_of(b, g)->atom_count;
}

/* Each atom once, however many groups it is in. */
static void list_atoms(builder *b)
{
    int64_t total = 0;
    for (int g = 0; g < b->a->group_count; g++) {
        total += member_count_of(b, g);
    }
    refuse_if(b, total > MAX_LIST_LENGTH, "its pull groups have more than %d atoms in all",
              MAX_LIST_LENGTH);
    if (b->at->err->code != STATUS_OK) {
        return;
    }
    b->member_count = (int)total;
    b->atoms = ARENA_NEW(&b->pool, int, total + b->a->group_count);
    int count = 0;
    for (int g = 0; g < b->a->group_count; g++) {
        for (int i = 0; i < member_count_of(b, g); i++) {
            b->atoms[count++] = source_of(b, g)->atoms[i];
        }
        b->atoms[count] = anchor_of(b, g);
        count += b->atoms[count] >= 0;
    }
    qsort(b->atoms, (size_t)count, sizeof *b->atoms, compare_ints);
    for (int i = 0; i < count; i++) {
        b->atoms[b->atom_count] = b->atoms[i];
        b->atom_count += b->atom_count == 0 || b->atoms[i] != b->atoms[b->atom_count - 1];
    }
}

static int place_of_atom(const builder *b, int atom)
{
    const int *found = bsearch(&atom, b->atoms, (size_t)b->atom_count, sizeof atom, compare_ints);
    return found ? (int)(found - b->atoms) : -1;
}

/* A group of one atom may be a virtual site, which has no mass. */
static void weigh_members(builder *b, int g, pull_member *members)
{
    const md_system *sys = b->at->sys;
    const pull_group *given = source_of(b, g);
    const int count = member_count_of(b, g);
    double total = 0;
    for (int i = 0; i < count; i++) {
        const int atom = given->atoms[i];
        const float mass = topology_atom_at(&sys->top, atom)->mass;
        const double weight = count == 1 && !b->groups[g].is_constrained
                                  ? 1
                                  : mass * (given->weights ? given->weights[i] : 1);
        members[i] = (pull_member){place_of_atom(b, atom), g, weight, mass > 0 ? 1 / mass : 0,
                                   ALL_AXES & ~system_frozen_axes(sys, atom)};
        total += weight;
    }
    refuse_if(b, count > 0 && total == 0, "pull group %d has no mass",
              (int)(given - b->pull->groups));
    for (int i = 0; i < count && total != 0; i++) {
        members[i].weight /= total;
    }
}

static void list_members(builder *b)
{
    pull_arguments *a = b->a;
    b->members = ARENA_NEW(&b->pool, pull_member, b->member_count);
    index_range *chunks =
        ARENA_NEW(&b->pool, index_range, b->member_count / CHUNK_MEMBERS + a->group_count);
    for (int g = 0, first = 0; g < a->group_count; first += member_count_of(b, g++)) {
        group_plan *group = &b->groups[g];
        const int end = first + member_count_of(b, g);
        weigh_members(b, g, b->members + first);
        group->anchor = place_of_atom(b, anchor_of(b, g));
        group->chunks.first = a->chunk_count;
        for (int i = first; i < end; i += CHUNK_MEMBERS) {
            chunks[a->chunk_count++] = (index_range){i, int_min(i + CHUNK_MEMBERS, end)};
        }
        group->chunks.end = a->chunk_count;
        a->first_cylinder_chunk = g < a->input_groups ? a->chunk_count : a->first_cylinder_chunk;
        group->fills_box = b->fills_box && b->fills_box[g];
        refuse_if(
            b, group->rule == CENTRE_BY_COSINE && !box_allows_cosine(&b->at->sys->box, group->axes),
            "pull group %d has cosine weights, so it must be pulled along one axis, which only "
            "one box vector has a part along",
            g);
    }
    a->members = UPLOAD(b, b->members, b->member_count);
    a->chunks = UPLOAD(b, chunks, a->chunk_count);
}

/* Sorts the numbers below `count` by their owners, where they have one. Returns where each owner's
 * start, and where the last one's end. */
static int *sort_by_owner(builder *b, const int *owners, int count, int owner_count,
                          const int **sorted)
{
    int *starts = ARENA_NEW(&b->pool, int, owner_count + 2);
    int *items = ARENA_NEW(&b->pool, int, count);
    for (int i = 0; i < count; i++) {
        starts[owners[i] + 2] += owners[i] >= 0;
    }
    for (int owner = 0; owner < owner_count; owner++) {
        starts[owner + 2] += starts[owner + 1];
    }
    for (int i = 0; i < count; i++) {
        if (owners[i] >= 0) {
            items[starts[owners[i] + 1]++] = i;
        }
    }
    *sorted = UPLOAD(b, items, count);
    return starts;
}

static void list_roles(builder *b)
{
    int *atoms = ARENA_NEW(&b->pool, int, b->member_count);
    for (int i = 0; i < b->member_count; i++) {
        atoms[i] = b->members[i].atom;
    }
    const int *starts = sort_by_owner(b, atoms, b->member_count, b->atom_count, &b->a->roles);
    b->a->first_role = UPLOAD(b, starts, b->atom_count + 1);
}

static void list_uses(builder *b)
{
    const int count = b->a->coordinate_count * PULL_MOST_COORDINATE_GROUPS;
    int *groups = ARENA_NEW(&b->pool, int, count);
    for (int i = 0; i < count; i++) {
        const coordinate_plan *plan = &b->coordinates[i / PULL_MOST_COORDINATE_GROUPS];
        const int k = i % PULL_MOST_COORDINATE_GROUPS;
        groups[i] = k < 2 * plan->link_count ? plan->groups[k] : -1;
    }
    const int *starts = sort_by_owner(b, groups, count, b->a->group_count, &b->a->uses);
    for (int g = 0; g < b->a->group_count; g++) {
        b->groups[g].uses = (index_range){starts[g], starts[g + 1]};
    }
}

static void compile_expressions(builder *b)
{
    pull_arguments *a = b->a;
    size_t room = 0;
    for (int c = 0; c < a->coordinate_count; c++) {
        room += expression_most_nodes(b->pull->coordinates[c].expression);
    }
    node_list list = {.nodes = ARENA_NEW(&b->pool, expression_node, room)};
    int *places = ARENA_NEW(&b->pool, int, a->coordinate_count);
    for (int c = 0; c < a->coordinate_count; c++) {
        if (b->coordinates[c].geometry == PULL_TRANSFORMATION) {
            const int first = list.count;
            const char *flaw = expression_parse(b->pull->coordinates[c].expression, c, &list);
            refuse_if(b, flaw != NULL, "pull-coord%d-expression cannot be understood at '%.40s'",
                      c + 1, flaw && *flaw ? flaw : "its end");
            b->coordinates[c].nodes = (index_range){first, list.count};
            places[a->transformation_count++] = c;
        }
    }
    a->transformations = UPLOAD(b, places, a->transformation_count);
    a->nodes = UPLOAD(b, list.nodes, list.count);
    a->results = SCRATCH(b, node_result, list.count);
}

static void list_constraints(builder *b)
{
    pull_arguments *a = b->a;
    int *places = ARENA_NEW(&b->pool, int, a->coordinate_count);
    for (int c = 0; c < a->coordinate_count; c++) {
        places[a->constraint_count] = c;
        a->constraint_count += b->coordinates[c].type == PULL_CONSTRAINT;
    }
    a->constraints = UPLOAD(b, places, a->constraint_count);
}

static void make_scratch(builder *b)
{
    pull_arguments *a = b->a;
    a->states = (coordinate_state *)SCRATCH(
        b, double, a->coordinate_count *COORDINATE_NUMBERS + 3 * a->group_count);
    a->centres = a->states ? (wide_vec *)(a->states + a->coordinate_count) : NULL;
    a->group_work = SCRATCH(b, group_work, a->group_count);
    a->coordinate_work = SCRATCH(b, coordinate_work, a->coordinate_count);
    a->chunk_sums = SCRATCH(b, double, (size_t)a->chunk_count *GROUP_SUMS);
    a->group_sums = SCRATCH(b, double, a->group_count *GROUP_SUMS);
}

void pull_make_tables(const setup *at, const int *fills_box, pull_arguments *a)
{
    const pull_settings *pull = &at->sys->settings.pull;
    *a = (pull_arguments){pull->group_count,
                          pull->coordinate_count,
                          .input_groups = pull->group_count,
                          .cylinder_radius = pull->cylinder_radius,
                          .constraint_tolerance = pull->constraint_tolerance,
                          .dt = at->sys->settings.dt};
    builder b = {at, pull, a, .fills_box = fills_box};
    b.groups = ARENA_NEW(&b.pool, group_plan, pull->group_count + pull->coordinate_count);
    b.coordinates = ARENA_NEW(&b.pool, coordinate_plan, pull->coordinate_count);
    plan_coordinates(&b);
    list_atoms(&b);
    if (at->err->code == STATUS_OK) {
        list_members(&b);
        list_roles(&b);
        list_uses(&b);
        compile_expressions(&b);
        list_constraints(&b);
        make_scratch(&b);
        a->atoms = setup_atom_set(at, b.atoms, b.atom_count);
        a->groups = UPLOAD(&b, b.groups, a->group_count);
        a->coordinates = UPLOAD(&b, b.coordinates, a->coordinate_count);
    }
    arena_free(&b.pool);
}

wide_vec *pull_unknown_centres(int count, arena *pool)
{
    wide_vec *centres = ARENA_NEW(pool, wide_vec, count);
    for (int g = 0; g < count; g++) {
        centres[g].x = UNKNOWN_CENTRE;
    }
    return centres;
}

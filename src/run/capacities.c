#include "run/capacities.h"

#include <stdlib.h>

static int as_capacity(double count)
{
    return (int)fmin(ceil(count) + 1, INT32_MAX - 1);
}

/* A column is one cluster wide and a bin half a cluster high, unless a mostly empty box would then
 * have more bins than atoms. They decide the order of the atoms, so they must not depend on the
 * state that a run resumes from. */
static void choose_columns(local_system *s, const engine_input *in)
{
    const domain_layout first = layout_of(s->layout.cells, 0);
    const bounds cell = layout_zone_bounds(&first, &in->sys->box, 0);
    const vec3 size = vec3_sub(cell.high, cell.low);
    const double most_bins = 4.0 * in->sys->top.atom_count / s->layout.ranks + 4096;
    const double edge =
        fmax(in->plan->cluster_edge, cbrt(2.0 * size.x * size.y * size.z / most_bins));
    local_sort *sort = &s->sort;
    sort->columns[0] = (int)fmin(fmax(round(size.x / edge), 1), most_bins);
    sort->columns[1] = (int)fmin(fmax(round(size.y / edge), 1), most_bins / sort->columns[0]);
    sort->column_count = sort->columns[0] * sort->columns[1];
    sort->bins_per_column = (int)fmax(fmin(2 * size.z / edge, most_bins / sort->column_count), 1);
    sort->bin_count = sort->column_count * sort->bins_per_column;
}

static void estimate_zones(local_system *s, const engine_input *in, double home)
{
    for (int zone = 0; zone < s->layout.zone_count; zone++) {
        double clusters = home;
        for (int axis = 0; axis < 3; axis++) {
            const double width = box_height(&in->sys->box, axis) / (float)s->layout.cells[axis];
            const double depth = s->reach + s->group_radius + 1.2 * in->plan->cluster_edge;
            clusters *= s->layout.zone_bits[zone] >> axis & 1 ? fmin(depth / width, 1) : 1;
        }
        s->capacity[CAPACITY_ZONE + zone] = as_capacity(clusters);
    }
}

void capacities_estimate(local_system *s, const engine_input *in, int most_atoms, int64_t terms)
{
    choose_columns(s, in);
    const bool alone = s->layout.ranks == 1;
    const double atoms = alone ? most_atoms : 1.08 * most_atoms + 64;
    const double share = fmin(atoms / in->sys->top.atom_count, 1);
    const double home = atoms / CLUSTER_SIZE + fmin(0.6 * s->sort.column_count + 8, atoms);
    const double partners = 2 * PI / 3 * pow(s->outer_radius / in->plan->cluster_edge + 1.15, 3);
    estimate_zones(s, in, home);
    s->capacity[CAPACITY_MIGRANTS] = as_capacity(atoms / 10 + 64);
    s->capacity[CAPACITY_GROUPS] =
        as_capacity((double)in->tables->group_total * fmin(1.1 * share, 1));
    s->capacity[CAPACITY_TERMS] = as_capacity((double)terms * fmin(1.5 * share, 1));
    s->capacity[CAPACITY_PLAIN] = as_capacity((alone ? 1.8 : 2.2) * partners);
    s->capacity[CAPACITY_MARKED] = 24;
    s->capacity[CAPACITY_PARTNERS] = as_capacity((alone ? 1.05 : 1.2) * partners * home);
    for (int kind = 0; kind < CAPACITY_KINDS && getenv("SUNDOG_TINY_BUFFERS"); kind++) {
        s->capacity[kind] = kind == CAPACITY_ZONE ? most_atoms / CLUSTER_SIZE + 1 : 1;
    }
}

/* Growing is slow, so whatever is nearly full grows along. A search cannot tell how many marked
 * partners it would have needed. */
void capacities_grow(local_system *s, const int64_t needed[CAPACITY_KINDS])
{
    for (int kind = 0; kind < CAPACITY_KINDS; kind++) {
        const double nearly_full = s->layout.ranks > 1 ? 0.95 : 1;
        if ((double)needed[kind] > nearly_full * s->capacity[kind]) {
            s->capacity[kind] =
                as_capacity((kind == CAPACITY_MARKED ? 2 : 1.15) * (double)needed[kind] + 4);
        }
    }
}

bool capacities_lay_out(local_system *s, error *err)
{
    int64_t clusters = 0;
    for (int zone = 0; zone < s->layout.zone_count; zone++) {
        s->zone_start[zone] = (int)clusters;
        clusters += s->capacity[CAPACITY_ZONE + zone];
    }
    if (clusters >= MAX_SLOTS / CLUSTER_SIZE || s->capacity[CAPACITY_PARTNERS] >= INT32_MAX - 1) {
        return error_set(
            err, STATUS_FAILED,
            "a domain has more atoms or pairs than its lists can index; use more ranks");
    }
    s->zone_start[s->layout.zone_count] = (int)clusters;
    s->home_slots = s->capacity[CAPACITY_ZONE] * CLUSTER_SIZE;
    s->slots = (int)clusters * CLUSTER_SIZE;
    s->sort.record_count =
        s->home_slots + s->layout.neighbour_count * s->capacity[CAPACITY_MIGRANTS];
    s->slot_table_bits = 1;
    while (1 << s->slot_table_bits < 2 * s->slots) {
        s->slot_table_bits++;
    }
    return true;
}

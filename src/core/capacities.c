#include "core/capacities.h"

static int as_capacity(double count)
{
    return (int)fmin(ceil(count) + 1, INT32_MAX - 1);
}

/* A zone's share of a cell's clusters, if all cells were equal. */
static void estimate_zones(local_system *s, const run_plan *plan, const periodic_box *box,
                           double home)
{
    for (int zone = 0; zone < s->layout.zone_count; zone++) {
        const cell_offset offset = layout_zone_offset(&s->layout, zone);
        double clusters = home;
        for (int axis = 0; axis < 3; axis++) {
            const double width = box_height(box, axis) / (float)s->layout.cells[axis];
            const double depth = plan->comm_cutoff + s->group_radius + 1.2 * plan->cluster_edge;
            clusters *= fmin(fmax(depth / width - (offset.at[axis] - 1), 0), 1);
        }
        s->capacity[CAPACITY_ZONE + zone] = as_capacity(clusters);
    }
}

static void note_layout(local_system *s)
{
    for (int axis = 0; axis < 3; axis++) {
        s->capacity[CAPACITY_DEPTH + axis] = s->layout.depth[axis];
        s->capacity[CAPACITY_HOPS + axis] = s->layout.hops[axis];
    }
}

/* Remote atoms lie in a shell around the cell. A solute may have a cell to itself. */
static void estimate_dependencies(engine *e, double atoms, double home)
{
    local_system *s = &e->s;
    const double face = s->layout.ranks > 1 ? pow(atoms, 2.0 / 3) : 0;
    const int passes = int_max(s->remote.chain_passes, s->remote.site_passes);
    const double requests = fmin((double)e->wanted_count, (2 + passes) * face);
    const double coupled = fmin((double)e->coupled_count, atoms + requests);
    s->capacity[CAPACITY_REQUESTS] = as_capacity(requests);
    s->capacity[CAPACITY_ANSWERS] = as_capacity(fmin(fmin(requests / 8 + 8, requests), home));
    s->capacity[CAPACITY_COUPLED] = as_capacity(coupled);
    s->capacity[CAPACITY_CONSTRAINT_ENDS] =
        as_capacity(2 * (double)e->constraint_count * coupled / fmax((double)e->coupled_count, 1));
}

/* The clusters in half a sphere that reaches so many of their edges beyond the outer radius. */
static double clusters_within(const engine *e, double beyond)
{
    return 2 * PI / 3 * pow(e->s.outer_radius / e->plan->cluster_edge + beyond, 3);
}

/* The reaches are the means in water and protein. A cluster of water has few marked partners, and
 * one of protein or lipid many. Small systems get room for the latter, and large ones grow if they
 * need it. */
static void estimate_pair_lists(engine *e, double home)
{
    local_system *s = &e->s;
    const bool alone = s->layout.ranks == 1;
    const bool trims = e->plan->trims_lists;
    const double partners = clusters_within(e, 1.15);
    const double lists = (!alone ? 1.2 : trims ? 1.03 : 1.05) * home;
    s->capacity[CAPACITY_PLAIN] = as_capacity((alone ? 2 : 2.2) * partners);
    s->capacity[CAPACITY_MARKED] = 32; /* a million atoms of protein and water need up to 26 */
    s->capacity[CAPACITY_ALL_PLAIN] =
        as_capacity((trims ? clusters_within(e, 0.79) : partners) * lists);
    s->capacity[CAPACITY_ALL_MARKED] = as_capacity(4 * lists + fmin(16 * lists, 100000));
    s->capacity[CAPACITY_INNER] =
        as_capacity((trims ? clusters_within(e, 0.415) : partners) * lists);
}

void capacities_estimate(engine *e, const periodic_box *box, const domain_size *most)
{
    local_system *s = &e->s;
    const int most_atoms = (int)most->atoms;
    const bool alone = s->layout.ranks == 1;
    const double atoms = alone ? most_atoms : 1.08 * most_atoms + 64;
    const double share = fmin(atoms / e->atom_count, 1);
    const double home = atoms / CLUSTER_SIZE + fmin(0.6 * (double)most->columns + 8, atoms);
    estimate_zones(s, e->plan, box, home);
    s->capacity[CAPACITY_MIGRANTS] = as_capacity(atoms / 10 + 64);
    s->capacity[CAPACITY_GROUPS] = as_capacity((double)e->group_count * fmin(1.1 * share, 1));
    s->capacity[CAPACITY_TERMS] =
        as_capacity((double)(e->term_count + e->site_term_count) * fmin(1.5 * share, 1));
    estimate_dependencies(e, atoms, home);
    estimate_pair_lists(e, home);
    const double neighbours =
        4 * PI / 3 * pow(s->outer_radius / e->plan->cluster_edge, 3) * CLUSTER_SIZE;
    s->capacity[CAPACITY_PERTURBED] =
        as_capacity(1.3 * neighbours * fmin(s->perturbed.atoms, atoms / 2));
    s->capacity[CAPACITY_COLUMNS] = as_capacity(1.2 * (double)most->columns + 8);
    s->capacity[CAPACITY_BINS] = as_capacity(1.3 * (double)most->bins + 64);
    note_layout(s);
    for (int kind = 0; kind < CAPACITY_DEPTH && e->testing.tiny_buffers; kind++) {
        s->capacity[kind] = kind == CAPACITY_ZONE ? most_atoms / CLUSTER_SIZE + 1 : 1;
    }
}

static bool widen(domain_layout *layout, const int64_t needed[CAPACITY_KINDS])
{
    int depth[3];
    int hops[3];
    for (int axis = 0; axis < 3; axis++) {
        depth[axis] = (int)needed[CAPACITY_DEPTH + axis];
        hops[axis] = int_max((int)needed[CAPACITY_HOPS + axis], layout->hops[axis]);
    }
    return layout_widen(layout, depth, hops);
}

bool capacities_can_grow(const local_system *s, const int64_t needed[CAPACITY_KINDS])
{
    domain_layout layout = s->layout;
    return widen(&layout, needed);
}

/* The zones are numbered afresh, and each keeps its capacity. */
static void change_depths(local_system *s, const int64_t needed[CAPACITY_KINDS])
{
    const local_system before = *s;
    widen(&s->layout, needed);
    for (int zone = 0; zone < s->layout.zone_count; zone++) {
        cell_offset nearest = layout_zone_offset(&s->layout, zone);
        int thinning = 1;
        for (int axis = 0; axis < 3; axis++) {
            thinning *= nearest.at[axis] > before.layout.depth[axis] ? 2 : 1;
            nearest.at[axis] = int_min(nearest.at[axis], before.layout.depth[axis]);
        }
        s->capacity[CAPACITY_ZONE + zone] = int_ceil_div(
            before.capacity[CAPACITY_ZONE + layout_zone_at(&before.layout, nearest)], thinning);
    }
    note_layout(s);
}

/* Growing is slow, so whatever is nearly full grows along. A search cannot tell how many marked
 * partners or requests it would have needed. */
void capacities_grow(local_system *s, const int64_t needed[CAPACITY_KINDS], bool planes_move)
{
    const double headroom = planes_move ? 1.4 : 1.15;
    for (int kind = 0; kind < CAPACITY_DEPTH; kind++) {
        const double nearly_full = planes_move ? 0.85 : s->layout.ranks > 1 ? 0.95 : 1;
        if ((double)needed[kind] > nearly_full * s->capacity[kind]) {
            const bool is_unsure = kind == CAPACITY_MARKED || kind == CAPACITY_REQUESTS;
            s->capacity[kind] = as_capacity((is_unsure ? 2 : headroom) * (double)needed[kind] + 4);
        }
    }
    change_depths(s, needed);
}

/* Of a hash table that stays half empty. */
static int table_bits_for(int entries)
{
    int bits = 1;
    while (1 << bits < 2 * entries) {
        bits++;
    }
    return bits;
}

bool capacities_lay_out(local_system *s, error *err)
{
    int64_t clusters = 0;
    for (int zone = 0; zone < s->layout.zone_count; zone++) {
        s->zone_start[zone] = (int)clusters;
        clusters += s->capacity[CAPACITY_ZONE + zone];
    }
    const int64_t remote_clusters =
        s->remote.chain_passes + s->remote.site_passes > 0
            ? (int64_t)s->layout.neighbour_count * s->capacity[CAPACITY_ANSWERS]
            : 0;
    int longest_list = 0;
    for (int kind = CAPACITY_ALL_PLAIN; kind <= CAPACITY_PERTURBED; kind++) {
        longest_list = int_max(longest_list, s->capacity[kind]);
    }
    if (clusters + remote_clusters >= MAX_SLOTS / CLUSTER_SIZE || longest_list >= INT32_MAX - 1) {
        return error_set(
            err, STATUS_FAILED,
            "a domain has more atoms or pairs than its lists can index; use more ranks");
    }
    s->zone_start[s->layout.zone_count] = (int)clusters;
    s->home_slots = s->capacity[CAPACITY_ZONE] * CLUSTER_SIZE;
    s->slots = (int)clusters * CLUSTER_SIZE;
    s->sort.records.count =
        s->home_slots + s->layout.neighbour_count * s->capacity[CAPACITY_MIGRANTS];
    /* With one domain no two atoms want the same place, so the table may be nearly full. */
    s->slot_table_bits = table_bits_for(s->layout.ranks == 1 ? s->slots / 2 + 1 : s->slots);
    s->remote.slots = (int)remote_clusters * CLUSTER_SIZE;
    s->remote.table_bits = table_bits_for(s->capacity[CAPACITY_REQUESTS]);
    return true;
}

#include "loop/regrow.h"

#include "core/capacities.h"
#include "core/partition.h"
#include "loop/mesh_check.h"
#include "search/search.h"

#include <inttypes.h>
#include <string.h>

static const float cutoff_growth = 1.25F;

/* Searches. It doubles each time, so a box that wavers between two depths settles for the deeper.
 */
enum { FIRST_PATIENCE = 20 };

static bool has_spare_zones(engine *e, const int64_t *needed)
{
    bool spare = false;
    for (int axis = 0; axis < 3; axis++) {
        spare |= needed[CAPACITY_DEPTH + axis] < e->s.layout.depth[axis];
    }
    e->spare_searches = spare ? e->spare_searches + 1 : 0;
    if (e->spare_searches <= (int64_t)FIRST_PATIENCE << e->zone_drops) {
        return false;
    }
    e->spare_searches = 0;
    e->zone_drops++;
    return true;
}

/* Once the communication cut-off is the whole box, every rank holds every atom, and no term can be
 * missing. */
static bool widen_comm_cutoff(engine *e, const search_outcome *found, int64_t missing, error *err)
{
    const periodic_box *box = &found->state->box;
    if (e->comm_cutoff > 2 * (box->a.x + box->b.y + box->c.z)) {
        return error_set(err, STATUS_FAILED,
                         "step %" PRId64 ": %" PRId64 " of %" PRId64 " bonded terms have no rank",
                         found->step, missing, e->term_count);
    }
    engine_set_comm_cutoff(e, cutoff_growth * e->comm_cutoff);
    e->atoms_placed = false;
    return true;
}

/* Remote atoms come from the neighbours, so those must reach further along the axis where they
 * reach least far. If that makes too many, each round of LINCS gets an exchange of its own. */
static bool widen_neighbours(engine *e, const search_outcome *found, error *err)
{
    const domain_layout *layout = &e->s.layout;
    int narrowest = -1;
    float least = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        const float range = box_height(&found->state->box, axis) * (float)layout->hops[axis] /
                            (float)layout->cells[axis];
        if (layout_hop_span(layout, axis) < layout->cells[axis] && range < least) {
            narrowest = axis;
            least = range;
        }
    }
    int64_t needed[CAPACITY_KINDS];
    memcpy(needed, found->needed, sizeof needed);
    if (narrowest >= 0 && !e->testing.few_neighbours) {
        needed[CAPACITY_HOPS + narrowest] = layout->hops[narrowest] + 1;
        if (capacities_can_grow(&e->s, needed)) {
            return engine_grow(e, needed, err);
        }
    }
    if (e->s.remote.chain_passes > 1) {
        e->s.remote.chain_passes = 1;
        e->s.remote.has_whole_chains = false;
        return engine_grow(e, found->needed, err);
    }
    return error_set(err, STATUS_FAILED,
                     "step %" PRId64
                     ": a constraint or a virtual site spans too many domains; use fewer ranks",
                     found->step);
}

bool regrow_after_search(replanner *r, const search_outcome *found, bool *again, error *err)
{
    engine *e = r->e;
    *again = true;
    if (found->halted && !capacities_can_grow(&e->s, found->needed)) {
        return replan_domains(r, &found->state->box, found->step, err) && engine_regrid(e, err);
    }
    if (found->halted) {
        return engine_grow(e, found->needed, err);
    }
    const int64_t held = found->state->search.first_term[TERM_CONSTRAINT];
    const int64_t missing = e->term_count > 0 ? e->term_count - ranks_sum(e->ranks, held) : 0;
    if (missing != 0) {
        return widen_comm_cutoff(e, found, missing, err);
    }
    const search_state *search = &found->state->search;
    if (e->s.remote.slots > 0 && ranks_sum(e->ranks, search->requests - search->answers) > 0) {
        return widen_neighbours(e, found, err);
    }
    if (has_spare_zones(e, found->needed)) {
        return engine_grow(e, found->needed, err);
    }
    const bool ok = mesh_check_after_search(r, &found->state->box, found->step, again, err);
    if (!ok || *again) {
        return ok;
    }
    e->planes_rest = e->balancings > 0 && found->state->moving_axes == 0;
    search_accept(e, found->state);
    return true;
}

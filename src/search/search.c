#include "search/search.h"

#include "core/exchanges.h"
#include "search/stage_list.h"

static void always(engine *e, const stage *which, int items)
{
    engine_launch(e, (launch){which, &e->s, items, .counts_as = PHASE_SEARCH});
}

/* These do nothing once the search has halted. */
static void each(engine *e, const stage *which, int items)
{
    engine_launch(
        e, (launch){which, &e->s, items, .counts_as = PHASE_SEARCH, .stops_with_search = true});
}

static void count_scan_list(engine *e, const stage *count, const stage *list, int items)
{
    each(e, count, items);
    e->device->scan(e->device, e->s.offsets, items);
    each(e, list, items);
}

void search_balance(engine *e)
{
    always(e, &weigh_stage, 1);
    exchange_sums(e, e->halo.loads);
    always(e, &balance_stage, 1);
}

void search_pack(engine *e)
{
    always(e, &pack_stage, e->s.home_slots);
}

static int longest_reset_array(const local_system *s)
{
    /* The slot table is longer than every array over slots or clusters. */
    const int by_columns = int_max(s->capacity[CAPACITY_BINS] + 1,
                                   s->layout.zone_count * s->capacity[CAPACITY_COLUMNS]);
    return int_max(int_max(by_columns, 1 << s->slot_table_bits),
                   int_max(SHIFT_COUNT, MAX_NEIGHBOURS));
}

static void sort_atoms(engine *e)
{
    const local_system *s = &e->s;
    const int records = s->sort.records.count;
    if (e->ranks->count > 1) {
        each(e, &route_stage, s->home_slots);
        exchange(e, STREAM_MAIN, halo_fill, e->halo.fill_records);
    }
    each(e, &bin_stage, records);
    e->device->scan(e->device, s->sort.bin_start, s->capacity[CAPACITY_BINS]);
    each(e, &enrol_stage, int_max(records, s->capacity[CAPACITY_COLUMNS]));
    e->device->scan(e->device, s->sort.column_start, s->capacity[CAPACITY_COLUMNS]);
    each(e, &place_stage, records);
}

static void find_sets(engine *e)
{
    for (int i = 0; i < e->declared.set_count; i++) {
        const atom_set_arguments a = {e->s, e->declared.sets[i]};
        engine_launch(e, (launch){&find_set_stage, &a, a.set.count, .counts_as = PHASE_SEARCH,
                                  .stops_with_search = true});
    }
}

static void request_atoms(engine *e, int first_pass, int passes)
{
    for (int n = 0; n < passes; n++) {
        engine_launch(e, (launch){n == 0 ? &request_first_stage : &request_further_stage, &e->s,
                                  n == 0 ? e->s.home_slots : e->s.capacity[CAPACITY_REQUESTS],
                                  .detail = first_pass + n, .counts_as = PHASE_SEARCH,
                                  .stops_with_search = true});
    }
}

static void find_remote_atoms(engine *e)
{
    const local_system *s = &e->s;
    const int neighbours = s->layout.neighbour_count;
    each(e, &forget_requests_stage, int_max(1 << s->remote.table_bits, local_answer_places(s)));
    request_atoms(e, 1, s->remote.chain_passes);
    request_atoms(e, 1 + s->remote.chain_passes, s->remote.site_passes);
    each(e, &send_requests_stage, neighbours);
    exchange(e, STREAM_MAIN, halo_fill, e->halo.fill_requests);
    each(e, &mark_answers_stage, neighbours * s->capacity[CAPACITY_REQUESTS]);
    e->device->scan(e->device, s->offsets, local_answer_places(s));
    each(e, &list_answers_stage, local_answer_places(s));
    exchange(e, STREAM_MAIN, halo_fill, e->halo.fill_remote_atoms);
    each(e, &take_answers_stage, s->remote.slots);
}

static void list_constraints_and_sites(engine *e)
{
    const local_system *s = &e->s;
    const int slots = local_working_slots(s);
    if (s->remote.slots > 0) {
        find_remote_atoms(e);
    }
    if (has_terms(s, TERM_CONSTRAINT, TERM_SITE)) {
        const int counts = (s->coupled.members ? 3 : 2) * slots;
        each(e, &count_coupled_stage, counts);
        e->device->scan(e->device, s->offsets, counts);
        each(e, &list_coupled_stage, slots);
    }
    if (has_terms(s, TERM_SITE, TERM_TYPES)) {
        count_scan_list(e, &count_sites_stage, &list_sites_stage, local_site_levels(s) * slots);
    }
}

static void list_partners(engine *e, int clusters)
{
    each(e, &partners_stage, clusters);
    if (e->s.pairs.held) {
        each(e, &trim_stage, clusters);
    }
    e->device->scan(e->device, e->s.offsets, LIST_SIZES * clusters);
    each(e, &compact_stage, clusters);
}

void search_run(engine *e, bool are_new)
{
    const local_system *s = &e->s;
    const int clusters = s->slots / CLUSTER_SIZE;
    always(e, &reset_stage, longest_reset_array(s));
    each(e, &survey_stage, s->layout.zone_count);
    sort_atoms(e);
    /* A pulse's lists are chosen among the ghosts that the earlier ones have brought. */
    for (int pulse = 0; pulse < layout_pulses(&s->layout); pulse++) {
        count_scan_list(e, &count_exports_stage, &list_exports_stage, local_export_places(s));
        exchange(e, STREAM_MAIN, halo_fill, e->halo.fill_atoms);
    }
    each(e, &index_stage, s->slots);
    /* A few atoms have many exclusions, so this leaves most of a GPU to the stages that follow. */
    engine_order(e, STREAM_MAIN, STREAM_LISTED);
    const int shares = e->device->on_gpu ? 4 : 1;
    engine_launch(e, (launch){&exclusions_stage, s, shares * s->slots, .detail = shares,
                              .on = STREAM_LISTED, .counts_as = PHASE_SEARCH,
                              .stops_with_search = true});
    find_sets(e);
    count_scan_list(e, &count_groups_stage, &list_groups_stage, GROUP_FORM_COUNT * s->home_slots);
    if (e->term_count > 0) {
        count_scan_list(e, &count_terms_stage, &list_terms_stage,
                        s->types_before[TERM_CONSTRAINT] * s->slots);
    }
    list_constraints_and_sites(e);
    engine_order(e, STREAM_LISTED, STREAM_MAIN);
    list_partners(e, clusters);
    if (s->perturbed.atoms > 0) {
        each(e, &mark_perturbed_stage, clusters);
        count_scan_list(e, &count_perturbed_stage, &list_perturbed_stage,
                        clusters * PARTNER_SHARES);
    }
    if (are_new) {
        each(e, &overlaps_stage, int_max(clusters, s->capacity[CAPACITY_TERMS]));
    } else if (e->plan->is_dynamics) {
        each(e, &neighbours_stage, s->sample_count);
    }
}

/* It must follow the update before, and precede the next. */
void search_watch_lists(engine *e, stream_id on, step_kind kind)
{
    if (kind & STEP_PRUNE && !(kind & STEP_EVALUATES)) {
        engine_launch(e,
                      (launch){kind & STEP_AFTER_SEARCH ? &mark_origins_stage : &track_motion_stage,
                               &e->s, e->s.home_slots, .on = on, .counts_as = PHASE_SEARCH});
    }
}

void search_measure_motion(engine *e)
{
    engine_launch(e, (launch){&track_motion_stage, &e->s, e->s.home_slots, STEP_KINETIC,
                              .counts_as = PHASE_SEARCH});
    always(e, &collect_motion_stage, LENGTH(e->searched.motion.kinetic));
}

static void copy_states(engine *e, bool goes_back)
{
    for (int i = 0; i < e->declared.state_count; i++) {
        const declared_state *state = &e->declared.states[i];
        e->device->copy(e->device, goes_back ? state->now : state->at_search,
                        goes_back ? state->at_search : state->now,
                        (size_t)state->initial.count * sizeof(double));
    }
}

static void copy_arrays(engine *e, vec4 *to, const vec4 *from)
{
    if (e->plan->is_dynamics && e->declared.array_count > 0) {
        e->device->copy(e->device, to, from,
                        (size_t)e->declared.array_count * (size_t)e->s.home_slots * sizeof(vec4));
    }
}

void search_accept(engine *e, const run_state *state)
{
    e->searched = *state;
    copy_states(e, false);
    copy_arrays(e, e->s.origins.arrays, e->s.arrays);
}

void search_rewind(engine *e, const run_state *state)
{
    e->searched = *state;
    e->searched.comm_cutoff = e->comm_cutoff;
    copy_states(e, true);
    copy_arrays(e, e->s.arrays, e->s.origins.arrays);
    e->device->upload(e->device, e->s.state, &e->searched, sizeof e->searched);
}

void search_roll_back(engine *e)
{
    if (e->has_stepped) {
        search_pack(e);
    }
    always(e, &roll_back_stage, e->s.home_slots);
    e->device->upload(e->device, e->s.state, &e->searched, sizeof e->searched);
    copy_states(e, true);
    e->comm_cutoff = e->searched.comm_cutoff;
    e->atoms_placed = e->has_stepped = false;
}

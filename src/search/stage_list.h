/* The stages of a search. All but the last take the local_system. */
#ifndef SUNDOG_SEARCH_STAGE_LIST_H
#define SUNDOG_SEARCH_STAGE_LIST_H

#include "core/local.h"

extern const stage weigh_stage, balance_stage, pack_stage, reset_stage, survey_stage, route_stage,
    bin_stage, enrol_stage, place_stage, count_exports_stage, list_exports_stage, index_stage,
    count_groups_stage, list_groups_stage, count_terms_stage, list_terms_stage, exclusions_stage,
    trim_stage, compact_stage, overlaps_stage, neighbours_stage, partners_stage, mark_origins_stage,
    mark_perturbed_stage, count_perturbed_stage, list_perturbed_stage, track_motion_stage,
    collect_motion_stage, roll_back_stage;
extern const stage forget_requests_stage, request_first_stage, request_further_stage,
    send_requests_stage, mark_answers_stage, list_answers_stage, take_answers_stage,
    count_coupled_stage, list_coupled_stage, count_sites_stage, list_sites_stage;

/* A cluster has so many counts in `offsets`, for the room that its lists need. */
enum { LIST_SIZES = CAPACITY_INNER - CAPACITY_ALL_PLAIN + 1 };

/* So many threads share a cluster's partners to list its perturbed pairs. `offsets` has room. */
enum { PARTNER_SHARES = GROUP_FORM_COUNT * CLUSTER_SIZE };

typedef struct {
    local_system s;
    atom_set set;
} atom_set_arguments;
extern const stage find_set_stage;

#endif

#include "plan.h"

#include "pattern.h"

#include <stdlib.h>

enum { TAG_FROM_EXPORT, TAG_FROM_IMPORT };

halo_status halo_links_swap(const halo_plan *plan, const int64_t *mine, int64_t *theirs, int width)
{
    const int links = plan->link_count;
    MPI_Comm comm = plan->context->comm;
    MPI_Request *requests = malloc((2 * (size_t)links + 1) * sizeof(MPI_Request));
    const halo_status status = halo_agree(comm, halo_allocated(requests));
    /* Messages with one tag keep their order, which pairs the nth export with the nth import. */
    for (int i = 0; status == HALO_OK && i < links; i++) {
        const halo_link *link = &plan->links[i];
        const size_t at = (size_t)i * (size_t)width;
        MPI_Irecv(theirs + at, width, MPI_INT64_T, link->peer,
                  link->is_export ? TAG_FROM_IMPORT : TAG_FROM_EXPORT, comm, &requests[i]);
        MPI_Isend(mine + at, width, MPI_INT64_T, link->peer,
                  link->is_export ? TAG_FROM_EXPORT : TAG_FROM_IMPORT, comm, &requests[links + i]);
    }
    for (int i = 0; status == HALO_OK && i < 2 * links; i++) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    }
    free(requests);
    return status;
}

static const halo_list *list_of(const halo_pattern *pattern, int link)
{
    return link < pattern->export_count ? &pattern->exports[link].entries
                                        : &pattern->imports[link - pattern->export_count].ghosts;
}

static halo_link make_link(const halo_pattern *pattern, int i)
{
    const halo_list *list = list_of(pattern, i);
    halo_link link = {.capacity = list->count, .is_export = i < pattern->export_count};
    if (link.is_export) {
        const halo_export *export = &pattern->exports[i];
        link.peer = export->rank;
        link.pulse = export->pulse;
        link.is_rewritable = export->capacity > 0;
        link.capacity = link.is_rewritable ? export->capacity : list->count;
    } else {
        link.peer = pattern->imports[i - pattern->export_count].rank;
        link.pulse = pattern->imports[i - pattern->export_count].pulse;
    }
    link.first = list->count > 0 ? (int)halo_list_at(list, 0) : 0;
    link.is_range = !link.is_rewritable;
    for (int k = 1; link.is_range && k < list->count; k++) {
        link.is_range = halo_list_at(list, k) == (int64_t)link.first + k;
    }
    return link;
}

/* Ranges with strides become lists. Those that can be rewritten come first. */
static halo_status store_indices(halo_plan *plan, const halo_pattern *pattern)
{
    size_t total = 0;
    for (int rewritable = 1; rewritable >= 0; rewritable--) {
        for (halo_link *link = plan->links; link < plan->links + plan->link_count; link++) {
            if (!link->is_range && link->is_rewritable == rewritable) {
                link->first = (int)total;
                total += (size_t)link->capacity;
            }
        }
    }
    const halo_space *space = plan->context->space;
    int *indices = calloc(total + 1, sizeof *indices);
    plan->indices = space->alloc(total * sizeof *indices);
    halo_status status = halo_allocated(indices && plan->indices);
    for (int i = 0; status == HALO_OK && i < plan->link_count; i++) {
        const halo_list *list = list_of(pattern, i);
        for (int k = 0; !plan->links[i].is_range && k < list->count; k++) {
            indices[plan->links[i].first + k] = (int)halo_list_at(list, k);
        }
    }
    if (status == HALO_OK) {
        status = space->upload(plan->indices, indices, total * sizeof *indices);
    }
    free(indices);
    return status;
}

static halo_status store_shifts(halo_plan *plan, const halo_pattern *pattern)
{
    const halo_space *space = plan->context->space;
    const size_t bytes = (size_t)plan->export_count * sizeof pattern->exports->shift;
    double *shifts = malloc(bytes + 1);
    plan->shifts = space->alloc(bytes);
    halo_status status = halo_allocated(shifts && plan->shifts);
    for (int i = 0; status == HALO_OK && i < 3 * plan->export_count; i++) {
        shifts[i] = pattern->exports[i / 3].shift[i % 3];
    }
    status = status == HALO_OK ? space->upload(plan->shifts, shifts, bytes) : status;
    free(shifts);
    return status;
}

static halo_status store_ghost_pulses(halo_plan *plan, const uint8_t *marks)
{
    while (plan->first_ghost < plan->entries && !marks[plan->first_ghost]) {
        plan->first_ghost++;
    }
    bool needed = plan->pulses > 1;
    for (int i = 0; i < plan->export_count; i++) {
        needed |= plan->links[i].is_rewritable;
    }
    if (!needed) {
        return HALO_OK;
    }
    const halo_space *space = plan->context->space;
    const size_t bytes = (size_t)(plan->entries - plan->first_ghost);
    plan->ghost_pulses = space->alloc(bytes);
    return plan->ghost_pulses ? space->upload(plan->ghost_pulses, marks + plan->first_ghost, bytes)
                              : halo_allocated(false);
}

/* Collective, but the status is this rank's alone. */
static halo_status store_pattern(halo_plan *plan, const halo_pattern *pattern, const uint8_t *marks)
{
    plan->serial = ++plan->context->objects_made;
    plan->entries = pattern->entries;
    plan->export_count = pattern->export_count;
    plan->link_count = pattern->export_count + pattern->import_count;
    plan->links = calloc((size_t)plan->link_count + 1, sizeof *plan->links);
    plan->counts = plan->context->space->alloc((size_t)plan->link_count * sizeof(int));
    plan->pulses = 1;
    halo_status status = halo_allocated(plan->links && plan->counts);
    for (int i = 0; status == HALO_OK && i < plan->link_count; i++) {
        plan->links[i] = make_link(pattern, i);
        plan->pulses =
            plan->links[i].pulse < plan->pulses ? plan->pulses : plan->links[i].pulse + 1;
    }
    MPI_Allreduce(MPI_IN_PLACE, &plan->pulses, 1, MPI_INT, MPI_MAX, plan->context->comm);
    status = status == HALO_OK ? store_indices(plan, pattern) : status;
    status = status == HALO_OK ? store_shifts(plan, pattern) : status;
    return status == HALO_OK ? store_ghost_pulses(plan, marks) : status;
}

/* Collective. Each rank must import as many lists from a peer as the peer exports to it. */
static halo_status match_peers(const halo_plan *plan)
{
    const halo_context *context = plan->context;
    int *counts = calloc(2 * (size_t)context->ranks, sizeof *counts);
    halo_status status = halo_agree(context->comm, halo_allocated(counts));
    if (status == HALO_OK) {
        int *exported = counts;
        int *imported = counts + context->ranks;
        for (int i = 0; i < plan->link_count; i++) {
            (plan->links[i].is_export ? exported : imported)[plan->links[i].peer]++;
        }
        MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, exported, 1, MPI_INT, context->comm);
        for (int rank = 0; rank < context->ranks && status == HALO_OK; rank++) {
            if (exported[rank] != imported[rank]) {
                status =
                    HALO_FAIL(HALO_ERROR_ARGUMENT,
                              "there are %d imports from rank %d, which has %d exports for them",
                              imported[rank], rank, exported[rank]);
            }
        }
        status = halo_agree(context->comm, status);
    }
    free(counts);
    return status;
}

enum { CAPACITY, PULSE, COUNT, TERMS };

static halo_status accept_terms(const halo_plan *plan, const int64_t *mine, const int64_t *theirs,
                                int *counts)
{
    for (int i = 0; i < plan->link_count; i++, mine += TERMS, theirs += TERMS) {
        const halo_link *link = &plan->links[i];
        counts[i] = (int)(link->is_export ? mine : theirs)[COUNT];
        if (!link->is_export &&
            (theirs[CAPACITY] != link->capacity || theirs[PULSE] != link->pulse)) {
            return HALO_FAIL(
                HALO_ERROR_ARGUMENT,
                "import %d has %d ghosts in pulse %d, but rank %d exports %d in pulse %d",
                i - plan->export_count, link->capacity, link->pulse, link->peer,
                (int)theirs[CAPACITY], (int)theirs[PULSE]);
        }
    }
    return plan->context->space->upload(plan->counts, counts,
                                        (size_t)plan->link_count * sizeof *counts);
}

/* Collective. Compares each link with its other end, and tells the imports their first counts. */
static halo_status match_links(const halo_plan *plan, const halo_pattern *pattern)
{
    MPI_Comm comm = plan->context->comm;
    const size_t numbers = TERMS * (size_t)plan->link_count;
    int64_t *terms = calloc(2 * numbers + 1, sizeof *terms);
    int *counts = calloc((size_t)plan->link_count + 1, sizeof *counts);
    halo_status status = halo_agree(comm, halo_allocated(terms && counts));
    for (int i = 0; status == HALO_OK && i < plan->link_count; i++) {
        terms[TERMS * i + CAPACITY] = plan->links[i].capacity;
        terms[TERMS * i + PULSE] = plan->links[i].pulse;
        terms[TERMS * i + COUNT] = list_of(pattern, i)->count;
    }
    status = status == HALO_OK ? halo_links_swap(plan, terms, terms + numbers, TERMS) : status;
    if (status == HALO_OK) {
        status = halo_agree(comm, accept_terms(plan, terms, terms + numbers, counts));
    }
    free(terms);
    free(counts);
    return status;
}

halo_status halo_plan_create(halo_context *context, const halo_pattern *pattern, halo_plan **plan)
{
    uint8_t *ghost_pulses = NULL;
    halo_plan *made = calloc(1, sizeof *made);
    halo_status status = halo_allocated(made);
    if (status == HALO_OK) {
        made->context = context;
        status = halo_pattern_check(pattern, context->ranks, &ghost_pulses);
    }
    status = halo_agree(context->comm, status);
    if (status == HALO_OK) {
        status = halo_agree(context->comm, store_pattern(made, pattern, ghost_pulses));
    }
    status = status == HALO_OK ? match_peers(made) : status;
    status = status == HALO_OK ? match_links(made, pattern) : status;
    free(ghost_pulses);
    *plan = status == HALO_OK ? made : NULL;
    if (status != HALO_OK) {
        halo_plan_destroy(made);
    }
    return status;
}

void halo_plan_destroy(halo_plan *plan)
{
    if (plan) {
        const halo_space *space = plan->context->space;
        space->release(plan->indices);
        space->release(plan->counts);
        space->release(plan->shifts);
        space->release(plan->ghost_pulses);
        free(plan->links);
        free(plan);
    }
}

halo_lists halo_plan_lists(const halo_plan *plan)
{
    return (halo_lists){plan->indices, plan->counts, plan->shifts,
                        plan->counts + plan->export_count};
}

halo_route halo_plan_route(const halo_plan *plan)
{
    return plan->pulses > 1 ? HALO_ROUTE_PULSES : HALO_ROUTE_NEIGHBOURS;
}

size_t halo_plan_entries(const halo_plan *plan)
{
    return (size_t)plan->entries;
}

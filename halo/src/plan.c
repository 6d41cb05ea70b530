#include "objects.h"

#include <limits.h>
#include <stdlib.h>

enum { TAG_FROM_EXPORT, TAG_FROM_IMPORT };

halo_status halo_links_swap(const halo_plan *plan, const int64_t *mine, int64_t *theirs, int width)
{
    const int links = plan->link_count;
    MPI_Request *requests = malloc((2 * (size_t)links + 1) * sizeof(MPI_Request));
    const halo_status status = halo_agree(plan->context, requests ? HALO_OK : HALO_ERROR_MEMORY);
    if (status == HALO_OK && requests) {
        /* Messages with one tag keep their order, which pairs the nth export with the nth import.
         */
        for (int i = 0; i < links; i++) {
            const halo_link *link = &plan->links[i];
            const size_t at = (size_t)i * (size_t)width;
            MPI_Irecv(theirs + at, width, MPI_INT64_T, link->peer,
                      link->is_export ? TAG_FROM_IMPORT : TAG_FROM_EXPORT, plan->context->comm,
                      &requests[i]);
            MPI_Isend(mine + at, width, MPI_INT64_T, link->peer,
                      link->is_export ? TAG_FROM_EXPORT : TAG_FROM_IMPORT, plan->context->comm,
                      &requests[links + i]);
        }
        for (int i = 0; i < 2 * links; i++) {
            MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        }
    }
    free(requests);
    return status;
}

static void need_entries(halo_plan *plan, size_t entries)
{
    plan->entries_needed = entries > plan->entries_needed ? entries : plan->entries_needed;
}

static bool copy_export(halo_plan *plan, const halo_export *export, halo_link *link, int *indices)
{
    if (export->count < 0 || export->count > export->capacity ||
        export->capacity > INT_MAX - *indices || (export->count > 0 && !export->indices)) {
        return false;
    }
    *link = (halo_link){export->rank, export->capacity, true, *indices};
    *indices += export->capacity;
    for (int k = 0; k < export->count; k++) {
        if (export->indices[k] < 0) {
            return false;
        }
        need_entries(plan, (size_t) export->indices[k] + 1);
    }
    return true;
}

static bool copy_import(halo_plan *plan, const halo_import *import, halo_link *link)
{
    *link = (halo_link){import->rank, import->capacity, false, import->first};
    need_entries(plan, (size_t)import->first + (size_t)import->capacity);
    return import->first >= 0 && import->capacity >= 0 &&
           import->capacity <= INT_MAX - import->first;
}

static halo_status copy_pattern(halo_plan *plan, const halo_pattern *pattern)
{
    if (pattern->export_count < 0 || pattern->import_count < 0) {
        return HALO_ERROR_ARGUMENT;
    }
    plan->export_count = pattern->export_count;
    plan->link_count = pattern->export_count + pattern->import_count;
    plan->links = calloc((size_t)plan->link_count + 1, sizeof *plan->links);
    if (!plan->links) {
        return HALO_ERROR_MEMORY;
    }
    int indices = 0;
    for (int i = 0; i < plan->link_count; i++) {
        halo_link *link = &plan->links[i];
        const bool valid = i < plan->export_count
                               ? copy_export(plan, &pattern->exports[i], link, &indices)
                               : copy_import(plan, &pattern->imports[i - plan->export_count], link);
        if (!valid || link->peer < 0 || link->peer >= plan->context->ranks) {
            return HALO_ERROR_ARGUMENT;
        }
    }
    const halo_space *space = plan->context->space;
    plan->indices = space->alloc((size_t)indices * sizeof(int));
    plan->counts = space->alloc((size_t)plan->link_count * sizeof(int));
    return plan->indices && plan->counts ? HALO_OK : HALO_ERROR_MEMORY;
}

/* Collective. Each rank must import as many lists from a peer as the peer exports to it. */
static halo_status match_links(halo_plan *plan)
{
    const halo_context *context = plan->context;
    int *exported = calloc(2 * (size_t)context->ranks, sizeof *exported);
    halo_status status = halo_agree(context, exported ? HALO_OK : HALO_ERROR_MEMORY);
    if (status == HALO_OK && exported) {
        int *offered = exported + context->ranks;
        for (int i = 0; i < plan->export_count; i++) {
            exported[plan->links[i].peer]++;
        }
        MPI_Alltoall(exported, 1, MPI_INT, offered, 1, MPI_INT, context->comm);
        for (int i = plan->export_count; i < plan->link_count; i++) {
            offered[plan->links[i].peer]--;
        }
        for (int rank = 0; rank < context->ranks; rank++) {
            status = offered[rank] == 0 ? status : HALO_ERROR_ARGUMENT;
        }
        const int imports = plan->link_count - plan->export_count;
        const int most = imports > plan->export_count ? imports : plan->export_count;
        MPI_Allreduce(&most, &plan->most_links, 1, MPI_INT, MPI_MAX, context->comm);
        status = halo_agree(context, status);
    }
    free(exported);
    return status;
}

static halo_status upload_lists(const halo_plan *plan, const halo_pattern *pattern,
                                const int64_t *theirs)
{
    const halo_space *space = plan->context->space;
    halo_status status = HALO_OK;
    for (int i = 0; i < plan->link_count && status == HALO_OK; i++) {
        const halo_link *link = &plan->links[i];
        const int count =
            link->is_export ? pattern->exports[i].count : (int)theirs[2 * (size_t)i + 1];
        status = theirs[2 * (size_t)i] == link->capacity
                     ? space->upload(&plan->counts[i], &count, sizeof count)
                     : HALO_ERROR_ARGUMENT;
        if (status == HALO_OK && link->is_export && count > 0) {
            status = space->upload(plan->indices + link->first, pattern->exports[i].indices,
                                   (size_t)count * sizeof(int));
        }
    }
    return status;
}

/* Collective. Checks the capacities, and tells each import its first count. */
static halo_status start_lists(const halo_plan *plan, const halo_pattern *pattern)
{
    const size_t numbers = 2 * (size_t)plan->link_count;
    int64_t *mine = calloc(2 * numbers + 1, sizeof *mine);
    halo_status status = halo_agree(plan->context, mine ? HALO_OK : HALO_ERROR_MEMORY);
    if (status == HALO_OK && mine) {
        for (int i = 0; i < plan->link_count; i++) {
            mine[2 * (size_t)i] = plan->links[i].capacity;
            mine[2 * (size_t)i + 1] = i < plan->export_count ? pattern->exports[i].count : 0;
        }
        status = halo_links_swap(plan, mine, mine + numbers, 2);
        status =
            halo_agree(plan->context,
                       status == HALO_OK ? upload_lists(plan, pattern, mine + numbers) : status);
    }
    free(mine);
    return status;
}

halo_status halo_plan_create(halo_context *context, const halo_pattern *pattern, halo_plan **plan)
{
    halo_plan *made = calloc(1, sizeof *made);
    *plan = NULL;
    if (!made) {
        return halo_agree(context, HALO_ERROR_MEMORY);
    }
    made->context = context;
    halo_status status = halo_agree(context, copy_pattern(made, pattern));
    status = status == HALO_OK ? match_links(made) : status;
    status = status == HALO_OK ? start_lists(made, pattern) : status;
    if (status == HALO_OK) {
        *plan = made;
    } else {
        halo_plan_destroy(made);
    }
    return status;
}

void halo_plan_destroy(halo_plan *plan)
{
    if (plan) {
        plan->context->space->release(plan->indices);
        plan->context->space->release(plan->counts);
        free(plan->links);
        free(plan);
    }
}

halo_lists halo_plan_lists(const halo_plan *plan)
{
    return (halo_lists){plan->indices, plan->counts, plan->counts + plan->export_count};
}

#include "pattern.h"

#include "error.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_LINKS = 1 << 20 };

int64_t halo_list_at(const halo_list *list, int k)
{
    if (list->indices) {
        return list->indices[k];
    }
    const int row = list->run ? k / list->run : 0;
    const int plane = list->rows ? row / list->rows : 0;
    return (int64_t)list->first + (k - row * list->run) +
           (int64_t)(row - plane * list->rows) * list->row_stride +
           (int64_t)plane * list->plane_stride;
}

typedef struct {
    const char *kind;
    int number, rank, pulse;
    const halo_list *list;
} link_view;

static link_view export_view(const halo_pattern *pattern, int i)
{
    const halo_export *export = &pattern->exports[i];
    return (link_view){"export", i, export->rank, export->pulse, &export->entries};
}

static link_view import_view(const halo_pattern *pattern, int i)
{
    const halo_import *import = &pattern->imports[i];
    return (link_view){"import", i, import->rank, import->pulse, &import->ghosts};
}

static halo_status check_link(link_view link, int ranks)
{
    if (link.rank < 0 || link.rank >= ranks) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "%s %d names rank %d of %d", link.kind, link.number,
                         link.rank, ranks);
    }
    if (link.pulse < 0 || link.pulse >= HALO_MOST_PULSES) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "%s %d has pulse %d, and not one from 0 to %d",
                         link.kind, link.number, link.pulse, HALO_MOST_PULSES - 1);
    }
    if (link.list->count < 0 || link.list->run < 0 || link.list->rows < 0) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "%s %d has a negative count, run or number of rows",
                         link.kind, link.number);
    }
    return HALO_OK;
}

static halo_status check_export(const halo_pattern *pattern, int i, int ranks)
{
    const halo_export *export = &pattern->exports[i];
    if (export->capacity != 0 && export->capacity < export->entries.count) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "export %d has %d entries, but a capacity of %d", i,
                         export->entries.count, export->capacity);
    }
    if (!isfinite(export->shift[0] + export->shift[1] + export->shift[2])) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "export %d has a shift that is not finite", i);
    }
    return check_link(export_view(pattern, i), ranks);
}

static halo_status check_links(const halo_pattern *pattern, int ranks)
{
    const int exports = pattern->export_count;
    const int imports = pattern->import_count;
    if (pattern->entries < 0 || (unsigned)exports > MOST_LINKS || (unsigned)imports > MOST_LINKS ||
        (exports > 0 && !pattern->exports) || (imports > 0 && !pattern->imports)) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT,
                         "the pattern has a negative count, more than %d exports or imports, or no "
                         "array of them",
                         MOST_LINKS);
    }
    halo_status status = HALO_OK;
    int64_t listed = 0;
    for (int i = 0; i < exports && status == HALO_OK; i++) {
        const halo_export *export = &pattern->exports[i];
        status = check_export(pattern, i, ranks);
        listed += export->capacity ? export->capacity : export->entries.count;
    }
    for (int i = 0; i < imports && status == HALO_OK; i++) {
        status = check_link(import_view(pattern, i), ranks);
        listed += pattern->imports[i].ghosts.count;
    }
    if (status == HALO_OK && listed > INT32_MAX) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT, "the lists have 2^31 entries or more in all");
    }
    return status;
}

/* An import marks its entries. An export may have those of earlier pulses. */
static halo_status check_entries(link_view link, int entries, uint8_t *marks, bool is_import)
{
    for (int k = 0; k < link.list->count; k++) {
        const int64_t index = halo_list_at(link.list, k);
        if (index < 0 || index >= entries) {
            return HALO_FAIL(HALO_ERROR_ARGUMENT, "%s %d has the index %lld, among %d entries",
                             link.kind, link.number, (long long)index, entries);
        }
        if (marks[index] > (is_import ? 0 : link.pulse)) {
            return HALO_FAIL(HALO_ERROR_ARGUMENT, "%s %d has entry %lld, which is %s", link.kind,
                             link.number, (long long)index,
                             is_import ? "a ghost twice"
                                       : "a ghost that has not come by its pulse");
        }
        if (is_import) {
            marks[index] = (uint8_t)(1 + link.pulse);
        }
    }
    return HALO_OK;
}

halo_status halo_pattern_check(const halo_pattern *pattern, int ranks, uint8_t **ghost_pulses)
{
    halo_status status = check_links(pattern, ranks);
    if (status != HALO_OK) {
        return status;
    }
    uint8_t *marks = calloc((size_t)pattern->entries + 1, 1);
    status = halo_allocated(marks);
    for (int i = 0; i < pattern->import_count && status == HALO_OK; i++) {
        status = check_entries(import_view(pattern, i), pattern->entries, marks, true);
    }
    for (int i = 0; i < pattern->export_count && status == HALO_OK; i++) {
        status = check_entries(export_view(pattern, i), pattern->entries, marks, false);
    }
    if (status == HALO_OK) {
        *ghost_pulses = marks;
    } else {
        free(marks);
    }
    return status;
}

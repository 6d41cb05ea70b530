#include "field.h"

#include <stdlib.h>

enum { MOST_ENTRY_BYTES = 1 << 27 };

size_t halo_type_bytes(halo_type type)
{
    static const size_t bytes[] = {1, sizeof(float), sizeof(double), sizeof(int32_t),
                                   sizeof(int64_t)};
    return (unsigned)type <= HALO_INT64 ? bytes[type] : 0;
}

static halo_status check_array(const halo_context *context, const halo_array *array, bool borrowed)
{
    const size_t number = halo_type_bytes(array->type);
    const bool is_real = array->type == HALO_FLOAT || array->type == HALO_DOUBLE;
    if (array->entries > INT32_MAX || array->entry_bytes == 0 ||
        array->entry_bytes > MOST_ENTRY_BYTES) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT,
                         "a field has less than 2^31 entries of 1 to 2^27 bytes, not %zu of %zu",
                         array->entries, array->entry_bytes);
    }
    if (number == 0 || array->entry_bytes % number != 0 || (uintptr_t)array->data % number != 0) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT,
                         "the field's entries are not whole, aligned numbers of its type");
    }
    if ((unsigned)array->coordinates > (is_real ? 3 : 0) ||
        (size_t)array->coordinates * number > array->entry_bytes) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT,
                         "a field's coordinates are up to three of an entry's floats or doubles");
    }
    if (borrowed && array->entries > 0 &&
        !(array->data && context->space->can_access(array->data))) {
        return HALO_FAIL(HALO_ERROR_ARGUMENT,
                         "the field's data is missing, or not in the context's kind of memory");
    }
    return HALO_OK;
}

/* The reciprocal is exact for dividends below 2^31: Granlund and Montgomery's rounding up. */
static halo_column column_of(const halo_array *array, void *data)
{
    const unsigned word_bytes = halo_word_bytes(array->entry_bytes | (uintptr_t)data);
    const uint64_t words = array->entry_bytes / word_bytes;
    unsigned bits = 31;
    while (words > 1ULL << (bits - 31)) {
        bits++;
    }
    return (halo_column){data,
                         (unsigned)array->entry_bytes,
                         word_bytes,
                         (unsigned)((1ULL << bits) / words + 1),
                         bits,
                         array->type,
                         array->coordinates};
}

halo_status halo_field_create(halo_context *context, const halo_array *array, halo_field **field)
{
    *field = NULL;
    /* A rank without entries may have no pointer to give. */
    int borrowed = array->data != NULL;
    MPI_Allreduce(MPI_IN_PLACE, &borrowed, 1, MPI_INT, MPI_MAX, context->comm);
    const int64_t shared[] = {(int64_t)array->entry_bytes, array->type, array->coordinates};
    halo_field *made = calloc(1, sizeof *made);
    halo_status status = halo_same_everywhere(context->comm, shared, 3,
                                              "the field's entry size, type or coordinates");
    status = status == HALO_OK ? check_array(context, array, borrowed) : status;
    status = halo_agree(context->comm, status == HALO_OK ? halo_allocated(made) : status);
    if (status == HALO_OK && !borrowed) {
        status = halo_window_open(context, context->mapper, array->entries * array->entry_bytes,
                                  &made->window);
    }
    if (status != HALO_OK) {
        free(made);
        return status;
    }
    made->context = context;
    made->serial = ++context->objects_made;
    made->entries = (int)array->entries;
    made->column = column_of(array, borrowed ? array->data : made->window.base);
    *field = made;
    return HALO_OK;
}

void halo_field_destroy(halo_field *field)
{
    if (field) {
        halo_window_close(field->context, &field->window);
        free(field);
    }
}

void *halo_field_data(const halo_field *field)
{
    return field->column.data;
}

#include "formats/tpr_fields.h"

#include <float.h>
#include <string.h>

int field_int(const settings_reader *r, const char *name)
{
    const int value = reader_int(r->in);
    listing_add_int(r->list, name, value);
    return value;
}

int64_t field_int64(const settings_reader *r, const char *name)
{
    const int64_t value = reader_int64(r->in);
    listing_add_int(r->list, name, value);
    return value;
}

bool field_bool(const settings_reader *r, const char *name)
{
    const bool value = reader_bool(r->in);
    listing_add_bool(r->list, name, value);
    return value;
}

bool field_bool_since(const settings_reader *r, const char *name, int since)
{
    const bool on = r->version >= since && reader_bool(r->in);
    listing_add_bool(r->list, name, on);
    return on;
}

int field_enum(const settings_reader *r, const char *name, const char *const *values)
{
    const int value = reader_int(r->in);
    for (int k = 0; values[k]; k++) {
        if (k == value) {
            listing_add_text(r->list, name, values[k]);
            return value;
        }
    }
    listing_add_int(r->list, name, value);
    return value;
}

void field_choice(const settings_reader *r, setting_choice which)
{
    r->s->choices[which] = reader_int(r->in);
    listing_add_text(r->list, choice_option(which), choice_value(r->s, which));
}

double field_any_number(reader *in, int size)
{
    if (size == sizeof(double)) {
        const int64_t bits = reader_int64(in);
        double value = 0;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    const int bits = reader_int(in);
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

double field_finite(const settings_reader *r, const char *name, double value)
{
    return field_refuse(r, !(fabs(value) <= FLT_MAX), name, value) ? 0 : value;
}

bool field_refuse(const settings_reader *r, bool is_refused, const char *name, double value)
{
    return is_refused &&
           tpr_note_extra(r->s, true, arena_printf(r->in->pool, "%s = %g", name, value));
}

int field_unlisted_enum(const settings_reader *r, const char *name, const char *const *values)
{
    const int value = reader_int(r->in);
    int count = 0;
    while (values[count]) {
        count++;
    }
    return field_refuse(r, value < 0 || value >= count, name, value) ? 0 : value;
}

double field_unused_real(const settings_reader *r, const char *name)
{
    const double value = field_any_number(r->in, r->in->real_size);
    listing_add_real(r->list, name, value);
    return value;
}

double field_real(const settings_reader *r, const char *name)
{
    return field_finite(r, name, field_unused_real(r, name));
}

double field_real_if(const settings_reader *r, const char *name, bool is_used)
{
    const double value = field_unused_real(r, name);
    return is_used || fabs(value) <= FLT_MAX ? field_finite(r, name, value) : 0;
}

double field_unlisted_real(const settings_reader *r, const char *name)
{
    return field_finite(r, name, field_unused_real(r, NULL));
}

double field_unlisted_double(const settings_reader *r, const char *name)
{
    return field_finite(r, name, field_unused_double(r, NULL));
}

const double *field_unlisted_array(const settings_reader *r, const char *name, int count, int size)
{
    double *values = ARENA_NEW(r->in->pool, double, count);
    double flawed = 0; /* only one is named, since a name takes far more memory than a number */
    for (int k = 0; k < count; k++) {
        const double value = field_any_number(r->in, size);
        *(fabs(value) <= FLT_MAX ? &values[k] : &flawed) = value;
    }
    field_finite(r, name, flawed);
    return values;
}

matrix field_matrix(const settings_reader *r, const char *name)
{
    double values[9];
    matrix out;
    for (int k = 0; k < LENGTH(values); k++) {
        values[k] = field_unused_real(r, NULL);
        out.m[k / 3][k % 3] = field_finite(r, name, values[k]);
    }
    listing_add_rows(r->list, name, values, 3);
    return out;
}

double field_unused_double(const settings_reader *r, const char *name)
{
    const double value = field_any_number(r->in, sizeof(double));
    listing_add_real(r->list, name, value);
    return value;
}

const double *field_unused_rows(const settings_reader *r, const char *name, int rows)
{
    double *values = ARENA_NEW(r->in->pool, double, 3 * (size_t)rows);
    for (size_t k = 0; k < 3 * (size_t)rows; k++) {
        values[k] = field_any_number(r->in, r->in->real_size);
    }
    listing_add_rows(r->list, name, values, rows);
    return values;
}

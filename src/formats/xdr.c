#include "formats/xdr.h"

#include <string.h>

/* Only one thread uses a file at a time. */
void xdr_put_int(FILE *out, int32_t value)
{
    uint8_t bytes[4];
    for (int k = 0; k < 4; k++) {
        bytes[k] = (uint8_t)((uint32_t)value >> (24 - 8 * k));
    }
    fwrite(bytes, 1, sizeof bytes, out);
}

void xdr_put_int64(FILE *out, int64_t value)
{
    xdr_put_int(out, (int32_t)((uint64_t)value >> 32));
    xdr_put_int(out, (int32_t)value);
}

void xdr_put_float(FILE *out, double value)
{
    const float single = (float)value;
    int32_t bits = 0;
    memcpy(&bits, &single, sizeof bits);
    xdr_put_int(out, bits);
}

void xdr_put_double(FILE *out, double value)
{
    int64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    xdr_put_int64(out, bits);
}

void xdr_put_vectors(FILE *out, const vec3 *vectors, int count)
{
    for (int i = 0; i < count; i++) {
        xdr_put_float(out, vectors[i].x);
        xdr_put_float(out, vectors[i].y);
        xdr_put_float(out, vectors[i].z);
    }
}

void xdr_put_box(FILE *out, const periodic_box *box)
{
    const vec3 rows[] = {box->a, box->b, box->c};
    xdr_put_vectors(out, rows, 3);
}

void xdr_put_bytes(FILE *out, const void *bytes, size_t size)
{
    static const char padding[3] = {0};
    fwrite(bytes, 1, size, out);
    fwrite(padding, 1, (4 - size % 4) % 4, out);
}

void xdr_put_string(FILE *out, const char *text)
{
    xdr_put_int(out, (int32_t)strlen(text));
    xdr_put_bytes(out, text, strlen(text));
}

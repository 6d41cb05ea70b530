/* Writes the big-endian encoding (XDR) that GROMACS's binary formats share. Write errors stay in
 * the stream. */
#ifndef SUNDOG_FORMATS_XDR_H
#define SUNDOG_FORMATS_XDR_H

#include "base/box.h"

#include <stdio.h>

void xdr_put_int(FILE *out, int32_t value);
void xdr_put_int64(FILE *out, int64_t value);
void xdr_put_float(FILE *out, double value);
void xdr_put_double(FILE *out, double value);
void xdr_put_vectors(FILE *out, const vec3 *vectors, int count);
void xdr_put_box(FILE *out, const periodic_box *box);
/* Padded to four bytes. */
void xdr_put_bytes(FILE *out, const void *bytes, size_t size);
void xdr_put_string(FILE *out, const char *text);

#endif

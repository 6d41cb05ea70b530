/* An output file, and the big-endian encoding (XDR) that GROMACS's binary formats share. */
#ifndef SUNDOG_FORMATS_OUTPUT_H
#define SUNDOG_FORMATS_OUTPUT_H

#include "base/box.h"
#include "base/error.h"

#include <stdio.h>

typedef struct {
    FILE *stream; /* NULL when closed */
    const char *path;
} output_file;

/* Keeps an existing file as #name.N#, as GROMACS does, unless GMX_MAXBACKUP is -1 or 0. `path`
 * must outlive the file. */
bool output_open(output_file *file, const char *path, error *err);

/* Whether the file's folder exists and may be written to. Changes nothing. */
bool output_is_possible(const char *path, error *err);

/* Writes are not checked one by one: these report any that failed. Both accept a closed file. */
bool output_flush(output_file *file, error *err);
bool output_close(output_file *file, error *err);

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

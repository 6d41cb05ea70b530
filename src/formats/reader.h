/* Reads GROMACS's big-endian encodings from memory. The first problem sticks, and every later read
 * returns zero, so a parser checks once, at its end. */
#ifndef SUNDOG_FORMATS_READER_H
#define SUNDOG_FORMATS_READER_H

#include "base/error.h"
#include "base/matrix.h"
#include "base/memory.h"

typedef enum { PROBLEM_DAMAGE, PROBLEM_ENDS_EARLY, PROBLEM_BEYOND_LIMIT } reader_problem_kind;

typedef struct {
    const uint8_t *data;
    size_t size, at;
    int real_size; /* 4 or 8 */
    /* XDR pads everything to four bytes. The packed encoding of newer .tpr bodies does not. */
    bool packed;
    arena *pool; /* owns the strings and arrays that are read */
    const char *problem;
    size_t problem_at;
    reader_problem_kind problem_kind;
} reader;

void reader_fail(reader *in, const char *problem);
/* The problem is that more should follow. */
void reader_end_early(reader *in);
/* Returns whether there is no problem. If there is, `err` says what it is, and where in `name`. */
bool reader_report(const reader *in, const char *name, error *err);
/* The exit status that the problem calls for. */
exit_status reader_status(const reader *in);

void reader_skip(reader *in, size_t count, size_t size);
void reader_skip_ints(reader *in, size_t count);
void reader_skip_reals(reader *in, size_t count);

int reader_int(reader *in);
int64_t reader_int64(reader *in);
int reader_byte(reader *in);
int reader_short(reader *in);
bool reader_bool(reader *in);
/* These fail on NaN and infinity. */
double reader_float(reader *in);
double reader_double(reader *in);
double reader_real(reader *in);
vec3 reader_vec3(reader *in);
periodic_box reader_box(reader *in);
matrix reader_matrix(reader *in);
/* In the pool. NULL if they cannot follow. */
vec3 *reader_vectors(reader *in, int count);
/* So many bytes as they are, terminated, and past their padding. Never NULL. */
char *reader_text(reader *in, int64_t length);
/* A .tpr's string, with its lengths. Control characters are replaced. Never NULL. */
const char *reader_string(reader *in);

/* Whether `count` items of at least `size` bytes can follow. If not, that is the problem. */
bool reader_has(reader *in, int64_t count, size_t size);
/* Whether there is no problem and at most `most` of `what`, which is a plural. The message of a
 * problem lives in the pool. */
bool reader_within(reader *in, int64_t count, int most, const char *what);
/* A number of items of at least `size` bytes each, checked against what remains and then against
 * a limit, which for the first is MAX_LIST_LENGTH. */
int reader_count(reader *in, size_t size);
int reader_count_within(reader *in, size_t size, int most, const char *what);
/* An integer in [0, limit). */
int reader_index(reader *in, int limit);

#endif

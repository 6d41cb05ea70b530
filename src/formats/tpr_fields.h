/* Reads one setting of a .tpr, and lists it for the log under `name`, unless that is NULL. */
#ifndef SUNDOG_FORMATS_TPR_FIELDS_H
#define SUNDOG_FORMATS_TPR_FIELDS_H

#include "formats/tpr_listing.h"
#include "formats/tpr_parts.h"

typedef struct {
    reader *in;
    int version;
    const topology *top;
    run_settings *s;
    tpr_listing *list;
} settings_reader;

/* The names of an enumeration's values, from 0 on. */
#define VALUE_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

int field_int(const settings_reader *r, const char *name);
int64_t field_int64(const settings_reader *r, const char *name);
bool field_bool(const settings_reader *r, const char *name);
/* A switch that files have from the version `since` on. */
bool field_bool_since(const settings_reader *r, const char *name, int since);
int field_enum(const settings_reader *r, const char *name, const char *const *values);
/* Stores it among the settings' choices. */
void field_choice(const settings_reader *r, setting_choice which);

/* gmx grompp lets "nan" and "inf" through, so neither is damage. This reads `size` bytes. */
double field_any_number(reader *in, int size);
/* Returns `value` if it is finite in single precision. Any other becomes an extra, and gives 0. */
double field_finite(const settings_reader *r, const char *name, double value);

/* Adds "name = value" to the extras if `is_refused`, and returns that. */
bool field_refuse(const settings_reader *r, bool is_refused, const char *name, double value);
/* A value that is not among `values` becomes an extra, and gives 0. */
int field_unlisted_enum(const settings_reader *r, const char *name, const char *const *values);

/* For settings that a run uses, which pass through field_finite and so need a name. */
double field_real(const settings_reader *r, const char *name);
double field_unlisted_real(const settings_reader *r, const char *name);
double field_unlisted_double(const settings_reader *r, const char *name);
/* Of numbers of `size` bytes each. The result is in the pool. */
const double *field_unlisted_array(const settings_reader *r, const char *name, int count, int size);
matrix field_matrix(const settings_reader *r, const char *name);
/* For one that only some runs use. The result is finite in any case. */
double field_real_if(const settings_reader *r, const char *name, bool is_used);

/* For those that no run uses, which may hold anything. */
double field_unused_real(const settings_reader *r, const char *name);
double field_unused_double(const settings_reader *r, const char *name);
/* Of three numbers each. The result is in the pool. */
const double *field_unused_rows(const settings_reader *r, const char *name, int rows);

/* The parts of the settings that have files of their own. */
void tpr_read_groups(const settings_reader *r);
/* In the file's order, on which they rely. Each starts at its switch, and is added to the extras if
 * that is on. */
void tpr_read_free_energy(const settings_reader *r);
void tpr_read_tempering(const settings_reader *r);
void tpr_read_expanded(const settings_reader *r);
void tpr_read_pull(const settings_reader *r);
void tpr_read_awh(const settings_reader *r);
/* The key-value tree of the modules' settings, and the one of their working data, which is not
 * listed. Each module that is switched on is added to the extras. */
void tpr_read_option_tree(const settings_reader *r);
void tpr_read_internal_tree(const settings_reader *r);
/* The electric fields of a file from before the trees. */
void tpr_read_inline_fields(const settings_reader *r);
/* Wherever in the file they were. */
void tpr_list_output_intervals(const settings_reader *r);

#endif

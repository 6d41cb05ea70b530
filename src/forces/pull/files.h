/* pullx.xvg and pullf.xvg, as GROMACS lays them out. */
#ifndef SUNDOG_FORCES_PULL_FILES_H
#define SUNDOG_FORCES_PULL_FILES_H

#include "core/setup.h"
#include "forces/pull/arguments.h"

typedef struct {
    const char *title, *label;
    const char **legends;
    double *units; /* of each column, in those of the stages */
    row_ring rows; /* on the host */
} pull_file;

bool pull_file_is_written(const md_system *sys, int file);

/* Chooses the columns, and declares the rows and the averages. */
void pull_files_lay_out(const setup *at, pull_arguments *a, pull_file files[PULL_FILES]);

void pull_file_write_header(const pull_file *file, FILE *out, xvg_style style);
void pull_file_write_row(const pull_file *file, FILE *out, const step_output *step);

#endif

/* The samples of free energy: a row of dhdl.xvg, or of the blocks in the energy file. */
#ifndef SUNDOG_FORCES_ALCHEMY_DHDL_H
#define SUNDOG_FORCES_ALCHEMY_DHDL_H

#include "core/energy_record.h"
#include "core/setup.h"
#include "plan/schedule.h"

/* These are GROMACS's numbers for them. */
typedef enum { SERIES_FOREIGN, SERIES_SLOPE, SERIES_ENERGY, SERIES_PV, SERIES_STATE } series_kind;

typedef struct {
    series_kind kind;
    int index; /* the state, or the component */
    int sum;   /* likewise */
} dhdl_series;

/* It is for the first rank, which keeps the settings. */
typedef struct {
    const run_settings *settings;
    bool is_rerun;
    int count;
    dhdl_series *series;
} dhdl_layout;

/* Whether the input asks for samples at all. */
bool dhdl_is_wanted(const run_settings *settings);

/* `first_sum` is the module's, and `first_foreign` the first state that it has a sum for. */
dhdl_layout dhdl_lay_out(const setup *at, int first_sum, int first_foreign);

static inline bool dhdl_is_due(const dhdl_layout *layout, int64_t step)
{
    return layout->is_rerun || step_is_due(step, layout->settings->free_energy.dhdl.interval);
}

double dhdl_value(const dhdl_layout *layout, int series, const energy_record *record);

void dhdl_write_header(const dhdl_layout *layout, FILE *out, xvg_style style);
void dhdl_write_row(const dhdl_layout *layout, FILE *out, const step_output *step);

/* For the energy file instead. */
declared_samples dhdl_blocks(const dhdl_layout *layout);

#endif

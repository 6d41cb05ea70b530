/* The parts of the page, each in a file of its name. */
#ifndef SUNDOG_REPORT_SECTIONS_H
#define SUNDOG_REPORT_SECTIONS_H

#include "report/html.h"
#include "report/page_content.h"

void section_style(FILE *out);
void section_headline(FILE *out, const page_content *run);
void section_headline_of_set(FILE *out, const page_content *set);
void section_energies(FILE *out, const page_content *run);
void section_resources(FILE *out, const page_content *run);
void section_stages(FILE *out, const page_content *run);
void section_segments(FILE *out, const page_content *run);

static inline bool run_has_dynamics(const page_content *run)
{
    return !log_summary_minimises(&run->log) && !run->log.is_rerun;
}

/* The curve that should stay level, or NULL. */
static inline const curve *run_conserved_curve(const page_content *run)
{
    const curve *of = run->energies.of;
    return !run_has_dynamics(run) || run->energies.is_unordered ? NULL
           : of[CURVE_CONSERVED].shape.values > 0               ? &of[CURVE_CONSERVED]
           : log_summary_conserves_total(&run->log)             ? &of[CURVE_TOTAL]
                                                                : NULL;
}

#endif

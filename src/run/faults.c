#include "run/faults.h"

#include <inttypes.h>

#define AT_STEP "step %" PRId64 ": "
#define REMEDY "minimise the structure, equilibrate it or shorten the time step"

void fault_report(const fault *first, error *err)
{
    const int atom = first->atom + 1;
    if (first->kind == FAULT_BLOW_UP) {
        error_set(err, STATUS_FAILED,
                  AT_STEP "the system has blown up: atom %d moves too fast, or its constraints "
                          "cannot be met; " REMEDY,
                  first->step, atom);
    } else if (first->kind == FAULT_STRETCHED) {
        error_set(err, STATUS_FAILED,
                  AT_STEP
                  "the system has blown up: a constraint on atom %d is far too long; " REMEDY,
                  first->step, atom);
    } else if (first->kind == FAULT_STRAYED) {
        error_set(err, STATUS_FAILED,
                  AT_STEP "atom %d has moved too far from its domain since the last pair search; "
                          "use a smaller -nstlist, or " REMEDY,
                  first->step, atom);
    } else {
        error_set(err, STATUS_FAILED,
                  AT_STEP "the barostat would change the box by over a quarter at once; " REMEDY,
                  first->step);
    }
}

bool fault_check_search(const engine *e, const run_state *state, int64_t step, error *err)
{
    const local_system *s = &e->s;
    const int64_t assigned = ranks_sum(e->ranks, state->search.terms);
    if (assigned != e->term_count) {
        return error_set(err, STATUS_FAILED,
                         AT_STEP "%" PRId64 " of %" PRId64
                                 " bonded terms have stretched beyond the "
                                 "halo of %.2f nm; use one rank, or " REMEDY,
                         step, e->term_count - assigned, e->term_count, s->reach);
    }
    if (sqrtf(s->model.cutoff2) > 1.000001F * box_longest_cutoff(&state->box)) {
        return error_set(err, STATUS_FAILED,
                         AT_STEP "the box has shrunk to less than twice the cut-off", step);
    }
    if (!layout_has_room(s->layout.cells, &state->box, s->reach, s->group_radius)) {
        return error_set(
            err, STATUS_FAILED,
            AT_STEP "the box has shrunk, and has no room for %d x %d x %d domains with "
                    "lists of %.2f nm; use fewer ranks or a smaller -nstlist",
            step, s->layout.cells[0], s->layout.cells[1], s->layout.cells[2], s->reach);
    }
    return true;
}

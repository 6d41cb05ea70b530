#include "forces/plumed/history.h"

#include "base/path.h"
#include "forces/plumed/rewind.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool history_open(history *h, const setup *at)
{
    h->is_dynamics = at->e->plan->is_dynamics;
    h->resumes = at->origin->is_resumed;
    marks_open(&h->tables, at->options);
    return session_open(&h->plumed, at->sys, at->options, at->err);
}

void history_close(history *h)
{
    session_close(&h->plumed);
    journal_free(&h->recent);
    marks_close(&h->tables);
}

/* In PLUMED's input, or in a file that it includes. */
// NOLINTNEXTLINE(misc-no-recursion): the depth has a limit
static bool input_mentions(const history *h, const char *path, const char *word, int depth)
{
    enum { DEEPEST_INCLUDE = 8 };
    FILE *in = depth < DEEPEST_INCLUDE ? fopen(path, "re") : NULL;
    char *line = NULL;
    size_t room = 0;
    bool is_there = false;
    while (in && !is_there && getline(&line, &room, in) > 0) {
        line[strcspn(line, "#")] = '\0';
        is_there = strstr(line, word) != NULL;
        char *name = strcasestr(line, "INCLUDE") ? strcasestr(line, "FILE=") : NULL;
        if (name && !is_there) {
            arena pool = {0};
            name += strlen("FILE=");
            name[strcspn(name, " \t\r\n")] = '\0';
            is_there = input_mentions(h, path_from(&pool, h->tables.folder, name), word, depth + 1);
            arena_free(&pool);
        }
    }
    free(line);
    if (in) {
        fclose(in);
    }
    return is_there;
}

/* Each run has a PLUMED of its own, which would take itself for the only replica. */
static bool check_replicas(const history *h, error *err)
{
    const session *plumed = &h->plumed;
    const char *path = plumed->options->plumed;
    if (plumed->options->directory_count < 2) {
        return true;
    }
    const char *feature = session_log_mentions(plumed, "walkers active using MPI") ||
                                  session_log_mentions(plumed, "WALKERS_MPI")
                              ? "WALKERS_MPI"
                          : session_log_mentions(plumed, "Action ENSEMBLE")      ? "ENSEMBLE"
                          : session_log_mentions(plumed, "Action METAINFERENCE") ? "METAINFERENCE"
                          : input_mentions(h, path, "@replicas:", 0)             ? "@replicas"
                                                                                 : NULL;
    return !feature || error_set(err, STATUS_UNSUPPORTED,
                                 "Sundog does not support PLUMED's %s, which %s asks for. Each "
                                 "directory can have an input of its own, and walkers can "
                                 "share their hills through files, with WALKERS_N",
                                 feature, path);
}

bool history_start(history *h, int64_t step, error *err)
{
    bool is_taken = false;
    const run_options *options = h->plumed.options;
    if (h->is_dynamics && h->resumes &&
        !tables_rewind(&h->tables, options, step, input_mentions(h, options->plumed, "_RFILE", 0),
                       &is_taken, err)) {
        return false;
    }
    if (h->is_dynamics && !marks_forget(&h->tables, h->resumes ? step : -1, err)) {
        return false;
    }
    h->seen_until = h->warned_until = step;
    h->next_step = step + is_taken;
    marks_look_before(&h->tables);
    if (!session_start(&h->plumed, h->resumes, err)) {
        return false;
    }
    /* Walkers read on in each other's files, which must therefore never shrink. */
    if (!session_log_mentions(&h->plumed, "multiple walkers active")) {
        marks_look_after(&h->tables);
    }
    return check_replicas(h, err);
}

static bool is_repeated(const history *h, const hosted_step *step)
{
    return h->is_dynamics && step->step < h->seen_until;
}

/* Whether the journal or PLUMED will answer a repeated step shows only once its positions are
 * known.
 */
bool history_ask(history *h, const hosted_step *step, bias_request *request, const int **atoms,
                 error *err)
{
    if (is_repeated(h, step)) {
        *request = (bias_request){h->plumed.atom_count, .needs_energy = true};
        *atoms = NULL;
        return true;
    }
    const bool ok = session_prepare(&h->plumed, step->step, err);
    *request = h->plumed.request;
    *atoms = h->plumed.wanted;
    return ok;
}

/* Where the atoms have gone another way, they get the true forces of the bias as it now stands. */
static bool answer_again(history *h, hosted_step *step, const bias_view *view, bias_result *result,
                         atom_force *forces, error *err)
{
    if (journal_recall(&h->recent, step->step, view, result, forces)) {
        return true;
    }
    if (h->warned_until < h->seen_until) {
        h->warned_until = h->seen_until;
        snprintf(h->warning, sizeof h->warning,
                 "WARNING: steps %" PRId64 " to %" PRId64
                 " were repeated with safer pair lists, and went otherwise than PLUMED had seen. "
                 "Its rows and hills of those steps are from the first attempt. A smaller -nstlist "
                 "makes this rarer.",
                 step->step, h->seen_until - 1);
        step->warning = h->warning;
    }
    return session_prepare(&h->plumed, step->step, err) &&
           session_calculate(&h->plumed, step->step, view, TAKE_NOTHING, result, forces, err);
}

static bool answer_first(history *h, const hosted_step *step, int64_t searched,
                         const bias_view *view, bias_result *result, atom_force *forces, error *err)
{
    const step_taking taking = step->step < h->next_step                   ? TAKE_NOTHING
                               : step->follows_checkpoint || step->is_last ? TAKE_AND_SAVE
                                                                           : TAKE_STEP;
    if (!session_calculate(&h->plumed, step->step, view, taking, result, forces, err)) {
        return false;
    }
    if (step->step == searched) {
        journal_clear(&h->recent);
    }
    journal_add(&h->recent, step->step, view, h->plumed.request.needs_energy, result, forces);
    h->next_step = h->seen_until = step->step + 1;
    return taking == TAKE_NOTHING || !step->follows_checkpoint ||
           marks_add(&h->tables, step->step, true, err);
}

bool history_mark(history *h, int64_t step, error *err)
{
    return marks_add(&h->tables, step, step < h->next_step, err);
}

bool history_answer(history *h, hosted_step *step, int64_t searched, const bias_view *view,
                    bias_result *result, atom_force *forces, error *err)
{
    if (!h->is_dynamics) {
        return session_calculate(&h->plumed, step->step, view, TAKE_STEP, result, forces, err);
    }
    if (is_repeated(h, step)) {
        return answer_again(h, step, view, result, forces, err);
    }
    if (step->kind & STEP_EVALUATES) {
        return session_calculate(&h->plumed, step->step, view, TAKE_NOTHING, result, forces, err);
    }
    return answer_first(h, step, searched, view, result, forces, err);
}

#include "sim/rerun.h"

#include "modules/table.h"
#include "output/delivery.h"
#include "sim/rerun_frames.h"

#include <inttypes.h>
#include <string.h>

static void prepare_frame(const preparation *p, const frame *fr, md_state *state, error *err)
{
    memcpy(state->x, fr->x, (size_t)fr->atom_count * sizeof *state->x);
    state->coupling.box = matrix_of_box(&fr->box);
    preparation_adopt_box(p, &state->coupling);
    md_system at = preparation_system_at(&p->sys, state);
    at.settings.first_step = at.settings.steps = 0;
    start_summary summary;
    error flaw = {0};
    if (!modules_check_support(&at, "it", &flaw) ||
        !start_prepare(&at, &p->tables, false, &summary, &flaw)) {
        error_set(err, STATUS_BAD_INPUT, "%s, step %" PRId64 ": %s", p->options.rerun, state->step,
                  flaw.text);
    }
}

static bool evaluate_frame(loop *run, const preparation *p, const md_state *state, double time)
{
    arena pool = {0};
    energy_record found;
    const bool ok = engine_load(run->e, &p->sys, &p->tables, state, time, run->err) &&
                    loop_evaluate_step(run, state->step, &pool, &found);
    if (ok && run->out) {
        rows_fetch(run->e, state->step, state->step + 1);
        if (engine_check(run->e, run->err)) {
            outputs_add_evaluation(run->out, &found, time, run->err);
        }
    }
    arena_free(&pool);
    const frame_request request = {state->step, time,
                                   .parts = frame_parts_due(&p->sys.settings, state->step) &
                                            (FRAME_X | FRAME_F)};
    return ok && ranks_agree(run->e->ranks, run->err) &&
           (!request.parts || deliver_frame(run->e, run->out, request, &found.box, run->err));
}

/* Collective. A file that is still growing may end sooner for one rank than for another. */
static bool all_have_frame(loop *run, frames_status found)
{
    const rank_set *ranks = run->e->ranks;
    if (!ranks_agree(ranks, run->err)) {
        return false;
    }
    int64_t any[] = {found != FRAMES_READ, found == FRAMES_CUT_SHORT};
    ranks_max(ranks, any, LENGTH(any), NULL);
    if (any[1] && run->out) {
        arena pool = {0};
        warnings_tell(
            &run->out->warnings, outputs_log(run->out),
            arena_printf(
                &pool, "WARNING: the last frame of %s is incomplete, so the rerun ends before it.",
                run->options->rerun));
        arena_free(&pool);
    }
    return !any[0];
}

bool rerun(loop *run, const preparation *p)
{
    const char *path = p->options.rerun;
    const int atoms = p->sys.top.atom_count;
    arena pool = {0};
    md_state state = {p->sys.settings.first_step, .x = ARENA_NEW(&pool, vec3, atoms),
                      .v = ARENA_NEW(&pool, vec3, atoms)};
    frame_reader *frames = frames_open(path, run->err);
    for (bool goes_on = true; goes_on; state.step++) {
        stored_frame next = {0};
        const frames_status found =
            frames ? rerun_frames_next(frames, path, &p->sys, &next, run->err) : FRAMES_FAILED;
        state.step = next.has_step ? next.frame.step : state.step;
        if (found == FRAMES_READ) {
            prepare_frame(p, &next.frame, &state, run->err);
        }
        goes_on = all_have_frame(run, found) &&
                  evaluate_frame(run, p, &state,
                                 next.has_time ? next.frame.time
                                               : settings_time(&p->sys.settings, state.step)) &&
                  run->result.stopped == STOP_NONE;
    }
    frames_close(frames);
    arena_free(&pool);
    return run->err->code == STATUS_OK;
}

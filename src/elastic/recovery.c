#include "elastic/recovery.h"

#include "base/clock.h"
#include "elastic/notice.h"
#include "process/signals.h"

#include <inttypes.h>

static const double least_survey_seconds = 0.5;

void recovery_give_up(supervision *s, const error *failure)
{
    error_adopt(s->err, failure);
    s->then = INTENT_GIVE_UP;
    segment_close(&s->next);
}

static void close_running(supervision *s, const char *ended_by)
{
    while (supervision_read_sample(s)) {
    }
    segment_close(&s->running);
    segment_close(&s->next);
    accounting_end(&s->accounting, ended_by);
}

/* Slurm can take minutes to notice a dead node, so a second failure keeps to the job's own. */
static void retry(supervision *s, int size, const error *failure)
{
    position_recover(&s->options->run, &s->at);
    s->failures = s->at.step == s->failed_from ? s->failures + 1 : 1;
    s->failed_from = s->at.step;
    char back[48] = "the runs' checkpoints";
    if (!elastic_has_set(s->options)) {
        snprintf(back, sizeof back, "step %" PRId64, s->at.step);
    }
    error last = {0};
    if (signals_ask_to_stop()) { /* srun kills its ranks when a whole job is signalled */
        error_set(&last, STATUS_FAILED,
                  "the ranks were ended without a new checkpoint; -cpi goes back to %s", back);
    } else if (s->failures > MOST_RETRIES) {
        error_set(&last, STATUS_FAILED, "%s; it has failed too often from one checkpoint",
                  failure->text);
    }
    if (last.code != STATUS_OK) {
        recovery_give_up(s, &last);
        return;
    }
    const int own = s->nodes->own;
    const int left = int_min(s->failures > 1 && own > 0 ? own : size, s->nodes->held);
    s->goal = (policy_decision){left, left, REASON_NODE_LOST};
    notice("%s; it goes back to %s", failure->text, back);
}

static void lose_running(supervision *s, const error *failure)
{
    const int size = s->running.size;
    close_running(s, "loss");
    retry(s, size, failure);
}

/* Whether a segment of that size has lost a node. */
static bool survey(supervision *s, int size)
{
    s->nodes->survey(s->nodes);
    s->next_survey = clock_seconds() + fmax(s->options->sample_seconds, least_survey_seconds);
    return size > s->nodes->intact;
}

static error node_loss(void)
{
    error loss = {0};
    error_set(&loss, STATUS_FAILED, "a node was lost");
    return loss;
}

void recovery_survey(supervision *s)
{
    if (survey(s, s->running.size)) {
        const error loss = node_loss();
        lose_running(s, &loss);
    } else if (s->next.size > s->nodes->intact) {
        segment_close(&s->next);
    }
}

static bool can_avoid(const supervision *s, int size)
{
    const int good = s->last_good_size;
    return s->options->plan_length == 0 && good > 0 && good != size && good <= s->nodes->held;
}

/* Keeps the policy on this side of a size that does not work, as for lack of memory. */
static bool avoid(supervision *s, int size, const error *failure)
{
    if (!can_avoid(s, size)) {
        return false;
    }
    const int good = s->last_good_size;
    policy_settings *limits = &s->policy.settings;
    limits->most = size > good ? int_min(limits->most, size - 1) : limits->most;
    limits->least = size > good ? int_min(limits->least, limits->most)
                                : int_min(int_max(limits->least, size + 1), limits->most);
    s->goal = (policy_decision){good, good, REASON_SIZE_FAILED};
    notice("it cannot run on %d, and keeps to %d: %s", size, good, failure->text);
    return true;
}

/* The ranks stop as for a signal when Slurm ends their expander. Under MPS, a rank that is killed
 * in mid-step can make the GPU fail for the others, and for those that start next. */
void recovery_after_run(supervision *s, const error *failure)
{
    const int size = s->running.size;
    const bool has_begun = s->running.samples > 0;
    const bool may_pass =
        failure->blames_peer || failure->blames_gpu || failure->code == STATUS_STOPPED;
    if (survey(s, size) && (may_pass || !has_begun)) {
        const error loss = node_loss();
        lose_running(s, &loss);
    } else if (may_pass && (has_begun || !can_avoid(s, size))) {
        lose_running(s, failure);
    } else {
        close_running(s, "failure");
        if (has_begun || !avoid(s, size, failure)) {
            recovery_give_up(s, failure);
        }
    }
}

void recovery_after_launch(supervision *s, const error *failure)
{
    launcher *nodes = s->nodes;
    const int size = s->next.size;
    segment_close(&s->next);
    recovery_survey(s);
    if (size > nodes->intact) {
        return;
    }
    const bool used_mpiexec = size * nodes->ranks_per_node > 1;
    if (nodes->fall_back && used_mpiexec && !s->has_spanned &&
        nodes->fall_back(nodes, failure->text)) {
        s->goal.size = int_min(s->goal.size, nodes->own);
    } else if (s->running.size == 0 && s->last_good_size > 0 && failure->blames_peer) {
        retry(s, size, failure);
    } else if (s->running.size > 0 && failure->blames_peer && s->failed_launches++ == 0) {
        notice("%s; the next ranks will be started again", failure->text);
    } else if (!avoid(s, size, failure)) {
        recovery_give_up(s, failure);
    }
}

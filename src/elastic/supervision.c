#include "elastic/supervision.h"

/* A set tells of its runs' ends before the sample that counts them. Once it has begun, the
 * checkpoints in its directories are its own. */
bool supervision_read_sample(supervision *s)
{
    segment *now = &s->running;
    const bool has_sample = segment_read_sample(now);
    if (segment_read_changes(now, &s->runs)) {
        s->failures = 0;
    }
    if (has_sample && now->is_set && now->samples == 1) {
        s->at.step = now->latest.step;
        s->at.resumes = true;
    }
    if (has_sample) {
        accounting_take(&s->accounting, &now->latest, now->is_set ? &now->latest_of_set : NULL);
    }
    return has_sample;
}

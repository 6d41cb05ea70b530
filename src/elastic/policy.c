#include "elastic/policy.h"

policy policy_start(policy_settings settings)
{
    return (policy){settings};
}

policy_decision policy_decide(policy *p, const policy_sample *sample)
{
    const int step = sample->efficiency > p->settings.target ? 1 : -1;
    const int wanted = int_min(int_max(sample->size + step, p->settings.least), p->settings.most);
    return (policy_decision){int_min(wanted, sample->held), wanted,
                             step > 0 ? REASON_EFFICIENT : REASON_INEFFICIENT};
}

const char *resize_reason_name(resize_reason reason)
{
    static const char *const names[REASON_COUNT] = {
        [REASON_NONE] = "none",
        [REASON_START] = "start",
        [REASON_PLAN] = "plan",
        [REASON_EFFICIENT] = "efficient",
        [REASON_INEFFICIENT] = "inefficient",
        [REASON_NO_GAIN] = "no_gain",
        [REASON_TRIAL] = "trial",
        [REASON_TRIAL_LOST] = "trial_lost",
        [REASON_OTHERS_WAIT] = "others_wait",
        [REASON_NODE_LOST] = "node_lost",
        [REASON_TIME_LIMIT] = "time_limit",
    };
    return names[reason];
}

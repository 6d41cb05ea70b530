/* docs/elastic.md describes the rules. */
#include "elastic/policy.h"

#include <float.h>

enum {
    WARM_UP = 1,     /* samples that hold the start and the load balancing */
    TO_GROW = 3,     /* samples: the fewest among which an outlier can be ignored */
    TO_SHRINK = 7,   /* more, since a disturbance makes a size look bad, and never good */
    TO_GIVE_WAY = 2, /* a job that was seen only once may be about to start anyway */
    TO_REPEAT = 2,   /* after these, a decision that was not carried out has failed */
    TO_GATHER = 2,   /* nodes that are granted together can straddle the end of a sample */
    PAUSE = 10,      /* resize costs, so that resizing takes under a tenth of the time */
    PAYBACK = 4,     /* resize costs: there and back, for half of the ideal gain */
    MEMORY = 20,     /* probes. One loses about half of its time, so they cost 2.5% at first. */
    DOUBLINGS = 4,   /* of the memory. Beyond them there is under 0.2% to save. */
};

/* A factor on the size. Both ways it spans more than the gap between two standard sizes, which
 * is 1.5. */
static const double DEAD_BAND = 1.4;
/* The factor by which one step may grow; it may shrink by the square, which needs no queue. */
static const double STRIDE = 2;
/* A smaller factor than this changes the speed by no more than noise does. */
static const double LEAST_STRIDE = 1.25;
/* More nodes pay if the speed rises with this power of the size: by 19% for twice as many. A trial
 * is lost at half of that power, so that a size near the limit is not taken and left in turn. */
static const double LEAST_POWER = 0.25;

/* A sample, with what follows from those before it. Times are in seconds. */
typedef struct {
    int size, held, awaited;
    int samples;              /* on this size */
    double speed, efficiency; /* typical of them */
    double seconds, cost, time_left;
    double probe; /* the time that it takes to go to a size and judge it */
    bool paused;
    const set_load *set;
    int ranks_per_node;
} situation;

static double positive_or_zero(double value)
{
    return isfinite(value) && value > 0 ? value : 0;
}

static void begin_stay(policy *p, int size)
{
    p->stay = (policy_stay){.size = size, .since = p->clock};
    p->asked = 0;
    if (size != p->move.decision.size) {
        p->move = (policy_move){0};
    }
}

static situation observe(policy *p, const policy_sample *sample)
{
    situation s = {.size = sample->size,
                   .held = sample->held,
                   .awaited = sample->awaited,
                   .set = sample->set,
                   .ranks_per_node = sample->ranks_per_node,
                   .seconds = positive_or_zero(sample->seconds),
                   .cost = positive_or_zero(sample->resize_cost)};
    policy_stay *stay = &p->stay;
    if (s.size != stay->size) {
        begin_stay(p, s.size);
    }
    p->clock += s.seconds;
    const bool usable = positive_or_zero(sample->speed) > 0 && isfinite(sample->efficiency);
    if (usable && stay->skipped < WARM_UP) {
        stay->skipped++;
    } else if (usable) {
        policy_window_add(&stay->speeds, sample->speed);
        policy_window_add(&stay->efficiencies, fmin(fmax(sample->efficiency, 0), 1));
    }
    s.samples = stay->speeds.count;
    s.speed = policy_window_typical(&stay->speeds);
    s.efficiency = policy_window_typical(&stay->efficiencies);
    s.time_left =
        s.speed > 0 && !isnan(sample->steps_left) ? sample->steps_left / s.speed : INFINITY;
    s.probe = s.cost + fmax((WARM_UP + TO_SHRINK) * s.seconds, PAUSE * s.cost);
    /* A set of minimisations has no speed. */
    stay->samples = int_min(stay->samples + 1, WARM_UP + TO_GROW);
    s.paused = (s.set ? stay->samples - WARM_UP : s.samples) < TO_GROW ||
               p->clock - stay->since < PAUSE * s.cost;

    const bool can_help = s.awaited > 0 && s.awaited <= s.held - p->settings.least;
    p->needed = can_help ? (s.held == p->held ? int_min(p->needed, TO_GIVE_WAY) : 0) + 1 : 0;
    p->held = s.held;
    if (!p->asked || s.held <= s.size) {
        p->idle_since = p->clock;
    }
    return s;
}

/* The largest of 1, 2, 3, 4, 6, 8, 12, 16, 24... up to `size`: those make compact grids of domains.
 * The least and the most count as standard sizes, and bound them. */
static int standard_size(const policy *p, double size)
{
    if (size >= p->settings.most) {
        return p->settings.most;
    }
    int power = 1;
    while (2.0 * power <= size) {
        power *= 2;
    }
    return int_max(1.5 * power <= size ? power + power / 2 : power, p->settings.least);
}

/* The largest size up to `size` that is worth having. */
static int useful_size(const policy *p, const situation *s, int size)
{
    if (!s->set) {
        return standard_size(p, size);
    }
    return int_max(set_load_fit(s->set, int_min(size, p->settings.most), s->ranks_per_node),
                   p->settings.least);
}

/* The factor on the size that would bring the efficiency E to the target, if the useful time
 * divides among the nodes and the waiting time stays. Then E / (1 - E) goes as 1 / size. */
static double headroom(const policy *p, const situation *s)
{
    const double target = p->settings.target;
    return s->efficiency * (1 - target) / fmax((1 - s->efficiency) * target, DBL_EPSILON);
}

static bool repays(const situation *s, int size)
{
    const double ideal_gain = 1 - (double)int_min(size, s->size) / int_max(size, s->size);
    return s->time_left * ideal_gain > PAYBACK * s->cost;
}

static void remember(const policy *p, const situation *s, policy_finding *finding, int size)
{
    finding->repeats = finding->size == size ? int_min(finding->repeats + 1, DOUBLINGS) : 0;
    finding->size = size;
    finding->until = p->clock + ldexp(MEMORY * s->probe, finding->repeats);
}

static bool is_fresh(const policy *p, const policy_finding *finding)
{
    return p->clock < finding->until;
}

static policy_decision keep(const situation *s, int wanted)
{
    return (policy_decision){s->size, wanted, REASON_NONE};
}

/* A trial holds on to its nodes, so that the way back needs no queue. */
static policy_decision resize(policy *p, const situation *s, int size, resize_reason reason)
{
    const int wanted = reason == REASON_TRIAL ? s->size : size;
    p->move = (policy_move){{size, wanted, reason}, .from = s->size, .speed = s->speed};
    return p->move.decision;
}

/* For a run whose size is out of bounds, or no longer at hand. */
static policy_decision recover(policy *p, const situation *s)
{
    p->move = (policy_move){0};
    const int least = p->settings.least;
    const int size = int_min(int_clamp(s->size, least, p->settings.most), s->held);
    if (size == s->size || (size > s->size && size < least && s->paused)) {
        return keep(s, least);
    }
    const resize_reason reason = s->size > p->settings.most ? REASON_PLAN : REASON_NODE_LOST;
    return (policy_decision){size, int_max(size, least), reason};
}

/* Idle nodes go first. A run that is about to end frees its nodes soon enough. */
static policy_decision give_way(policy *p, const situation *s)
{
    p->rest_until = p->clock + s->probe;
    p->move = (policy_move){0};
    const int kept = s->held - s->awaited;
    if (kept >= s->size || s->time_left <= PAYBACK * s->cost) {
        return keep(s, s->size);
    }
    return resize(p, s, useful_size(p, s, kept), REASON_OTHERS_WAIT);
}

/* Compares the speeds before and after a growth or a trial. */
static bool is_judged(policy *p, const situation *s, int *better)
{
    const policy_move *move = &p->move;
    const bool trial = move->decision.reason == REASON_TRIAL;
    const double power = log(s->speed / move->speed) / log((double)s->size / move->from);
    const bool larger_pays = power >= (trial ? LEAST_POWER / 2 : LEAST_POWER);
    if (s->paused || (!larger_pays && s->samples < TO_SHRINK)) {
        return false;
    }
    const int smaller = int_min(s->size, move->from);
    const int larger = int_max(s->size, move->from);
    if (larger_pays) {
        remember(p, s, &p->too_small, smaller);
    } else {
        remember(p, s, &p->too_large, larger);
    }
    *better = larger_pays ? larger : smaller;
    return true;
}

/* The size to ask for, or the present one. A size that was too large is tried again once that
 * finding is old, and is not passed before then. */
static int growth_goal(const policy *p, const situation *s)
{
    /* A request stays through the dead band, or noise would cost it its place in the queue. */
    const double room = headroom(p, s);
    if (room <= (p->asked ? 1 : DEAD_BAND) || p->clock < p->rest_until) {
        return s->size;
    }
    double goal = fmin(fmax(room, 1.5), STRIDE) * s->size; /* 1.5 reaches the next standard size */
    goal = fmax(goal, s->size + 1);
    if (p->too_large.size > s->size) {
        goal = fmin(goal, p->too_large.size - (is_fresh(p, &p->too_large) ? 1 : 0));
    }
    const int size = standard_size(p, goal);
    return size > s->size && repays(s, size) ? size : s->size;
}

/* Part of a grant is used once its idleness has cost as many node-seconds as one more resize
 * would. If it is too small to use, it is given back in time. */
static policy_decision grow(policy *p, const situation *s, int goal)
{
    const resize_reason reason = s->set ? REASON_SPREAD : REASON_EFFICIENT;
    if (s->held >= goal) {
        return resize(p, s, goal, reason);
    }
    const double idle = p->clock - p->idle_since;
    const int part = useful_size(p, s, s->held);
    if (idle >= TO_GATHER * s->seconds && idle * (s->held - s->size) >= s->held * s->cost &&
        part >= LEAST_STRIDE * s->size && repays(s, part)) {
        return resize(p, s, part, reason);
    }
    if (idle > s->probe) {
        p->rest_until = p->clock + s->probe;
        return keep(s, s->size);
    }
    return keep(s, goal);
}

/* The size at which the efficiency should be on target, but not one that has just proved slow. */
static int shrink_goal(const policy *p, const situation *s)
{
    const double factor = fmax(headroom(p, s), 1 / (STRIDE * STRIDE));
    const int size = standard_size(p, fmin(round(factor * s->size), s->size - 1));
    const bool bounded = is_fresh(p, &p->too_small) && p->too_small.size < s->size;
    return bounded ? int_max(size, p->too_small.size) : size;
}

/* Half of the size, or the next standard size down if a smaller size has once proved slow. */
static int trial_goal(const policy *p, const situation *s)
{
    const bool bounded = p->too_small.size > 0 && p->too_small.size < s->size;
    return standard_size(p, bounded ? s->size - 1 : ceil(s->size / STRIDE));
}

/* For a run on a size that has been judged. */
static policy_decision steer(policy *p, const situation *s)
{
    const bool inefficient = headroom(p, s) < 1 / DEAD_BAND;
    const bool trial_due = !is_fresh(p, &p->too_small) && s->time_left > 2 * s->probe;
    if (s->size == p->settings.least || !(inefficient || trial_due)) {
        const int goal = growth_goal(p, s);
        return goal > s->size ? grow(p, s, goal) : keep(s, s->size);
    }
    const int size = inefficient ? shrink_goal(p, s) : trial_goal(p, s);
    if (s->samples < TO_SHRINK || !repays(s, size)) {
        return keep(s, s->size);
    }
    if (inefficient) {
        remember(p, s, &p->too_large, s->size);
    }
    return resize(p, s, size, inefficient ? REASON_INEFFICIENT : REASON_TRIAL);
}

/* Idle nodes cost, so this waits neither for the pause nor for the judgement of a growth. */
static bool has_idle_nodes(const policy *p, const situation *s)
{
    return s->set && useful_size(p, s, s->size) < s->size &&
           fmin(p->clock - p->stay.since, s->time_left) > PAYBACK * s->cost;
}

/* For a set on a size that has been judged. After a growth that gained nothing it tries no other.
 */
static policy_decision steer_set(policy *p, const situation *s)
{
    if (s->set->is_uneven && s->time_left > PAUSE * s->cost) {
        begin_stay(p, s->size);
        return (policy_decision){s->size, s->size, REASON_REBALANCE};
    }
    const int goal = useful_size(p, s, (int)(STRIDE * s->size));
    const bool may_grow = p->clock >= p->rest_until && !is_fresh(p, &p->too_large);
    return may_grow && goal > s->size && repays(s, goal) ? grow(p, s, goal) : keep(s, s->size);
}

static policy_decision decide(policy *p, const situation *s)
{
    if (s->size > s->held || s->size < p->settings.least || s->size > p->settings.most) {
        return recover(p, s);
    }
    if (p->needed >= TO_GIVE_WAY && p->move.from != s->size) {
        return give_way(p, s);
    }
    const policy_move move = p->move;
    if (move.from == s->size) {
        if (p->move.repeats++ < TO_REPEAT && move.decision.size >= p->settings.least &&
            move.decision.size <= int_min(s->held, p->settings.most)) {
            return move.decision;
        }
        begin_stay(p, s->size);
        return keep(s, s->size);
    }
    if (has_idle_nodes(p, s)) {
        return resize(p, s, useful_size(p, s, s->size), REASON_RUNS_ENDED);
    }
    const bool trial = move.decision.reason == REASON_TRIAL;
    /* Ranks that have run out of runs say nothing of what the size can do. */
    const bool spread = move.decision.reason == REASON_SPREAD && move.speed > 0 &&
                        (s->paused || s->speed > 0) && !s->set->is_uneven;
    if (trial || spread || move.decision.reason == REASON_EFFICIENT) {
        int better = 0;
        if (!is_judged(p, s, &better)) {
            return keep(s, int_max(int_min(move.decision.wanted, s->held), s->size));
        }
        p->move = (policy_move){0};
        if (better != s->size && better <= s->held && repays(s, better)) {
            return resize(p, s, better, trial ? REASON_TRIAL_LOST : REASON_NO_GAIN);
        }
    }
    if (s->paused) {
        return keep(s, s->size);
    }
    return p->needed > 0 ? keep(s, int_max(s->size, p->asked))
           : s->set      ? steer_set(p, s)
                         : steer(p, s);
}

policy policy_start(policy_settings settings)
{
    return (policy){.settings = settings};
}

policy_decision policy_decide(policy *p, const policy_sample *sample)
{
    const situation s = observe(p, sample);
    const policy_decision decision = decide(p, &s);
    p->asked = decision.size == s.size && decision.wanted > s.size ? decision.wanted : 0;
    return decision;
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
        [REASON_SIZE_FAILED] = "size_failed",
        [REASON_TIME_LIMIT] = "time_limit",
        [REASON_SPREAD] = "spread",
        [REASON_RUNS_ENDED] = "runs_ended",
        [REASON_REBALANCE] = "rebalance",
    };
    return names[reason];
}

#include "cli/partners.h"

#include <inttypes.h>

/* Collective. The least share-group above `after` that any run offers, or 0. */
static int next_group(const run_set *set, int after)
{
    int64_t minus_next = INT64_MIN;
    for (const member *m = set->own; m < set->own + set->own_count; m++) {
        for (const walker_offer *o = m->offers; o < m->offers + m->offer_count; o++) {
            minus_next = o->group > after && -o->group > minus_next ? -o->group : minus_next;
        }
    }
    ranks_max(set->job, &minus_next, 1, NULL);
    return minus_next == INT64_MIN ? 0 : (int)-minus_next;
}

/* Collective. For each directory, the signature of its first offer for the group, or -1. */
static int64_t *gather_signatures(run_set *set, int group)
{
    int64_t *signatures = ARENA_NEW(&set->pool, int64_t, set->count);
    for (int run = 0; run < set->count; run++) {
        signatures[run] = -1;
    }
    for (const member *m = set->own; m < set->own + set->own_count; m++) {
        for (int i = m->offer_count - 1; i >= 0; i--) {
            if (m->offers[i].group == group) {
                signatures[m->number] = m->offers[i].signature;
            }
        }
    }
    ranks_max(set->job, signatures, set->count, NULL);
    return signatures;
}

static bool find_walkers(partners *p, run_set *set, int group, error *err)
{
    const int64_t *signatures = gather_signatures(set, group);
    int64_t *includes = ARENA_NEW(&set->pool, int64_t, set->count);
    int walkers = 0;
    for (int run = 0, last = 0; run < set->count; last = includes[run] ? run : last, run++) {
        includes[run] = signatures[run] >= 0;
        if (includes[run] && walkers++ > 0 && signatures[run] != signatures[last]) {
            return error_set(err, STATUS_BAD_INPUT,
                             "the AWH biases with share-group %d must have the same settings, "
                             "temperature and time step in all directories",
                             group);
        }
    }
    if (walkers > 1) {
        ARENA_APPEND(&set->pool, p->all, p->count) = (partnership){group, includes, NULL};
    }
    return true;
}

static bool can_exchange(run_set *set, error *err)
{
    replica_profile *profiles = ARENA_NEW(&set->pool, replica_profile, set->count);
    for (int run = 0; run < set->count; run++) {
        profiles[run] = set->facts[run].profile;
    }
    return profiles_check(profiles, set->whole, err);
}

bool partners_find(partners *p, run_set *set, error *err)
{
    if (set->whole->exchange_interval > 0 && !can_exchange(set, err)) {
        return false;
    }
    for (int group = 0; (group = next_group(set, group)) > 0;) {
        if (!find_walkers(p, set, group, err)) {
            return false;
        }
    }
    for (int run = 0; run < set->count; run++) {
        bool is_coupled = set->whole->exchange_interval > 0 && set->count > 1;
        for (int i = 0; i < p->count; i++) {
            is_coupled |= p->all[i].includes[run] != 0;
        }
        set->facts[run].is_coupled = is_coupled;
        set->has_coupled |= is_coupled;
    }
    return true;
}

static bool keep_pace(const run_set *set, const run_facts *a, const run_facts *b, error *err)
{
    const char *const *names = (const char *const *)set->whole->directories;
    const struct {
        const char *name;
        int64_t one, other;
    } paces[] = {{"first step", a->first_step, b->first_step},
                 {"last step", a->last_step, b->last_step},
                 {"awh-nstsample", a->awh_sample_interval, b->awh_sample_interval},
                 {"awh-nsamples-update", a->awh_samples_per_update, b->awh_samples_per_update},
                 {"awh-nstout", a->awh_output_interval, b->awh_output_interval}};
    for (int k = 0; k < LENGTH(paces); k++) {
        if (paces[k].one != paces[k].other) {
            return error_set(err, STATUS_BAD_INPUT,
                             "runs that share AWH biases or exchange must have the same %s, but "
                             "have %" PRId64 " in '%s' and %" PRId64 " in '%s'%s",
                             paces[k].name, paces[k].one, names[a - set->facts], paces[k].other,
                             names[b - set->facts],
                             k == 0 && (a->resumes || b->resumes)
                                 ? "; resume all from checkpoints of one step"
                                 : "");
        }
    }
    return true;
}

bool partners_check(run_set *set, error *err)
{
    const run_facts *first = NULL;
    bool all_are_complete = true;
    for (const run_facts *run = set->facts; run < set->facts + set->count; run++) {
        if (run->is_coupled) {
            first = first ? first : run;
            all_are_complete &= run->is_complete != 0;
            keep_pace(set, first, run, err);
        }
    }
    for (run_facts *run = set->facts; run < set->facts + set->count; run++) {
        run->is_complete &= !run->is_coupled || all_are_complete;
    }
    return err->code == STATUS_OK;
}

/* A run with PLUMED resumes exactly only from a checkpoint at one of its own pair searches.
 * In an elastic set a rank with fewer runs should finish early, and take over others. */
static bool may_keep_in_step(const run_set *set)
{
    const run_facts *first = NULL;
    bool are_alike = !set->whole->plumed && !set->roster;
    for (const run_facts *run = set->facts; run < set->facts + set->count; run++) {
        if (!run->is_complete) {
            first = first ? first : run;
            are_alike &= run->is_dynamics && run->first_step == first->first_step &&
                         run->last_step == first->last_step;
        }
    }
    return are_alike;
}

static void join(partnership *one, run_set *set)
{
    int *first_ranks = ARENA_NEW(&set->pool, int, set->count);
    int *indices = ARENA_NEW(&set->pool, int, set->count);
    int count = 0;
    for (int run = 0; run < set->count; run++) {
        indices[run] = count;
        first_ranks[count] = run_set_first_rank(set, run);
        count += (int)one->includes[run];
    }
    if (count < 2) {
        return;
    }
    one->set =
        replicas_open(set->job, &set->mpi_lock, first_ranks, count, set->has_coupled, &set->pool);
    for (member *m = set->own; m < set->own + set->own_count; m++) {
        const replica own = {one->set, indices[m->number], count, one->share_group, false};
        if (one->includes[m->number] && one->share_group > 0) {
            ARENA_APPEND(&m->pool, m->walkers, m->walker_count) = own;
        } else if (one->includes[m->number]) {
            m->in_step = own;
        }
    }
}

void partners_join(partners *p, run_set *set)
{
    const bool all_are_in_step =
        ranks_sum(set->job, set->takes_turns) == 0 && may_keep_in_step(set);
    int64_t *includes = ARENA_NEW(&set->pool, int64_t, set->count);
    for (int run = 0; run < set->count; run++) {
        const run_facts *facts = &set->facts[run];
        includes[run] =
            !facts->is_complete && (set->has_coupled ? facts->is_coupled : all_are_in_step);
    }
    ARENA_APPEND(&set->pool, p->all, p->count) = (partnership){0, includes, NULL};
    for (int i = 0; i < p->count; i++) {
        join(&p->all[i], set);
    }
}

void partners_leave(member *m)
{
    replicas_leave(&m->in_step);
    m->in_step.set = NULL;
    for (int i = 0; i < m->walker_count; i++) {
        replicas_leave(&m->walkers[i]);
    }
}

void partners_close(const partners *p, void (*meanwhile)(void *), void *context)
{
    for (int i = 0; i < p->count; i++) {
        if (p->all[i].set) {
            replicas_close(p->all[i].set, meanwhile, context);
        }
    }
}

#include "vsites/cpu.h"

#include "device/cpu/threads.h"
#include "vsites/site_terms.h"

static cpu_share terms_of_level(const local_system *s, stage_context context)
{
    const int *first = s->state->search.first_term + site_type(context);
    return (cpu_share){first[0], first[1]};
}

/* The first term from `at` on that begins a site. */
static int next_site(const local_system *s, cpu_share level, int at)
{
    while (at > level.begin && at < level.end && s->terms[at].slot[0] == s->terms[at - 1].slot[0]) {
        at++;
    }
    return at;
}

static cpu_share share_of_sites(const local_system *s, cpu_share level)
{
    const cpu_share terms = cpu_share_of_vectors(1, level.begin, level.end);
    return (cpu_share){next_site(s, level, terms.begin), next_site(s, level, terms.end)};
}

HOST_DEVICE void spread_terms(const local_system *s, cpu_share terms, stage_context context,
                              bool sums)
{
    for (int at = terms.begin; at < terms.end;) {
        const int slot = s->terms[at].slot[0];
        const vec3 on_site = take_vector(&s->f[slot]);
        float virial[TENSOR_SIZE] = {0};
        for (; at < terms.end && s->terms[at].slot[0] == slot; at++) {
            spread_site(s, &s->terms[at], on_site, context_forces(context), virial);
        }
        if (sums) {
            team_add_tensor(context.sums, SUM_VIRIAL, virial);
        }
    }
}

static void spread_on_cpu(const void *arguments, const stage_launch *launch,
                          const cpu_threads *threads)
{
    const local_system *s = arguments;
    const cpu_share level = terms_of_level(s, launch->context);
#pragma omp parallel num_threads(threads->count) if (level.end - level.begin > ITEMS_PER_TURN)
    {
        const stage_context context = cpu_context(threads, launch);
        if (context.kind & STEP_VIRIAL) {
            spread_terms(s, share_of_sites(s, level), context, true);
        } else {
            spread_terms(s, share_of_sites(s, level), context, false);
        }
    }
}

static void build_on_cpu(const void *arguments, const stage_launch *launch,
                         const cpu_threads *threads)
{
    const site_arguments *a = arguments;
    const local_system *s = &a->s;
    const cpu_share level = terms_of_level(s, launch->context);
#pragma omp parallel num_threads(threads->count) if (level.end - level.begin > ITEMS_PER_TURN)
    {
        const cpu_share terms = share_of_sites(s, level);
        for (int at = terms.begin; at < terms.end;) {
            const int slot = s->terms[at].slot[0];
            vec3 move = vec3_of(0, 0, 0);
            for (; at < terms.end && s->terms[at].slot[0] == slot; at++) {
                move = vec3_add(move, move_by_term(s, &s->terms[at]));
            }
            move_site(a, slot, move, launch->context);
        }
    }
}

const stage cpu_spread_sites_stage = {.on_cpu = spread_on_cpu};
const stage cpu_build_sites_stage = {.on_cpu = build_on_cpu};

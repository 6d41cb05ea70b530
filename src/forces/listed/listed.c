#include "forces/listed/listed.h"

#include "device/cpu/threads.h"
#include "forces/listed/loops.h"
#include "forces/listed/terms.h"

listed_forces listed_create(const setup *at)
{
    const run_settings *s = &at->sys->settings;
    const vec4 *references = at->tables->references;
    return (listed_forces){
        references ? setup_atom_array(at, references) : -1,
        setup_upload(at, s->reference_centres, (size_t)s->reference_centre_count * sizeof(vec3)),
        s->choices[CHOICE_REFERENCES]};
}

static void run_vectors(const listed_arguments *a, const listed_loops *loops, cpu_share terms,
                        vec4 *f)
{
    for (int first = terms.begin; first < terms.end; first += loops->lanes) {
        const int end = int_min(first + loops->lanes, terms.end);
        const bool is_done = end - first == loops->lanes && loops->batch(&a->s, first, f);
        for (int i = first; i < end && !is_done; i++) {
            stage_listed(a, i, (stage_context){.f = f});
        }
    }
}

/* Each thread takes a share of each type, which is a part of the box. */
static void by_vectors(const void *arguments, const stage_launch *where, const cpu_threads *threads)
{
    const listed_arguments *a = arguments;
    const listed_loops *loops = SIMD_CHOOSE(listed_loops, threads->instructions);
    const int *first = a->s.state->search.first_term;
#pragma omp parallel num_threads(threads->count) if (first[TERM_FORCE_TYPES] > ITEMS_PER_TURN)
    for (int type = 0; type < TERM_FORCE_TYPES; type++) {
        run_vectors(a, loops, cpu_share_of_vectors(loops->lanes, first[type], first[type + 1]),
                    cpu_context(threads, where).f);
    }
}

static const stage vector_stage = {.on_cpu = by_vectors};

void listed_run(const listed_forces *listed, engine *e, stream_id on, step_kind kind)
{
    if (!has_terms(&e->s, 0, TERM_FORCE_TYPES)) {
        return;
    }
    const int array = listed->reference_array;
    const listed_arguments a = {e->s,
                                {array < 0 ? NULL : local_array(&e->s, array),
                                 listed->reference_centres, listed->reference_scaling}};
    engine_launch(e,
                  (launch){e->device->on_gpu || kind & STEP_VIRIAL ? &listed_stage : &vector_stage,
                           &a, e->s.capacity[CAPACITY_TERMS], kind, .on = on,
                           .counts_as = PHASE_LISTED, .scatters_to = e->s.f,
                           .leaves_room_for_fft = engine_is_small(e) && !(kind & STEP_SUMS)});
}

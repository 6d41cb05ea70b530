#include "integrate/cpu.h"

#include "integrate/loops.h"
#include "integrate/update.h"

static void run_vectors(const update_arguments *a, const update_loops *loops, cpu_share groups,
                        stage_context context)
{
    context.kind = 0;
    for (int first = groups.begin; first < groups.end; first += loops->lanes) {
        const int end = int_min(first + loops->lanes, groups.end);
        const bool is_done = end - first == loops->lanes && loops->waters(&a->s, first);
        for (int i = first; i < end && !is_done; i++) {
            stage_update(a, i, context);
        }
    }
}

/* A group of one atom, for which the compiler drops all that larger groups need. */
HOST_DEVICE group_atoms load_atom(const local_system *s, int index, group_form form,
                                  group_shape *shape)
{
    const update_group *group = &s->groups[index];
    const int slot = group->slot[0];
    *shape = (group_shape){
        .form = (int)form, .atoms = 1, .mass = {s->tables.shapes[group->kind].mass[0]}};
    return (group_atoms){.at.slot = {slot},
                         .shape = shape,
                         .atoms = 1,
                         .frozen = groups_unpacked(s->v[slot].w).frozen == ALL_AXES,
                         .xq = {s->xq[slot]},
                         .v = {s->v[slot]},
                         .f = {vec4_xyz(s->f[slot])}};
}

HOST_DEVICE void update_atom(const update_arguments *a, int index, group_form form,
                             stage_context context)
{
    const local_system *s = &a->s;
    group_shape shape;
    const group_atoms g = load_atom(s, index, form, &shape);
    group_motion motion = {0};
    advance_group(a, &g, context, a->has_friction, &motion);
    if (context.kind & STEP_KINETIC) {
        sum_kinetic(s, &g, &motion, context.sums);
        sum_momentum(s, &g, &motion, context.sums);
    }
}

static bool is_plain(const update_arguments *a, step_kind kind)
{
    return !a->has_friction && !(kind & ~(step_kind)(STEP_PRUNE | STEP_SNAPSHOT));
}

/* The calling thread's share of the groups of a form. */
HOST_DEVICE void update_atoms(const update_arguments *a, const update_loops *loops,
                              const int *starts, group_form form, stage_context context)
{
    const cpu_share share = cpu_share_of_vectors(loops->lanes, starts[form], starts[form + 1]);
    for (int first = share.begin; first < share.end; first += loops->lanes) {
        const int end = int_min(first + loops->lanes, share.end);
        const bool is_done = !a->has_friction && end - first == loops->lanes &&
                             loops->atoms(&a->s, first, form, &context);
        for (int i = first; i < end && !is_done; i++) {
            update_atom(a, i, form, context);
        }
    }
}

/* The groups are in the order of their forms. */
static int count_groups_before(const local_system *s, int form)
{
    int count = 0;
    for (int end = s->state->search.groups; count < end;) {
        const int middle = (count + end) / 2;
        if (s->tables.shapes[s->groups[middle].kind].form < form) {
            count = middle + 1;
        } else {
            end = middle;
        }
    }
    return count;
}

void propose_coupled_on_cpu(const void *arguments, const stage_launch *launch,
                            const cpu_threads *threads)
{
    const update_arguments *a = arguments;
    const int begin = count_groups_before(&a->s, GROUP_COUPLED);
    const int end = count_groups_before(&a->s, GROUP_COUPLED + 1);
    const bool is_shared = end - begin > ITEMS_PER_TURN;
#pragma omp parallel for num_threads(threads->count) schedule(static) if (is_shared)
    for (int index = begin; index < end; index++) {
        group_shape shape;
        const group_atoms g = load_atom(&a->s, index, GROUP_COUPLED, &shape);
        propose_group(a, &g, launch->context);
    }
}

void update_on_cpu(const void *arguments, const stage_launch *launch, const cpu_threads *threads)
{
    const update_arguments *a = arguments;
    int starts[GROUP_FORM_COUNT + 1];
    for (int form = 0; form <= GROUP_FORM_COUNT; form++) {
        starts[form] = count_groups_before(&a->s, form);
    }
    const bool takes_vectors = is_plain(a, launch->context.kind);
    if (!takes_vectors) {
        stage_launch larger_groups = *launch;
        larger_groups.items = starts[GROUP_COUPLED];
        (a->has_friction ? langevin_stage : update_stage).on_cpu(a, &larger_groups, threads);
    }
    const update_loops *loops = SIMD_CHOOSE(update_loops, threads->instructions);
#pragma omp parallel num_threads(threads->count) if (starts[GROUP_FORM_COUNT] > ITEMS_PER_TURN)
    {
        const stage_context context = cpu_context(threads, launch);
        if (takes_vectors) {
            run_vectors(a, loops, cpu_share_of(starts[GROUP_WATER]), context);
            run_vectors(
                a, loops,
                cpu_share_of_vectors(loops->lanes, starts[GROUP_WATER], starts[GROUP_COUPLED]),
                context);
        }
        update_atoms(a, loops, starts, GROUP_COUPLED, context);
        update_atoms(a, loops, starts, GROUP_SINGLE, context);
    }
}

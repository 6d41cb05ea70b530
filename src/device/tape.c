#include "device/tape.h"

#include <string.h>

static byte_span span_copy(arena *pool, byte_span span)
{
    return (byte_span){span.size ? arena_extend(pool, span.bytes, span.size, 0, 1) : NULL,
                       span.size};
}

void tape_add(tape *t, tape_launch launch)
{
    if (t->count == t->room) {
        const int more = t->room + 64;
        t->launches =
            arena_extend(&t->pool, t->launches, (size_t)t->count, (size_t)more, sizeof launch);
        t->room += more;
    }
    launch.common = span_copy(&t->pool, launch.common);
    launch.own = span_copy(&t->pool, launch.own);
    t->launches[t->count++] = launch;
}

static bool can_join(const tape_launch *a, const tape_launch *b)
{
    return a->kind == b->kind && a->on == b->on && a->common.size == b->common.size &&
           (a->common.size == 0 || memcmp(a->common.bytes, b->common.bytes, a->common.size) == 0);
}

/* The first place from `at` on that can take the launch, or the end. */
static int find_place(const joint_tape *joint, int at, const tape_launch *launch)
{
    while (at < joint->count && !can_join(&joint->launches[at].launch, launch)) {
        at++;
    }
    return at;
}

static bool has_places_for(const joint_tape *joint, const tape *t)
{
    int at = 0;
    for (int i = 0; i < t->count && at <= joint->count; i++) {
        at = find_place(joint, at, &t->launches[i]) + 1;
    }
    return at <= joint->count;
}

/* Adds as few places as it can. That is the shortest common supersequence: element (i, j) of
 * `shared` is the most launches that the two can share from there on. */
static void make_places_for(joint_tape *joint, const tape *t, arena *pool)
{
    const joint_tape old = *joint;
    const size_t row = (size_t)t->count + 1;
    int *shared = memory_alloc(((size_t)old.count + 1) * row, sizeof *shared);
    for (int i = old.count - 1; i >= 0; i--) {
        for (int j = t->count - 1; j >= 0; j--) {
            int *at = &shared[(size_t)i * row + (size_t)j];
            *at = can_join(&old.launches[i].launch, &t->launches[j]) ? at[row + 1] + 1
                                                                     : int_max(at[row], at[1]);
        }
    }
    *joint = (joint_tape){.launches = ARENA_NEW(pool, joint_launch, old.count + t->count)};
    for (int i = 0, j = 0; i < old.count || j < t->count;) {
        const int *at = &shared[(size_t)i * row + (size_t)j];
        const bool has_both = i < old.count && j < t->count;
        const bool is_shared = has_both && can_join(&old.launches[i].launch, &t->launches[j]);
        const bool takes_old = has_both ? is_shared || at[row] >= at[1] : i < old.count;
        joint->launches[joint->count++].launch =
            takes_old ? old.launches[i].launch : t->launches[j];
        i += takes_old;
        j += is_shared || !takes_old;
    }
    memory_free(shared);
}

/* With `own` NULL, it only counts the members. */
static void enter_tapes(joint_tape *joint, const tape *const *tapes, int count, char *own)
{
    for (int k = 0; k < count; k++) {
        for (int i = 0, at = 0; i < tapes[k]->count; i++, at++) {
            const tape_launch *launch = &tapes[k]->launches[i];
            at = find_place(joint, at, launch);
            joint_launch *place = &joint->launches[at];
            if (place->members == 0) {
                place->launch = *launch;
            }
            if (own && launch->own.size > 0) {
                memcpy(own + place->offset + (size_t)place->members * launch->own.size,
                       launch->own.bytes, launch->own.size);
            }
            place->launch.blocks = int_max(place->launch.blocks, launch->blocks);
            place->members++;
        }
    }
}

joint_tape tapes_join(const tape *const *tapes, int count, arena *pool)
{
    joint_tape joint = {0};
    for (int k = 0; k < count; k++) {
        if (!has_places_for(&joint, tapes[k])) {
            make_places_for(&joint, tapes[k], pool);
        }
    }
    enter_tapes(&joint, tapes, count, NULL);
    int used = 0;
    for (int at = 0; at < joint.count; at++) {
        const joint_launch place = joint.launches[at];
        if (place.members > 0) {
            const size_t size = (size_t)place.members * place.launch.own.size;
            joint.launches[used++] = (joint_launch){place.launch, .offset = joint.own.size};
            joint.own.size += (size + JOINT_ALIGNMENT - 1) / JOINT_ALIGNMENT * JOINT_ALIGNMENT;
        }
    }
    joint.count = used;
    char *own = arena_alloc(pool, joint.own.size, 1);
    enter_tapes(&joint, tapes, count, own);
    joint.own.bytes = own;
    return joint;
}

/* Measures how far and how fast the atoms really move while the pair lists are in use. The host
 * judges the lists by that before it passes on any output, and can take the run back to the last
 * search. */
#ifndef SUNDOG_SEARCH_MOTION_H
#define SUNDOG_SEARCH_MOTION_H

#include "core/access.h"

STAGE_CODE void copy_planes(const local_system *s, float *to, const float *from)
{
    for (int i = 0; i < planes_start(s->layout.cells, 3); i++) {
        to[i] = from[i];
    }
}

/* For each home slot, in the first step after a search. */
STAGE_CODE void stage_mark_origins(const local_system *s, int slot, stage_context context)
{
    if (slot == 0) {
        const list_motion none = {s->state->box, 0, 0, 0};
        s->state->motion.lists[LIST_INNER] = s->state->motion.lists[LIST_OUTER] = none;
        copy_planes(s, s->origins.planes, s->planes);
    }
    const atom_tag tag = s->tags[slot];
    const atom_kind *kind = &s->tables.kinds[tag.kind];
    const vec3 x = position_of(s, slot);
    s->origins.x[slot] =
        vec4_of(x, s->lj_type[slot] == TYPE_INERT && !(tag.id >= 0 && kind->is_perturbed)
                       ? -1
                       : kind->core_radius);
    s->origins.v[slot] = vec4_xyz(s->v[slot]);
    s->origins.pruned[slot] =
        vec4_of(box_fractions(&s->state->box, x), tag.id < 0 ? 0 : kind->mass);
    (void)context;
}

STAGE_CODE void track_box(const local_system *s, bool prunes)
{
    for (int level = 0; level < LIST_LEVELS; level++) {
        list_motion *list = &s->state->motion.lists[level];
        list->contraction =
            float_max(list->contraction, lattice_contraction(&list->box, &s->state->box));
    }
    if (prunes) {
        s->state->motion.lists[LIST_INNER].box = s->state->box;
    }
}

STAGE_CODE void track_atom(const local_system *s, int level, int slot, float core_radius)
{
    list_motion *list = &s->state->motion.lists[level];
    const float distance = distance_moved(s, level, slot);
    team_raise(&list->farthest, core_radius < 0 ? 0 : distance);
    team_raise(&list->extent, core_radius < 0 ? 0 : distance + core_radius);
}

/* For each home slot, as the inner list is pruned again. With STEP_KINETIC it is for the host
 * instead: the list lives on, and the velocities are summed too. */
STAGE_CODE void stage_track_motion(const local_system *s, int index, stage_context context)
{
    const bool prunes = !(context.kind & STEP_KINETIC);
    const bool exists = index < s->home_slots;
    const int slot = exists ? index : 0;
    const vec4 searched = s->origins.x[slot];
    const vec4 pruned = s->origins.pruned[slot];
    const vec3 now = box_fractions(&s->state->box, position_of(s, slot));
    track_atom(s, LIST_INNER, slot, exists ? searched.w : -1);
    track_atom(s, LIST_OUTER, slot, exists ? searched.w : -1);
    if (index == 0) {
        track_box(s, prunes);
    }
    if (prunes && exists) {
        s->origins.pruned[slot] = vec4_of(now, pruned.w);
    } else if (!prunes) {
        const float twice = exists ? pruned.w * vec3_norm2(vec4_xyz(s->v[slot])) : 0;
        team_add(context.sums, SUM_MOTION, twice);
        team_add(context.sums, SUM_MOTION_CUBED, twice * twice * twice);
    }
}

/* For each of the two sums. */
STAGE_CODE void stage_collect_motion(const local_system *s, int index, stage_context context)
{
    s->state->motion.kinetic[index] = sums_take(s->sums, SUM_MOTION + index);
    (void)context;
}

/* For each home slot, after stage_pack: makes its record that of the last search. */
STAGE_CODE void stage_roll_back(const local_system *s, int slot, stage_context context)
{
    atom_record *record = atom_list_at(s->sort.records, slot);
    record->x = vec4_xyz(s->origins.x[slot]);
    record->v = s->origins.v[slot];
    record->owner = s->layout.rank;
    for (int array = 0; array < s->sort.records.arrays; array++) {
        atom_record_arrays(record)[array] =
            s->origins.arrays[(size_t)array * (size_t)s->home_slots + (size_t)slot];
    }
    if (slot == 0) {
        copy_planes(s, s->planes, s->origins.planes);
    }
    (void)context;
}

#endif

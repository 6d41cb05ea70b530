#include "core/access.h"
#include "device/define_stage.h"
#include "ensemble/arguments.h"

/* Negative unless this rank owns the atom. */
STAGE_CODE int home_slot_of(const state_arguments *a, int atom)
{
    const int slot = atom < a->atom_count ? slot_of(&a->s, atom) : -1;
    return slot < a->s.home_slots ? slot : -1;
}

/* Atoms of other ranks get zeros, so the whole state is the sum over the ranks. */
STAGE_CODE void stage_save_state(const state_arguments *a, int i, stage_context context)
{
    const int slot = home_slot_of(a, i);
    if (i < a->atom_count) {
        a->atoms[i].x = slot < 0 ? vec3_of(0, 0, 0) : position_of(&a->s, slot);
        a->atoms[i].v = slot < 0 ? vec3_of(0, 0, 0) : vec4_xyz(a->s.v[slot]);
    }
    if (i < a->carried_count) {
        a->numbers[i] = a->carried[i];
    }
    (void)context;
}

/* The atoms keep their slots, from which the next search takes them to their owners. */
STAGE_CODE void stage_load_state(const state_arguments *a, int i, stage_context context)
{
    const int slot = home_slot_of(a, i);
    if (slot >= 0) {
        a->s.xq[slot] = vec4_of(a->atoms[i].x, a->s.xq[slot].w);
        a->s.v[slot] = vec4_of(vec3_scale(a->velocity_factor, a->atoms[i].v), a->s.v[slot].w);
    }
    if (i < a->carried_count) {
        a->carried[i] = a->numbers[i];
    }
    (void)context;
}

DEFINE_STAGE(save_state, state_arguments);
DEFINE_STAGE(load_state, state_arguments);

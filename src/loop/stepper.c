#include "loop/stepper.h"

#include "core/mesh_section.h"

static void follow_change(void *context)
{
    stepper *s = context;
    pairs_prepare(&s->pairs, &s->e);
    mesh_prepare(&s->mesh, &s->e);
    for (int i = 0; i < s->e.declared.module_count; i++) {
        const module *one = &s->e.declared.modules[i];
        if (one->type->prepare) {
            one->type->prepare(one->self, &s->e);
        }
    }
}

bool stepper_create(stepper *s, backend *device, rank_set *ranks, const engine_input *in,
                    const module_type *const *types, error *err)
{
    engine *e = &s->e;
    engine_open(e, device, ranks, in);
    e->on_change = follow_change;
    e->change_context = s;
    const setup at = {e, in->sys, in->tables, in->state, in->options, err};
    s->mesh = (mesh_forces){STREAM_MESH, .energy_sum = ENERGY_MESH};
    s->listed = listed_create(&at);
    for (; *types; types++) {
        const module made = {*types, (*types)->create(&at)};
        if (made.self) {
            ARENA_APPEND(&e->declared.pool, e->declared.modules, e->declared.module_count) = made;
        }
    }
    mesh_section_declare(&at);
    setup_check_sections(&at);
    return ranks_agree(ranks, err) && engine_populate(e, in, err);
}

void stepper_destroy(stepper *s, bool is_stranded)
{
    if (s->e.device) {
        for (int i = 0; i < s->e.declared.module_count; i++) {
            const module *one = &s->e.declared.modules[i];
            if (one->type->destroy) {
                one->type->destroy(one->self);
            }
        }
        pairs_destroy(&s->pairs);
        mesh_destroy(&s->mesh);
        engine_destroy(&s->e, is_stranded);
    }
    *s = (stepper){0};
}

bool stepper_start_host(stepper *s, error *err)
{
    const declarations *declared = &s->e.declared;
    for (const module *one = declared->modules; one < declared->modules + declared->module_count;
         one++) {
        s->on_host = one->type->on_host ? one : s->on_host;
    }
    return !s->on_host || s->on_host->type->on_host->start(s->on_host->self, &s->e, err);
}

bool stepper_finish_host(stepper *s, error *err)
{
    return !s->on_host || s->on_host->type->on_host->finish(s->on_host->self, &s->e, err);
}

step_kind stepper_kind(const stepper *s, const schedule *steps, int64_t step)
{
    step_kind kind = schedule_kind(steps, step);
    for (int i = 0; i < s->e.declared.module_count; i++) {
        const module *one = &s->e.declared.modules[i];
        kind |= one->type->due ? one->type->due(one->self, step) : 0;
    }
    return kind & STEP_RECORD ? kind | STEP_SUMS : kind;
}

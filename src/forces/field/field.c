/* Electric fields, and the file of -field. */
#include "core/module.h"
#include "forces/field/formula.h"

static void *create(const setup *at)
{
    if (!settings_have_field(&at->sys->settings)) {
        return NULL;
    }
    field_arguments *self = SETUP_NEW(at, field_arguments);
    for (int axis = 0; axis < 3; axis++) {
        self->along[axis] = at->sys->settings.fields[axis];
    }
    return self;
}

static void add_forces(const void *self, engine *e, step_kind kind)
{
    field_arguments a = *(const field_arguments *)self;
    a.xq = e->s.xq;
    a.f = local_forces(&e->s);
    engine_run(e, &field_stage, &a, e->s.home_slots, kind);
}

static bool is_written(const md_system *sys, const run_options *options)
{
    (void)options;
    return settings_have_field(&sys->settings);
}

static void write_header(const void *self, FILE *out, const run_options *options)
{
    (void)self;
    xvg_write_header(out, options->xvg, "Applied electric field", "E (V/nm)");
}

static void write_step(const void *self, FILE *out, const step_output *step)
{
    const electric_field *along = ((const field_arguments *)self)->along;
    fprintf(out, "%10g  %10g  %10g  %10g\n", step->time, field_at(&along[0], step->time, 1),
            field_at(&along[1], step->time, 1), field_at(&along[2], step->time, 1));
}

static const file_type field_file = {
    .option = "field",
    .usual_name = "field",
    .extensions = ".xvg",
    .role = "the electric field",
    .needs_option = true,
    .is_written = is_written,
    .write_header = write_header,
    .write_step = write_step,
};

const module_type field_module = {
    .provides = MODULE_PROVIDES("electric fields"),
    .files = MODULE_FILES(&field_file),
    .create = create,
    .hooks[HOOK_FORCES] = add_forces,
};

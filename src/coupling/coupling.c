/* Thermostats, barostats, and the removal of centre-of-mass motion. */
#include "core/module.h"
#include "coupling/arguments.h"
#include "plan/schedule.h"

typedef struct {
    coupling_arguments constants;
    int thermostat_interval, barostat_interval, com_interval; /* 0 for never */
} coupling;

static void declare_energies(const setup *at, int first)
{
    const run_settings *s = &at->sys->settings;
    setup_energy(at, ENERGY_IS_RESERVOIR, first + RECORDED_ENERGY, "kJ/mol", "Coupling");
    for (int k = 0; settings_use_parrinello_rahman(s) && k < settings_box_elements(s); k++) {
        const box_element element = box_element_at(k);
        setup_energy(at, ENERGY_FOLLOWS_PRESSURE,
                     first + RECORDED_BOX_VELOCITY + 3 * element.row + element.column, "nm/ps",
                     "Box-Vel-%s", element.name);
    }
    for (int g = 0; settings_have_thermostat(s) && g < s->thermostat_group_count; g++) {
        const char *name = at->sys->top.groupings[GROUPING_TEMPERATURE].names[g];
        const int own = first + RECORDED_GROUPS + RECORDED_PER_GROUP * g;
        if (!settings_use_nose_hoover(s)) {
            setup_energy(at, ENERGY_COMES_LAST, own + RECORDED_SCALE, "", "Lamb-%s", name);
        } else if (s->prints_friction) {
            setup_energy(at, ENERGY_COMES_LAST, own + RECORDED_INTEGRAL, "1/ps", "Xi-%s", name);
            setup_energy(at, ENERGY_COMES_LAST, own + RECORDED_FRICTION, "1/ps", "vXi-%s", name);
        }
    }
}

static void *create(const setup *at)
{
    const run_settings *s = &at->sys->settings;
    if (!at->e->plan->is_dynamics) {
        return NULL;
    }
    coupling *self = SETUP_NEW(at, coupling);
    coupling_arguments *a = &self->constants;
    a->bath = setup_heat_bath(at);
    a->thermostat_group_count = s->thermostat_group_count;
    if (settings_have_thermostat(s)) {
        self->thermostat_interval = s->every.thermostat;
        a->thermostat = s->choices[CHOICE_THERMOSTAT];
        a->thermostat_period = s->every.thermostat * s->dt;
    }
    if (settings_have_barostat(s)) {
        self->barostat_interval = s->every.barostat;
        a->barostat = barostat_settings_of(s);
        a->ensemble_temperature = s->ensemble_temperature;
        a->acts_on_pressure = setup_step_flag(at);
    }
    if (settings_remove_com_motion(s)) {
        self->com_interval = s->every.com_removal;
        a->com_group_count = at->e->s.dynamics.com_group_count;
        a->com_masses = setup_upload(at, at->tables->com_masses, MAX_COM_GROUPS * sizeof(double));
        a->removes_com_motion = setup_step_flag(at);
    }
    a->results = setup_upload(at, NULL, sizeof *a->results);
    a->first_recorded =
        setup_sums(at, RECORDED_GROUPS + RECORDED_PER_GROUP * s->thermostat_group_count);
    declare_energies(at, a->first_recorded);
    return self;
}

/* One step sums the kinetic energy, and the next one scales the velocities. Parrinello-Rahman too
 * acts a step after it has found the pressure. */
static step_kind due(const void *self, int64_t step)
{
    const coupling *own = self;
    const coupling_arguments *a = &own->constants;
    const bool is_late = a->barostat.method == BAROSTAT_PARRINELLO_RAHMAN;
    step_kind kind = 0;
    kind |= step_is_due(step, own->thermostat_interval) ? STEP_KINETIC : 0;
    kind |= step_is_due(step - 1, own->thermostat_interval) ? STEP_SCALES_VELOCITIES : 0;
    kind |= step_is_due(step, own->barostat_interval) ? a->acts_on_pressure | STEP_SUMS : 0;
    if (step_is_due(step - is_late, own->barostat_interval)) {
        kind |= STEP_MOVES_BOX | (is_late ? STEP_STRAINS : 0);
    }
    return kind | (step_is_due(step, own->com_interval) ? a->removes_com_motion | STEP_KINETIC : 0);
}

static coupling_arguments arguments_of(const void *self, const engine *e)
{
    const local_system *s = &e->s;
    coupling_arguments a = ((const coupling *)self)->constants;
    a.state = s->state;
    a.uniform = s->uniform;
    a.cutoff2 = s->model.cutoff2;
    a.totals = s->totals;
    a.momenta = s->totals ? s->totals + s->sum_momentum : NULL;
    a.records = s->records;
    a.home_slots = s->home_slots;
    a.tags = s->tags;
    a.xq = s->xq;
    a.v = s->v;
    a.shifts = s->shifts;
    return a;
}

static void flip_box(const void *self, engine *e, step_kind kind)
{
    const coupling_arguments a = arguments_of(self, e);
    if (a.barostat.method != BAROSTAT_NONE) {
        engine_launch(e, (launch){&flip_stage, &a, 1, kind, .counts_as = PHASE_SEARCH});
    }
}

static void prepare_update(const void *self, engine *e, step_kind kind)
{
    if (kind & (STEP_SCALES_VELOCITIES | STEP_STRAINS)) {
        const coupling_arguments a = arguments_of(self, e);
        engine_run(e, &couple_stage, &a, 1, kind);
    }
}

static void conclude(const void *self, engine *e, step_kind kind)
{
    if (kind & (STEP_KINETIC | STEP_MOVES_BOX)) {
        const coupling_arguments a = arguments_of(self, e);
        engine_run(e, &conclude_stage, &a, 1, kind);
        if (kind & (a.removes_com_motion | STEP_MOVES_BOX)) {
            engine_run(e, &rescale_stage, &a, int_max(a.home_slots, SHIFT_COUNT), kind);
        }
    }
}

const module_type coupling_module = {
    .provides = MODULE_PROVIDES("tcoupl = Berendsen", "tcoupl = Nose-Hoover", "tcoupl = V-rescale",
                                "pcoupl = Berendsen", "pcoupl = Parrinello-Rahman",
                                "pcoupl = C-rescale", "comm-mode = Linear"),
    .create = create,
    .due = due,
    .hooks = {[HOOK_BEFORE_SEARCH] = flip_box,
              [HOOK_BEFORE_UPDATE] = prepare_update,
              [HOOK_AFTER_SUMS] = conclude},
};

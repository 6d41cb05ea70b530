#include "core/setup.h"

#include <limits.h>
#include <stdarg.h>
#include <string.h>

void *setup_upload(const setup *at, const void *items, size_t bytes)
{
    return engine_upload(at->e, items, bytes);
}

heat_bath setup_heat_bath(const setup *at)
{
    const run_settings *s = &at->sys->settings;
    return (heat_bath){setup_upload(at, s->thermostat_groups,
                                    (size_t)s->thermostat_group_count * sizeof(thermostat_group)),
                       setup_upload(at, s->annealing_points,
                                    (size_t)s->annealing_point_count * sizeof(annealing_point)),
                       s->seed};
}

step_kind setup_step_flag(const setup *at)
{
    const int bit = STEP_FIRST_FREE_BIT + at->e->declared.step_flags++;
    if (bit >= CHAR_BIT * (int)sizeof(step_kind)) {
        error_set(at->err, STATUS_UNSUPPORTED,
                  "the modules of this input have too many kinds of step");
        return 0;
    }
    return 1U << bit;
}

int setup_sums(const setup *at, int count)
{
    at->e->s.sum_count += count;
    return at->e->s.sum_count - count;
}

void setup_energy(const setup *at, energy_role role, int sum, const char *unit, const char *name,
                  ...)
{
    declarations *all = &at->e->declared;
    va_list arguments;
    va_start(arguments, name);
    const char *text = arena_vprintf(&all->pool, name, arguments);
    va_end(arguments);
    ARENA_APPEND(&all->pool, all->energies, all->energy_count) =
        (declared_energy){role, text, unit, sum};
}

declared_rows setup_rows(const setup *at, int interval, int width)
{
    declarations *all = &at->e->declared;
    const size_t count = (size_t)ROW_CAPACITY * (size_t)width;
    const declared_rows rows = {{interval, width, setup_upload(at, NULL, count * sizeof(double))},
                                {interval, width, ARENA_NEW(&all->pool, double, count)}};
    return ARENA_APPEND(&all->pool, all->rows, all->rows_count) = rows;
}

void setup_samples(const setup *at, declared_samples samples)
{
    if (at->e->declared.samples.series > 0) {
        error_set(at->err, STATUS_UNSUPPORTED, "two modules have samples for the energy file");
    }
    at->e->declared.samples = samples;
}

int setup_reduction(const setup *at, int count)
{
    declarations *all = &at->e->declared;
    ARENA_APPEND(&all->pool, all->reductions, all->reduction_count).count = count;
    return all->reduction_count - 1;
}

int setup_fault(const setup *at, const void *self, fault_explainer explain)
{
    declarations *all = &at->e->declared;
    ARENA_APPEND(&all->pool, all->faults, all->fault_count) = (declared_fault){self, explain};
    return all->fault_count - 1;
}

void *setup_module(const setup *at, const struct module_type *type)
{
    return declared_module(&at->e->declared, type);
}

atom_set setup_atom_set(const setup *at, const int *atoms, int count)
{
    declarations *all = &at->e->declared;
    const size_t bytes = (size_t)count * sizeof *atoms;
    const atom_set set = {count, setup_upload(at, atoms, bytes), setup_upload(at, NULL, bytes)};
    return ARENA_APPEND(&all->pool, all->sets, all->set_count) = set;
}

int setup_atom_array(const setup *at, const vec4 *initial)
{
    declarations *all = &at->e->declared;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): it is a list of pointers
    ARENA_APPEND(&all->pool, all->initial_arrays, all->array_count) = initial;
    return all->array_count - 1;
}

#define START_ANEW                                                                                 \
    "To change what is simulated, make a new input with gmx grompp -t, and leave out -cpi"

double *setup_fresh_state(const setup *at, const char *name, const double *initial, int count)
{
    declarations *all = &at->e->declared;
    double *values = arena_extend(&all->pool, initial, (size_t)count, 0, sizeof *values);
    const size_t bytes = (size_t)count * sizeof *values;
    const declared_state state = {
        {name, count, values}, setup_upload(at, values, bytes), setup_upload(at, values, bytes)};
    ARENA_APPEND(&all->pool, all->states, all->state_count) = state;
    return state.now;
}

double *setup_state(const setup *at, const char *name, const double *initial, int count)
{
    const state_section *saved = state_find_section(at->origin, name);
    const bool fits = saved && saved->count == count;
    if (at->origin->is_resumed && !fits) {
        error_set(at->err, STATUS_BAD_INPUT,
                  "%s lacks the state of '%s' that this input needs. " START_ANEW,
                  at->options->checkpoint_in, name);
    }
    return setup_fresh_state(at, name, fits ? saved->values : initial, count);
}

double *setup_state_or_zeros(const setup *at, const char *name, int count)
{
    const double *zeros = ARENA_NEW(&at->e->declared.pool, double, count);
    return (state_find_section(at->origin, name) ? setup_state : setup_fresh_state)(at, name, zeros,
                                                                                    count);
}

double *setup_carried_state(const setup *at, const char *name, const double *initial, int count)
{
    declarations *all = &at->e->declared;
    if (all->carried_count > 0) {
        error_set(at->err, STATUS_UNSUPPORTED, "two modules have states that go with the atoms");
    }
    all->carried_count = count;
    return all->carried = setup_state(at, name, initial, count);
}

/* A checkpoint from GROMACS has no section to compare with. */
void setup_file_layout(const setup *at, const char *name, const double *values, int count)
{
    const state_section *saved = state_find_section(at->origin, name);
    if (saved && at->options->append != APPEND_NEVER &&
        (saved->count != count ||
         memcmp(saved->values, values, (size_t)count * sizeof *values) != 0)) {
        error_set(at->err, STATUS_BAD_INPUT,
                  "cannot append to the outputs of %s: they have other %s; -noappend goes on in "
                  "new files",
                  at->options->checkpoint_in, name);
    }
    setup_fresh_state(at, name, values, count);
}

bool setup_check_sections(const setup *at)
{
    const declarations *all = &at->e->declared;
    for (int i = 0; i < at->origin->section_count; i++) {
        const char *name = at->origin->sections[i].name;
        bool is_declared = strcmp(name, SECTION_OF_MESH) == 0;
        for (int k = 0; k < all->state_count; k++) {
            is_declared |= strcmp(all->states[k].initial.name, name) == 0;
        }
        if (!is_declared) {
            error_set(at->err, STATUS_BAD_INPUT,
                      "%s has the state of '%s', which this input does not use. " START_ANEW,
                      at->options->checkpoint_in, name);
        }
    }
    return at->err->code == STATUS_OK;
}

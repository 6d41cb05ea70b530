#include "ensemble/replica_input.h"

#include "core/module.h"
#include "ensemble/rest2.h"
#include "ensemble/solute.h"

#include <string.h>

static const char section_name[] = "solute tempering";
enum { SAVED_FACTOR, SAVED_ATOMS, SAVED_NUMBERS };

static int place_in_set(const run_options *options)
{
    int index = 0;
    while (strcmp(options->directories[index], options->folder) != 0) {
        index++;
    }
    return index;
}

static bool scale_solute(md_system *sys, const run_options *options, const bool *is_solute,
                         const replica_profile *profile, error *err)
{
    const double coldest = profile->temperature;
    if (options->replex.hottest < coldest) {
        return error_set(err, STATUS_BAD_INPUT, "-rest2-max %g is below the ref-t of %s, %g K",
                         options->replex.hottest, options->input, coldest);
    }
    solute_scaling *by = &sys->solute;
    by->factor = rest2_factor(coldest, options->replex.hottest, place_in_set(options),
                              options->directory_count);
    by->temperature = coldest / by->factor;
    by->signature = (double)(profile->traits.of[TRAIT_SOLUTE] >> 11);
    for (int atom = 0; atom < sys->top.atom_count; atom++) {
        by->atoms += is_solute[atom];
    }
    rest2_scale(&sys->top, is_solute, by->factor, &sys->memory);
    return true;
}

bool replica_input_prepare(md_system *sys, const run_options *options, replica_profile *profile,
                           error *err)
{
    const replex_options *asked = &options->replex;
    if (options->exchange_interval == 0 && !asked->solute) {
        return true;
    }
    if (!options->folder || options->directory_count < 2) {
        return error_set(err, STATUS_BAD_INPUT, "%s needs -multidir with two or more directories",
                         asked->solute ? "-rest2" : "-replex");
    }
    arena scratch = {0};
    const bool *is_solute =
        asked->solute ? solute_find(&sys->top, asked->solute, asked->index, &scratch, err) : NULL;
    if (err->code == STATUS_OK && profile_make(sys, options, is_solute, profile, err) &&
        is_solute) {
        scale_solute(sys, options, is_solute, profile, err);
    }
    arena_free(&scratch);
    /* Replicas with one ld-seed would feel the same noise, and so would not be independent, as the
     * rule of acceptance assumes: Sindhikara et al., J. Chem. Theory Comput. 5, 1624 (2009). */
    sys->settings.seed ^= (int64_t)place_in_set(options) << 32;
    return err->code == STATUS_OK;
}

bool replica_input_check_scaling(const md_system *sys, const md_state *resumed, const char *path,
                                 error *err)
{
    const state_section *saved = state_find_section(resumed, section_name);
    const bool was_scaled = saved && saved->count == SAVED_NUMBERS;
    const double factor = was_scaled ? saved->values[SAVED_FACTOR] : 0;
    const double signature = was_scaled ? saved->values[SAVED_ATOMS] : 0;
    if (fabs(factor - sys->solute.factor) < 1e-12 && signature == sys->solute.signature) {
        return true;
    }
    return error_set(err, STATUS_BAD_INPUT,
                     "%s was made %s. To change the scaling, make a new input with gmx grompp -t, "
                     "and leave out -cpi",
                     path,
                     !was_scaled                          ? "without -rest2"
                     : sys->solute.atoms == 0             ? "with -rest2"
                     : signature != sys->solute.signature ? "with other atoms for -rest2"
                                                          : "with another -rest2-max, or at "
                                                            "another place among the directories");
}

/* The module only tells the checkpoints and the log of the scaling. */
static void *create(const setup *at)
{
    if (at->sys->solute.atoms == 0) {
        return NULL;
    }
    solute_scaling *self = SETUP_NEW(at, solute_scaling);
    *self = at->sys->solute;
    const double numbers[SAVED_NUMBERS] = {self->factor, self->signature};
    setup_state(at, section_name, numbers, SAVED_NUMBERS);
    return self;
}

static void start_log(const void *self, FILE *log)
{
    const solute_scaling *by = self;
    fprintf(log, "Solute tempering (REST2): %d atoms, scaled by %.6f, as if at %.2f K\n\n",
            by->atoms, by->factor, by->temperature);
}

const module_type rest2_module = {.create = create, .start_log = start_log};

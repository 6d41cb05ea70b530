#include "arguments/replex_options.h"

/* Steps between the attempts of -rest2, without -replex. */
enum { USUAL_INTERVAL = 500 };

static const char *find_flaw(const command_line *line, const run_options *options)
{
    const replex_options *asked = &options->replex;
    const bool exchanges = options->exchange_interval > 0;
    const struct {
        bool applies;
        const char *text;
    } flaws[] = {
        {asked->solute && options->directory_count < 2,
         "-rest2 needs -multidir with two or more directories"},
        {exchanges && options->directory_count < 2,
         "-replex needs -multidir with two or more directories"},
        {exchanges && options->rerun, "-rerun has no dynamics for -replex to exchange"},
        {asked->between_hamiltonians && !exchanges, "-hrex needs -replex"},
        {asked->solute && !(asked->hottest > 0),
         "-rest2 needs -rest2-max, the temperature of the hottest solute in K"},
        {!asked->solute && option_is_given(line, OPTION_HOTTEST), "-rest2-max needs -rest2"},
        {!asked->solute && asked->index, "-n is for the group of -rest2, which is missing"},
    };
    for (int i = 0; i < LENGTH(flaws); i++) {
        if (flaws[i].applies) {
            return flaws[i].text;
        }
    }
    return NULL;
}

void replex_options_set(const command_line *line, run_options *options)
{
    replex_options *asked = &options->replex;
    const char *solute = option_text(line, OPTION_SOLUTE);
    asked->solute = solute ? arena_printf(line->pool, "%s", solute) : NULL;
    asked->hottest = option_real(line, OPTION_HOTTEST, 0);
    asked->between_hamiltonians = line->given[OPTION_HAMILTONIANS].on;
    asked->seed =
        (int)option_whole(line, OPTION_EXCHANGE_SEED, SEED_FROM_INPUT, INT32_MIN, INT32_MAX);
    /* As in GROMACS, a single trial means neighbours too. */
    const int trials = (int)option_whole(line, OPTION_EXCHANGE_TRIALS, 0, 0, INT32_MAX);
    asked->trials = trials > 1 ? trials : 0;
    const int usual = asked->solute && !options->rerun ? USUAL_INTERVAL : 0;
    options->exchange_interval =
        int_max((int)option_whole(line, OPTION_REPLICA_EXCHANGE, usual, INT32_MIN, INT32_MAX), 0);
    const char *flaw = find_flaw(line, options);
    if (flaw) {
        error_set(line->err, STATUS_BAD_INPUT, "%s", flaw);
    }
}

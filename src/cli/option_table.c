#include "cli/option_table.h"

#include "cli/spelling.h"

#include <string.h>

#define HINT(name, form)                                                                           \
    {                                                                                              \
        name, OPTION_HINT, form, NULL, NULL                                                        \
    }
#define REFUSED(name, feature)                                                                     \
    {                                                                                              \
        name, OPTION_REFUSED, TAKES_NOTHING, NULL, feature                                         \
    }

static const option_info options[] = {
    {"s", OPTION_INPUT, TAKES_ONE_AT_MOST, "FILE", "the run input (topol.tpr)"},
    {"deffnm", OPTION_DEFAULT_NAME, TAKES_ONE, "NAME", "the default name of every file"},
    {"rerun", OPTION_RERUN, TAKES_ONE_AT_MOST, "FILE",
     "evaluate the frames of a .xtc, .trr or .gro (rerun.xtc)"},
    {"multidir", OPTION_DIRECTORIES, TAKES_ONE_AT_LEAST, "DIR...",
     "an independent run in each, on an equal share of the ranks"},
    {"o", OPTION_TRR, TAKES_ONE_AT_MOST, "FILE", "the full-precision trajectory (traj.trr)"},
    {"x", OPTION_XTC, TAKES_ONE_AT_MOST, "FILE", "the compressed trajectory (traj_comp.xtc)"},
    {"c", OPTION_GRO, TAKES_ONE_AT_MOST, "FILE", "the final structure (confout.gro)"},
    {"e", OPTION_EDR, TAKES_ONE_AT_MOST, "FILE", "the energies (ener.edr)"},
    {"g", OPTION_LOG, TAKES_ONE_AT_MOST, "FILE", "the log (md.log)"},
    {"json", OPTION_JSON, TAKES_ONE, "FILE", "the run's choices and speed, for programs"},
    {"confout", OPTION_CONFOUT, TAKES_NOTHING, "", "write the final structure (on)"},
    {"backup", OPTION_BACKUP, TAKES_NOTHING, "", "keep a file that is replaced, as #name.N# (on)"},
    {"nsteps", OPTION_STEPS, TAKES_ONE, "N", "steps to run, in place of the input's; -1: no end"},
    {"nstlist", OPTION_SEARCH_INTERVAL, TAKES_ONE, "N", "steps between pair searches"},
    {"resethway", OPTION_RESET_HALFWAY, TAKES_NOTHING, "", "time only the second half"},
    {"resetstep", OPTION_RESET_STEP, TAKES_ONE, "N", "time only what follows the first N steps"},
    {"v", OPTION_VERBOSE, TAKES_NOTHING, "", "show progress every 10 s in a batch log too"},
    {"quiet", OPTION_QUIET, TAKES_NOTHING, "", "show neither the choices made nor progress"},
    {"nb", OPTION_DEVICE, TAKES_ONE, "auto|cpu|gpu", "where the whole step runs"},
    {"gpu_id", OPTION_GPUS, TAKES_ONE, "IDS", "the GPUs to use on each node, as 01 or 0,1"},
    {"nt", OPTION_TOTAL_THREADS, TAKES_ONE, "N", "CPU threads in all"},
    {"ntmpi", OPTION_RANKS, TAKES_ONE, "N", "start N ranks, each with one domain"},
    {"ntomp", OPTION_THREADS, TAKES_ONE, "N", "CPU threads for each rank"},
    {"pin", OPTION_PIN, TAKES_ONE, "auto|on|off", "tie CPU threads to cores"},
    {"dd", OPTION_CELLS, TAKES_THREE, "X Y Z", "the grid of domains"},
    {"halo", OPTION_HALO, TAKES_ONE, "TRANSPORT",
     "auto, direct, nvshmem, mpi, mpi-stream or mpi-kernel"},
    {"halo-route", OPTION_HALO_ROUTE, TAKES_ONE, "auto|neighbours|pulses",
     "one hop, or one axis at a time"},
    {"dlb", OPTION_BALANCE, TAKES_ONE, "auto|no|yes",
     "move the domains' bounds to balance the load"},
    {"fft-ranks", OPTION_FFT_RANKS, TAKES_ONE, "N", "how many ranks share PME's transforms"},
    {"tunepme", OPTION_TUNE_PME, TAKES_NOTHING, "",
     "let a long run take a finer, faster grid (on)"},
    {"cpi", OPTION_CHECKPOINT_IN, TAKES_ONE_AT_MOST, "FILE",
     "resume from this, if it exists (state.cpt)"},
    {"cpo", OPTION_CHECKPOINT_OUT, TAKES_ONE_AT_MOST, "FILE",
     "the checkpoint to write (state.cpt)"},
    {"cpt", OPTION_CHECKPOINT_PERIOD, TAKES_ONE, "MINUTES", "time between checkpoints (15)"},
    {"cpnum", OPTION_NUMBER_CHECKPOINTS, TAKES_NOTHING, "", "keep each checkpoint, under its step"},
    {"append", OPTION_APPEND, TAKES_NOTHING, "", "resume in the same files, or in numbered parts"},
    {"maxh", OPTION_MAX_HOURS, TAKES_ONE, "HOURS", "stop with a checkpoint after 99% of this time"},
    {"reprod", OPTION_REPRODUCIBLE, TAKES_NOTHING, "", "the same bits in every run, on the CPU"},
    {"gputasks", OPTION_GPU_TASKS, TAKES_ONE, "IDS", "a hint: without -gpu_id, use the GPUs in it"},
    {"pinoffset", OPTION_PIN_OFFSET, TAKES_ONE, "N",
     "a hint: unless 0, other jobs are here, so pin nothing"},
    {"npme", OPTION_PME_RANKS, TAKES_ONE, "N",
     "a hint: above 0 it voids -dd, as all ranks get domains"},

    HINT("pme", TAKES_ONE),
    HINT("pmefft", TAKES_ONE),
    HINT("bonded", TAKES_ONE),
    HINT("update", TAKES_ONE),
    HINT("ntomp_pme", TAKES_ONE),
    HINT("pinstride", TAKES_ONE),
    HINT("rdd", TAKES_ONE),
    HINT("rcon", TAKES_ONE),
    HINT("dds", TAKES_ONE),
    HINT("ddorder", TAKES_ONE),

    REFUSED("plumed", "PLUMED"),
    REFUSED("replex", "replica exchange"),
    REFUSED("ei", "essential dynamics"),
    REFUSED("table", "tabulated potentials"),
    REFUSED("membed", "membrane embedding"),
    REFUSED("copyright", "it can be left out"),
    REFUSED("ddcheck", "it can be left out"),
    REFUSED("nice", "use the command nice"),
    REFUSED("stepout", "it can be left out"),
    REFUSED("xvg", "it can be left out"),
};

/* The rest of gmx mdrun's. */
static const char *const other_refused[] = {
    "tablep", "tableb", "awh",      "mp",      "mn",      "dhdl",    "field",   "tpi",
    "tpid",   "eo",     "px",       "pf",      "ro",      "ra",      "rs",      "rt",
    "mtx",    "if",     "swap",     "pforce",  "nex",     "reseed",  "nbfe",    "ddbondcomm",
    "ddcsx",  "ddcsy",  "ddcsz",    "imdport", "imdwait", "imdterm", "imdpull", "rerunvsite",
    "debug",  "hidden", "fpexcept", "gcom",    "multi",
};

const option_info *option_find(const char *name)
{
    static const option_info other = REFUSED("", NULL);
    for (int i = 0; i < LENGTH(options); i++) {
        if (strcmp(options[i].name, name) == 0) {
            return &options[i];
        }
    }
    for (int i = 0; i < LENGTH(other_refused); i++) {
        if (strcmp(other_refused[i], name) == 0) {
            return &other;
        }
    }
    return NULL;
}

const char *option_suggest(const char *name, arena *pool)
{
    suggestion closest = {.word = name};
    for (int i = 0; i < LENGTH(options); i++) {
        suggestion_consider(&closest, options[i].name);
        if (options[i].form == TAKES_NOTHING && options[i].id != OPTION_REFUSED) {
            suggestion_consider(&closest, arena_printf(pool, "no%s", options[i].name));
        }
    }
    return closest.best ? arena_printf(pool, "-%s", closest.best) : NULL;
}

void option_print_help(FILE *out)
{
    fputs("Usage: sundog mdrun [options]\n\n"
          "Runs a GROMACS .tpr, and writes the files that gmx mdrun would.\n\n"
          "Options:\n",
          out);
    for (int i = 0; i < LENGTH(options); i++) {
        const option_info *option = &options[i];
        if (option->value) {
            const int width =
                fprintf(out, "  -%s%s %s", option->form == TAKES_NOTHING ? "[no]" : "",
                        option->name, option->value);
            fprintf(out, "%*s%s\n", int_max(31 - width, 2), "", option->meaning);
        }
    }
    fputs("\nThese are accepted, with no effect:\n", out);
    for (int i = 0, width = 0; i < LENGTH(options); i++) {
        if (options[i].id == OPTION_HINT) {
            width += fprintf(out, "-%s%c", options[i].name, width > 60 ? '\n' : ' ');
            width = width > 72 ? 0 : width;
        }
    }
    fputs("\n\nEvery other option of gmx mdrun is refused, with exit status 3.\n\n"
          "Examples:\n"
          "  sundog mdrun -deffnm md                  # md.tpr, on the GPU if there is one\n"
          "  sundog mdrun -deffnm md -cpi -maxh 24    # go on for a day from md.cpt, if any\n"
          "  sundog mdrun -deffnm md -ntmpi 4         # four domains on this machine\n"
          "  mpirun -np 8 sundog mdrun -deffnm md     # eight, under a launcher\n"
          "  sundog mdrun -s md.tpr -rerun md.xtc     # the energies of saved frames\n",
          out);
}

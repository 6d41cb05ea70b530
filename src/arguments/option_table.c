#include "arguments/option_table.h"

#include "arguments/spelling.h"
#include "modules/table.h"

#include <string.h>

static const option_info rows[] = {
    {"s", OPTION_INPUT, TAKES_ONE_AT_MOST, "FILE", "the run input (topol.tpr)"},
    {"deffnm", OPTION_DEFAULT_NAME, TAKES_ONE, "NAME", "the default name of every file"},
    {"rerun", OPTION_RERUN, TAKES_ONE_AT_MOST, "FILE",
     "evaluate each frame of a trajectory or structure (rerun.xtc)"},
    {"awh", OPTION_AWH_DATA, TAKES_ONE_AT_MOST, "FILE",
     "AWH's first PMF and target, with awh1-user-data (awhinit.xvg)"},
    {"plumed", OPTION_PLUMED, TAKES_ONE_AT_MOST, "FILE",
     "bias or analyse the run with PLUMED (plumed.dat)"},
    {"multidir", OPTION_DIRECTORIES, TAKES_ONE_AT_LEAST, "DIR...",
     "a run in each; they share the GPUs and cores"},
    {"replex", OPTION_REPLICA_EXCHANGE, TAKES_ONE, "N",
     "try to exchange those runs' states every N steps"},
    {"nex", OPTION_EXCHANGE_TRIALS, TAKES_ONE, "N",
     "each time, try N random pairs and not the neighbours"},
    {"reseed", OPTION_EXCHANGE_SEED, TAKES_ONE, "N",
     "the seed of the exchanges; -1: the first input's ld-seed"},
    {"hrex", OPTION_HAMILTONIANS, TAKES_NOTHING, "", "exchange between different Hamiltonians"},
    {"rest2", OPTION_SOLUTE, TAKES_ONE, "GROUP", "temper this solute, with -replex 500 by default"},
    {"rest2-max", OPTION_HOTTEST, TAKES_ONE, "KELVIN", "its temperature in the last directory"},
    {"n", OPTION_INDEX, TAKES_ONE_AT_MOST, "FILE", "an index file with that group (index.ndx)"},
    {NULL, OPTION_FILE, TAKES_ONE_AT_MOST, "FILE", NULL}, /* stands for those of all file types */
    {"c", OPTION_GRO, TAKES_ONE_AT_MOST, "FILE",
     "the final structure, also as .pdb or .g96 (confout.gro)"},
    {"xvg", OPTION_XVG, TAKES_ONE, "xmgrace|xmgr|none", "the header of an .xvg file"},
    {"json", OPTION_JSON, TAKES_ONE, "FILE", "the run's choices and speed, for programs"},
    {"confout", OPTION_CONFOUT, TAKES_NOTHING, "", "write the final structure (on)"},
    {"backup", OPTION_BACKUP, TAKES_NOTHING, "", "keep a file that is replaced, as #name.N# (on)"},
    {"nsteps", OPTION_STEPS, TAKES_ONE, "N", "steps to run, in place of the input's; -1: no end"},
    {"nstlist", OPTION_SEARCH_INTERVAL, TAKES_ONE, "N", "steps between pair searches"},
    {"resethway", OPTION_RESET_HALFWAY, TAKES_NOTHING, "", "time only the second half"},
    {"resetstep", OPTION_RESET_STEP, TAKES_ONE, "N", "time only what follows the first N steps"},
    {"v", OPTION_VERBOSE, TAKES_NOTHING, "", "show progress every 10 s in a batch log too"},
    {"stepout", OPTION_PROGRESS_INTERVAL, TAKES_ONE, "N", "with -v, show it every N steps instead"},
    {"quiet", OPTION_QUIET, TAKES_NOTHING, "", "show neither the choices made nor progress"},
    {"copyright", OPTION_COPYRIGHT, TAKES_NOTHING, "", "start by showing the copyright"},
    {"nice", OPTION_NICE, TAKES_ONE, "N", "add N to the niceness of every rank"},
    {"nb", OPTION_DEVICE, TAKES_ONE, "auto|cpu|gpu", "where the whole step runs"},
    {"gpu_id", OPTION_GPUS, TAKES_ONE, "IDS", "the GPUs to use on each node, as 01 or 0,1"},
    {"nt", OPTION_TOTAL_THREADS, TAKES_ONE, "N", "CPU threads in all"},
    {"ntmpi", OPTION_RANKS, TAKES_ONE, "N",
     "start N ranks; the default is one for each GPU that pays"},
    {"ntomp", OPTION_THREADS, TAKES_ONE, "N", "CPU threads for each rank"},
    {"pin", OPTION_PIN, TAKES_ONE, "auto|on|off|inherit",
     "tie CPU threads to the cores that the job was given"},
    {"dd", OPTION_CELLS, TAKES_ONE_OR_THREE, "X Y Z", "the grid of domains"},
    {"halo", OPTION_HALO, TAKES_ONE, "TRANSPORT",
     "auto, or a transport that sundog --version lists"},
    {"halo-route", OPTION_HALO_ROUTE, TAKES_ONE, "auto|neighbours|pulses",
     "one hop, or one axis at a time"},
    {"dlb", OPTION_BALANCE, TAKES_ONE, "auto|no|yes",
     "move the domains' bounds to balance the load"},
    {"fft-ranks", OPTION_FFT_RANKS, TAKES_ONE, "N",
     "ranks that share PME's FFT ('each': all do all of it)"},
    {"tunepme", OPTION_TUNE_PME, TAKES_NOTHING, "", "let a long run take a faster PME grid (on)"},
    {"cpi", OPTION_CHECKPOINT_IN, TAKES_ONE_AT_MOST, "FILE",
     "resume from this, if it exists (state.cpt)"},
    {"cpo", OPTION_CHECKPOINT_OUT, TAKES_ONE_AT_MOST, "FILE",
     "the checkpoint to write (state.cpt)"},
    {"cpt", OPTION_CHECKPOINT_PERIOD, TAKES_ONE, "MINUTES", "time between checkpoints (15)"},
    {"cpnum", OPTION_NUMBER_CHECKPOINTS, TAKES_NOTHING, "", "keep each checkpoint, under its step"},
    {"append", OPTION_APPEND, TAKES_NOTHING, "", "resume in the same files, or in numbered parts"},
    {"maxh", OPTION_MAX_HOURS, TAKES_ONE, "HOURS", "stop with a checkpoint after 99% of this time"},
    {"reprod", OPTION_REPRODUCIBLE, TAKES_NOTHING, "", "the same bits in every run"},
    {"gputasks", OPTION_GPU_TASKS, TAKES_ONE, "IDS", "a hint: without -gpu_id, use the GPUs in it"},
    {"pinoffset", OPTION_PIN_OFFSET, TAKES_ONE, "N",
     "a hint: unless 0, other jobs are here, so pin nothing"},
    {"npme", OPTION_PME_RANKS, TAKES_ONE, "N",
     "a hint: above 0 it voids -dd, as all ranks get domains"},
    {"version", OPTION_VERSION, TAKES_NOTHING, "", "list what this build can do, and stop"},
    {"h", OPTION_HELP, TAKES_NOTHING, "", "show this help, and stop"},
    {"hidden", OPTION_HIDDEN, TAKES_NOTHING, "",
     "with -h, list the options without an effect in full"},

    {"multi", OPTION_MULTI, TAKES_ONE, "N", "refused above 0"},
    {"pforce", OPTION_PRINT_FORCES, TAKES_ONE, "REAL", "refused unless it is negative"},
    {"rerunvsite", OPTION_RERUN_SITES, TAKES_NOTHING, "", "refused for a rerun with virtual sites"},
    {"ei", OPTION_ESSENTIAL_DYNAMICS, TAKES_ONE_AT_MOST, "FILE", "refused"},
    {"membed", OPTION_MEMBRANE_EMBEDDING, TAKES_ONE_AT_MOST, "FILE", "refused"},

    {"pme", OPTION_HINT, TAKES_ONE, "auto|cpu|gpu", NULL},
    {"pmefft", OPTION_HINT, TAKES_ONE, "auto|cpu|gpu", NULL},
    {"bonded", OPTION_HINT, TAKES_ONE, "auto|cpu|gpu", NULL},
    {"update", OPTION_HINT, TAKES_ONE, "auto|cpu|gpu", NULL},
    {"nbfe", OPTION_HINT, TAKES_ONE, "auto|cpu|gpu", NULL},
    {"ntomp_pme", OPTION_HINT, TAKES_ONE, "N", NULL},
    {"pinstride", OPTION_HINT, TAKES_ONE, "N", NULL},
    {"gcom", OPTION_HINT, TAKES_ONE, "N", NULL},
    {"rdd", OPTION_HINT, TAKES_ONE, "REAL", NULL},
    {"rcon", OPTION_HINT, TAKES_ONE, "REAL", NULL},
    {"dds", OPTION_HINT, TAKES_ONE, "REAL", NULL},
    {"ddorder", OPTION_HINT, TAKES_ONE, "interleave|pp_pme|cartesian", NULL},
    {"ddcsx", OPTION_HINT, TAKES_ONE, "SIZES", NULL},
    {"ddcsy", OPTION_HINT, TAKES_ONE, "SIZES", NULL},
    {"ddcsz", OPTION_HINT, TAKES_ONE, "SIZES", NULL},
    {"ddcheck", OPTION_HINT, TAKES_NOTHING, "", NULL},
    {"ddbondcomm", OPTION_HINT, TAKES_NOTHING, "", NULL},

    {"tpi", OPTION_UNUSED, TAKES_ONE_AT_MOST, "FILE", NULL},
    {"tpid", OPTION_UNUSED, TAKES_ONE_AT_MOST, "FILE", NULL},
    {"eo", OPTION_UNUSED, TAKES_ONE_AT_MOST, "FILE", NULL},
    {"ro", OPTION_UNUSED, TAKES_ONE_AT_MOST, "FILE", NULL},
    {"ra", OPTION_UNUSED, TAKES_ONE_AT_MOST, "FILE", NULL},
    {"rs", OPTION_UNUSED, TAKES_ONE_AT_MOST, "FILE", NULL},
    {"rt", OPTION_UNUSED, TAKES_ONE_AT_MOST, "FILE", NULL},
    {"mtx", OPTION_UNUSED, TAKES_ONE_AT_MOST, "FILE", NULL},
    {"if", OPTION_UNUSED, TAKES_ONE_AT_MOST, "FILE", NULL},
    {"swap", OPTION_UNUSED, TAKES_ONE_AT_MOST, "FILE", NULL},
    {"mp", OPTION_UNUSED, TAKES_ONE_AT_MOST, "FILE", NULL},
    {"mn", OPTION_UNUSED, TAKES_ONE_AT_MOST, "FILE", NULL},
    {"table", OPTION_UNUSED, TAKES_ONE_AT_MOST, "FILE", NULL},
    {"tablep", OPTION_UNUSED, TAKES_ONE_AT_MOST, "FILE", NULL},
    {"tableb", OPTION_UNUSED, TAKES_ANY_NUMBER, "FILE...", NULL},
    {"imdport", OPTION_UNUSED, TAKES_ONE, "N", NULL},
    {"imdwait", OPTION_UNUSED, TAKES_NOTHING, "", NULL},
    {"imdterm", OPTION_UNUSED, TAKES_NOTHING, "", NULL},
    {"imdpull", OPTION_UNUSED, TAKES_NOTHING, "", NULL},
    {"fpexcept", OPTION_UNUSED, TAKES_NOTHING, "", NULL},
    {"debug", OPTION_DEBUG, TAKES_ONE_AT_MOST, "N", NULL},
};

static option_info option_of_file(const file_type *type, option_info like, arena *pool)
{
    like.name = type->option;
    like.meaning =
        arena_printf(pool, "%s%s (%s%.*s)", type->needs_option ? "also write " : "", type->role,
                     type->usual_name, (int)strcspn(type->extensions, " "), type->extensions);
    return like;
}

/* Up to one without a name. */
static const option_info *all_options(arena *pool)
{
    option_info *all = ARENA_NEW(pool, option_info, LENGTH(rows) + modules_count_file_types());
    option_info *next = all;
    for (const option_info *row = rows; row < rows + LENGTH(rows); row++) {
        if (row->name) {
            *next++ = *row;
        }
        for (int i = 0; !row->name && modules_file_type(i); i++) {
            *next++ = option_of_file(modules_file_type(i), *row, pool);
        }
    }
    return all;
}

const option_info *option_find(const char *name, arena *pool)
{
    name = strcmp(name, "help") == 0 ? "h" : name;
    const option_info *options = all_options(pool);
    for (int i = 0; options[i].name; i++) {
        if (strcmp(options[i].name, name) == 0) {
            return &options[i];
        }
    }
    return NULL;
}

const char *option_suggest(const char *name, arena *pool)
{
    suggestion closest = {.word = name};
    const option_info *options = all_options(pool);
    for (int i = 0; options[i].name; i++) {
        suggestion_consider(&closest, options[i].name);
        if (options[i].form == TAKES_NOTHING) {
            suggestion_consider(&closest, arena_printf(pool, "no%s", options[i].name));
        }
    }
    return closest.best ? arena_printf(pool, "-%s", closest.best) : NULL;
}

static const char *prefix_of(const option_info *option)
{
    return option->form == TAKES_NOTHING ? "-[no]" : "-";
}

static void print_line(FILE *out, const option_info *option)
{
    const int width = fprintf(out, "  %s%s %s", prefix_of(option), option->name, option->value);
    fprintf(out, "%*s%s\n", int_max(31 - width, 2), "",
            option->meaning ? option->meaning : "no effect");
}

static void print_names_without_effect(FILE *out, const option_info *options)
{
    fputs("\nThe rest of gmx mdrun's options are accepted, with no effect:", out);
    for (int i = 0, width = INT16_MAX; options[i].name; i++) {
        if (!options[i].meaning) {
            const bool wraps = width > 72;
            width = (wraps ? 0 : width) + fprintf(out, "%c%s%s", wraps ? '\n' : ' ',
                                                  prefix_of(&options[i]), options[i].name);
        }
    }
    fputc('\n', out);
}

void option_print_help(FILE *out, bool in_full)
{
    arena pool = {0};
    const option_info *options = all_options(&pool);
    fputs("Usage: sundog mdrun [options]\n\n"
          "Runs a GROMACS .tpr, and writes the files that gmx mdrun would.\n\n"
          "Options:\n",
          out);
    for (int i = 0; options[i].name; i++) {
        if (options[i].meaning || in_full) {
            print_line(out, &options[i]);
        }
    }
    if (!in_full) {
        print_names_without_effect(out, options);
    }
    arena_free(&pool);
    fputs("\nIf options are refused, one message names them all, and the exit status is 3.\n\n"
          "Examples:\n"
          "  sundog mdrun -deffnm md                  # md.tpr, on the GPU if there is one\n"
          "  sundog mdrun -deffnm md -cpi -maxh 24    # go on for a day from md.cpt, if any\n"
          "  sundog mdrun -deffnm md -ntmpi 4         # four domains on this machine\n"
          "  mpirun -np 8 sundog mdrun -deffnm md     # eight, under a launcher\n"
          "  sundog mdrun -s md.tpr -rerun md.xtc     # the energies of saved frames\n",
          out);
}

#include "sim/log_header.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The text stays on one line. Nothing is printed for one that is unknown. */
static void print_fact(FILE *out, const char *label, const char *text)
{
    arena pool = {0};
    if (text && text[0]) {
        char *copy = arena_printf(&pool, "%s", text);
        text_make_printable(copy);
        fprintf(out, "%s%s\n", label, copy);
    }
    arena_free(&pool);
}

static void print_path(FILE *out, const char *label, const char *path)
{
    char *resolved = realpath(path, NULL);
    print_fact(out, label, resolved);
    free(resolved);
}

static void print_process(FILE *out, const preparation *p)
{
    fprintf(out, "Sundog %s\n\n", SUNDOG_VERSION);
    print_path(out, "Executable:   ", "/proc/self/exe");
    print_path(out, "Working dir:  ", p->options.folder ? p->options.folder : ".");
    print_fact(out, "Host:         ", p->hardware.machines.host);
    fprintf(out, "Process ID:   %d\n", (int)getpid());
    print_fact(out, "Command line:\n  ", p->options.command_line);
    fputc('\n', out);
}

static void print_hardware(FILE *out, const hardware_choice *hardware, const char *device)
{
    const inventory *machines = &hardware->machines;
    fprintf(out, "Running on %d node%s with total %d cores, %d processing units\n", hardware->nodes,
            hardware->nodes == 1 ? "" : "s", machines->cores, machines->cpus);
    fprintf(out, "Hardware detected:\n  CPU info:\n");
    print_fact(out, "    Vendor: ", machines->vendor);
    print_fact(out, "    Brand:  ", machines->brand);
    print_fact(out, "  GPU info:\n    In use: ", hardware->on_gpu ? device : NULL);
    fputc('\n', out);
}

/* As in mdrun, the block holds the input's values, and these lines say where the run departs. */
static void print_changes(FILE *out, const preparation *p)
{
    const run_settings *s = &p->sys.settings;
    const int64_t steps = p->options.steps;
    if (steps != STEPS_FROM_INPUT && !p->options.rerun) {
        fprintf(out, "Overriding nsteps with value passed on the command line: %" PRId64 " steps",
                steps);
        if (steps >= 0 && !settings_minimise(s)) {
            fprintf(out, ", %.3g ps", (double)steps * s->dt);
        }
        fputs("\n\n", out);
    }
    const int interval = preparation_schedule(p).search_interval;
    if (interval != s->every.search || (float)p->plan.outer_radius != (float)s->rlist) {
        fprintf(out, "Changing nstlist from %d to %d, rlist from %g to %g\n\n", s->every.search,
                interval, s->rlist, p->plan.outer_radius);
    }
    const int *asked = p->input_grid;
    if (settings_use_prolate(s)) {
        fprintf(out,
                "Changing PME from a Gaussian split with order %d to a prolate split of bandwidth "
                "%g with order %d\n",
                p->input_order, s->prolate.bandwidth, s->pme_order);
    }
    if (p->resumed_mesh != MESH_HOLDS) {
        fprintf(out, "Going on with the input's PME in place of the prolate split, as %s\n\n",
                mesh_verdict_text(p->resumed_mesh));
    }
    if (memcmp(asked, s->grid, sizeof s->grid) != 0) {
        fprintf(out, "Changing the PME grid from %d x %d x %d to %d x %d x %d\n\n", asked[0],
                asked[1], asked[2], s->grid[0], s->grid[1], s->grid[2]);
    }
}

void log_header_write(FILE *out, const preparation *p, const char *device)
{
    print_process(out, p);
    print_hardware(out, &p->hardware, device);
    fprintf(out, "Input Parameters:\n%s\n", p->sys.listing);
    print_changes(out, p);
}

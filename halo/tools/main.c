/* halo-info: the path that libhalo would take between each pair of ranks, and why. */
#include "error.h"
#include "machine.h"
#include "model.h"
#include "options.h"
#include "pair_table.h"
#include "rank_table.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2, EXIT_UNAVAILABLE = 3 };

static void print_help(void)
{
    const halo_option_words words = halo_options_words();
    printf(
        "Usage: mpiexec -n RANKS halo-info [OPTIONS]\n"
        "       halo-info -describe FILE [OPTIONS]\n"
        "Prints the path that libhalo would take between each pair of ranks, and why.\n\n"
        "Options:\n"
        "  -memory KIND      auto, cpu or gpu; auto is gpu if every rank has one\n"
        "  -transport TEXT   auto, %s,\n"
        "                    or %s+ one of %s;\n"
        "                    then any of %s\n"
        "  -describe FILE    a described machine in place of this one; needs no MPI or GPU\n"
        "  -list             only list the transports and their traits\n"
        "  -help             this text\n\n"
        "MPI picks its own medium. The one shown is the usual one for the buffers that it gets.\n"
        "The exit status is 2 for a bad option or file, 3 if the transport or memory cannot be "
        "used\n"
        "there, and 1 for any other failure.\n\n"
        "Examples:\n"
        "  mpiexec -n 4 halo-info\n"
        "  halo-info -describe topologies/dgx-h100.txt -transport nvshmem\n\n%s",
        words.transports, words.with_fallback, words.fallbacks, words.switches, description_help);
}

static void print_transports(void)
{
    static const char format[] = "%-12s  %-5s  %-9s  %-15s  %s\n";
    printf(format, "transport", "built", "needs GPU", "progress thread", "fallback");
    for (halo_transport each = HALO_TRANSPORT_AUTO + 1; halo_transport_name(each); each++) {
        const int traits = halo_transport_traits(each);
        printf(format, halo_transport_name(each), traits & HALO_TRAIT_BUILT ? "yes" : "no",
               traits & HALO_TRAIT_NEEDS_GPU ? "yes" : "no",
               traits & HALO_TRAIT_PROGRESS_THREAD ? "yes" : "no",
               traits & HALO_TRAIT_FALLBACK ? "yes" : "no");
    }
}

typedef struct {
    request wanted;
    const char *file;
    bool help, list;
} arguments;

static halo_status take_memory(const char *text, request *wanted)
{
    const bool cpu = strcmp(text, "cpu") == 0;
    wanted->any_memory = strcmp(text, "auto") == 0;
    wanted->options.memory = cpu ? HALO_MEMORY_HOST : HALO_MEMORY_DEVICE;
    return cpu || wanted->any_memory || strcmp(text, "gpu") == 0
               ? HALO_OK
               : HALO_FAIL(HALO_ERROR_ARGUMENT, "-memory is '%.60s', and not auto, cpu or gpu",
                           text);
}

/* `words` end with NULL. */
static halo_status take_arguments(char **words, arguments *given)
{
    halo_status status = take_memory("auto", &given->wanted);
    for (; *words && status == HALO_OK; words++) {
        const char *option = *words + (strncmp(*words, "--", 2) == 0);
        const bool memory = strcmp(option, "-memory") == 0;
        const bool transport = strcmp(option, "-transport") == 0;
        if (strcmp(option, "-help") == 0 || strcmp(option, "-h") == 0) {
            given->help = true;
        } else if (strcmp(option, "-list") == 0) {
            given->list = true;
        } else if (!memory && !transport && strcmp(option, "-describe") != 0) {
            return HALO_FAIL(HALO_ERROR_ARGUMENT, "'%.60s' is not an option; -help lists them",
                             *words);
        } else if (!*++words) {
            return HALO_FAIL(HALO_ERROR_ARGUMENT, "%s needs a value", option);
        } else if (memory) {
            status = take_memory(*words, &given->wanted);
        } else if (transport) {
            status = halo_options_parse(*words, &given->wanted.options);
        } else {
            given->file = *words;
        }
    }
    return status;
}

static halo_status read_topology(const arguments *given, topology *found)
{
    description *described = calloc(1, sizeof *described);
    if (!described) {
        return halo_allocated(false);
    }
    int line = 0;
    halo_status status = description_read(given->file, described, &line);
    /* An error's text is short, so of a long path only the end is named. */
    const size_t length = strlen(given->file);
    const size_t cut = length > 180 ? length - 180 : 0;
    if (status == HALO_OK) {
        status = topology_of_description(described, given->wanted, found);
    } else if (line) {
        halo_explain("%s%s:%d: %s", cut ? "..." : "", given->file + cut, line, halo_error_text());
    } else {
        halo_explain("%s%s: %s", cut ? "..." : "", given->file + cut, halo_error_text());
    }
    free(described);
    return status;
}

static halo_status print_topology(const topology *found)
{
    char transport[CHOICE_NAME_BYTES];
    halo_choice_name(&found->choice, transport);
    print_ranks(found);
    printf("\nmemory: %s\n", found->memory == HALO_MEMORY_DEVICE ? "gpu" : "cpu");
    if (found->why_host_memory[0]) {
        printf("  why: %s\n", found->why_host_memory);
    }
    printf("transport: %s\n  why: %s\n", transport, found->choice.reason);
    if (found->ranks == 1) {
        puts("\nOne rank has no peers. Start several with mpiexec.");
    }
    return print_pairs(found);
}

/* Collective, if it surveys the machine. Only rank 0 prints. */
static halo_status run(const arguments *given, int rank)
{
    if (rank > 0 && (given->help || given->list || given->file)) {
        return HALO_OK;
    }
    if (given->help || given->list) {
        (given->help ? print_help : print_transports)();
        return HALO_OK;
    }
    topology found = {0};
    halo_status status =
        given->file ? read_topology(given, &found) : topology_of_machine(given->wanted, &found);
    if (status == HALO_OK && rank == 0) {
        status = print_topology(&found);
    }
    free(found.rank_infos);
    free(found.maps);
    return status;
}

/* On one line, whatever the user's words in it were. */
static void complain(const char *text)
{
    char line[512];
    snprintf(line, sizeof line, "%s", text);
    for (char *c = line; *c; c++) {
        *c = iscntrl((unsigned char)*c) ? '?' : *c;
    }
    fprintf(stderr, "halo-info: %s\n", line);
}

int main(int argc, char **argv)
{
    arguments given = {0};
    halo_status status = take_arguments(argv + (argc > 0), &given);
    /* Under mpiexec MPI is started in any case, so that one rank speaks for all. */
    const bool uses_mpi = (status == HALO_OK && !given.file && !given.help && !given.list) ||
                          getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMI_SIZE");
    int rank = 0;
    if (uses_mpi) {
        int threads = 0;
        topology_precede_mpi(given.wanted);
        MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &threads);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    }
    status = status == HALO_OK ? run(&given, rank) : status;
    const bool written = fflush(stdout) == 0 && !ferror(stdout);
    if (!written) {
        halo_explain("cannot write the output: %s", strerror(errno));
    }
    if (rank == 0 && (status != HALO_OK || !written)) {
        complain(halo_error_text());
    }
    if (uses_mpi) {
        MPI_Finalize();
    }
    return status == HALO_ERROR_ARGUMENT      ? EXIT_USAGE
           : status == HALO_ERROR_UNAVAILABLE ? EXIT_UNAVAILABLE
           : status == HALO_OK && written     ? EXIT_SUCCESS
                                              : EXIT_FAILURE;
}

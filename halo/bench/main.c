/* halo-bench: the time of a fill against its size, for each transport and route. */
#include "registry.h"
#include "timing.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: mpiexec -n RANKS halo-bench cpu|gpu [OPTION...] [TRANSPORT...]\n"
    "Times fills of an eighth shell of 16-byte entries, on a periodic grid of the ranks.\n"
    "Without a TRANSPORT it tries them all.\n\n"
    "Options:\n"
    "  --entries N    that each rank sends; may be repeated (default: 84 to 840000)\n"
    "  --route ROUTE  neighbours or pulses (default: both)\n"
    "  --ranges       send contiguous entries, and not scattered ones\n"
    "  --seconds S    to spend on each time (default: 0.1)\n\n"
    "Examples:\n"
    "  mpiexec -n 2 halo-bench cpu --entries 8400 direct mpi\n";

enum { MOST_SIZES = 32, MOST_ENTRIES = 100000000 };

static const char *const route_names[] = {"", "neighbours", "pulses"};

typedef struct {
    int size_count, sizes[MOST_SIZES];
    halo_route route; /* AUTO for both */
    bool scattered;
    double seconds;
} request;

__attribute__((noreturn)) static void refuse(const char *problem, const char *word)
{
    fprintf(stderr, "halo-bench: %s '%s'; see --help\n", problem, word);
    exit(2);
}

static double read_number(const char *text, double least, double most)
{
    char *end = NULL;
    const double value = strtod(text, &end);
    if (end == text || *end || !(value >= least && value <= most)) {
        refuse("not a number in range:", text);
    }
    return value;
}

static request read_options(int argc, char **argv)
{
    static const struct option options[] = {
        {"entries", required_argument, NULL, 'e'}, {"route", required_argument, NULL, 'r'},
        {"ranges", no_argument, NULL, 'c'},        {"seconds", required_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},          {0}};
    request r = {.scattered = true, .seconds = 0.1};
    opterr = 0;
    for (int option = 0; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'e' && r.size_count < MOST_SIZES) {
            r.sizes[r.size_count++] = (int)read_number(optarg, 1, MOST_ENTRIES);
        } else if (option == 'r' && strcmp(optarg, route_names[HALO_ROUTE_NEIGHBOURS]) == 0) {
            r.route = HALO_ROUTE_NEIGHBOURS;
        } else if (option == 'r' && strcmp(optarg, route_names[HALO_ROUTE_PULSES]) == 0) {
            r.route = HALO_ROUTE_PULSES;
        } else if (option == 'c') {
            r.scattered = false;
        } else if (option == 's') {
            r.seconds = read_number(optarg, 0, 3600);
        } else if (option == 'h') {
            fputs(usage, stdout);
            exit(0);
        } else {
            refuse("cannot take", argv[optind - 1]);
        }
    }
    const bool has_sizes = r.size_count > 0;
    for (int entries = 84; !has_sizes && entries <= 840000; entries *= 10) {
        r.sizes[r.size_count++] = entries;
    }
    return r;
}

static void bench_route(const harness *h, const request *r, halo_context *context,
                        const char *transport, halo_route route)
{
    for (int i = 0; i < r->size_count; i++) {
        const bench_result result =
            time_case(h, context, (bench_case){route, r->sizes[i], r->scattered, r->seconds});
        const double bytes = (double)r->sizes[i] * ENTRY_BYTES;
        if (h->rank == 0) {
            printf("%-18s %-10s %9d %11.0f %10.1f %8.2f %7.0f%% %10.1f\n", transport,
                   route_names[route], r->sizes[i], bytes, 1e6 * result.fill,
                   1e-9 * bytes / result.fill, 100 * result.overlap, 1e6 * result.host_cpu);
            fflush(stdout);
        }
    }
}

/* False if it cannot be used here. */
static bool bench_transport(const harness *h, const request *r, const char *transport)
{
    halo_options options = {.memory = h->memory};
    halo_context *context = NULL;
    harness_check(halo_options_parse(transport, &options));
    const halo_status status = halo_context_create(MPI_COMM_WORLD, &options, &context);
    if (status == HALO_ERROR_UNAVAILABLE) {
        if (h->rank == 0) {
            printf("%-18s not available: %s\n", transport, halo_error_text());
        }
        return false;
    }
    harness_check(status);
    for (halo_route route = HALO_ROUTE_NEIGHBOURS; route <= HALO_ROUTE_PULSES; route++) {
        if (r->route == HALO_ROUTE_AUTO || r->route == route) {
            bench_route(h, r, context,
                        options.transport ? transport : halo_context_transport(context), route);
        }
    }
    halo_context_destroy(context);
    return true;
}

/* Each transport, and again with a switch where that gives it another path. */
static void bench_all(const harness *h, const request *r)
{
    for (const halo_transport_type *type = NULL; (type = halo_transport_next(type));) {
        bench_transport(h, r, type->name);
        const char *word = halo_transport_puts(type) ? "put"
                           : type->device_buffers    ? "pinned"
                                                     : NULL;
        if (word) {
            char switched[CHOICE_NAME_BYTES];
            snprintf(switched, sizeof switched, "%s,%s", type->name, word);
            bench_transport(h, r, switched);
        }
    }
}

int main(int argc, char **argv)
{
    const request r = read_options(argc, argv);
    if (optind == argc || (strcmp(argv[optind], "cpu") != 0 && strcmp(argv[optind], "gpu") != 0)) {
        refuse("needs cpu or gpu, not", optind == argc ? "" : argv[optind]);
    }
    const char *const *named = (const char *const *)argv + optind + 1;
    for (const char *const *transport = named; *transport; transport++) {
        if (halo_options_parse(*transport, &(halo_options){0}) != HALO_OK) {
            refuse("knows no transport", *transport);
        }
    }
    harness h = harness_start(argv[optind]);
    if (h.rank == 0) {
        printf("%-18s %-10s %9s %11s %10s %8s %8s %10s\n", "transport", "route", "entries", "bytes",
               "fill/us", "GB/s", "overlap", "host/us");
    }
    if (!*named) {
        bench_all(&h, &r);
    }
    bool all_ran = true;
    for (const char *const *transport = named; *transport; transport++) {
        all_ran &= bench_transport(&h, &r, *transport);
    }
    harness_stop(&h);
    return all_ran ? 0 : 3;
}

#include "rank_table.h"

#include <stdio.h>
#include <string.h>

/* The columns from GPU on are left out for host memory. */
enum { RANKS, HOST, NETWORK, THREADS, GPU, MPS, FABRIC, RDMA, CUDA_AWARE, NVSHMEM, COLUMNS };

typedef struct {
    char cells[COLUMNS][INFO_NAME_BYTES];
} row;

static const row heading = {{"ranks", "host", "network", "MPI threads", "GPU", "MPS",
                             "NVLink domain", "GPUDirect RDMA", "CUDA-aware MPI", "NVSHMEM"}};

static const char *yes_or_no(bool yes)
{
    return yes ? "yes" : "no";
}

/* Without the cell for the ranks. */
static row row_of(const topology *found, int rank)
{
    static const char *const networks[] = {
        [NETWORK_OTHER] = "other", [NETWORK_INFINIBAND] = "InfiniBand", [NETWORK_ROCE] = "RoCE"};
    const halo_rank_info *info = &found->rank_infos[rank];
    /* A survey keeps whether there is MPS only where that matters. */
    const bool shared =
        info->gpu[0] && halo_rank_info_sharers(found->rank_infos, found->ranks, info) > 1;
    const char *const texts[COLUMNS] = {
        [RANKS] = "",
        [HOST] = info->host,
        [NETWORK] = networks[info->network],
        [THREADS] = yes_or_no(info->threads),
        [GPU] = info->gpu,
        [MPS] = shared ? yes_or_no(!info->time_sliced) : "unshared",
        [FABRIC] = info->fabric[0] ? info->fabric : "none",
        [RDMA] = yes_or_no(info->gpudirect_rdma),
        [CUDA_AWARE] = yes_or_no(info->cuda_aware),
        [NVSHMEM] = yes_or_no(info->nvshmem),
    };
    row made = {0};
    for (int column = 0; column < COLUMNS; column++) {
        snprintf(made.cells[column], INFO_NAME_BYTES, "%s", texts[column]);
    }
    return made;
}

/* The row that starts at *rank, which then steps over its ranks. */
static row next_row(const topology *found, int *rank)
{
    const int first = *rank;
    row made = row_of(found, first);
    for (++*rank; *rank < found->ranks; ++*rank) {
        const row next = row_of(found, *rank);
        if (memcmp(&made, &next, sizeof made) != 0) {
            break;
        }
    }
    if (*rank == first + 1) {
        snprintf(made.cells[RANKS], INFO_NAME_BYTES, "%d", first);
    } else {
        snprintf(made.cells[RANKS], INFO_NAME_BYTES, "%d-%d", first, *rank - 1);
    }
    /* As much of a UUID as comes before the first dash in nvidia-smi -L. */
    made.cells[GPU][8] = '\0';
    return made;
}

static void widen(int widths[COLUMNS], const row *line)
{
    for (int column = 0; column < COLUMNS; column++) {
        const int width = (int)strlen(line->cells[column]);
        widths[column] = width > widths[column] ? width : widths[column];
    }
}

static void print_row(const row *line, const int widths[COLUMNS], int columns)
{
    for (int column = 0; column < columns - 1; column++) {
        printf("%-*s  ", widths[column], line->cells[column]);
    }
    puts(line->cells[columns - 1]);
}

void print_ranks(const topology *found)
{
    const int columns = found->memory == HALO_MEMORY_DEVICE ? COLUMNS : GPU;
    int widths[COLUMNS] = {0};
    widen(widths, &heading);
    for (int rank = 0; rank < found->ranks;) {
        const row line = next_row(found, &rank);
        widen(widths, &line);
    }
    print_row(&heading, widths, columns);
    for (int rank = 0; rank < found->ranks;) {
        const row line = next_row(found, &rank);
        print_row(&line, widths, columns);
    }
}

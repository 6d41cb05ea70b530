#include "description.h"

#include "error.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REFUSE(...) HALO_FAIL(HALO_ERROR_ARGUMENT, __VA_ARGS__)

enum { LINE_BYTES = 1024, MOST_LINES = 100000 };

const char description_help[] =
    "Each line of a description adds nodes that are alike. # starts a comment.\n"
    "  nodes=N           how many (1)\n"
    "  gpus=N            on each node (none)\n"
    "  ranks=N           on each node, which take its GPUs in turn (one for each GPU, or 1)\n"
    "  nvlink=N          NVLink joins a node's GPUs in groups of N (1)\n"
    "  peer-access=N     they can map each other in groups of N (as nvlink)\n"
    "  fabric=NAME       the NVLink domain that joins nodes (none)\n"
    "  network=KIND      infiniband, roce or other (other)\n"
    "  gpudirect-rdma    the network reaches the GPUs' memory\n"
    "  mps               MPS is running\n"
    "  cuda-aware-mpi    MPI takes device buffers\n"
    "  nvshmem           NVSHMEM is built in\n"
    "  hidden-gpus       a rank can neither see nor map any GPU but its own\n"
    "  no-mpi-threads    MPI lacks MPI_THREAD_MULTIPLE\n";

typedef enum {
    NODES,
    GPUS,
    RANKS,
    NVLINK,
    PEER_ACCESS,
    FABRIC,
    NETWORK,
    GPUDIRECT_RDMA,
    MPS,
    CUDA_AWARE_MPI,
    NVSHMEM,
    HIDDEN_GPUS,
    NO_MPI_THREADS,
    KEY_COUNT
} key;

static const struct {
    const char *name;
    bool has_value, needs_gpus;
} keys[KEY_COUNT] = {
    [NODES] = {"nodes", true, false},
    [GPUS] = {"gpus", true, false},
    [RANKS] = {"ranks", true, false},
    [NVLINK] = {"nvlink", true, true},
    [PEER_ACCESS] = {"peer-access", true, true},
    [FABRIC] = {"fabric", true, true},
    [NETWORK] = {"network", true, false},
    [GPUDIRECT_RDMA] = {"gpudirect-rdma", false, true},
    [MPS] = {"mps", false, true},
    [CUDA_AWARE_MPI] = {"cuda-aware-mpi", false, true},
    [NVSHMEM] = {"nvshmem", false, true},
    [HIDDEN_GPUS] = {"hidden-gpus", false, true},
    [NO_MPI_THREADS] = {"no-mpi-threads", false, false},
};

/* For each key its value, or "" if it takes none, or NULL if the line lacks it. */
typedef struct {
    const char *of[KEY_COUNT];
} settings;

static halo_status take_word(char *word, settings *given)
{
    char *value = strchr(word, '=');
    if (value) {
        *value++ = '\0';
    }
    int k = 0;
    while (k < KEY_COUNT && strcmp(word, keys[k].name) != 0) {
        k++;
    }
    if (k == KEY_COUNT) {
        return REFUSE("'%.40s' is not a setting; -help lists them", word);
    }
    if (given->of[k]) {
        return REFUSE("%s is given twice", word);
    }
    if (keys[k].has_value && (!value || !*value)) {
        return REFUSE("%s needs a value after '=', without spaces", word);
    }
    if (!keys[k].has_value && value) {
        return REFUSE("%s takes no value; write it alone, or leave it out", word);
    }
    given->of[k] = value ? value : "";
    return HALO_OK;
}

static halo_status take_count(const settings *given, key k, int fallback, int most, int *count)
{
    const char *text = given->of[k];
    *count = fallback;
    if (!text) {
        return HALO_OK;
    }
    char *end = NULL;
    const long value = strtol(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || value < 1 || value > most) {
        return REFUSE("%s is '%.40s', and not a number from 1 to %d", keys[k].name, text, most);
    }
    *count = (int)value;
    return HALO_OK;
}

static halo_status take_counts(const settings *given, node_group *g)
{
    const int most = MOST_DESCRIBED_RANKS;
    if (take_count(given, NODES, 1, most, &g->nodes) ||
        take_count(given, GPUS, 0, most, &g->gpus) ||
        take_count(given, RANKS, g->gpus ? g->gpus : 1, most, &g->ranks)) {
        return HALO_ERROR_ARGUMENT;
    }
    for (int k = 0; k < KEY_COUNT; k++) {
        if (given->of[k] && keys[k].needs_gpus && !g->gpus) {
            return REFUSE("%s needs gpus=N on the same line", keys[k].name);
        }
    }
    if (take_count(given, NVLINK, 1, g->gpus, &g->nvlink) ||
        take_count(given, PEER_ACCESS, g->nvlink, g->gpus, &g->peer_access)) {
        return HALO_ERROR_ARGUMENT;
    }
    return g->peer_access % g->nvlink == 0 || g->peer_access == g->gpus
               ? HALO_OK
               : REFUSE("peer-access=%d would split the groups of nvlink=%d", g->peer_access,
                        g->nvlink);
}

static halo_status take_info(const settings *given, halo_rank_info *info)
{
    const char *network = given->of[NETWORK] ? given->of[NETWORK] : "other";
    const char *fabric = given->of[FABRIC] ? given->of[FABRIC] : "";
    *info = (halo_rank_info){
        .network = strcmp(network, "infiniband") == 0 ? NETWORK_INFINIBAND
                   : strcmp(network, "roce") == 0     ? NETWORK_ROCE
                                                      : NETWORK_OTHER,
        .gpudirect_rdma = given->of[GPUDIRECT_RDMA],
        .time_sliced = !given->of[MPS],
        .misses_peer = given->of[HIDDEN_GPUS],
        .threads = !given->of[NO_MPI_THREADS],
        .cuda_aware = given->of[CUDA_AWARE_MPI],
        .nvshmem = given->of[NVSHMEM],
    };
    if (!info->network && strcmp(network, "other") != 0) {
        return REFUSE("network is '%.40s', and not infiniband, roce or other", network);
    }
    if (!info->network && info->gpudirect_rdma) {
        return REFUSE("gpudirect-rdma needs network=infiniband or network=roce");
    }
    if (snprintf(info->fabric, sizeof info->fabric, "%s", fabric) >= INFO_NAME_BYTES) {
        return REFUSE("the fabric's name is longer than %d bytes", INFO_NAME_BYTES - 1);
    }
    return HALO_OK;
}

static halo_status take_line(char *text, description *described)
{
    const char *blanks = " \t\r";
    char *rest = NULL;
    char *word = strtok_r(text, blanks, &rest);
    if (!word) {
        return HALO_OK;
    }
    settings given = {0};
    for (; word; word = strtok_r(NULL, blanks, &rest)) {
        if (take_word(word, &given)) {
            return HALO_ERROR_ARGUMENT;
        }
    }
    node_group group;
    if (take_counts(&given, &group) || take_info(&given, &group.info)) {
        return HALO_ERROR_ARGUMENT;
    }
    described->ranks += group.nodes * group.ranks;
    if (described->ranks > MOST_DESCRIBED_RANKS) {
        return REFUSE("this makes %d ranks, and at most %d can be described", described->ranks,
                      MOST_DESCRIBED_RANKS);
    }
    described->groups[described->group_count++] = group;
    return HALO_OK;
}

/* Without its comment. */
static halo_status read_line(FILE *file, char text[LINE_BYTES])
{
    int length = 0;
    for (int c = getc(file); c != EOF && c != '\n'; c = getc(file)) {
        if (iscntrl(c) && c != '\t' && c != '\r') {
            return REFUSE("byte 0x%02x is not text; a description is ASCII or UTF-8", c);
        }
        if (length == LINE_BYTES - 1) {
            return REFUSE("the line is longer than %d bytes", LINE_BYTES - 1);
        }
        text[length++] = (char)c;
    }
    text[length] = '\0';
    text[strcspn(text, "#")] = '\0';
    return HALO_OK;
}

static halo_status read_lines(FILE *file, description *described, int *line)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const size_t mark_bytes = sizeof byte_order_mark - 1;
    for (*line = 1; !feof(file) && !ferror(file); ++*line) {
        char text[LINE_BYTES] = "";
        if (*line > MOST_LINES) {
            return REFUSE("there are more than %d lines", MOST_LINES);
        }
        if (read_line(file, text)) {
            return HALO_ERROR_ARGUMENT;
        }
        const bool marked = strncmp(text, byte_order_mark, mark_bytes) == 0;
        if (take_line(text + (marked ? mark_bytes : 0), described)) {
            return HALO_ERROR_ARGUMENT;
        }
    }
    *line = 0;
    return ferror(file)       ? REFUSE("%s", strerror(errno))
           : described->ranks ? HALO_OK
                              : REFUSE("no nodes are described");
}

halo_status description_read(const char *path, description *described, int *line)
{
    *line = 0;
    FILE *file = fopen(path, "re");
    if (!file) {
        return REFUSE("%s", strerror(errno));
    }
    const halo_status status = read_lines(file, described, line);
    fclose(file);
    return status;
}

#include "model.h"

#include "choice.h"
#include "error.h"

#include <stdio.h>
#include <stdlib.h>

/* The info of a node's nth rank. The node's first rank is `first`. */
static halo_rank_info info_of(const node_group *group, halo_memory memory, int first, int nth)
{
    halo_rank_info info = group->info;
    if (memory == HALO_MEMORY_HOST) {
        return (halo_rank_info){.node = first,
                                .island = first,
                                .nvlink = first + nth,
                                .network = info.network,
                                .threads = info.threads};
    }
    const int gpu = nth % group->gpus;
    snprintf(info.gpu, sizeof info.gpu, "%d", gpu);
    info.node = first;
    info.misses_peer &= group->gpus > 1 && group->ranks > 1;
    info.island = first + gpu - (info.misses_peer ? 0 : gpu % group->peer_access);
    info.nvlink = first + gpu - (info.misses_peer ? 0 : gpu % group->nvlink);
    info.time_sliced &= gpu + group->gpus < group->ranks;
    return info;
}

static void place_ranks(const description *described, topology *found)
{
    int hosts = 0;
    for (int g = 0; g < described->group_count; g++) {
        const node_group *group = &described->groups[g];
        for (int node = 0; node < group->nodes; node++, hosts++) {
            for (int nth = 0; nth < group->ranks; nth++) {
                halo_rank_info *info = &found->rank_infos[found->ranks + nth];
                *info = info_of(group, found->memory, found->ranks, nth);
                snprintf(info->host, sizeof info->host, "node%d", hosts);
            }
            found->ranks += group->ranks;
        }
    }
}

static bool all_have_gpus(const description *described)
{
    bool all = true;
    for (int g = 0; g < described->group_count; g++) {
        all &= described->groups[g].gpus > 0;
    }
    return all;
}

static halo_status choose(const halo_options *options, topology *found)
{
    const halo_status status =
        halo_choose(found->rank_infos, found->ranks, options, &found->choice);
    if (status != HALO_OK) {
        return status;
    }
    for (int a = 0; a < found->ranks; a++) {
        for (int b = 0; b < found->ranks; b++) {
            found->maps[a * found->ranks + b] =
                halo_choice_maps(&found->choice, &found->rank_infos[a], &found->rank_infos[b]);
        }
    }
    return HALO_OK;
}

halo_status topology_of_description(const description *described, request wanted, topology *found)
{
    if (wanted.options.memory == HALO_MEMORY_DEVICE && !all_have_gpus(described)) {
        const char *lack = "the description has a node without a GPU";
        if (!wanted.any_memory) {
            return HALO_FAIL(HALO_ERROR_UNAVAILABLE, "%s", lack);
        }
        snprintf(found->why_host_memory, sizeof found->why_host_memory, "%s", lack);
        wanted.options.memory = HALO_MEMORY_HOST;
    }
    const size_t ranks = (size_t)described->ranks;
    found->memory = wanted.options.memory;
    found->rank_infos = calloc(ranks, sizeof *found->rank_infos);
    found->maps = calloc(ranks * ranks, sizeof *found->maps);
    if (!found->rank_infos || !found->maps) {
        return halo_allocated(false);
    }
    place_ranks(described, found);
    return choose(&wanted.options, found);
}

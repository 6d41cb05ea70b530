#include "parallel/gpu_count.h"

#include <stdio.h>

/* With fewer atoms a GPU that NVLink joins to the others mostly waits for their exchanges. This is
 * from the model in docs/scaling.md, with PME or without. */
enum { LEAST_ATOMS = 70000 };

/* An exchange over PCIe takes about twice as long to start, and has a tenth of the bandwidth.
 * Through the host it takes two copies and a message. */
static const struct {
    int more_atoms;
    const char *words;
} links[] = {[LINK_HOST] = {12, "without peer access"},
             [LINK_PCIE] = {4, "over PCIe"},
             [LINK_NVLINK] = {1, "with NVLink"}};

/* Of a step on one H100, for a large system. */
static const double seconds_per_atom = 1e-9;
/* More GPUs save about half of a run's time, and take a few seconds to start. */
static const double least_seconds = 10;

static gpu_choice choice_of(int count, int of, const char *cause)
{
    gpu_choice choice = {.count = count};
    snprintf(choice.reason, sizeof choice.reason, "%d of %d GPUs, as %s", count, of, cause);
    return choice;
}

gpu_choice gpu_count_one(int of, const char *cause)
{
    return choice_of(1, of, cause);
}

static int least_atoms(gpu_link link)
{
    return LEAST_ATOMS * links[link].more_atoms;
}

static gpu_choice limited_by_size(int count, int of, gpu_link link)
{
    char cause[128];
    snprintf(cause, sizeof cause, "each needs about %d atoms to pay %s", least_atoms(link),
             links[link].words);
    return choice_of(count, of, cause);
}

static bool is_short(const gpu_demand *demand)
{
    return demand->steps * demand->atoms * seconds_per_atom < least_seconds ||
           (demand->max_seconds > 0 && demand->max_seconds < least_seconds);
}

/* The slowest link among the GPUs sets the pace for all. */
static gpu_choice choose_for_long_run(const gpu_supply *supply, const gpu_demand *demand)
{
    gpu_link worst = LINK_NVLINK;
    for (int count = 1; count < supply->count; count++) {
        worst = supply->links[count] < worst ? supply->links[count] : worst;
        if (worst == LINK_UNLIKE) {
            return choice_of(count, supply->count, "the next is of another model");
        }
        if (demand->atoms / (count + 1) < least_atoms(worst)) {
            return limited_by_size(count, supply->count, worst);
        }
        if (count >= supply->cpus) {
            return choice_of(count, supply->count, "each needs a core");
        }
    }
    return limited_by_size(supply->count, supply->count, worst);
}

gpu_choice gpu_count_choose(const gpu_supply *supply, const gpu_demand *demand)
{
    const gpu_choice choice = choose_for_long_run(supply, demand);
    return choice.count > 1 && is_short(demand)
               ? gpu_count_one(supply->count, "the run is too short to pay for starting more")
               : choice;
}

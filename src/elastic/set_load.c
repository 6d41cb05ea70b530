#include "elastic/set_load.h"

/* With fewer atoms on each, more GPUs would be partly idle. */
static const double atoms_that_fill_a_gpu = 100000;

/* So that a sum of shares which is a whole number is not rounded up. */
static const double rounding = 1e-9;

static double share_of_rank(const placed_run *run, set_capacity capacity)
{
    const double of_place =
        capacity.on_gpu ? fmin((double)run->atoms / atoms_that_fill_a_gpu, 1) : 1;
    return of_place / capacity.places;
}

set_load set_load_of(const placed_run *runs, int count, set_capacity capacity)
{
    set_load load = {count, .are_coupled = count > 0};
    double total = 0;
    double on_rank = 0;
    bool any_is_crowded = false;
    for (const placed_run *run = runs; run < runs + count; run++) {
        const bool is_first = run == runs || run->rank != run[-1].rank;
        const double share = share_of_rank(run, capacity);
        total += share;
        on_rank = is_first ? share : on_rank + share;
        any_is_crowded |= on_rank > 1 + rounding;
        load.busy_ranks += is_first;
        load.are_coupled &= run->is_coupled;
    }
    load.filled_ranks = (int)ceil(total - rounding);
    load.is_uneven = any_is_crowded && load.busy_ranks < capacity.ranks;
    return load;
}

static int divide_up(int count, int parts)
{
    return (count + parts - 1) / parts;
}

/* Coupled runs go at the pace of the rank that has the most. */
int set_load_fit(const set_load *load, int nodes, int ranks_per_node)
{
    const int ranks = int_max(int_min(nodes * ranks_per_node, load->filled_ranks), 1);
    const int needed =
        load->are_coupled ? divide_up(load->runs, divide_up(load->runs, ranks)) : ranks;
    return divide_up(needed, ranks_per_node);
}

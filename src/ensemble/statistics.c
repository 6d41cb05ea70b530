#include "ensemble/statistics.h"

#include <math.h>
#include <string.h>

/* The first numbers say what the rest are of. */
enum { SAVED_REPLICAS, SAVED_AMONG_NEIGHBOURS, SAVED_ATTEMPTS, SAVED_ORDER = SAVED_ATTEMPTS + 2 };

exchange_statistics statistics_create(int replicas, bool among_neighbours, arena *pool)
{
    const int count = SAVED_ORDER + replicas * (1 + (among_neighbours ? 2 : replicas));
    double *numbers = ARENA_NEW(pool, double, count);
    exchange_statistics s = {replicas, count, numbers, numbers + SAVED_ATTEMPTS,
                             .order = numbers + SAVED_ORDER};
    numbers[SAVED_REPLICAS] = replicas;
    numbers[SAVED_AMONG_NEIGHBOURS] = among_neighbours;
    for (int i = 0; i < replicas; i++) {
        s.order[i] = i;
    }
    if (among_neighbours) {
        s.probability_sums = s.order + replicas;
        s.exchanges = s.probability_sums + replicas;
    } else {
        s.moves = s.order + replicas;
    }
    return s;
}

void statistics_resume(const exchange_statistics *s, const double *saved, int count)
{
    if (count == s->count && saved[SAVED_REPLICAS] == s->numbers[SAVED_REPLICAS] &&
        saved[SAVED_AMONG_NEIGHBOURS] == s->numbers[SAVED_AMONG_NEIGHBOURS]) {
        memcpy(s->numbers, saved, (size_t)count * sizeof *saved);
    }
}

/* Each place follows its source's chain past the places that have been filled already. */
static void permute(double *values, const int *sources, int count)
{
    for (int i = 0; i < count; i++) {
        int from = sources[i];
        while (from < i) {
            from = sources[from];
        }
        const double own = values[i];
        values[i] = values[from];
        values[from] = own;
    }
}

void statistics_add(const exchange_statistics *s, const exchange_attempt *attempt, int parity)
{
    s->attempts[parity]++;
    permute(s->order, attempt->sources, s->replicas);
    for (int i = 0; i < s->replicas; i++) {
        if (s->moves) {
            s->moves[i * s->replicas + attempt->sources[i]]++;
        } else if (attempt->probabilities[i] >= 0) {
            s->probability_sums[i] += attempt->probabilities[i];
            s->exchanges[i] += attempt->sources[i] != i;
        }
    }
}

static double count_moves(const exchange_statistics *s, int to, int from)
{
    if (s->moves) {
        return s->moves[to * s->replicas + from];
    }
    const double down = s->exchanges[from];
    const double up = from + 1 < s->replicas ? s->exchanges[from + 1] : 0;
    return to == from       ? s->attempts[0] + s->attempts[1] - down - up
           : to == from - 1 ? down
           : to == from + 1 ? up
                            : 0;
}

double statistics_transition(const exchange_statistics *s, int i, int k)
{
    return (count_moves(s, i, k) + count_moves(s, k, i)) /
           (2 * fmax(s->attempts[0] + s->attempts[1], 1));
}

#include "ensemble/repl_lines.h"

#include <inttypes.h>
#include <math.h>

void repl_lines_start(FILE *log, const ladder *set)
{
    const replica_profile *all = set->profiles;
    const ladder_kind differs = profiles_ladder(all, set->count);
    fprintf(log, "Initializing Replica Exchange\nRepl  There are %d replicas:\n", set->count);
    if (set->counts_work) {
        fputs("Repl  Using Constant Pressure REMD.\n", log);
    }
    if (set->between_hamiltonians) {
        fputs("\nReplica exchange between Hamiltonians\n", log);
    }
    if (differs.temperature || differs.lambda) {
        fprintf(log, "\nReplica exchange in %s\n",
                !differs.lambda       ? "temperature"
                : differs.temperature ? "temperature and lambda state"
                                      : "lambda");
    }
    for (int i = 0; i < set->count && differs.temperature; i++) {
        fprintf(log, " %5.1f%s", all[i].temperature, i == set->count - 1 ? "\n" : "");
    }
    for (int i = 0; i < set->count && differs.lambda; i++) {
        fprintf(log, " %*d%s", differs.temperature ? 5 : 3, all[i].lambda_state,
                i == set->count - 1 ? "\n" : "");
    }
    for (int i = 0; i < set->count && set->counts_work; i++) {
        fprintf(log, "%s %5.2f", i == 0 ? "\nRepl  p" : "", all[i].pressure);
    }
    fprintf(log,
            "\nReplica exchange interval: %d\n\nReplica random seed: %d\n"
            "Replica exchange information below: ex and x = exchange, pr = probability\n\n",
            set->interval, set->seed);
}

/* `sources` is NULL for a heading. */
static void print_replicas(FILE *log, const char *label, int count, const int *sources)
{
    fprintf(log, "Repl %2s  0", label);
    for (int i = 1; i < count; i++) {
        fprintf(log, " %c %2d", sources && sources[i] < i ? 'x' : ' ', i);
    }
    fputc('\n', log);
}

/* In three characters, or none if it is negative. */
static void print_probability(FILE *log, double probability)
{
    const long hundredths = lround(100 * probability);
    if (probability < 0 || hundredths == 100) {
        fputs(probability < 0 ? "     " : "  1.0", log);
    } else {
        fprintf(log, "  .%02ld", hundredths);
    }
}

static void print_neighbours(FILE *log, const ladder *set, const exchange_attempt *attempt)
{
    for (int i = int_max(set->index, 1); i <= set->index + 1 && i < set->count; i++) {
        if (attempt->probabilities[i] >= 0) {
            const reduced_potential change = metropolis_change(attempt, i - 1, i);
            fprintf(log, "Repl %d <-> %d  dE_term = %10.3e (kT)\n", i - 1, i, change.energy);
            if (set->counts_work) {
                fprintf(log, "  dpV = %10.3e  d = %10.3e\n", change.work,
                        change.energy + change.work);
            }
        }
    }
    print_replicas(log, "ex", set->count, attempt->sources);
    fputs("Repl pr ", log);
    for (int i = 1; i < set->count; i++) {
        print_probability(log, attempt->probabilities[i]);
    }
}

static void print_permutation(FILE *log, const exchange_attempt *attempt, const double *order)
{
    fputs("\nAccepted Exchanges:   ", log);
    for (int i = 0; i < attempt->count; i++) {
        fprintf(log, "%d ", attempt->sources[i]);
    }
    fputs("\nOrder After Exchange: ", log);
    for (int i = 0; i < attempt->count; i++) {
        fprintf(log, "%.0f ", order[i]);
    }
}

void repl_lines_attempt(FILE *log, const ladder *set, int64_t step, double time,
                        const exchange_attempt *attempt, const exchange_statistics *so_far)
{
    fprintf(log, "Replica exchange at step %" PRId64 " time %.5f\n", step, time);
    if (so_far->moves) {
        print_permutation(log, attempt, so_far->order);
    } else {
        print_neighbours(log, set, attempt);
    }
    fputs("\n\n", log);
}

/* Of sums for each pair of neighbours. */
static void print_sums(FILE *log, const exchange_statistics *s, const char *title,
                       const double *sums, bool as_means)
{
    fprintf(log, "Repl  %s:\n", title);
    print_replicas(log, "", s->replicas, NULL);
    fputs("Repl    ", log);
    for (int i = 1; i < s->replicas; i++) {
        if (as_means) {
            print_probability(log, sums[i] / fmax(s->attempts[i % 2], 1));
        } else {
            fprintf(log, " %4.0f", sums[i]);
        }
    }
    fputc('\n', log);
}

void repl_lines_end(FILE *log, const exchange_statistics *s)
{
    fputs("\nReplica exchange statistics\n", log);
    if (!s->moves) {
        fprintf(log, "Repl  %.0f attempts, %.0f odd, %.0f even\n", s->attempts[0] + s->attempts[1],
                s->attempts[1], s->attempts[0]);
        print_sums(log, s, "average probabilities", s->probability_sums, true);
        print_sums(log, s, "number of exchanges", s->exchanges, false);
        print_sums(log, s, "average number of exchanges", s->exchanges, true);
        fputc('\n', log);
    }
    fprintf(log, "\nRepl%*sEmpirical Transition Matrix\nRepl", 4 * s->replicas, "");
    for (int i = 0; i < s->replicas; i++) {
        fprintf(log, "%8d", i + 1);
    }
    for (int i = 0; i < s->replicas; i++) {
        fputs("\nRepl", log);
        for (int k = 0; k < s->replicas; k++) {
            fprintf(log, "%8.4f", statistics_transition(s, i, k));
        }
        fprintf(log, "%3d", i);
    }
    fputs("\n\n", log);
}

/* Prints the tables of the simulation in docs/elastic-simulation.md. */
#include "base/memory.h"
#include "simulation.h"

#include <stdlib.h>
#include <string.h>

static const char USAGE[] =
    "usage: elastic_simulation TABLE [-cost SECONDS] [-target E] [-seeds N]\n"
    "       elastic_simulation TABLE [-cost SECONDS] [-target E] -trace PATTERN [-seed N]\n"
    "A trace has the events of one elastic simulation, on the table's first network.\n";

enum { MOST_SEEDS = 100 };
enum { SMALL, MEDIUM, LARGE, ELASTIC, ALLOCATIONS };

static const pattern PATTERNS[] = {
    {"Idle", 1, 0}, {"Light", 4, 0.25}, {"Heavy", 16, 0.25}, {"Saturated", 48, 0.25}};
static const int FIXED_SIZES[] = {[SMALL] = 1, [MEDIUM] = 4, [LARGE] = MOST_NODES};
static const double HIGHER_COSTS[] = {30, 120, 600};

typedef struct {
    double cost, target, seeds, seed;
    const pattern *traced;
} options;

/* All the simulations of one pattern on one network. */
typedef struct {
    const network *net;
    const pattern *bursts;
    int seeds;
    results by_allocation[ALLOCATIONS][MOST_SEEDS];
    results by_cost[LENGTH(HIGHER_COSTS)][MOST_SEEDS];
} study;

static policy_settings settings_of(int allocation, const options *chosen)
{
    const bool fixed = allocation != ELASTIC;
    return (policy_settings){FIXED_SIZES[fixed ? allocation : SMALL],
                             FIXED_SIZES[fixed ? allocation : LARGE], chosen->target};
}

static void carry_out(study *s, const options *chosen, workload *load)
{
    for (int seed = 0; seed < s->seeds; seed++) {
        workload_draw(s->bursts, s->net, seed, load);
        for (int i = 0; i < ALLOCATIONS; i++) {
            s->by_allocation[i][seed] =
                simulation_run(load, settings_of(i, chosen), chosen->cost, NULL);
        }
        for (int i = 0; i < LENGTH(HIGHER_COSTS); i++) {
            s->by_cost[i][seed] =
                simulation_run(load, settings_of(ELASTIC, chosen), HIGHER_COSTS[i], NULL);
        }
    }
}

typedef struct {
    double mean, error; /* the standard error */
} estimate;

/* With a base, of the change from it in per cent, seed by seed. */
static estimate estimate_of(const results *found, const results *base, int seeds, figure which)
{
    double sum = 0;
    double squares = 0;
    for (int seed = 0; seed < seeds; seed++) {
        double value = found[seed].of[which];
        value = base ? 100 * (value / base[seed].of[which] - 1) : value;
        sum += value;
        squares += value * value;
    }
    const double mean = sum / seeds;
    return (estimate){mean, sqrt(fmax(squares / seeds - mean * mean, 0) / (seeds - 1))};
}

static void print_allocations(const study *s)
{
    const struct {
        double unit;
        int digits;
    } columns[FIGURES] = {[NODE_HOURS] = {1, 1},
                          [WAIT] = {60, 0},
                          [SOLUTION] = {60, 0},
                          [RESIZES] = {1, 1},
                          [OTHERS_WAIT] = {60, 0}};
    for (int i = 0; i < ALLOCATIONS; i++) {
        if (i == 0) {
            printf("| %s | %s | %d |", s->net->name, s->bursts->name, FIXED_SIZES[i]);
        } else if (i == ELASTIC) {
            printf("| | | Elastic |");
        } else {
            printf("| | | %d |", FIXED_SIZES[i]);
        }
        for (int which = 0; which < FIGURES; which++) {
            const estimate e = estimate_of(s->by_allocation[i], NULL, s->seeds, (figure)which);
            const double unit = columns[which].unit;
            const int digits = columns[which].digits;
            if (e.mean > 0) {
                printf(" %.*f ± %.*f", digits, unit * e.mean, digits, unit * e.error);
            }
            printf(" |");
        }
        printf("\n");
    }
}

/* Bold where the aim is met. */
static void print_changes(const study *s, const results *elastic, int against)
{
    const estimate hours = estimate_of(elastic, s->by_allocation[against], s->seeds, NODE_HOURS);
    const estimate time = estimate_of(elastic, s->by_allocation[against], s->seeds, SOLUTION);
    const char *bold = against == LARGE && hours.mean <= -25 && time.mean <= 0 ? "**" : "";
    printf(" %s%+.0f ± %.0f, %+.0f ± %.0f%s |", bold, hours.mean, hours.error, time.mean,
           time.error, bold);
}

static void print_break_even(const study *studies, int count, double cost)
{
    printf("\n| Network | Pattern | %g s |", cost);
    for (int i = 0; i < LENGTH(HIGHER_COSTS); i++) {
        printf(" %g s |", HIGHER_COSTS[i]);
    }
    printf(" %g s, against %d nodes |\n|---|---|---|", cost, FIXED_SIZES[MEDIUM]);
    for (int i = 0; i < LENGTH(HIGHER_COSTS); i++) {
        printf("---|");
    }
    printf("---|\n");
    for (const study *s = studies; s < studies + count; s++) {
        printf("| %s | %s |", s->net->name, s->bursts->name);
        print_changes(s, s->by_allocation[ELASTIC], LARGE);
        for (int i = 0; i < LENGTH(HIGHER_COSTS); i++) {
            print_changes(s, s->by_cost[i], LARGE);
        }
        print_changes(s, s->by_allocation[ELASTIC], MEDIUM);
        printf("\n");
    }
}

static void print_tables(const scaling_table *table, const options *chosen, workload *load)
{
    const int count = table->count * LENGTH(PATTERNS);
    study *studies = memory_alloc((size_t)count, sizeof *studies);
    printf("| Network | Pattern | Nodes | Node-hours | Wait (min) | Time to solution (min) "
           "| Resizes | Others' wait (min) |\n|---|---|---|---|---|---|---|---|\n");
    for (int i = 0; i < count; i++) {
        studies[i].net = &table->networks[i / LENGTH(PATTERNS)];
        studies[i].bursts = &PATTERNS[i % LENGTH(PATTERNS)];
        studies[i].seeds = (int)chosen->seeds;
        carry_out(&studies[i], chosen, load);
        print_allocations(&studies[i]);
    }
    print_break_even(studies, count, chosen->cost);
    memory_free(studies);
}

static bool parse_option(const char *name, const char *value, options *chosen)
{
    const struct {
        const char *name;
        double *value, least, most;
    } numbers[] = {{"-cost", &chosen->cost, 0, HOUR},
                   {"-target", &chosen->target, 0, 1},
                   {"-seeds", &chosen->seeds, 2, MOST_SEEDS},
                   {"-seed", &chosen->seed, 0, MOST_SEEDS}};
    for (int i = 0; i < LENGTH(numbers); i++) {
        if (strcmp(name, numbers[i].name) == 0) {
            char *end = NULL;
            const double number = *numbers[i].value = strtod(value, &end);
            return end > value && !*end && number >= numbers[i].least && number <= numbers[i].most;
        }
    }
    for (int i = 0; i < LENGTH(PATTERNS); i++) {
        if (strcmp(name, "-trace") == 0 && strcmp(value, PATTERNS[i].name) == 0) {
            chosen->traced = &PATTERNS[i];
            return true;
        }
    }
    return false;
}

int main(int argc, char **argv)
{
    options chosen = {.cost = 1.3, .target = 0.8, .seeds = 10};
    bool understood = argc % 2 == 0;
    for (int i = 2; understood && i < argc; i += 2) {
        understood = parse_option(argv[i], argv[i + 1], &chosen);
    }
    if (!understood) {
        fputs(USAGE, stderr);
        return 2;
    }
    scaling_table table;
    if (!scaling_read(argv[1], &table)) {
        fprintf(stderr, "%s is not a table from bench/scaling_model.py --table\n", argv[1]);
        return 2;
    }
    workload *load = memory_alloc(1, sizeof *load);
    if (chosen.traced) {
        workload_draw(chosen.traced, &table.networks[0], (int)chosen.seed, load);
        const results means =
            simulation_run(load, settings_of(ELASTIC, &chosen), chosen.cost, stdout);
        printf("means %.17g %.17g %.17g %.17g\n", means.of[NODE_HOURS], means.of[WAIT],
               means.of[SOLUTION], means.of[RESIZES]);
    } else {
        print_tables(&table, &chosen, load);
    }
    memory_free(load);
    return 0;
}

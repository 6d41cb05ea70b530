#include "workload.h"

#include <stdlib.h>

enum {
    BURST_GAP = 4 * HOUR, /* on average */
    BURST_LENGTH = 300,
    SHORTEST_RUN = HOUR, /* on one node */
    LONGEST_RUN = 8 * HOUR,
    SHORTEST_OTHER = 600,
    LONGEST_OTHER = 2 * HOUR,
    OTHER_SIZES = 5, /* 1, 2, 4, 8 and 16 nodes */
};

static double log_uniform(random_stream *stream, double low, double high)
{
    return low * pow(high / low, random_uniform(stream));
}

static double exponential(random_stream *stream, double mean)
{
    return -mean * log(random_uniform(stream));
}

static int by_arrival(const void *a, const void *b)
{
    const double first = ((const submission *)a)->arrival;
    const double second = ((const submission *)b)->arrival;
    return (first > second) - (first < second);
}

/* They come at a steady rate, until `end`. */
static void draw_others(double share, double end, random_stream *stream, workload *load)
{
    const double nodes = (double)((1 << OTHER_SIZES) - 1) / OTHER_SIZES;
    const double duration =
        (LONGEST_OTHER - SHORTEST_OTHER) / log((double)LONGEST_OTHER / SHORTEST_OTHER);
    const double gap = nodes * duration / (share * CLUSTER_NODES);
    double now = exponential(stream, gap);
    while (now < end && load->count < MOST_JOBS) {
        submission *job = &load->jobs[load->count++];
        *job = (submission){.arrival = now};
        job->nodes = 1 << (int)(OTHER_SIZES * random_uniform(stream));
        job->duration = log_uniform(stream, SHORTEST_OTHER, LONGEST_OTHER);
        now += exponential(stream, gap);
    }
}

void workload_draw(const pattern *bursts, const network *net, int seed, workload *load)
{
    /* The engine's purposes mean nothing here: the index tells the streams apart. */
    random_stream stream = random_start(seed, 0, RANDOM_THERMOSTAT, RUNS);
    double burst = BURST_GAP; /* by when the other users have filled their share */
    for (int i = 0; i < RUNS; i++) {
        burst += i > 0 && i % bursts->burst == 0 ? exponential(&stream, BURST_GAP) : 0;
        submission *run = &load->jobs[i];
        *run = (submission){.arrival = burst + BURST_LENGTH * random_uniform(&stream),
                            .system = &net->systems[i % net->count],
                            .noise = random_start(seed, 0, RANDOM_THERMOSTAT, i)};
        run->steps = run->system->speed[1] * log_uniform(&stream, SHORTEST_RUN, LONGEST_RUN);
    }
    load->count = RUNS;
    if (bursts->others > 0) {
        draw_others(bursts->others, burst + BURST_GAP, &stream, load);
    }
    qsort(load->jobs, (size_t)load->count, sizeof *load->jobs, by_arrival);
}

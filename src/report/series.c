#include "report/series.h"

#include <float.h>

bool series_accepts(double value)
{
    return fabs(value) <= FLT_MAX;
}

static series_bin merge(series_bin a, series_bin b)
{
    series_bin both = a.weight > 0 ? a : b;
    if (a.weight > 0 && b.weight > 0) {
        both.low = fmin(a.low, b.low);
        both.high = fmax(a.high, b.high);
        both.weight = a.weight + b.weight;
        both.mean = a.mean + (b.mean - a.mean) * (b.weight / both.weight);
    }
    both.begin = a.begin;
    both.end = b.end;
    return both;
}

void series_add(series *s, double begin, double end, double value)
{
    series_bin one = {.begin = begin, .end = end};
    if (series_accepts(value)) {
        one = (series_bin){begin, end, value, value, value, end > begin ? end - begin : 1};
    } else {
        s->non_finite++;
    }
    if (s->values >> s->merges == SERIES_BINS) {
        s->merges++;
        s->count = SERIES_BINS / 2;
        for (int i = 0; i < s->count; i++) {
            s->bins[i] = merge(s->bins[2 * i], s->bins[2 * i + 1]);
        }
    }
    if (s->values++ >> s->merges == s->count) {
        s->bins[s->count++] = one;
    } else {
        s->bins[s->count - 1] = merge(s->bins[s->count - 1], one);
    }
}

series_bin series_whole(const series *s)
{
    series_bin whole = s->bins[0];
    for (int i = 1; i < s->count; i++) {
        whole = merge(whole, s->bins[i]);
    }
    return whole;
}

void series_renumber(series *s)
{
    for (int i = 0; i < s->count; i++) {
        s->bins[i].begin = ldexp(i, s->merges);
        s->bins[i].end = fmin(ldexp(i + 1, s->merges), (double)s->values) - 1;
    }
}

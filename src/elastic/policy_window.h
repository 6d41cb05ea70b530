/* The latest values of a figure that disturbances lower, and never raise. */
#ifndef SUNDOG_ELASTIC_POLICY_WINDOW_H
#define SUNDOG_ELASTIC_POLICY_WINDOW_H

/* Five minutes of the usual samples. With half as many, bursts often fill most of a window. */
enum { POLICY_WINDOW = 31 };

/* Starts as {0}. */
typedef struct {
    int count, next;
    double ring[POLICY_WINDOW], sorted[POLICY_WINDOW];
} policy_window;

/* The value must not be NaN. */
void policy_window_add(policy_window *w, double value);

/* The upper quartile, rounded down to a value: the middle one of three. 0 if there is none. */
double policy_window_typical(const policy_window *w);

#endif

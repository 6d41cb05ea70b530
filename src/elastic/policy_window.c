#include "elastic/policy_window.h"

void policy_window_add(policy_window *w, double value)
{
    /* The gap that the oldest value leaves, or else one at the end, moves to the new one's place.
     */
    int gap = 0;
    if (w->count < POLICY_WINDOW) {
        gap = w->count++;
    } else {
        while (w->sorted[gap] < w->ring[w->next]) {
            gap++;
        }
    }
    for (; gap > 0 && w->sorted[gap - 1] > value; gap--) {
        w->sorted[gap] = w->sorted[gap - 1];
    }
    for (; gap + 1 < w->count && w->sorted[gap + 1] < value; gap++) {
        w->sorted[gap] = w->sorted[gap + 1];
    }
    w->sorted[gap] = value;
    w->ring[w->next] = value;
    w->next = (w->next + 1) % POLICY_WINDOW;
}

double policy_window_typical(const policy_window *w)
{
    return w->count > 0 ? w->sorted[3 * (w->count - 1) / 4] : 0;
}

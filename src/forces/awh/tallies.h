/* Sums and minima over a grid. Each team leaves its own in one pass, and in a later pass every team
 * combines them all, so their order is fixed. These calls are for whole teams. */
#ifndef SUNDOG_FORCES_AWH_TALLIES_H
#define SUNDOG_FORCES_AWH_TALLIES_H

#include "base/team.h"
#include "forces/awh/arguments.h"

/* One team's share of a bias. */
typedef struct {
    const bias_tables *b;
    awh_point *points;
    int team, first, end;
} grid_share;

/* It is empty for a team that the bias has no use for. */
STAGE_CODE grid_share share_of(const awh_arguments *a, int item)
{
    const bias_tables *b = &a->biases[item / a->most_teams];
    const int team = item % a->most_teams;
    const int each = int_ceil_div(b->grid.points, b->teams);
    const grid_share share = {b, b->history.points, team, int_min(team * each, b->grid.points),
                              int_min((team + 1) * each, b->grid.points)};
    return share;
}

STAGE_CODE void tally_leave(const grid_share *s, tally_kind kind, double of_team)
{
    if (team_lane() == 0) {
        s->b->tallies[(int)kind * s->b->teams + s->team] = of_team;
    }
}

STAGE_CODE void tally_leave_sum(const grid_share *s, tally_kind kind, double own)
{
    tally_leave(s, kind, team_total_wide(own));
}

STAGE_CODE void tally_leave_least(const grid_share *s, tally_kind kind, double own)
{
    tally_leave(s, kind, team_least_wide(own));
}

STAGE_CODE double tally_sum(const grid_share *s, tally_kind kind)
{
    double sum = 0;
    TEAM_FOR (team, 0, s->b->teams) {
        sum += s->b->tallies[(int)kind * s->b->teams + team];
    }
    return team_total_wide(sum);
}

STAGE_CODE double tally_least(const grid_share *s, tally_kind kind)
{
    double least = INFINITY;
    TEAM_FOR (team, 0, s->b->teams) {
        least = fmin(least, s->b->tallies[(int)kind * s->b->teams + team]);
    }
    return team_least_wide(least);
}

#endif

#include "shell.h"

#include <stdlib.h>

static const double depth = 0.356; /* of the halo, in cells */

static int rank_towards(const shell *s, int zone, int sign)
{
    int rank = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int ranks = s->ranks[axis];
        rank = rank * ranks + (s->place[axis] + sign * (zone >> axis & 1) + ranks) % ranks;
    }
    return rank;
}

static int zone_size(const shell *s, int zone)
{
    return s->zone_start[zone + 1] - s->zone_start[zone];
}

static void size_zones(shell *s, int ghosts)
{
    const double home = ghosts / ((1 + depth) * (1 + depth) * (1 + depth) - 1);
    const int corner = (int)(home * depth * depth * depth);
    const int edge = (int)(home * depth * depth);
    const int faces = ghosts - 3 * edge - corner;
    s->owned = s->zone_start[1] = (int)home + 8;
    for (int zone = 1; zone < ZONES; zone++) {
        const int axes = __builtin_popcount((unsigned)zone);
        const int size = axes == 3 ? corner : axes == 2 ? edge : (faces + zone / 2) / 3;
        s->zone_start[zone + 1] = s->zone_start[zone] + size;
    }
}

/* For each owned entry, a bit for each face that it is near, so that the zones get their sizes. */
static unsigned char *place_entries(const shell *s)
{
    unsigned char *near = harness_host_alloc((size_t)s->owned, 1);
    int exactly[ZONES] = {0};
    int placed = 0;
    for (int zone = ZONES - 1; zone > 0; zone--) {
        exactly[zone] = zone_size(s, zone);
        for (int more = zone + 1; more < ZONES; more++) {
            exactly[zone] -= (more & zone) == zone ? exactly[more] : 0;
        }
        for (int k = 0; k < exactly[zone]; k++) {
            near[placed++] = (unsigned char)zone;
        }
    }
    unsigned seed = 1;
    for (int i = s->owned - 1; i > 0; i--) {
        const int other = rand_r(&seed) % (i + 1);
        const unsigned char kept = near[i];
        near[i] = near[other];
        near[other] = kept;
    }
    return near;
}

static void list_zones(shell *s, bool scattered)
{
    unsigned char *near = place_entries(s);
    for (int zone = 0; zone < ZONES; zone++) {
        s->lists[zone] = harness_host_alloc((size_t)zone_size(s, zone), sizeof(int));
        for (int i = 0, listed = 0; listed < zone_size(s, zone); i++) {
            if (!scattered || (near[i] & zone) == zone) {
                s->lists[zone][listed++] = i;
            }
        }
    }
    free(near);
}

/* The zones from `zone` up to `end` arrive together, from the rank that is `zone` above. */
static void add_link(shell *s, int pulse, int zone, int end, const int *indices, bool rewritable)
{
    const int count = s->zone_start[end] - s->zone_start[zone];
    s->exports[s->pattern.export_count++] =
        (halo_export){.rank = rank_towards(s, zone, -1),
                      .pulse = pulse,
                      .entries = {.count = count, .indices = indices},
                      .capacity = rewritable ? count : 0};
    s->imports[s->pattern.import_count++] =
        (halo_import){rank_towards(s, zone, 1), pulse, {count, .first = s->zone_start[zone]}};
}

/* Each zone is a part of the one that lacks its highest bit. */
static void list_forwarded(shell *s)
{
    int *next = s->forwarded =
        harness_host_alloc((size_t)(s->zone_start[ZONES] - s->owned), sizeof(int));
    for (int zone = 1; zone < ZONES; zone++) {
        const int source = zone - (zone >= 4 ? 4 : zone >= 2 ? 2 : 1);
        for (int k = 0, found = 0; found < zone_size(s, zone); k++) {
            if (s->lists[source][k] == s->lists[zone][found]) {
                *next++ = s->zone_start[source] + k;
                found++;
            }
        }
    }
}

void shell_make(shell *s, const harness *h, halo_route route, int ghosts, bool scattered)
{
    *s = (shell){.pattern = {.exports = s->exports, .imports = s->imports}};
    MPI_Dims_create(h->ranks, 3, s->ranks);
    for (int axis = 2, rest = h->rank; axis >= 0; rest /= s->ranks[axis--]) {
        s->place[axis] = rest % s->ranks[axis];
    }
    size_zones(s, ghosts);
    list_zones(s, scattered);
    list_forwarded(s);
    s->pattern.entries = s->zone_start[ZONES];
    for (int pulse = 0; route == HALO_ROUTE_PULSES && pulse < 3; pulse++) {
        const int zone = 1 << pulse;
        add_link(s, pulse, zone, 2 * zone, s->forwarded + s->zone_start[zone] - s->owned,
                 scattered);
    }
    for (int zone = 1; route != HALO_ROUTE_PULSES && zone < ZONES; zone++) {
        add_link(s, 0, zone, zone + 1, s->lists[zone], scattered);
    }
}

void shell_free(shell *s)
{
    for (int zone = 0; zone < ZONES; zone++) {
        free(s->lists[zone]);
    }
    free(s->forwarded);
}

long shell_origin(const shell *s, int entry)
{
    int zone = 0;
    while (entry >= s->zone_start[zone + 1]) {
        zone++;
    }
    return (long)rank_towards(s, zone, 1) * s->owned + s->lists[zone][entry - s->zone_start[zone]];
}

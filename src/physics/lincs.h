/* LINCS for constraints in any arrangement, as rounds in which each constraint mends its own error
 * as if it were alone. After n + 1 rounds that is the series of order n in constraints.h. */
#ifndef SUNDOG_PHYSICS_LINCS_H
#define SUNDOG_PHYSICS_LINCS_H

#include "physics/constraints.h"

/* What a round does. Each projection starts with one that sets the aim. */
enum {
    ROUND_AIMS_AT_LENGTH = 1,
    ROUND_AIMS_AT_TURN = 2,  /* a bond that has turned is now too long */
    ROUND_AIMS_AT_REST = 4,  /* no move along the bond at all, to project forces */
    ROUND_OF_TRIANGLES = 8,  /* only their sides take part, as their series converges slowly */
    ROUND_RELAXES = 16,      /* is one of lincs_relax instead */
    ROUND_KEEPS_LENGTH = 32, /* with that: the old length, not the nominal one */
    ROUND_ACCELERATES = 64,  /* is one of lincs_accelerate instead */
    ROUND_NUMBER = 128,      /* that one's number, from 0, is added in multiples of this */
};

/* A projection by lincs_accelerate is this many series, of this many rounds each. */
enum { ACCELERATED_SERIES = 2, ACCELERATED_ROUNDS = 128 };

/* Enough of those to cut the slowest error of a protein's bonds, or of a triangle, 10,000-fold. */
HOST_DEVICE int lincs_relaxation_rounds(bool has_triangles)
{
    return has_triangles ? 256 : 64;
}

HOST_DEVICE int lincs_projection_rounds(const lincs_settings *settings, bool has_triangles)
{
    return 1 + (has_triangles ? 2 : 1) * settings->order;
}

HOST_DEVICE int lincs_rounds(const lincs_settings *settings, bool has_triangles)
{
    return (1 + settings->iterations) * lincs_projection_rounds(settings, has_triangles);
}

HOST_DEVICE unsigned lincs_round_of(const lincs_settings *settings, int projection, int round)
{
    return round > settings->order ? ROUND_OF_TRIANGLES
           : round > 0             ? 0
           : projection > 0        ? ROUND_AIMS_AT_TURN
                                   : ROUND_AIMS_AT_LENGTH;
}

/* The same, counted through all projections. */
HOST_DEVICE unsigned lincs_round(const lincs_settings *settings, bool has_triangles, int round)
{
    const int each = lincs_projection_rounds(settings, has_triangles);
    return lincs_round_of(settings, round / each, round % each);
}

typedef struct {
    vec3 impulse; /* the first atom moves by this over its mass, and the second against it */
    bool turned_far;
} lincs_output;

/* Each atom has its move so far, and in w its inverse mass. `aim` is what the difference of the
 * moves should be along the old bond's direction. */
HOST_DEVICE vec3 lincs_impulse(vec3 direction, float aim, vec4 first, vec4 second)
{
    const float along = vec3_dot(direction, vec3_sub(vec4_xyz(second), vec4_xyz(first)));
    const float mobility = first.w + second.w;
    return vec3_scale(mobility > 0 ? FAST_QUOTIENT(along - aim, mobility) : 0, direction);
}

/* The same from the old `bond`, in any round. It sets *aim if the round does. */
HOST_DEVICE lincs_output lincs_correct(const lincs_settings *settings, unsigned round, float length,
                                       vec3 bond, vec4 first, vec4 second, float *aim)
{
    const vec3 direction = vec3_unit(bond);
    const vec3 change = vec3_sub(vec4_xyz(second), vec4_xyz(first));
    const float along = vec3_dot(direction, change);
    const float mobility = first.w + second.w;
    lincs_output out = {{0, 0, 0}, false};
    if (!(mobility > 0)) {
        return out;
    }
    if (round & ROUND_AIMS_AT_LENGTH) {
        *aim = length - vec3_dot(direction, bond);
    } else if (round & ROUND_AIMS_AT_TURN) {
        *aim = along - lincs_turn_excess(settings, length, vec3_add(bond, change), &out.turned_far);
    } else if (round & ROUND_AIMS_AT_REST) {
        *aim = 0;
    }
    out.impulse = lincs_impulse(direction, *aim, first, second);
    return out;
}

/* A round that converges from any move, and for twice the coupling that LINCS can take: it mends
 * half of the error, along the bond as it now lies. If it `projects`, the moves are forces. */
HOST_DEVICE lincs_output lincs_relax(bool projects, float length, vec3 bond, vec4 first,
                                     vec4 second)
{
    const vec3 change = vec3_sub(vec4_xyz(second), vec4_xyz(first));
    const vec3 now = projects ? bond : vec3_add(bond, change);
    const vec3 direction = vec3_unit(now);
    const float excess = projects ? vec3_dot(direction, change) : vec3_dot(direction, now) - length;
    const float mobility = first.w + second.w;
    const lincs_output out = {vec3_scale(mobility > 0 ? excess / (2 * mobility) : 0, direction),
                              false};
    return out;
}

/* A round that projects forces, with the momentum of Brakhage's nu-method for nu = 1/2. Long chains
 * and nearly dependent constraints need n of these where they need n^2 of lincs_relax, and it takes
 * the same coupling. A series multiplies each mode of the force by sin((2n + 1) t) / ((2n + 1)
 * sin t), where sin^2 t is a quarter of the mode's eigenvalue. That can be negative, so only an
 * even number of series is sure to leave a force that points downhill. *pull is the size of the
 * last round's impulse. */
HOST_DEVICE lincs_output lincs_accelerate(int number, vec3 bond, vec4 first, vec4 second,
                                          float *pull)
{
    const vec3 direction = vec3_unit(bond);
    const float excess = vec3_dot(direction, vec3_sub(vec4_xyz(second), vec4_xyz(first)));
    const float mobility = first.w + second.w;
    const float odd = (float)(2 * number + 1);
    const float kept = number > 0 ? (odd - 2) * *pull : 0;
    *pull = mobility > 0 ? (kept + odd * excess / mobility) / (odd + 2) : 0;
    const lincs_output out = {vec3_scale(*pull, direction), false};
    return out;
}

#endif

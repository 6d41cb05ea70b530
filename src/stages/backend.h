/* What the run asks of a back end. The CPU does each thing at once; CUDA enqueues it. A failure
 * sticks, makes later calls harmless, and is reported by `check`. */
#ifndef SUNDOG_STAGES_BACKEND_H
#define SUNDOG_STAGES_BACKEND_H

#include "base/error.h"
#include "stages/stages.h"

/* Work on one lane runs in order. Lanes may overlap, unless `order` says otherwise. */
typedef enum { LANE_MAIN, LANE_LISTED, LANE_GHOST, LANE_MESH, LANE_HALO, LANE_COUNT } lane;

typedef struct backend backend;

/* Enqueues work that starts and ends on the main lane. */
typedef void (*work_recipe)(void *argument, unsigned key);

struct backend {
    bool on_gpu;
    char description[320];
    int sum_copies;
    int waiting_items; /* so many can wait inside a stage, and leave room for others' stages */

    /* Zeroed. NULL after a failure. */
    void *(*alloc)(backend *self, size_t bytes);
    void (*release)(backend *self, void *memory);
    /* These follow the work on the main lane, and are complete on return. */
    void (*upload)(backend *self, void *to, const void *from, size_t bytes);
    void (*download)(backend *self, void *to, const void *from, size_t bytes);

    /* Called before the first stage, and again whenever *s has changed. Keeps the pointer. */
    void (*bind)(backend *self, const local_system *s);
    void (*run)(backend *self, lane on, stage which, step_kind kind);
    /* On the main lane: replaces counts[0 .. n] by the sum of those before each. */
    void (*scan)(backend *self, int *counts, int n);
    /* Later work on `then` follows the work so far on `first`. */
    void (*order)(backend *self, lane first, lane then);
    /* For libhalo. */
    void *(*stream)(backend *self, lane on);
    /* Does what recipe(argument, key) does. Until the next bind, a key must always mean the same
     * work, because a back end may record it once and replay it. */
    void (*replay)(backend *self, work_recipe recipe, void *argument, unsigned key);

    bool (*check)(backend *self, error *err);
    void (*destroy)(backend *self);
};

#endif

/* The allow-list: what Sundog can run. Anything that neither support.c nor a module names is
 * refused. */
#ifndef SUNDOG_MODEL_SUPPORT_H
#define SUNDOG_MODEL_SUPPORT_H

#include "base/error.h"
#include "model/limits.h"

enum { MAX_MISSING_FEATURES = 64 };

/* Whether a module provides the feature, by the name under which it would be refused. */
typedef bool (*feature_test)(const char *name);

typedef struct {
    feature_test is_provided;
    int count;
    const char *names[MAX_MISSING_FEATURES];
} feature_list;

/* The features that the input needs and Sundog lacks. Names live in `pool` or in the system. */
feature_list support_find_missing(const md_system *sys, feature_test is_provided, arena *pool);

/* Fails with STATUS_UNSUPPORTED and the missing features, or with STATUS_BAD_INPUT for what
 * soundness.h rules out. `path` is for the message. */
bool support_check(const md_system *sys, feature_test is_provided, const char *path, error *err);

#endif

/* Prints what the reader keeps of a run input, which no log shows if the input is refused.
 * test_tpr_contents.py compares it with gmx dump. Each line before the listing is "key: value". */
#ifndef SUNDOG_TESTS_TPR_DUMP_H
#define SUNDOG_TESTS_TPR_DUMP_H

#include "formats/tpr.h"

#include <stdio.h>

static inline void dump_vectors(const char *key, const vec3 *vectors, int count)
{
    for (int i = 0; i < count; i++) {
        printf("%s: %.5e %.5e %.5e\n", key, vectors[i].x, vectors[i].y, vectors[i].z);
    }
}

static inline void dump_topology(const topology *top)
{
    for (const molecule_type *type = top->types; type < top->types + top->type_count; type++) {
        for (const topology_atom *a = type->atoms; a < type->atoms + type->atom_count; a++) {
            printf("atom: %d %d %.5e %.5e %.5e %.5e\n", a->lj_type, a->lj_type_b,
                   a->is_perturbed ? a->mass_b - a->mass_change : a->mass, a->charge, a->mass_b,
                   a->charge_b);
        }
    }
    for (const molecule_block *b = top->blocks; b < top->blocks + top->block_count; b++) {
        if (b->references) {
            printf("shares references: %s\n", b->references_b == b->references ? "yes" : "no");
            dump_vectors("reference B", b->references_b, b->molecules * b->type->atom_count);
        }
    }
    for (int i = 0; i < top->parameter_count; i++) {
        const double *v = top->parameters[i].values;
        printf("%s: %g %g %g %g\n", function_describe(top->parameters[i].function)->name, v[0],
               v[1], v[2], v[3]);
    }
    for (int i = 0; i < top->exclusion_group_size; i++) {
        printf("excluded: %d\n", top->exclusion_group[i]);
    }
}

static inline void dump_unlisted_settings(const run_settings *s)
{
    printf("complete: %s\n", s->complete ? "yes" : "no");
    for (int i = 0; i < s->extra_count; i++) {
        printf("extra: %s\n", s->extras[i]);
    }
    dump_vectors("centre B", s->reference_centres_b, s->reference_centre_count);
    for (int c = 0; c < s->pull.coordinate_count; c++) {
        printf("expression: %s\n", s->pull.coordinates[c].expression);
    }
    for (int b = 0; b < s->awh.bias_count; b++) {
        for (int d = 0; d < s->awh.biases[b].dimension_count; d++) {
            printf("initial value: %g\n", s->awh.biases[b].dimensions[d].initial_value);
        }
    }
}

/* Returns an exit status. */
static inline int dump_run_input(const char *path)
{
    md_system sys;
    error err = {0};
    if (!tpr_read(path, &sys, &err)) {
        fprintf(stderr, "%s\n", err.text);
        return (int)err.code;
    }
    printf("version: %d\nlambda: %d %g\n", sys.file_version, sys.lambda_state, sys.lambda);
    dump_topology(&sys.top);
    dump_unlisted_settings(&sys.settings);
    printf("Input Parameters:\n%s\n", sys.listing ? sys.listing : "");
    arena_free(&sys.memory);
    return 0;
}

#endif

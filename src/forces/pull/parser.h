/* Compiles an expression in the language of muParser, which GROMACS evaluates them with. That
 * library's C interface gives only values, and a device needs the operations. */
#ifndef SUNDOG_FORCES_PULL_PARSER_H
#define SUNDOG_FORCES_PULL_PARSER_H

#include "forces/pull/expression.h"

#include <string.h>

typedef struct {
    expression_node *nodes;
    int count;
} node_list;

static inline size_t expression_most_nodes(const char *text)
{
    return 2 * strlen(text);
}

/* Appends its nodes to a list that has room for them, with the result last. It may use so many
 * `coordinates`. Returns NULL, or the part of the text from where it cannot be understood. */
const char *expression_parse(const char *text, int coordinates, node_list *list);

#endif

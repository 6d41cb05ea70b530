/* The compiled form of a transformation's expression, with its value and its exact derivatives. */
#ifndef SUNDOG_FORCES_PULL_EXPRESSION_H
#define SUNDOG_FORCES_PULL_EXPRESSION_H

#include "base/portable.h"

typedef enum {
    /* These have no operands. */
    NODE_CONSTANT,
    NODE_COORDINATE,
    NODE_TIME,
    /* One. */
    NODE_NEGATE,
    NODE_SIN,
    NODE_COS,
    NODE_TAN,
    NODE_ASIN,
    NODE_ACOS,
    NODE_ATAN,
    NODE_SINH,
    NODE_COSH,
    NODE_TANH,
    NODE_ASINH,
    NODE_ACOSH,
    NODE_ATANH,
    NODE_LOG,
    NODE_LOG2,
    NODE_LOG10,
    NODE_EXP,
    NODE_SQRT,
    NODE_SIGN,
    NODE_ROUND,
    NODE_ABS,
    /* Two. */
    NODE_ADD,
    NODE_SUBTRACT,
    NODE_MULTIPLY,
    NODE_DIVIDE,
    NODE_POWER,
    NODE_ATAN2,
    NODE_MIN,
    NODE_MAX,
    NODE_LESS,
    NODE_AT_MOST,
    NODE_GREATER,
    NODE_AT_LEAST,
    NODE_EQUAL,
    NODE_UNEQUAL,
    NODE_AND,
    NODE_OR,
    /* Three: the first or else the second, and the condition. */
    NODE_CHOOSE,
} node_kind;

/* An expression is a tree of these, in which operands come before the node that uses them. */
typedef struct {
    int kind;
    int operands[3]; /* places in the list of nodes; for NODE_COORDINATE, that of the coordinate */
    double constant;
} expression_node;

typedef struct {
    double value;
    double slopes[2]; /* with respect to the first two operands */
    double weight;    /* on the way back: the derivative of the result with respect to this */
} node_result;

HOST_DEVICE node_result result_of(double value, double first_slope, double second_slope)
{
    const node_result out = {value, {first_slope, second_slope}, 0};
    return out;
}

HOST_DEVICE node_result result_of_unary(int kind, double x)
{
    const double sign = (x > 0) - (x < 0);
    switch (kind) {
    case NODE_NEGATE:
        return result_of(-x, -1, 0);
    case NODE_SIN:
        return result_of(sin(x), cos(x), 0);
    case NODE_COS:
        return result_of(cos(x), -sin(x), 0);
    case NODE_TAN:
        return result_of(tan(x), 1 + tan(x) * tan(x), 0);
    case NODE_ASIN:
        return result_of(asin(x), 1 / sqrt(1 - x * x), 0);
    case NODE_ACOS:
        return result_of(acos(x), -1 / sqrt(1 - x * x), 0);
    case NODE_ATAN:
        return result_of(atan(x), 1 / (1 + x * x), 0);
    case NODE_SINH:
        return result_of(sinh(x), cosh(x), 0);
    case NODE_COSH:
        return result_of(cosh(x), sinh(x), 0);
    case NODE_TANH:
        return result_of(tanh(x), 1 - tanh(x) * tanh(x), 0);
    case NODE_ASINH:
        return result_of(asinh(x), 1 / sqrt(x * x + 1), 0);
    case NODE_ACOSH:
        return result_of(acosh(x), 1 / sqrt(x * x - 1), 0);
    case NODE_ATANH:
        return result_of(atanh(x), 1 / (1 - x * x), 0);
    case NODE_LOG:
        return result_of(log(x), 1 / x, 0);
    case NODE_LOG2:
        return result_of(log2(x), 1 / (x * log(2.0)), 0);
    case NODE_LOG10:
        return result_of(log10(x), 1 / (x * log(10.0)), 0);
    case NODE_EXP:
        return result_of(exp(x), exp(x), 0);
    case NODE_SQRT:
        return result_of(sqrt(x), 0.5 / sqrt(x), 0);
    case NODE_SIGN:
        return result_of(sign, 0, 0);
    case NODE_ROUND:
        return result_of(floor(x + 0.5), 0, 0);
    default:
        return result_of(fabs(x), sign, 0);
    }
}

HOST_DEVICE node_result result_of_choice(bool takes_first, double x, double y)
{
    return takes_first ? result_of(x, 1, 0) : result_of(y, 0, 1);
}

HOST_DEVICE node_result result_of_binary(int kind, double x, double y)
{
    switch (kind) {
    case NODE_ADD:
        return result_of(x + y, 1, 1);
    case NODE_SUBTRACT:
        return result_of(x - y, 1, -1);
    case NODE_MULTIPLY:
        return result_of(x * y, y, x);
    case NODE_DIVIDE:
        return result_of(x / y, 1 / y, -x / (y * y));
    case NODE_POWER: {
        const double power = pow(x, y);
        return result_of(power, y == 0 ? 0 : y * pow(x, y - 1), x > 0 ? power * log(x) : 0);
    }
    case NODE_ATAN2:
        return result_of(atan2(x, y), y / (x * x + y * y), -x / (x * x + y * y));
    case NODE_MIN:
        return result_of_choice(x <= y, x, y);
    case NODE_MAX:
        return result_of_choice(x >= y, x, y);
    case NODE_LESS:
        return result_of(x < y, 0, 0);
    case NODE_AT_MOST:
        return result_of(x <= y, 0, 0);
    case NODE_GREATER:
        return result_of(x > y, 0, 0);
    case NODE_AT_LEAST:
        return result_of(x >= y, 0, 0);
    case NODE_EQUAL:
        return result_of(x == y, 0, 0);
    case NODE_UNEQUAL:
        return result_of(x != y, 0, 0);
    case NODE_AND:
        return result_of(x != 0 && y != 0, 0, 0);
    default:
        return result_of(x != 0 || y != 0, 0, 0);
    }
}

/* Of those with a slope. */
HOST_DEVICE int node_operand_count(int kind)
{
    return kind < NODE_NEGATE ? 0 : kind < NODE_ADD ? 1 : 2;
}

/* For a node that has operands, once `results` has theirs. */
HOST_DEVICE node_result node_evaluate(const expression_node *node, const node_result *results)
{
    const double x = results[node->operands[0]].value;
    if (node_operand_count(node->kind) == 1) {
        return result_of_unary(node->kind, x);
    }
    const double y = results[node->operands[1]].value;
    return node->kind == NODE_CHOOSE ? result_of_choice(results[node->operands[2]].value != 0, x, y)
                                     : result_of_binary(node->kind, x, y);
}

/* The chain rule. A branch that was not chosen passes nothing on, even if it is not finite. */
HOST_DEVICE void node_pass_back(const expression_node *node, const node_result *own,
                                node_result *results)
{
    for (int k = 0; k < node_operand_count(node->kind); k++) {
        results[node->operands[k]].weight =
            own->weight == 0 || own->slopes[k] == 0 ? 0 : own->weight * own->slopes[k];
    }
}

#endif

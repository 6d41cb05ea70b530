#include "forces/pull/parser.h"

#include "base/units.h"

#include <ctype.h>
#include <stdlib.h>

enum { DEEPEST_NESTING = 200 };

/* From the loosest. */
enum { BINDS_OR = 1, BINDS_AND, BINDS_COMPARISON, BINDS_SUM, BINDS_PRODUCT, BINDS_POWER };

/* Where one starts with another, the longer is first. */
static const struct {
    const char *text;
    node_kind kind;
    int binds;
} operators[] = {
    {"||", NODE_OR, BINDS_OR},
    {"&&", NODE_AND, BINDS_AND},
    {"<=", NODE_AT_MOST, BINDS_COMPARISON},
    {">=", NODE_AT_LEAST, BINDS_COMPARISON},
    {"==", NODE_EQUAL, BINDS_COMPARISON},
    {"!=", NODE_UNEQUAL, BINDS_COMPARISON},
    {"<", NODE_LESS, BINDS_COMPARISON},
    {">", NODE_GREATER, BINDS_COMPARISON},
    {"+", NODE_ADD, BINDS_SUM},
    {"-", NODE_SUBTRACT, BINDS_SUM},
    {"*", NODE_MULTIPLY, BINDS_PRODUCT},
    {"/", NODE_DIVIDE, BINDS_PRODUCT},
    {"^", NODE_POWER, BINDS_POWER},
};

typedef struct {
    const char *name;
    node_kind kind;
    bool takes_any_number, is_mean;
} function;

static const function functions[] = {
    {"sin", .kind = NODE_SIN},
    {"cos", .kind = NODE_COS},
    {"tan", .kind = NODE_TAN},
    {"asin", .kind = NODE_ASIN},
    {"acos", .kind = NODE_ACOS},
    {"atan", .kind = NODE_ATAN},
    {"sinh", .kind = NODE_SINH},
    {"cosh", .kind = NODE_COSH},
    {"tanh", .kind = NODE_TANH},
    {"asinh", .kind = NODE_ASINH},
    {"acosh", .kind = NODE_ACOSH},
    {"atanh", .kind = NODE_ATANH},
    {"log", .kind = NODE_LOG},
    {"ln", .kind = NODE_LOG},
    {"log2", .kind = NODE_LOG2},
    {"log10", .kind = NODE_LOG10},
    {"exp", .kind = NODE_EXP},
    {"sqrt", .kind = NODE_SQRT},
    {"sign", .kind = NODE_SIGN},
    {"rint", .kind = NODE_ROUND},
    {"abs", .kind = NODE_ABS},
    {"atan2", .kind = NODE_ATAN2},
    {"min", NODE_MIN, .takes_any_number = true},
    {"max", NODE_MAX, .takes_any_number = true},
    {"sum", NODE_ADD, .takes_any_number = true},
    {"avg", NODE_ADD, .takes_any_number = true, .is_mean = true},
};

typedef struct {
    const char *at;
    const char *flaw; /* after this nothing is added */
    int coordinates, depth;
    node_list *list;
} parser;

static void require(parser *p, bool holds)
{
    p->flaw = holds || p->flaw ? p->flaw : p->at;
}

static int add(parser *p, expression_node node)
{
    if (!p->flaw) {
        p->list->nodes[p->list->count++] = node;
    }
    return p->list->count - 1;
}

static int add_operation(parser *p, node_kind kind, int first, int second)
{
    return add(p, (expression_node){(int)kind, .operands = {first, second}});
}

static int add_constant(parser *p, double value)
{
    return add(p, (expression_node){NODE_CONSTANT, .constant = value});
}

static bool sees(parser *p, const char *text)
{
    while (isspace((unsigned char)*p->at)) {
        p->at++;
    }
    return !p->flaw && strncmp(p->at, text, strlen(text)) == 0;
}

static bool takes(parser *p, const char *text)
{
    const bool is_there = sees(p, text);
    p->at += is_there ? strlen(text) : 0;
    return is_there;
}

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_') {
        length++;
    }
    return length;
}

static bool takes_name(parser *p, const char *name)
{
    return sees(p, name) && name_length(p->at) == strlen(name) && takes(p, name);
}

// NOLINTBEGIN(misc-no-recursion): the depth has a limit
static int parse_choice(parser *p);
static int parse_operations(parser *p, int least_binding);

static int parse_call(parser *p, const function *called)
{
    require(p, takes(p, "("));
    int result = parse_choice(p);
    int count = 1;
    if (node_operand_count((int)called->kind) == 1) {
        result = add_operation(p, called->kind, result, 0);
    } else {
        for (; (called->takes_any_number || count == 1) && takes(p, ","); count++) {
            result = add_operation(p, called->kind, result, parse_choice(p));
        }
        require(p, called->takes_any_number || count == 2);
    }
    require(p, takes(p, ")"));
    return called->is_mean ? add_operation(p, NODE_DIVIDE, result, add_constant(p, count)) : result;
}

static int parse_number_or_coordinate(parser *p)
{
    char *end = NULL;
    expression_node node = {.kind = *p->at == 'x' ? NODE_COORDINATE : NODE_CONSTANT};
    if (node.kind == NODE_COORDINATE) {
        const long number = strtol(p->at + 1, &end, 10);
        require(p, isdigit((unsigned char)p->at[1]) && number >= 1 && number <= p->coordinates);
        node.operands[0] = p->flaw ? 0 : (int)number - 1;
    } else {
        node.constant = strtod(p->at, &end);
        require(p, (isdigit((unsigned char)*p->at) || *p->at == '.') && end > p->at);
    }
    p->at = end;
    return add(p, node);
}

/* A sign binds less tightly than a power. */
static int parse_operand(parser *p)
{
    if (takes(p, "-")) {
        return add_operation(p, NODE_NEGATE, parse_operations(p, BINDS_POWER), 0);
    }
    if (takes(p, "+")) {
        return parse_operations(p, BINDS_POWER);
    }
    if (takes(p, "(")) {
        const int inner = parse_choice(p);
        require(p, takes(p, ")"));
        return inner;
    }
    for (int i = 0; i < LENGTH(functions); i++) {
        if (takes_name(p, functions[i].name)) {
            return parse_call(p, &functions[i]);
        }
    }
    return takes_name(p, "t")     ? add_operation(p, NODE_TIME, 0, 0)
           : takes_name(p, "_pi") ? add_constant(p, PI)
           : takes_name(p, "_e")  ? add_constant(p, exp(1.0))
                                  : parse_number_or_coordinate(p);
}

static int find_operator(parser *p)
{
    for (int i = 0; i < LENGTH(operators); i++) {
        if (sees(p, operators[i].text)) {
            return i;
        }
    }
    return -1;
}

/* Only powers group from the right. */
static int parse_operations(parser *p, int least_binding)
{
    require(p, ++p->depth <= DEEPEST_NESTING);
    int result = parse_operand(p);
    for (int i = 0; (i = find_operator(p)) >= 0 && operators[i].binds >= least_binding;) {
        takes(p, operators[i].text);
        const int second = parse_operations(p, int_min(operators[i].binds + 1, BINDS_POWER));
        result = add_operation(p, operators[i].kind, result, second);
    }
    p->depth--;
    return result;
}

static int parse_choice(parser *p)
{
    const int condition = parse_operations(p, BINDS_OR);
    if (!takes(p, "?")) {
        return condition;
    }
    p->depth++;
    const int first = parse_choice(p);
    require(p, takes(p, ":"));
    const int second = parse_choice(p);
    p->depth--;
    return add(p, (expression_node){NODE_CHOOSE, .operands = {first, second, condition}});
}
// NOLINTEND(misc-no-recursion)

const char *expression_parse(const char *text, int coordinates, node_list *list)
{
    parser p = {text, .coordinates = coordinates, .list = list};
    parse_choice(&p);
    require(&p, sees(&p, "") && !*p.at);
    return p.flaw;
}

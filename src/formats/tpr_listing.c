#include "formats/tpr_listing.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

/* The settings that start a passage, in mdrun's order. Any other follows the one that the reader
 * listed before it, so the block of a feature needs no entry here. */
// clang-format off
static const char *const leaders[] = {
    "integrator", "tinit", "nsteps", "comm-mode", "nstcomm", "bd-fric", "emtol", "emstep", "niter",
    "nstcgsteep", "rtpi", "nstxout", "cutoff-scheme", "pbc", "verlet-buffer-tolerance", "epsilon-r",
    "vdw-type", "table-extension", "lj-pme-comb-rule", "ewald-geometry",
    "ensemble-temperature-setting", "tcoupl", "nsttcouple", "nh-chain-length",
    "print-nose-hoover-chain-variables", "pcoupl", "compressibility", "ref-p", "refcoord-scaling",
    "QMMM", "constraint-algorithm", "continuation", "Shake-SOR", "shake-tol", "lincs-order",
    "lincs-iter", "lincs-warnangle", "nwall", "pull", "disre", "free-energy", "cos-acceleration",
    "deform", "simulated-tempering", "swapcoords", "userint1", "applied-forces", "grpopts",
};
// clang-format on

enum { NUMBER_SIZE = 32 };

typedef struct {
    char *text;
    size_t length, room;
} passage;

struct tpr_listing {
    arena *scratch;
    passage passages[LENGTH(leaders)];
    int current;
    int indent;
};

tpr_listing *listing_start(arena *scratch)
{
    tpr_listing *list = ARENA_NEW(scratch, tpr_listing, 1);
    list->scratch = scratch;
    list->indent = LISTING_INDENT;
    return list;
}

void listing_seek(tpr_listing *list, const char *name)
{
    for (int i = 0; i < LENGTH(leaders); i++) {
        if (strcmp(leaders[i], name) == 0) {
            list->current = i;
        }
    }
}

void listing_printf(tpr_listing *list, const char *format, ...)
{
    if (!list) {
        return;
    }
    passage *to = &list->passages[list->current];
    va_list args;
    va_start(args, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    if (to->length + size > to->room) {
        to->room = 2 * (to->length + size);
        to->text =
            memcpy(ARENA_NEW(list->scratch, char, to->room), to->text ? to->text : "", to->length);
    }
    va_start(args, format);
    vsnprintf(to->text + to->length, size, format, args);
    va_end(args);
    to->length += size - 1;
}

void listing_shift(tpr_listing *list, int columns)
{
    list->indent += columns;
}

void listing_add_text(tpr_listing *list, const char *name, const char *value)
{
    if (name) {
        listing_seek(list, name);
        listing_printf(list, "%*s%-30s = %s\n", list->indent, "", name, value);
    }
}

void listing_add_int(tpr_listing *list, const char *name, int64_t value)
{
    char text[NUMBER_SIZE];
    snprintf(text, sizeof text, "%" PRId64, value);
    listing_add_text(list, name, text);
}

void listing_add_real(tpr_listing *list, const char *name, double value)
{
    char text[NUMBER_SIZE];
    snprintf(text, sizeof text, "%g", value);
    listing_add_text(list, name, text);
}

void listing_add_bool(tpr_listing *list, const char *name, bool value)
{
    listing_add_text(list, name, value ? "true" : "false");
}

void listing_add_rows(tpr_listing *list, const char *name, const double *values, int rows)
{
    if (!name) {
        return;
    }
    listing_seek(list, name);
    listing_printf(list, "%*s%s (%dx3):\n", list->indent, "", name, rows);
    for (int i = 0; i < rows; i++, values += 3) {
        listing_printf(list, "%*s%s[%5d]={%12.5e, %12.5e, %12.5e}\n", list->indent + LISTING_INDENT,
                       "", name, i, values[0], values[1], values[2]);
    }
}

static void add_array_title(tpr_listing *list, const char *name, int count)
{
    if (count > 0) {
        listing_printf(list, "%*s%s (%d):\n", list->indent, "", name, count);
    } else {
        listing_printf(list, "%*s%s: not available\n", list->indent, "", name);
    }
}

void listing_add_reals(tpr_listing *list, const char *name, const double *values, int count)
{
    add_array_title(list, name, count);
    for (int i = 0; i < count; i++) {
        listing_printf(list, "%*s%s[%d]=%12.5e\n", list->indent + LISTING_INDENT, "", name, i,
                       values[i]);
    }
}

void listing_add_indices(tpr_listing *list, const char *name, const int *values, int count)
{
    add_array_title(list, name, count);
    for (int first = 0; first < count; first++) {
        int last = first;
        while (last + 1 < count && values[last + 1] == values[last] + 1) {
            last++;
        }
        listing_printf(list, "%*s%s[%d", list->indent + LISTING_INDENT, "", name, first);
        if (last - first >= 2) {
            listing_printf(list, ",...,%d] = {%d,...,%d}\n", last, values[first], values[last]);
            first = last;
        } else {
            listing_printf(list, "]=%d\n", values[first]);
        }
    }
}

const char *listing_text(const tpr_listing *list, arena *pool)
{
    size_t length = 0;
    for (int i = 0; i < LENGTH(leaders); i++) {
        length += list->passages[i].length;
    }
    char *const text = ARENA_NEW(pool, char, length + 1);
    char *end = text;
    for (int i = 0; i < LENGTH(leaders); i++) {
        end = stpcpy(end, list->passages[i].text ? list->passages[i].text : "");
    }
    return text;
}

#include "core/dependencies.h"

size_t dependencies_most_in(const molecule_type *type)
{
    size_t count = 0;
    for (int function = FUNCTION_CONSTRAINT; function <= FUNCTION_BARE_CONSTRAINT; function++) {
        count += 2 * (size_t)type->lists[function].count;
    }
    for (int function = FUNCTION_SITE_1; function <= FUNCTION_SITE_N; function++) {
        count += (TERM_MAX_ATOMS - 1) * (size_t)type->lists[function].count;
    }
    return count;
}

/* Counts a term's dependencies in `next`, for each atom, and stores them there unless `out` is
 * NULL. A site's unused offsets repeat its last. */
static void visit_term(const loose_term *t, int first_kind, int *next, dependency *out)
{
    const int *offset = t->term.offset;
    for (int k = 0; k < term_atoms(t->type) - 1 && (k == 0 || offset[k] != offset[k - 1]); k++) {
        const int ends[2] = {t->atom, t->atom + offset[k]};
        for (int end = 0; end < (t->type < TERM_SITE ? 2 : 1); end++) {
            const int at = next[ends[end]]++;
            if (out) {
                out[at] = (dependency){ends[!end] - ends[end], first_kind + ends[!end], t->type,
                                       t->term.parameters};
            }
        }
    }
}

static void visit_terms(const loose_terms *loose, int first_kind, int *next, dependency *out)
{
    for (const loose_term *t = loose->terms; t < loose->terms + loose->count; t++) {
        if (t->type >= TERM_CONSTRAINT) {
            visit_term(t, first_kind, next, out);
        }
    }
}

/* Of the atoms that constraints join to `first`. Until then, their chain_size is 0. */
static void describe_chain(const dependency *items, atom_kind *kinds, int first, int *queue)
{
    int count = 1;
    queue[0] = first;
    kinds[first].chain_size = 1;
    for (int n = 0; n < count; n++) {
        const atom_kind *kind = &kinds[queue[n]];
        for (int d = kind->dependency_start; d < kind->dependency_end; d++) {
            const int other = queue[n] + items[d].offset;
            if (kinds[other].chain_size == 0) {
                kinds[other].chain_size = 1;
                queue[count++] = other;
            }
        }
    }
    for (int n = 0; n < count; n++) {
        kinds[queue[n]].chain_offset = first - queue[n];
        kinds[queue[n]].chain_place = n;
        kinds[queue[n]].chain_size = count;
    }
}

void dependencies_count(dependency_table *table, const molecule_type *type, const atom_kind *kinds)
{
    arena scratch = {0};
    dependency_totals *totals = &table->totals;
    bool *is_wanted = ARENA_NEW(&scratch, bool, type->atom_count);
    for (int i = 0; i < type->atom_count; i++) {
        totals->longest_chain = int_max(totals->longest_chain, kinds[i].chain_size);
        for (int d = kinds[i].dependency_start; d < kinds[i].dependency_end; d++) {
            const int other = i + table->items[d].offset;
            const bool is_site = table->items[d].type >= TERM_SITE;
            totals->most_ends =
                int_max(totals->most_ends, is_site ? 0 : d + 1 - kinds[i].dependency_start);
            totals->coupled_atoms += !is_site && d == kinds[i].dependency_start ? type->copies : 0;
            if (i + kinds[i].anchor_offset == other + kinds[other].anchor_offset) {
                continue;
            }
            totals->wanted_atoms += is_wanted[other] ? 0 : type->copies;
            is_wanted[other] = true;
            totals->sites_cross |= is_site;
            totals->longest_crossing = int_max(totals->longest_crossing, kinds[i].chain_size);
        }
    }
    arena_free(&scratch);
}

void dependencies_add(dependency_table *table, const molecule_type *type, const loose_terms *loose,
                      atom_kind *kinds, int first_kind)
{
    arena scratch = {0};
    atom_kind *own = kinds + first_kind;
    int *next = ARENA_NEW(&scratch, int, type->atom_count);
    visit_terms(loose, first_kind, next, NULL);
    for (int i = 0; i < type->atom_count; i++) {
        own[i].dependency_start = table->count;
        own[i].dependency_end = table->count += next[i];
        next[i] = own[i].dependency_start;
    }
    visit_terms(loose, first_kind, next, table->items);
    for (int i = 0; i < type->atom_count; i++) {
        const bool is_coupled = own[i].dependency_end > own[i].dependency_start &&
                                table->items[own[i].dependency_start].type < TERM_SITE;
        if (is_coupled && own[i].chain_size == 0) {
            describe_chain(table->items, own, i, next);
        }
    }
    arena_free(&scratch);
}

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

/* Returns how many atoms the constraints join to this one, and marks them. */
static int count_chain(const dependency *items, const atom_kind *kinds, int atom, bool *is_counted,
                       int *queue)
{
    int count = 1;
    queue[0] = atom;
    is_counted[atom] = true;
    for (int n = 0; n < count; n++) {
        const atom_kind *kind = &kinds[queue[n]];
        for (int d = kind->dependency_start; d < kind->dependency_end; d++) {
            const int other = queue[n] + items[d].offset;
            if (!is_counted[other]) {
                is_counted[other] = true;
                queue[count++] = other;
            }
        }
    }
    return count;
}

static int most_chain_ends(const dependency *items, const atom_kind *kinds, int atoms, arena *pool)
{
    bool *is_counted = ARENA_NEW(pool, bool, atoms);
    int *queue = ARENA_NEW(pool, int, atoms);
    int most = 0;
    for (int i = 0; i < atoms; i++) {
        const bool is_coupled = kinds[i].dependency_end > kinds[i].dependency_start &&
                                items[kinds[i].dependency_start].type < TERM_SITE;
        const int count =
            is_coupled && !is_counted[i] ? count_chain(items, kinds, i, is_counted, queue) : 0;
        int ends = 0;
        for (int n = 0; n < count; n++) {
            ends += kinds[queue[n]].dependency_end - kinds[queue[n]].dependency_start;
        }
        most = int_max(most, ends);
    }
    return most;
}

void dependencies_count(dependency_table *table, const molecule_type *type, const atom_kind *kinds)
{
    arena scratch = {0};
    dependency_totals *totals = &table->totals;
    bool *is_counted = ARENA_NEW(&scratch, bool, type->atom_count);
    bool *is_wanted = ARENA_NEW(&scratch, bool, type->atom_count);
    int *queue = ARENA_NEW(&scratch, int, type->atom_count);
    totals->most_chain_ends = int_max(
        totals->most_chain_ends, most_chain_ends(table->items, kinds, type->atom_count, &scratch));
    for (int i = 0; i < type->atom_count; i++) {
        for (int d = kinds[i].dependency_start; d < kinds[i].dependency_end; d++) {
            const int other = i + table->items[d].offset;
            const bool is_site = table->items[d].type >= TERM_SITE;
            totals->coupled_atoms += !is_site && d == kinds[i].dependency_start ? type->copies : 0;
            if (i + kinds[i].anchor_offset == other + kinds[other].anchor_offset) {
                continue;
            }
            totals->wanted_atoms += is_wanted[other] ? 0 : type->copies;
            is_wanted[other] = true;
            totals->sites_cross |= is_site;
            if (!is_site && !is_counted[i]) {
                totals->longest_chain = int_max(
                    totals->longest_chain, count_chain(table->items, kinds, i, is_counted, queue));
            }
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
    arena_free(&scratch);
}

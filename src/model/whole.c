#include "model/whole.h"

#include "base/memory.h"

/* Which atoms are next to each other in some term: neighbours[start[i] .. start[i + 1]). */
typedef struct {
    int *start, *neighbours;
} atom_graph;

/* The first pass counts each atom's links and the second stores them, from the end backwards. */
static void visit_links(const molecule_type *type, const atom_graph *graph)
{
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        const interaction_list *list = &type->lists[function];
        for (int n = 0; n < list->count; n++) {
            const int *atoms = interaction_entry(list, n) + 1;
            for (int k = 1; k < list->stride - 1; k++) {
                if (graph->neighbours) {
                    graph->neighbours[--graph->start[atoms[k]]] = atoms[k - 1];
                    graph->neighbours[--graph->start[atoms[k - 1]]] = atoms[k];
                } else {
                    graph->start[atoms[k]]++;
                    graph->start[atoms[k - 1]]++;
                }
            }
        }
    }
}

static atom_graph build_graph(const molecule_type *type, arena *pool)
{
    atom_graph graph = {ARENA_NEW(pool, int, type->atom_count + 1), NULL};
    visit_links(type, &graph);
    for (int i = 0; i < type->atom_count; i++) {
        graph.start[i + 1] += graph.start[i];
    }
    graph.neighbours = ARENA_NEW(pool, int, graph.start[type->atom_count]);
    visit_links(type, &graph);
    return graph;
}

/* Fills `order` so that each atom follows its parent. An atom that nothing links to the earlier
 * ones hangs on the atom before it. */
static void find_tree(const molecule_type *type, arena *pool, int *order, int *parent)
{
    const atom_graph graph = build_graph(type, pool);
    bool *reached = ARENA_NEW(pool, bool, type->atom_count);
    int count = 0;
    for (int root = 0, next = 0; root < type->atom_count; root++) {
        if (!reached[root]) {
            reached[root] = true;
            parent[root] = int_max(root - 1, 0);
            order[count++] = root;
        }
        for (; next < count; next++) {
            const int atom = order[next];
            for (int k = graph.start[atom]; k < graph.start[atom + 1]; k++) {
                const int other = graph.neighbours[k];
                if (!reached[other]) {
                    reached[other] = true;
                    parent[other] = atom;
                    order[count++] = other;
                }
            }
        }
    }
}

void molecules_make_whole(const topology *top, const periodic_box *box, vec3 *x)
{
    for (int b = 0; b < top->block_count; b++) {
        const molecule_block *block = &top->blocks[b];
        const int size = block->type->atom_count;
        arena pool = {0};
        int *order = ARENA_NEW(&pool, int, size);
        int *parent = ARENA_NEW(&pool, int, size);
        find_tree(block->type, &pool, order, parent);
        for (int m = 0; m < block->molecules; m++) {
            vec3 *r = x + block->first_atom + (size_t)m * (size_t)size;
            for (int k = 1; k < size; k++) {
                const int i = order[k];
                const vec3 images = box_image_count(box, vec3_sub(r[i], r[parent[i]]));
                r[i] = vec3_sub(r[i], box_combine(box, images));
            }
        }
        arena_free(&pool);
    }
}

#include "pair_table.h"

#include "error.h"
#include "path.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t ranks;
    /* One choice has two mechanisms, with far fewer combinations of medium and reason. */
    path paths[UCHAR_MAX];
    int path_count;
    unsigned char *taken; /* [a * ranks + b]: an index into the paths; unused where a is b */
    size_t *leader;       /* for each rank: the lowest one that has the same paths to all others */
    bool *marks;          /* for each rank: scratch */
} pair_table;

static unsigned char index_of(pair_table *table, path taken)
{
    int i = 0;
    table->paths[table->path_count] = taken;
    while (memcmp(&table->paths[i], &taken, sizeof taken) != 0) {
        i++;
    }
    table->path_count += i == table->path_count;
    return (unsigned char)i;
}

/* Whether two ranks, a below b, have the same path to every third one. Paths are symmetric, so that
 * is an equivalence, and all pairs within a class take one path. */
static bool are_alike(const pair_table *table, size_t a, size_t b)
{
    const unsigned char *of_a = table->taken + a * table->ranks;
    const unsigned char *of_b = table->taken + b * table->ranks;
    return memcmp(of_a + a + 1, of_b + a + 1, b - a - 1) == 0 && memcmp(of_a, of_b, a) == 0 &&
           memcmp(of_a + b + 1, of_b + b + 1, table->ranks - b - 1) == 0;
}

static void fill(pair_table *table, const topology *found)
{
    const size_t ranks = table->ranks;
    for (size_t a = 0; a < ranks; a++) {
        for (size_t b = a + 1; b < ranks; b++) {
            table->taken[a * ranks + b] = table->taken[b * ranks + a] =
                index_of(table, path_between(found, (int)a, (int)b));
        }
    }
    for (size_t b = 0; b < ranks; b++) {
        size_t a = 0;
        while (a < b && (table->leader[a] != a || !are_alike(table, a, b))) {
            a++;
        }
        table->leader[b] = a;
    }
}

/* Such as 0-3,8,10-11. */
static void print_marked(const pair_table *table)
{
    const bool *marks = table->marks;
    const char *separator = "";
    for (size_t rank = 0; rank < table->ranks; rank++) {
        if (marks[rank] && (rank == 0 || !marks[rank - 1])) {
            printf("%s%zu", separator, rank);
            separator = ",";
        } else if (marks[rank] && (rank + 1 == table->ranks || !marks[rank + 1])) {
            printf("-%zu", rank);
        }
    }
}

/* One line: a leader's class, and its peers by this path if it has any. */
static void print_class(const pair_table *table, size_t leader, int index)
{
    bool any = false;
    bool within = false;
    for (size_t rank = 0; rank < table->ranks; rank++) {
        const bool peer = rank != leader && table->taken[leader * table->ranks + rank] == index;
        any |= peer;
        within |= peer && table->leader[rank] == leader;
    }
    if (!any) {
        return;
    }
    for (size_t rank = 0; rank < table->ranks; rank++) {
        table->marks[rank] = table->leader[rank] == leader;
    }
    printf("    ");
    print_marked(table);
    for (size_t rank = 0; rank < table->ranks; rank++) {
        table->marks[rank] =
            rank == leader ? within : table->taken[leader * table->ranks + rank] == index;
    }
    printf(" with ");
    print_marked(table);
    putchar('\n');
}

static void print_path(const pair_table *table, int index)
{
    const path *taken = &table->paths[index];
    printf("\npath: %s%s\n  medium: %s\n", taken->mechanism, taken->buffers ? taken->buffers : "",
           taken->medium);
    if (taken->gpudirect_rdma) {
        printf("  GPUDirect RDMA: %s\n", taken->gpudirect_rdma);
    }
    printf("  why: %s\n", taken->why);
    for (size_t rank = 0; rank < table->ranks; rank++) {
        if (table->leader[rank] == rank) {
            print_class(table, rank, index);
        }
    }
}

halo_status print_pairs(const topology *found)
{
    const size_t ranks = (size_t)found->ranks;
    pair_table table = {.ranks = ranks,
                        .taken = calloc(ranks * ranks, sizeof *table.taken),
                        .leader = calloc(ranks, sizeof *table.leader),
                        .marks = calloc(ranks, sizeof *table.marks)};
    const halo_status status = halo_allocated(table.taken && table.leader && table.marks);
    if (status == HALO_OK) {
        fill(&table, found);
    }
    for (int index = 0; index < table.path_count; index++) {
        print_path(&table, index);
    }
    free(table.taken);
    free(table.leader);
    free(table.marks);
    return status;
}

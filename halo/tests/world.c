#include "world.h"

/* Some are empty, and some long enough to be cut into parts. */
static int draw_length(uint64_t *seed)
{
    const int longest[] = {0, 3, 100, 700, 2500};
    return draw(seed, 1 + longest[draw(seed, 5)]);
}

/* Returns the end of the span that it takes. */
static int draw_strided(uint64_t *seed, halo_list *list, int *indices)
{
    list->run = 1 + draw(seed, 9);
    list->row_stride = list->run + draw(seed, 3);
    list->rows = draw(seed, 5);
    list->plane_stride = list->rows * list->row_stride + draw(seed, 4);
    int k = 0;
    for (int plane = list->first; k < list->count; plane += list->plane_stride) {
        for (int row = 0; k < list->count && (row < list->rows || !list->rows); row++) {
            for (int i = 0; i < list->run && k < list->count; i++) {
                indices[k++] = plane + row * list->row_stride + i;
            }
        }
    }
    return k > 0 ? indices[k - 1] + 1 : list->first;
}

static void draw_ghosts(world *w, world_link *link, int count, int *end)
{
    halo_list *list = &link->import.ghosts;
    *list = (halo_list){.count = count, .first = *end};
    const int form = draw(&w->seed, 4);
    if (form == 0) {
        *end = draw_strided(&w->seed, list, link->ghosts);
        return;
    }
    for (int k = 0; k < count; k++) {
        const int other = form == 1 ? draw(&w->seed, k + 1) : k;
        link->ghosts[k] = link->ghosts[other];
        link->ghosts[other] = (*end)++;
    }
    list->indices = form == 1 ? link->ghosts : NULL;
}

/* In every other list most entries follow the one before, also from owned entries into ghosts. */
static void draw_scattered(world *w, world_link *link, int count)
{
    const int mean_run = draw(&w->seed, 2) ? 20 : 1;
    link->export.entries = (halo_list){.count = count, .indices = link->entries};
    for (int k = 0; k < count; k++) {
        const bool jumps = k == 0 || draw(&w->seed, mean_run) == 0;
        link->entries[k] =
            jumps ? draw(&w->seed, link->choice) : (link->entries[k - 1] + 1) % link->choice;
    }
}

static void draw_entries(world *w, world_link *link, int count)
{
    halo_list *list = &link->export.entries;
    const int form = draw(&w->seed, 4);
    *list = (halo_list){.count = count};
    if (form == 0 && count <= link->choice) {
        list->first = draw(&w->seed, link->choice - count + 1);
        for (int k = 0; k < count; k++) {
            link->entries[k] = list->first + k;
        }
    } else if (form != 1 || draw_strided(&w->seed, list, link->entries) > link->choice) {
        link->export.capacity = form == 2 ? 0 : count;
        draw_scattered(w, link, form == 2 ? count : draw(&w->seed, count + 1));
    }
}

static void draw_shift(world *w, world_link *link)
{
    for (int axis = 0; axis < 3; axis++) {
        link->export.shift[axis] = draw(&w->seed, 7) - 3;
    }
}

/* With more than two ranks the last owns nothing. With more than three it has no links either. */
void world_make(world *w, uint64_t seed, int ranks, int pulses)
{
    *w = (world){.seed = seed, .ranks = ranks, .pulses = pulses};
    const int linked = ranks > 3 ? ranks - 1 : ranks;
    for (int rank = 0; rank < (ranks > 2 ? ranks - 1 : ranks); rank++) {
        w->entries[rank] = 500 + draw(&w->seed, 3000);
    }
    for (int pulse = 0; pulse < pulses; pulse++) {
        int choices[MOST_RANKS];
        memcpy(choices, w->entries, sizeof choices);
        for (int i = 0; i < (pulses > 1 ? 2 * ranks : 4 * ranks + 2); i++) {
            world_link *link = &w->links[w->link_count++];
            link->import = (halo_import){.rank = draw(&w->seed, linked), .pulse = pulse};
            link->export = (halo_export){.rank = draw(&w->seed, linked), .pulse = pulse};
            link->choice = choices[link->import.rank];
            const int count = link->choice > 0 ? draw_length(&w->seed) : 0;
            link->entries = harness_host_alloc((size_t)count, sizeof(int));
            link->ghosts = harness_host_alloc((size_t)count, sizeof(int));
            draw_entries(w, link, count);
            draw_ghosts(w, link, count, &w->entries[link->export.rank]);
            draw_shift(w, link);
        }
    }
}

void world_free(world *w)
{
    for (int i = 0; i < w->link_count; i++) {
        free(w->links[i].entries);
        free(w->links[i].ghosts);
    }
}

void world_rewrite(world *w)
{
    for (world_link *link = w->links; link < w->links + w->link_count; link++) {
        if (link->export.capacity > 0) {
            draw_scattered(w, link, draw(&w->seed, link->export.capacity + 1));
        }
        draw_shift(w, link);
    }
}

static int *entry_of(const world_field *field, int rank, int index)
{
    return field->values[rank] + (size_t)index * (size_t)field->width;
}

void world_fill(const world *w, world_field *field)
{
    for (const world_link *link = w->links; link < w->links + w->link_count; link++) {
        for (int k = 0; k < link->export.entries.count; k++) {
            const int *entry = entry_of(field, link->import.rank, link->entries[k]);
            int *ghost = entry_of(field, link->export.rank, link->ghosts[k]);
            for (int c = 0; c < field->width; c++) {
                ghost[c] = entry[c] + (c < field->coordinates ? (int)link->export.shift[c] : 0);
            }
        }
    }
}

void world_reduce(const world *w, world_field *field)
{
    for (int i = w->link_count - 1; i >= 0; i--) {
        const world_link *link = &w->links[i];
        for (int k = 0; k < link->export.entries.count; k++) {
            int *entry = entry_of(field, link->import.rank, link->entries[k]);
            int *ghost = entry_of(field, link->export.rank, link->ghosts[k]);
            for (int c = 0; c < field->width; c++) {
                entry[c] += ghost[c];
                ghost[c] = 0;
            }
        }
    }
}

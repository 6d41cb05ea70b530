#include "core/engine.h"

#include "core/core_stages.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* About where the pairs begin to fill a GPU. */
enum { FEW_SLOTS = 16384 };

struct device_block {
    void *memory;
    struct device_block *older;
};

void *engine_alloc(engine *e, block_list *list, size_t count, size_t size)
{
    struct device_block *block = ARENA_NEW(&list->pool, struct device_block, 1);
    *block = (struct device_block){e->device->alloc(e->device, count * size), list->newest};
    list->newest = block;
    return block->memory;
}

static void *upload_to(engine *e, block_list *list, const void *items, size_t bytes)
{
    void *copy = engine_alloc(e, list, bytes, 1);
    if (items) {
        e->device->upload(e->device, copy, items, bytes);
    }
    return copy;
}

void *engine_upload(engine *e, const void *items, size_t bytes)
{
    return upload_to(e, &e->lasting, items, bytes);
}

void *engine_upload_sized(engine *e, const void *items, size_t bytes)
{
    return upload_to(e, &e->sized, items, bytes);
}

void engine_release(engine *e, block_list *list)
{
    for (; list->newest; list->newest = list->newest->older) {
        e->device->release(e->device, list->newest->memory);
    }
    arena_free(&list->pool);
}

void engine_launch(engine *e, launch what)
{
    const local_system *s = &e->s;
    const stage_launch plain = {{what.kind, what.detail, &s->state->clock, e->steps_ahead, s->sums,
                                 what.scatters_to, s->exact_f},
                                what.items,
                                what.stops_with_search ? &s->state->search.halted : NULL,
                                what.leaves_room_for_fft};
    timers_enter(&e->timers, what.on, what.counts_as == PHASE_NONE ? PHASE_UPDATE : what.counts_as);
    e->device->run(e->device, what.on, what.stage, what.arguments, &plain);
}

void engine_merge(engine *e, stream_id on, vec4 *scattered)
{
    timers_enter(&e->timers, on, PHASE_UPDATE);
    e->device->merge(e->device, scattered);
}

void engine_fold_forces(engine *e)
{
    if (e->s.exact_f) {
        engine_run(e, &fold_forces_stage, &e->s, e->s.home_slots, 0);
    }
}

void engine_order(engine *e, stream_id first, stream_id then)
{
    timers_pause(&e->timers);
    traffic_note_order(&e->traffic, first, then);
    e->device->order(e->device, first, then);
}

bool engine_is_small(const engine *e)
{
    return e->s.mesh.modes && e->s.layout.ranks == 1 && e->s.slots <= FEW_SLOTS;
}

/* Any two can share a batch and be right. With these in common they keep in step, and share the
 * pair kernel and the transforms. */
static uint64_t find_likeness(const engine *e)
{
    const grid_brick *grid = &e->s.mesh.brick;
    const int traits[] = {e->plan->search_interval,
                          e->plan->prune_interval,
                          grid->size[0],
                          grid->size[1],
                          grid->size[2],
                          grid->order};
    return XXH3_64bits_withSeed(traits, sizeof traits, XXH3_64bits(&e->s.model, sizeof e->s.model));
}

void engine_note_change(engine *e)
{
    const int *capacity = e->s.capacity;
    const int longest_scan = int_max(local_longest_scan(&e->s),
                                     int_max(capacity[CAPACITY_BINS], capacity[CAPACITY_COLUMNS]));
    const bool scatters_to_remote = e->s.remote.slots > 0 && e->s.remote.site_passes > 0;
    const int slots = scatters_to_remote ? local_all_slots(&e->s) : e->s.slots;
    e->device->prepare(e->device, (stage_needs){slots, longest_scan, find_likeness(e)});
    e->on_change(e->change_context);
}

void engine_set_step(engine *e, int64_t step)
{
    e->device->upload(e->device, &e->s.state->clock.step, &step, sizeof step);
}

void engine_set_comm_cutoff(engine *e, float comm_cutoff)
{
    e->comm_cutoff = comm_cutoff;
    e->device->upload(e->device, &e->s.state->comm_cutoff, &comm_cutoff, sizeof comm_cutoff);
}

void engine_read_planes(engine *e)
{
    e->device->download(e->device, e->planes, e->s.planes,
                        (size_t)planes_start(e->s.layout.cells, 3) * sizeof *e->planes);
}

atom_list engine_read_records(engine *e)
{
    atom_list atoms = {.count = e->s.home_slots, .arrays = e->s.sort.records.arrays};
    atoms.bytes = memory_alloc((size_t)atoms.count, atom_list_stride(atoms));
    e->device->download(e->device, atoms.bytes, e->s.sort.records.bytes,
                        (size_t)atoms.count * atom_list_stride(atoms));
    return atoms;
}

bool engine_adopt_status(halo_status status, const char *lead, error *err)
{
    err->blames_gpu |= err->code == STATUS_OK && status == HALO_ERROR_DEVICE;
    return status == HALO_OK || error_set(err, STATUS_FAILED, "%s: %s", lead, halo_error_text());
}

static bool check_exchanges(const engine *e, error *err)
{
    int peer = 0;
    const halo_status found =
        e->halo.context ? halo_context_check(e->halo.context, &peer) : HALO_OK;
    if (found == HALO_ERROR_TIMEOUT) {
        err->blames_peer |= err->code == STATUS_OK;
        return error_set(
            err, STATUS_FAILED,
            "rank %d waited in vain for rank %d; SUNDOG_DEADLINE sets the limit in seconds",
            e->ranks->rank, peer);
    }
    return error_adopt(err, &e->halo.failure) && engine_adopt_status(found, EXCHANGE_FAILED, err);
}

bool engine_check(engine *e, error *err)
{
    return error_adopt(err, &e->device->failure) && check_exchanges(e, err);
}

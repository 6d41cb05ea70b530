#include "ensemble/transfer.h"

#include "parallel/hardware.h"

/* The carried numbers follow the atoms. */
static size_t bytes_of_atoms(const state_transfer *t)
{
    return (size_t)t->atom_count * sizeof(atom_motion);
}

state_transfer transfer_create(const setup *at, int replicas, bool moves_far)
{
    declarations *declared = &at->e->declared;
    state_transfer t = {at->e->atom_count, declared->carried_count, declared->carried,
                        .moves_far = moves_far};
    const hardware_choice *share = at->options->hardware;
    t.gpu = share && share->on_gpu ? share->place.gpu : 0;
    t.bytes = bytes_of_atoms(&t) + (size_t)t.carried_count * sizeof(double);
    t.saved = setup_upload(at, NULL, t.bytes);
    t.fetched = setup_upload(at, NULL, t.bytes);
    t.host_saved = arena_alloc(&declared->pool, t.bytes, 1);
    t.host_fetched = arena_alloc(&declared->pool, t.bytes, 1);
    t.host_sources = ARENA_NEW(&declared->pool, int, replicas);
    return t;
}

static state_arguments arguments_of(const state_transfer *t, const engine *e, char *copy)
{
    return (state_arguments){e->s,
                             t->atom_count,
                             t->carried_count,
                             (atom_motion *)copy,
                             (double *)(copy + bytes_of_atoms(t)),
                             .carried = t->carried};
}

static void run(engine *e, const stage *which, const state_arguments *a, step_kind kind)
{
    engine_launch(e, (launch){which, a, int_max(a->atom_count, a->carried_count), kind,
                              .counts_as = PHASE_SEARCH});
}

void transfer_save(const state_transfer *t, engine *e, step_kind kind)
{
    const state_arguments a = arguments_of(t, e, t->saved);
    run(e, &save_state_stage, &a, kind);
}

transfer_address transfer_publish(const state_transfer *t, engine *e)
{
    enum { MOST_AT_ONCE = 1 << 24 };
    if (e->ranks->count == 1) {
        return (transfer_address){t->saved, t->gpu};
    }
    e->device->download(e->device, t->host_saved, t->saved, t->bytes);
    const size_t floats = bytes_of_atoms(t) / sizeof(float);
    for (size_t done = 0; done < floats; done += MOST_AT_ONCE) {
        ranks_add_to_first(e->ranks, (float *)t->host_saved + done,
                           floats - done < MOST_AT_ONCE ? (int)(floats - done) : MOST_AT_ONCE);
    }
    ranks_broadcast(e->ranks, t->host_saved, t->bytes);
    e->device->upload(e->device, t->saved, t->host_saved, t->bytes);
    return (transfer_address){NULL, t->gpu};
}

const atom_motion *transfer_read(const state_transfer *t, engine *e, int begin, int end)
{
    atom_motion *atoms = (atom_motion *)t->host_saved;
    e->device->download(e->device, atoms + begin, (const atom_motion *)t->saved + begin,
                        (size_t)(end - begin) * sizeof *atoms);
    return atoms;
}

bool transfer_fetch(const state_transfer *t, engine *e, replica *r, const transfer_address *all,
                    const int *sources, error *err)
{
    bool needs_host = false;
    for (int i = 0; i < r->count; i++) {
        const int from = sources[i];
        const bool is_direct = all[i].saved && all[from].saved && all[i].gpu == all[from].gpu &&
                               replicas_rank_of(r, i) == replicas_rank_of(r, from);
        t->host_sources[i] = from == i || is_direct ? -1 : from;
        needs_host |= t->host_sources[i] >= 0;
        if (t->host_sources[i] == r->index && all[from].saved) {
            e->device->download(e->device, t->host_saved, t->saved, t->bytes);
        }
    }
    const replica_pass pass = {t->host_sources, t->moves_far, t->host_saved, t->host_fetched,
                               t->bytes};
    if (needs_host && !replicas_pass(r, e->ranks, e->device, &pass, err)) {
        return false;
    }
    const int from = sources[r->index];
    if (t->host_sources[r->index] >= 0) {
        e->device->upload(e->device, t->fetched, t->host_fetched, t->bytes);
    } else if (from != r->index) {
        e->device->copy(e->device, t->fetched, all[from].saved, t->bytes);
    }
    return true;
}

void transfer_load(const state_transfer *t, engine *e, bool is_fetched, double velocity_factor)
{
    state_arguments a = arguments_of(t, e, is_fetched ? t->fetched : t->saved);
    a.velocity_factor = (float)velocity_factor;
    run(e, &load_state_stage, &a, 0);
}

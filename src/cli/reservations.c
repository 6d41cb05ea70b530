#include "cli/reservations.h"

static void reserve(const run_set *set, member *m)
{
    arena pool = {0};
    run_options options;
    const bool is_dynamics = set->facts[m->number].is_dynamics;
    if (run_set_options(set, m, &pool, &options) &&
        (is_dynamics || (options.write_gro && !options.rerun))) {
        file_lock_name(&m->reservation, is_dynamics ? options.checkpoint_out : options.gro, 0,
                       &(error){0});
    }
    arena_free(&pool);
}

void reservations_make(run_set *set, int most)
{
    for (int i = set->own_count - 1, made = 0; i >= 0 && made < most; i--) {
        member *m = &set->own[i];
        if (!set->facts[m->number].is_complete) {
            reserve(set, m);
            made += m->reservation.lock_path != NULL;
        }
    }
}

void reservation_release(member *m)
{
    file_lock_release(&m->reservation);
}

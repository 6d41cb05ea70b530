#include "vsites/vsites.h"

#include "core/exchanges.h"
#include "core/host_view.h"
#include "vsites/site_arguments.h"

void vsites_spread(engine *e, step_kind kind)
{
    const local_system *s = &e->s;
    for (int level = MAX_SITE_LEVELS - 1; level >= 0; level--) {
        if (has_terms(s, TERM_SITE + level, TERM_SITE + level + 1)) {
            engine_launch(e, (launch){&lift_sites_stage, s, s->home_slots, kind, .detail = level});
            exchange(e, STREAM_MAIN, halo_fill, e->halo.fill_work);
            exchange_scattered(e, (launch){&spread_sites_stage, s, s->capacity[CAPACITY_TERMS],
                                           kind, level, .scatters_to = s->f});
        }
    }
    if (kind & STEP_SNAPSHOT && s->has_water_sites) {
        engine_run(e, &spread_water_stage, s, s->capacity[CAPACITY_GROUPS], kind);
    }
}

static void build_level(engine *e, int level, vec4 *velocities)
{
    const site_arguments a = {e->s, velocities};
    exchange(e, STREAM_MAIN, halo_fill, e->halo.fill_xq);
    exchange_scattered(e, (launch){&aim_sites_stage, &e->s, e->s.capacity[CAPACITY_TERMS],
                                   .detail = level, .scatters_to = e->s.corrections});
    engine_launch(e, (launch){&move_sites_stage, &a, e->s.home_slots, .detail = level});
}

void vsites_build(engine *e, vec4 *velocities)
{
    for (int level = 0; has_terms(&e->s, TERM_SITE + level, TERM_TYPES); level++) {
        build_level(e, level, velocities);
    }
}

void vsites_build_first(md_system *sys, const host_tables *tables)
{
    if (tables_count_terms(tables, TERM_SITE, TERM_TYPES) == 0) {
        return;
    }
    host_engine host;
    host_engine_open(&host, sys, tables);
    const local_system *s = &host.e.s;
    for (int level = 0; has_terms(s, TERM_SITE + level, TERM_TYPES); level++) {
        host_engine_list_terms(&host, sys, tables, TERM_SITE + level, TERM_SITE + level + 1);
        /* From a site's first atom, the nearest images are the right ones. */
        for (const local_term *t = s->terms; t < s->terms + s->capacity[CAPACITY_TERMS]; t++) {
            s->xq[t->slot[0]] = s->xq[t->slot[1]];
        }
        build_level(&host.e, level, NULL);
    }
    for (int atom = 0; atom < s->slots; atom++) {
        sys->x[atom] = vec4_xyz(s->xq[atom]);
    }
    host_engine_close(&host);
}
